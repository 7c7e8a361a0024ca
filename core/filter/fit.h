/* fit.h: a Chebyshev expansion of the host's f over a Laplacian's spectrum, where f is smooth. */
#ifndef DIF_FIT_H
#define DIF_FIT_H

#include "core/filter/expansion.h"
#include "core/filter/filter.h"

/* The highest degrees that a quick and a thorough fit can reach. */
enum { DIF_QUICK_FIT = 1 << 11, DIF_THOROUGH_FIT = 1 << 15 };

/* Expands f(low + (high - low)(1 - y) / 2), leaving out f(0), and finds the largest |f|. Leaves
 * `out` with no terms if f is not smooth, not defined throughout, or could hide a feature. */
[[nodiscard]] dif_status dif_fit_response(dif_ctx *ctx, dif_pool *pool,
                                          const dif_response *response, double low, double high,
                                          size_t most_terms, dif_expansion *out, double *largest);

typedef struct {
    double *points; /* Rising. They live in the pool. */
    size_t count;
    bool is_complete; /* Otherwise f may have features that neither they nor the samples show. */
} dif_landmarks;

/* Points from `low` to `high` near features of f that samples `spacing` apart could miss. */
[[nodiscard]] dif_status dif_find_landmarks(dif_ctx *ctx, dif_pool *pool,
                                            const dif_response *response, double low, double high,
                                            double spacing, dif_landmarks *out);

#endif
