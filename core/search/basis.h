/* basis.h: the principal axes of diffused rows, and coordinates along them. */
#ifndef DIF_BASIS_H
#define DIF_BASIS_H

#include "core/search/sample.h"
#include "core/search/tree_layout.h"

/* Finds the sample's leading principal axes. The arrays live in `pool`. */
[[nodiscard]] dif_status dif_basis_train(dif_ctx *ctx, dif_pool *pool, const dif_sample *sample,
                                         dif_basis *basis);
/* The stages of the first `count` lanes, and their distances from the mean. */
void dif_basis_project(const dif_ctx *ctx, const dif_basis *basis, dif_panel diffused, int count,
                       float (*stages)[DIF_AXES], double *spread);
/* Through rounding, a bound from stages may exceed the scaled distance d by up to
 * DIF_TREE_SLACK · (d + 2 spread + 1). */
static constexpr double DIF_TREE_SLACK = 9e-4;
static constexpr double DIF_TREE_FLOOR = 0.05; /* See dif_basis_project. */

#endif
