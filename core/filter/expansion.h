/* expansion.h: functions on [-1, 1] as sums of Chebyshev polynomials or of powers. */
#ifndef DIF_EXPANSION_H
#define DIF_EXPANSION_H

#include "core/base/pool.h"

/* Terms `first` to `end` - 1; the others are 0 or far below rounding. */
typedef struct {
    size_t first, end;
    double *coefficient; /* coefficient[0] is that of term `first`. Lives in the pool. */
} dif_expansion;

/* e^(z(y - 1)) for z >= 0, in about 10√z Chebyshev polynomials. */
[[nodiscard]] dif_status dif_expand_exponential(dif_ctx *ctx, dif_pool *pool, double z,
                                                dif_expansion *out);
/* The same with enough terms for an error far below rounding, down to 1e-290. */
[[nodiscard]] dif_status dif_expand_exponential_within(dif_ctx *ctx, dif_pool *pool, double z,
                                                       double error, dif_expansion *out);
/* The same in powers of y, up to about the z-th: Poisson's probabilities. */
[[nodiscard]] dif_status dif_expand_poisson(dif_ctx *ctx, dif_pool *pool, double z,
                                            dif_expansion *out);
/* y^power in about 10√power Chebyshev polynomials, all of its parity. */
[[nodiscard]] dif_status dif_expand_power(dif_ctx *ctx, dif_pool *pool, size_t power,
                                          dif_expansion *out);

/* Half the angle of the `index`-th of `count` sample points, which lie at y = cos(angle). */
double dif_sample_half_angle(size_t index, size_t count);
/* The Chebyshev expansion through `count` samples, a power of two, less the terms that are only
 * noise. If more than half are left, the samples did not resolve the function. */
[[nodiscard]] dif_status dif_expand_samples(dif_ctx *ctx, dif_pool *pool, const double *samples,
                                            size_t count, dif_expansion *out);

#endif
