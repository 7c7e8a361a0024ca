/* contraction.h: a smaller graph with the same tiny eigenvalues.
 *
 * An eigenvector whose eigenvalue is tiny is constant, but for rounding, across heavy edges. So the
 * nodes that they join can be merged, and their masses added. Merging along edges of weight at
 * least w changes each 1 / λ by at most (total mass) · nodes / w, since no edge carries more than
 * the whole current. */
#ifndef DIF_EIGEN_CONTRACTION_H
#define DIF_EIGEN_CONTRACTION_H

#include "core/eigen/problem.h"

typedef struct {
    dif_eigenproblem merged; /* Its graph is NULL if it would not have been much smaller. */
    int32_t *merged_node;    /* For each node of the original. */
} dif_contraction;

/* Keeps the eigenpairs up to `eigenvalue` within the tolerance. All of it lives in `pool`. */
[[nodiscard]] dif_status dif_contract(dif_ctx *ctx, dif_pool *pool, const dif_eigenproblem *problem,
                                      double eigenvalue, dif_contraction *out);

/* The original's pairs, in `pool`, from the merged graph's. */
[[nodiscard]] dif_status dif_contraction_expand(dif_ctx *ctx, dif_pool *pool,
                                                const dif_eigenproblem *problem,
                                                const dif_contraction *contraction,
                                                const dif_eigenpairs *merged, dif_eigenpairs *out);

#endif
