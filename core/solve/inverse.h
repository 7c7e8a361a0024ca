/* inverse.h: many solves with unit vectors, such as those for every column of M⁻¹.
 *
 * On a graph with hubs, most of a factor's entries lie in a dense trunk of the last few thousand
 * nodes. A unit vector reaches few of those through the rest of the factor. So with the trunk's
 * block of M⁻¹ at hand, its part of a solve is a sum of a few columns. As in the factor, nothing is
 * subtracted. */
#ifndef DIF_INVERSE_H
#define DIF_INVERSE_H

#include "core/solve/factor.h"

typedef struct dif_inverse dif_inverse;

/* Gives NULL unless it saves work on `count` vectors and fits the budget. Borrows the factor. */
[[nodiscard]] dif_status dif_inverse_new(dif_ctx *ctx, dif_pool *pool, const dif_factor *factor,
                                         size_t count, dif_inverse **out);

/* x := M⁻¹x for a full panel. It is quick only if x is sparse. Threads may share `inverse`. */
[[nodiscard]] dif_status dif_inverse_solve(dif_ctx *ctx, const dif_inverse *inverse, dif_panel x);

#endif
