/* eigenbasis.h: f(L) outside the null space, as a dense matrix for each component, made from all
 * its eigenpairs. */
#ifndef DIF_EIGENBASIS_H
#define DIF_EIGENBASIS_H

#include "core/filter/filter.h"
#include "core/graph/operator.h"

typedef struct {
    const dif_operator *op;
    double *matrices; /* U f(Λ) Uᵀ of the symmetric form, component after component. */
    double largest;   /* Of |f| at the eigenvalues. */
} dif_eigenbasis;

/* Borrows `op`. The matrices live in `pool`. */
[[nodiscard]] dif_status dif_eigenbasis_init(dif_ctx *ctx, dif_pool *pool, const dif_operator *op,
                                             const double *mass, const dif_response *response,
                                             dif_eigenbasis *out);
/* x := f(L)x, with 0 for f(0). Threads may share `eigenbasis`. */
[[nodiscard]] dif_status dif_eigenbasis_apply(dif_ctx *ctx, const dif_eigenbasis *eigenbasis,
                                              dif_laplacian laplacian, dif_panel x);

/* The work of making one and then applying it to so many panels. */
dif_work dif_eigenbasis_total_work(const dif_graph *graph, double condition_number, double panels,
                                   int width);
dif_work dif_eigenbasis_work(const dif_graph *graph, int width); /* For one panel. */

/* BLAS would copy the whole matrix for each panel, which takes longer than the product. */
typedef struct dif_dense_loops {
    /* y := matrix · x on full panels. The matrix is stored by rows. */
    void (*multiply)(size_t rows, size_t columns, const double *matrix, const double *x, double *y);
} dif_dense_loops;
DIF_DECLARE_LOOPS(dense);

#endif
