/* dense.h: eigenpairs picked from the full spectrum. For small graphs, or when a large share of the
 * pairs is wanted. */
#ifndef DIF_EIGEN_DENSE_H
#define DIF_EIGEN_DENSE_H

#include "core/eigen/problem.h"

[[nodiscard]] dif_status dif_eigen_dense(dif_ctx *ctx, dif_pool *pool,
                                         const dif_eigenproblem *problem, dif_eigenpairs *out);

#endif
