/* dense.h: for small graphs, or a large share of the spectrum: every pair of every component,
 * merged. */
#ifndef DIF_EIGEN_DENSE_H
#define DIF_EIGEN_DENSE_H

#include "core/eigen/problem.h"

DIF_NODISCARD dif_status dif_eigen_dense(dif_ctx *ctx, dif_pool *pool,
                                         const dif_eigenproblem *problem, dif_eigenpairs *out);

#endif
