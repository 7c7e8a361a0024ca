/* iterate.h: a few eigenpairs of a large graph, by subspace iteration. */
#ifndef DIF_EIGEN_ITERATE_H
#define DIF_EIGEN_ITERATE_H

#include "core/eigen/problem.h"

/* Whether solves would be less work than `degree` more products for each of `width` vectors. If
 * they are cheapest with a factor, it makes one and sets `*has_factor`. */
[[nodiscard]] dif_status dif_eigen_solves_pay(dif_ctx *ctx, const dif_eigenproblem *problem,
                                              size_t width, double degree, bool *pay,
                                              bool *has_factor);

/* Iterates on `width` vectors: whole panels, and more than problem->count. It starts with solves if
 * `inverts`, and otherwise changes to them if products turn out slow. */
[[nodiscard]] dif_status dif_eigen_iterate(dif_ctx *ctx, dif_pool *pool,
                                           const dif_eigenproblem *problem, size_t width,
                                           bool inverts, dif_eigenpairs *out);

#endif
