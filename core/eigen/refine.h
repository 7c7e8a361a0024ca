/* refine.h: a Chebyshev filter applied to Ritz vectors in single precision.
 *
 * For a Ritz pair with residual r = Tx - θx, C(T)x is C(θ)x plus a change that is linear in r. Only
 * that change is computed in floats, so its rounding error shrinks with the residual. Halving the
 * memory traffic finds the eigenpairs of a 60,000-node nearest-neighbour graph 1.5 to 2 times as
 * fast. */
#ifndef DIF_REFINE_H
#define DIF_REFINE_H

#include "core/eigen/transform.h"

/* x := a multiple of C(2T / cut - I) x, for the Chebyshev polynomial of this degree and T = I - B /
 * bound. `theta` and `size` are each vector's Ritz value and the norm of its residual in `r`. */
[[nodiscard]] dif_status dif_refine(dif_ctx *ctx, const dif_transform *transform, double cut,
                                    const double *theta, const double *size, size_t degree,
                                    double *x, const double *r);

#endif
