#include "core/filter/fit.h"

#include <math.h>

enum { FEWEST_SAMPLES = 1 << 12, MOST_SAMPLES = 1 << 16, SMALL_PROBES = 64 };
static const double LARGEST_MISFIT = 1e-11; /* Relative to the largest |f|. */

typedef struct {
    const dif_response *response;
    double bound, largest;
    dif_expansion sum;
    bool agrees;
} fitting;

static dif_status sample(dif_ctx *ctx, dif_pool *pool, fitting *fit, size_t count) {
    DIF_SCRATCH(scratch);
    double *samples = dif_take(ctx, &scratch, count, sizeof *samples);
    DIF_TRY(scratch.status);
    for (size_t j = 0; j < count; j++) {
        double x = fit->bound * pow(sin(dif_sample_half_angle(j, count)), 2);
        DIF_TRY(dif_poll(ctx));
        DIF_TRY(fit->response->at(ctx, fit->response->state, x, &samples[j]));
        fit->largest = DIF_MAX(fit->largest, fabs(samples[j]));
    }
    dif_release(pool, fit->sum.coefficient);
    return dif_expand_samples(ctx, pool, samples, count, &fit->sum);
}

static dif_status probe(dif_ctx *ctx, fitting *fit, double x) {
    if (!fit->agrees || !(x > 0 && x <= fit->bound * (1 + 1e-9))) return DIF_OK;
    double misfit = 0;
    DIF_TRY(dif_poll(ctx));
    DIF_TRY(fit->response->at(ctx, fit->response->state, x, &misfit));
    double angle = 2 * asin(sqrt(DIF_MIN(x / fit->bound, 1)));
    for (size_t k = 0; k < fit->sum.end; k++)
        misfit -= fit->sum.coefficient[k] * cos((double)k * angle);
    fit->agrees = fabs(misfit) <= LARGEST_MISFIT * fit->largest;
    return DIF_OK;
}

/* Looks where a narrow feature could hide between the samples: just above 0, and at and between
 * the numbers that f mentions. */
static dif_status probe_between_samples(dif_ctx *ctx, fitting *fit) {
    const double *marks = fit->response->landmarks;
    for (int k = 0; k < SMALL_PROBES; k++) DIF_TRY(probe(ctx, fit, ldexp(fit->bound, -3 * k)));
    for (size_t i = 0; i < fit->response->landmark_count; i++) {
        DIF_TRY(probe(ctx, fit, marks[i]));
        if (i > 0) DIF_TRY(probe(ctx, fit, (marks[i - 1] + marks[i]) / 2));
    }
    return DIF_OK;
}

static dif_status refine(dif_ctx *ctx, dif_pool *pool, fitting *fit) {
    for (size_t count = FEWEST_SAMPLES; !fit->agrees && count <= MOST_SAMPLES; count *= 4) {
        DIF_TRY(sample(ctx, pool, fit, count));
        fit->agrees = fit->sum.end <= count / 2;
        DIF_TRY(probe_between_samples(ctx, fit));
    }
    return DIF_OK;
}

dif_status dif_fit_response(dif_ctx *ctx, dif_pool *pool, const dif_response *response,
                            double bound, dif_expansion *out, double *largest) {
    fitting fit = {.response = response, .bound = DIF_MAX(bound, 1e-300)};
    dif_status status = refine(ctx, pool, &fit);
    /* f need only be defined at the eigenvalues. */
    if (status != DIF_INVALID) DIF_TRY(status);
    bool smooth = status == DIF_OK && fit.agrees;
    if (!smooth) dif_release(pool, fit.sum.coefficient);
    *out = smooth ? fit.sum : (dif_expansion){0};
    *largest = fit.largest;
    return DIF_OK;
}
