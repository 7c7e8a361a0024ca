/* transform.h: an operator T ≥ 0 whose largest eigenvalues θ stand for the wanted ones of
 * B = S⁻¹(D - A). It is I - B / bound for the low end and B / bound for the high end; once given a
 * solver, bound · B⁺; and once shifted, (I + B / shift)⁻¹. */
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

DIF_NODISCARD dif_status dif_transform_run(dif_ctx *ctx, const dif_transform *transform,
                                           const dif_transform_steps *steps);

double dif_transform_eigenvalue(const dif_transform *transform, double theta);
double dif_transform_resolution(const dif_transform *transform); /* See dif_eigenpairs. */

/* Inverted, tiny eigenvalues can grow so large that their rounding errors blur all others. A shift
 * caps them, and falls until the others clear it. Takes the block's extreme θ. */
bool dif_transform_needs_shift(const dif_transform *transform, double first, double last);
DIF_NODISCARD dif_status dif_transform_shift(dif_ctx *ctx, dif_transform *transform);

#endif
