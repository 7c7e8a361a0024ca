/* eigen.h: the eigenpairs at either end of the spectrum of S^(-1/2) (D - A) S^(-1/2), to which
 * every Laplacian of laplacian.h is similar. Null vectors follow from the components and are left
 * out. */
#ifndef DIF_EIGEN_H
#define DIF_EIGEN_H

#include "core/eigen/problem.h"

/* A repeated eigenvalue is listed as often as it occurs. The basis of a repeated eigenvalue depends
 * on neither the threads nor the solver's state. The arrays live in `pool`. */
[[nodiscard]] dif_status dif_eigen(dif_ctx *ctx, dif_pool *pool, const dif_eigenproblem *problem,
                                   dif_eigenpairs *out);

#endif
