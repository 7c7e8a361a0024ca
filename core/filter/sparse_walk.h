/* sparse_walk.h: HX by products of sparse matrices, where H is a few steps of a walk or a multiple
 * of I. Time and memory follow the non-zeros. */
#ifndef DIF_SPARSE_WALK_H
#define DIF_SPARSE_WALK_H

#include "core/filter/columns.h"
#include "core/filter/filter.h"

/* Sets a vector of `out` for each node, in the original coordinates; they live in `pool`. Leaves
 * `*is_done` false, and `out` unusable, for any other kernel or once the steps would cost more than
 * `rival`. */
[[nodiscard]] dif_status dif_sparse_walk(dif_ctx *ctx, dif_pool *pool, const dif_filter *filter,
                                         const dif_columns *x, dif_work rival, dif_vector *out,
                                         bool *is_done);

#endif
