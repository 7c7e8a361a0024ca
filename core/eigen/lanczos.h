/* lanczos.h: a few of the smallest eigenpairs by block Lanczos, using a Cholesky factor. */
#ifndef DIF_LANCZOS_H
#define DIF_LANCZOS_H

#include "core/eigen/problem.h"
#include "core/simd/dispatch.h"

/* Whether few enough of the smallest pairs are wanted, on a large enough graph. */
bool dif_lanczos_suits(const dif_eigenproblem *problem);
double
dif_lanczos_solves(const dif_eigenproblem *problem); /* The expected number of block solves. */

/* For a problem that suits it and whose solver has a factor. DIF_NUMERIC if the result could be
 * inaccurate or miss a repeated eigenvalue. */
[[nodiscard]] dif_status dif_lanczos(dif_ctx *ctx, dif_pool *pool, const dif_eigenproblem *problem,
                                     dif_eigenpairs *out);

typedef struct {
    double at[DIF_BLOCK_WIDTH][DIF_BLOCK_WIDTH]; /* By row, then column. */
} dif_block_matrix;

/* On panels of DIF_BLOCK_WIDTH with an even number of rows. */
typedef struct dif_block_loops {
    /* sum += xᵀy */
    void (*inner)(size_t rows, const double *x, const double *y, dif_block_matrix *sum);
    /* y := x·by, or y += x·by; y may be x. */
    void (*combine)(size_t rows, const double *x, const dif_block_matrix *by, bool adds, double *y);
} dif_block_loops;
DIF_DECLARE_LOOPS(block);

#endif
