#include "core/filter/leja.h"

#include "core/filter/fit.h"

#include <math.h>

enum { LEAST_SAMPLES = 512, SAMPLES_PER_E_FOLD = 64, TERMS_PER_SHIFT = 60, MOST_INVERSE_TERMS = 7 };
/* Closer shifts save few terms, and each may cost a factorization. */
static constexpr double SHIFT_RATIO = 30;
/* These are relative to the largest |f|. */
static constexpr double ROUNDING = 1e-15;
static constexpr double GOAL = 4e-15;
static constexpr double LARGEST_ERROR = 1e-13;

/* Only every other one of the first `spread` samples may become an interpolation point, so that the
 * rest show what happens in between. */
typedef struct {
    size_t count, spread;
    double *x;
    double *residual; /* f less the sum so far. */
    double *basis;    /* The latest b. */
    double *unit;     /* In which errors are measured. */
} samples;

/* Chebyshev points in log x, and then f's landmarks. DIF_INVALID if they cannot stand for f. */
static dif_status take_samples(dif_ctx *ctx, dif_pool *pool, const dif_response *response,
                               dif_leja *fit, samples *out) {
    double span = log(fit->high) - log(fit->low);
    dif_landmarks marks;
    DIF_TRY(dif_find_landmarks(ctx, pool, response, fit->low, fit->high, INFINITY, &marks));
    if (!marks.is_complete) return DIF_INVALID;
    out->spread = (LEAST_SAMPLES + (size_t)(SAMPLES_PER_E_FOLD * span)) | 1;
    out->count = out->spread + marks.count;
    out->x = dif_take(ctx, pool, out->count, sizeof(double));
    out->residual = dif_take(ctx, pool, out->count, sizeof(double));
    out->basis = dif_take(ctx, pool, out->count, sizeof(double));
    out->unit = dif_take(ctx, pool, out->count, sizeof(double));
    DIF_TRY(pool->status);
    for (size_t i = 0; i < out->count; i++) {
        double share = pow(cos(M_PI_2 * (double)i / (double)(out->spread - 1)), 2);
        out->x[i] =
            i < out->spread ? fit->high * exp(-span * share) : marks.points[i - out->spread];
        out->basis[i] = out->unit[i] = 1;
        DIF_TRY(dif_poll_sometimes(ctx, i));
        DIF_TRY(response->at(ctx, response->state, out->x[i], &out->residual[i]));
        fit->largest = DIF_MAX(fit->largest, fabs(out->residual[i]));
    }
    return DIF_OK;
}

/* The largest of the values in their units; infinite if one is NaN. */
static double largest_of(const samples *at, const double *values) {
    double largest = 0;
    for (size_t i = 0; i < at->count; i++) {
        double size = fabs(values[i]) / at->unit[i];
        largest = isnan(size) ? INFINITY : DIF_MAX(largest, size);
    }
    return largest;
}

static size_t next_point(const samples *at) {
    size_t best = 0;
    for (size_t i = 2; i < at->spread; i += 2)
        if (fabs(at->basis[i]) / at->unit[i] > fabs(at->basis[best]) / at->unit[best]) best = i;
    return best;
}

/* With the shift nearest the point, (x - point) / (x + shift) is never much above 1. */
static int nearest_shift(const dif_leja *fit, double point) {
    int nearest = 0;
    while (nearest + 1 < fit->shift_count &&
           point / fit->shifts[nearest] > fit->shifts[nearest + 1] / point)
        nearest++;
    return nearest;
}

static void advance_basis(const dif_leja *fit, const samples *at, double point,
                          dif_leja_term *term) {
    term->shift = nearest_shift(fit, point);
    double shift = fit->shifts[term->shift];
    for (size_t i = 0; i < at->count; i++) at->basis[i] *= (at->x[i] - point) / (at->x[i] + shift);
    term->kept = 1 / largest_of(at, at->basis);
    term->solved = -term->kept * (shift > 0 ? 1 + point / shift : point);
    for (size_t i = 0; i < at->count; i++) at->basis[i] *= term->kept;
}

/* Adds up to `most` terms, and keeps those that help. Errors are judged against `size`. */
static dif_status interpolate(dif_ctx *ctx, dif_pool *pool, const samples *at, size_t most,
                              double size, dif_leja *fit) {
    double least = INFINITY;
    size_t point = at->spread - 1;
    fit->terms = dif_take_zeroed(ctx, pool, most, sizeof *fit->terms);
    DIF_TRY(pool->status);
    for (size_t k = 0; k < most && least > GOAL * size; k++, point = next_point(at)) {
        dif_leja_term *term = &fit->terms[k];
        DIF_TRY(dif_poll(ctx));
        term->coefficient = at->residual[point] / at->basis[point];
        for (size_t i = 0; i < at->count; i++) at->residual[i] -= term->coefficient * at->basis[i];
        term->error = largest_of(at, at->residual);
        least = DIF_MIN(least, term->error);
        advance_basis(fit, at, at->x[point], term);
    }
    if (!(least <= LARGEST_ERROR * size)) return DIF_OK;
    while (fit->terms[fit->count++].error > 2 * least) continue;
    return DIF_OK;
}

/* An error in b(k) reaches the sum times Σ c(j) b(j) / b(k) over j ≥ k, which Horner's rule gives.
 */
static dif_status measure_gains(dif_ctx *ctx, const samples *at, dif_leja *fit) {
    double *tail = at->residual;
    double worst = fit->largest;
    for (size_t i = 0; i < at->count; i++) tail[i] = fit->terms[fit->count - 1].coefficient;
    for (size_t k = fit->count - 1; k-- > 0;) {
        dif_leja_term *term = &fit->terms[k];
        double shift = fit->shifts[term->shift];
        DIF_TRY(dif_poll(ctx));
        term->gain = fabs(term->solved) * largest_of(at, tail);
        worst = DIF_MAX(worst, term->gain);
        for (size_t i = 0; i < at->count; i++)
            tail[i] = term->coefficient +
                      (term->kept + term->solved * (shift / (at->x[i] + shift))) * tail[i];
    }
    fit->noise = fit->terms[fit->count - 1].error + ROUNDING * worst;
    return DIF_OK;
}

/* Evenly in log x, but not where f is constant up to rounding, as √x is near 0. */
static void spread_shifts(const samples *at, dif_leja *fit) {
    size_t flat = 0;
    while (flat + 1 < at->spread &&
           fabs(at->residual[flat + 1] - at->residual[0]) <= ROUNDING * fit->largest)
        flat++;
    double span = log(fit->high) - log(at->x[flat]);
    fit->shift_count = (int)fmin(fmax(ceil(span / log(SHIFT_RATIO)), 1), DIF_MOST_SHIFTS);
    for (int s = 0; s < fit->shift_count; s++)
        fit->shifts[s] = at->x[flat] * exp(span * (s + 0.5) / fit->shift_count);
}

dif_status dif_leja_fit(dif_ctx *ctx, dif_pool *pool, const dif_response *response, double low,
                        double high, dif_leja *out) {
    DIF_SCRATCH(scratch);
    samples at;
    *out = (dif_leja){.low = low, .high = high};
    dif_status status = take_samples(ctx, &scratch, response, out, &at);
    if (status != DIF_OK) return status == DIF_INVALID ? DIF_OK : status;
    spread_shifts(&at, out);
    size_t most = TERMS_PER_SHIFT * (size_t)(out->shift_count + 2);
    DIF_TRY(interpolate(ctx, pool, &at, most, out->largest, out));
    return out->count > 0 ? measure_gains(ctx, &at, out) : DIF_OK;
}

/* f may span many orders of magnitude, so each sample's error is relative to f there. */
dif_status dif_leja_fit_inverse(dif_ctx *ctx, dif_pool *pool, const dif_response *response,
                                double low, double high, dif_leja *out) {
    DIF_SCRATCH(scratch);
    samples at;
    *out = (dif_leja){.shift_count = 1, .low = low, .high = high};
    dif_status status = take_samples(ctx, &scratch, response, out, &at);
    if (status != DIF_OK || out->largest == 0) return status == DIF_INVALID ? DIF_OK : status;
    for (size_t i = 0; i < at.count; i++)
        at.unit[i] = DIF_MAX(fabs(at.residual[i]), DIF_MIN(out->largest, 1));
    DIF_TRY(interpolate(ctx, pool, &at, MOST_INVERSE_TERMS, 1, out));
    for (size_t k = 0; k < out->count; k++) out->terms[k].error = k + 1 < out->count ? INFINITY : 0;
    return DIF_OK;
}
