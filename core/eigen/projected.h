/* projected.h: the small eigenproblem that is left once an operator is projected on a subspace. */
#ifndef DIF_EIGEN_PROJECTED_H
#define DIF_EIGEN_PROJECTED_H

#include "core/base/context.h"

/* Replaces a small positive semidefinite matrix, of which the upper triangle is read, with its
 * eigenvectors, by falling eigenvalue. If it is nearly diagonal, small eigenvalues keep their
 * digits beside large ones. */
[[nodiscard]] dif_status dif_eigen_projected(dif_ctx *ctx, double *matrix, size_t order,
                                             double *values);

#endif
