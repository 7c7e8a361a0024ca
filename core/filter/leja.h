/* leja.h: a rational approximation of the host's f between two positive numbers.
 *
 * It is Newton's form of interpolation at Leja points (Bagby, 1969), with a few real poles:
 *
 *     f ≈ Σ c(k) b(k),    b(0) = 1,    b(k + 1) = b(k) · scale (x - point(k)) / (x + shift(k))
 *
 * so each term costs one solve. For an f such as √x the number of terms grows with
 * log(high / low), where a polynomial's grows with √(high / low). */
#ifndef DIF_LEJA_H
#define DIF_LEJA_H

#include "core/filter/filter.h"

enum { DIF_MOST_SHIFTS = 24 };

typedef struct {
    double coefficient;
    double error; /* Of the sum up to this term. */
    /* The next b is (kept + solved · R) times this one, where R = shift / (x + shift), or 1 / x if
     * the shift is 0. */
    double kept, solved;
    int shift;   /* Its place among the shifts. */
    double gain; /* How much an error in that solve can grow on its way into the sum. */
} dif_leja_term;

typedef struct {
    size_t count; /* 0 if f has no such approximation, or could hide a feature. */
    dif_leja_term *terms;
    int shift_count;
    double shifts[DIF_MOST_SHIFTS];
    double low, high;
    double largest; /* Of |f|. */
    double noise;   /* The error of the whole sum, rounding included. */
} dif_leja;

/* With shifts spread from `low` to `high`. The terms live in `pool`. */
[[nodiscard]] dif_status dif_leja_fit(dif_ctx *ctx, dif_pool *pool, const dif_response *response,
                                      double low, double high, dif_leja *out);

/* With the one shift 0, for an f that is a polynomial in 1 / x of low degree. The sum is then
 * exact, if no term is left out, so its gains and noise are 0. */
[[nodiscard]] dif_status dif_leja_fit_inverse(dif_ctx *ctx, dif_pool *pool,
                                              const dif_response *response, double low, double high,
                                              dif_leja *out);

#endif
