#include "core/filter/expansion.h"

#include <complex.h>
#include <math.h>

static constexpr double SAMPLE_NOISE = 5e-16; /* Relative to the largest sample. */

/* Each closed form below is a distribution; this far from its centre it is under 1e-21. */
static size_t reach(double variance) {
    return (size_t)(10 * sqrt(variance)) + 30;
}

static dif_status take_terms(dif_ctx *ctx, dif_pool *pool, size_t first, size_t end,
                             dif_expansion *out) {
    *out = (dif_expansion){first, end, dif_take_zeroed(ctx, pool, end - first, sizeof(double))};
    return pool->status;
}

/* Makes the value at y = 1 be 1. */
static void normalize(dif_expansion *expansion) {
    size_t count = expansion->end - expansion->first;
    double sum = 0;
    for (size_t k = count; k-- > 0;) sum += expansion->coefficient[k];
    for (size_t k = 0; k < count; k++) expansion->coefficient[k] /= sum;
}

/* The coefficients are 2e^(-z) I_k(z). Ratios of these Bessel functions are stable downwards. */
static dif_status expand_bessel(dif_ctx *ctx, dif_pool *pool, double z, size_t terms,
                                dif_expansion *out) {
    DIF_TRY(take_terms(ctx, pool, 0, terms, out));
    double *c = out->coefficient;
    double ratio = 0;
    for (size_t k = out->end - 1; k > 0; k--) c[k] = ratio = z / (2 * (double)k + z * ratio);
    c[0] = 2;
    for (size_t k = 1; k < out->end; k++) c[k] *= c[k - 1];
    c[0] = 1;
    normalize(out);
    return DIF_OK;
}

dif_status dif_expand_exponential(dif_ctx *ctx, dif_pool *pool, double z, dif_expansion *out) {
    return expand_bessel(ctx, pool, z, reach(z), out);
}

/* Chernoff's bound on the sum of those coefficients from the k-th on. */
static double bessel_tail(double z, double k) {
    return 2 * exp(hypot(z, k) - z - k * asinh(k / z));
}

/* Cutting the recurrence short spoils the last terms kept by about as much as those left out. */
dif_status dif_expand_exponential_within(dif_ctx *ctx, dif_pool *pool, double z, double error,
                                         dif_expansion *out) {
    size_t terms = reach(z);
    while (8 * bessel_tail(z, (double)terms) > error) terms += 1 + terms / 64;
    return expand_bessel(ctx, pool, z, terms, out);
}

dif_status dif_expand_poisson(dif_ctx *ctx, dif_pool *pool, double z, dif_expansion *out) {
    size_t mode = (size_t)z;
    size_t first = mode - DIF_MIN(mode, reach(z));
    DIF_TRY(take_terms(ctx, pool, first, mode + reach(z), out));
    double *c = out->coefficient;
    c[0] = 1;
    for (size_t k = first + 1; k < out->end; k++) c[k - first] = c[k - first - 1] * z / (double)k;
    normalize(out);
    return DIF_OK;
}

/* T_k's coefficient is the chance that `power` steps of ±1 end at ±k. */
dif_status dif_expand_power(dif_ctx *ctx, dif_pool *pool, size_t power, dif_expansion *out) {
    DIF_TRY(take_terms(ctx, pool, 0, DIF_MIN(power, reach((double)power)) + 1, out));
    double chance = 1;
    for (size_t k = power % 2; k < out->end; k += 2) {
        out->coefficient[k] = k == 0 ? chance : 2 * chance;
        chance *= (double)(power - k) / (double)(power + k + 2);
    }
    normalize(out);
    return DIF_OK;
}

double dif_sample_half_angle(size_t index, size_t count) {
    return M_PI * (double)(2 * index + 1) / (double)(4 * count);
}

/* out := the discrete Fourier transform of `count` values that lie `stride` apart.
 * turn[k * stride] is e^(-2πik / count). */
static void transform(const double *values, size_t count, size_t stride, const double complex *turn,
                      double complex *out) {
    size_t half = count / 2;
    if (half == 0) {
        *out = *values;
        return;
    }
    transform(values, half, 2 * stride, turn, out);
    transform(values + stride, half, 2 * stride, turn, out + half);
    for (size_t k = 0; k < half; k++) {
        double complex odd = turn[k * stride] * out[half + k];
        out[half + k] = out[k] - odd;
        out[k] += odd;
    }
}

/* A cosine transform, by Makhoul's reordering. */
dif_status dif_expand_samples(dif_ctx *ctx, dif_pool *pool, const double *samples, size_t count,
                              dif_expansion *out) {
    DIF_SCRATCH(scratch);
    double *reordered = dif_take(ctx, &scratch, count, sizeof *reordered);
    double complex *turn = dif_take(ctx, &scratch, count / 2, sizeof *turn);
    double complex *waves = dif_take(ctx, &scratch, count, sizeof *waves);
    DIF_TRY(scratch.status);
    DIF_TRY(take_terms(ctx, pool, 0, count, out));
    double largest = 0;
    double variation = 0;
    for (size_t j = 0; j < count; j++) {
        reordered[j % 2 ? count - 1 - j / 2 : j / 2] = samples[j] / (double)count;
        largest = DIF_MAX(largest, fabs(samples[j]));
        if (j > 0) variation += fabs(samples[j] - samples[j - 1]);
    }
    for (size_t k = 0; k < count / 2; k++)
        turn[k] = cexp(-2 * M_PI * I * ((double)k / (double)count));
    transform(reordered, count, 1, turn, waves);
    double *c = out->coefficient;
    for (size_t k = 0; k < count; k++)
        c[k] = (k ? 2 : 1) * creal(waves[k] * cexp(-M_PI / 2 * I * ((double)k / (double)count)));
    /* Rounding the argument moves the samples of a wavy function by more than their own rounding.
     */
    double noise = SAMPLE_NOISE * DIF_MAX(largest, variation / 4);
    while (out->end > 1 && fabs(c[out->end - 1]) <= noise) out->end--;
    return DIF_OK;
}
