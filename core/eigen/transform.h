/* transform.h: a spectral transform T ≥ 0 of B = S⁻¹(D - A), whose largest eigenvalues θ belong to
 * the wanted eigenvectors:
 *
 *     I - B / bound        the smallest, by products
 *     B / bound            the largest, by products
 *     bound · B⁺           the smallest, by solves
 *     (I + B / shift)⁻¹    the same, where B⁺ has too wide a range */
#ifndef DIF_EIGEN_TRANSFORM_H
#define DIF_EIGEN_TRANSFORM_H

#include "core/eigen/problem.h"
#include "core/eigen/subspace.h"
#include "core/graph/operator.h"

typedef struct {
    const dif_eigenproblem *problem;
    dif_operator op;
    dif_subspace basis;
    double accuracy;    /* Of solves. */
    dif_solver *solver; /* NULL, the problem's, or once shifted, one in `shifted_pool`. */
    dif_pool *shifted_pool;
    double shift; /* 0 until shifted. */
} dif_transform;

/* y := a·Tx + b·x + c·y on two blocks, `count` times; x and y change roles after each. */
typedef struct {
    double a, b, c;
    size_t count;
    double *x, *y;
} dif_transform_steps;

[[nodiscard]] dif_status dif_transform_run(dif_ctx *ctx, const dif_transform *transform,
                                           const dif_transform_steps *steps);

/* Changes from products to the problem's solver. */
static inline void dif_transform_invert(dif_transform *transform) {
    transform->solver = transform->problem->solver;
    transform->shift = transform->problem->shift;
}

double dif_transform_eigenvalue(const dif_transform *transform, double theta);
double dif_transform_resolution(const dif_transform *transform); /* See dif_eigenpairs. */

/* The inverses of tiny eigenvalues can be so large that their rounding errors swamp the others. A
 * shift caps θ at 1, and is lowered until it is far below the block's last eigenvalue. `first` and
 * `last` are the block's largest and smallest θ. */
bool dif_transform_needs_shift(const dif_transform *transform, double first, double last);
[[nodiscard]] dif_status dif_transform_shift(dif_ctx *ctx, dif_transform *transform);

#endif
