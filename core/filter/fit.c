#include "core/filter/fit.h"

#include <math.h>

enum { FEWEST_SAMPLES = 2 * DIF_QUICK_FIT, MOST_HALVINGS = 1 << 16 };
static constexpr double LEAST_EIGENVALUE = 1e-150; /* Its square does not vanish. */
static constexpr double LARGEST_ERROR = 1e-11;     /* Relative to the largest |f|. */

typedef struct {
    const dif_response *response;
    dif_pool *pool;
    double spacing;
    size_t halvings;
    dif_landmarks found;
} survey;

/* Halves the interval until f has no narrow feature on any piece, or no double lies inside it. */
// NOLINTNEXTLINE(misc-no-recursion): a double can be halved only some 70 times in this way.
static dif_status halve(dif_ctx *ctx, survey *run, double low, double high) {
    double middle = high > 4 * low ? sqrt(low) * sqrt(high) : low + (high - low) / 2;
    if (!(middle > low && middle < high) || !run->found.is_complete ||
        run->response->is_tame(run->response->state, low, high))
        return DIF_OK;
    run->found.is_complete = ++run->halvings < MOST_HALVINGS;
    DIF_TRY(dif_poll(ctx));
    DIF_TRY(halve(ctx, run, low, middle));
    if (DIF_MIN(middle - low, high - middle) < 2 * run->spacing) {
        DIF_TRY(dif_reserve(ctx, run->pool, &run->found.points, run->found.count + 1));
        run->found.points[run->found.count++] = middle;
    }
    return halve(ctx, run, middle, high);
}

dif_status dif_find_landmarks(dif_ctx *ctx, dif_pool *pool, const dif_response *response,
                              double low, double high, double spacing, dif_landmarks *out) {
    survey run = {response, pool, spacing, .found.is_complete = true};
    DIF_TRY(halve(ctx, &run, DIF_MAX(low, LEAST_EIGENVALUE), high));
    *out = run.found;
    return DIF_OK;
}

typedef struct {
    const dif_response *response;
    double low, high, largest;
    dif_expansion sum;
    bool agrees;
} fitting;

static dif_status sample(dif_ctx *ctx, dif_pool *pool, fitting *fit, size_t count) {
    DIF_SCRATCH(scratch);
    double *samples = dif_take(ctx, &scratch, count, sizeof *samples);
    DIF_TRY(scratch.status);
    for (size_t j = 0; j < count; j++) {
        double x = fit->low + (fit->high - fit->low) * pow(sin(dif_sample_half_angle(j, count)), 2);
        DIF_TRY(dif_poll(ctx));
        DIF_TRY(fit->response->at(ctx, fit->response->state, x, &samples[j]));
        fit->largest = DIF_MAX(fit->largest, fabs(samples[j]));
    }
    dif_release(pool, fit->sum.coefficient);
    return dif_expand_samples(ctx, pool, samples, count, &fit->sum);
}

static dif_status compare_at(dif_ctx *ctx, fitting *fit, double x) {
    if (!fit->agrees || !(x > 0)) return DIF_OK;
    double error = 0;
    DIF_TRY(dif_poll(ctx));
    DIF_TRY(fit->response->at(ctx, fit->response->state, x, &error));
    double angle = 2 * asin(sqrt(DIF_MIN((x - fit->low) / (fit->high - fit->low), 1)));
    for (size_t k = 0; k < fit->sum.end; k++)
        error -= fit->sum.coefficient[k] * cos((double)k * angle);
    fit->agrees = fabs(error) <= LARGEST_ERROR * fit->largest;
    return DIF_OK;
}

static dif_status compare_between_samples(dif_ctx *ctx, fitting *fit, size_t samples,
                                          bool *is_sure) {
    DIF_SCRATCH(scratch);
    dif_landmarks marks;
    DIF_TRY(dif_find_landmarks(ctx, &scratch, fit->response, fit->low, fit->high,
                               M_PI_2 * fit->high / (double)samples, &marks));
    fit->agrees = *is_sure = marks.is_complete;
    for (size_t i = 0; i < marks.count; i++) DIF_TRY(compare_at(ctx, fit, marks.points[i]));
    DIF_TRY(compare_at(ctx, fit, fit->low));
    return compare_at(ctx, fit, fit->high);
}

static dif_status refine(dif_ctx *ctx, dif_pool *pool, fitting *fit, size_t most_terms) {
    bool is_sure = true;
    for (size_t count = FEWEST_SAMPLES; is_sure && !fit->agrees && count <= 2 * most_terms;
         count *= 4) {
        DIF_TRY(sample(ctx, pool, fit, count));
        if (fit->sum.end <= count / 2) DIF_TRY(compare_between_samples(ctx, fit, count, &is_sure));
    }
    return DIF_OK;
}

dif_status dif_fit_response(dif_ctx *ctx, dif_pool *pool, const dif_response *response, double low,
                            double high, size_t most_terms, dif_expansion *out, double *largest) {
    fitting fit = {.response = response, .low = low, .high = high};
    dif_status status = refine(ctx, pool, &fit, most_terms);
    /* f need only be defined at the eigenvalues. */
    if (status != DIF_INVALID) DIF_TRY(status);
    bool smooth = status == DIF_OK && fit.agrees;
    if (!smooth) dif_release(pool, fit.sum.coefficient);
    *out = smooth ? fit.sum : (dif_expansion){0};
    *largest = fit.largest;
    return DIF_OK;
}
