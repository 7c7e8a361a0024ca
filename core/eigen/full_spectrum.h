/* full_spectrum.h: every eigenpair of S^(-1/2) (D - A) S^(-1/2), by dense methods on each
 * component. */
#ifndef DIF_SPECTRUM_H
#define DIF_SPECTRUM_H

#include "core/graph/matrix.h"

/* A component whose eigenvalues lie farther apart takes the slower Jacobi method. */
static constexpr double DIF_LARGEST_PLAIN_CONDITION = 1e6;

/* Component after component: one of m nodes has m - 1 pairs, since its null vector is left out. */
typedef struct {
    double *values;  /* Each to about nine digits, however small. */
    double *vectors; /* Of unit length, m entries each, in the matrix's row order. */
    size_t entries;  /* Of `vectors`. */
} dif_spectrum;

/* `mass` is S, by node. The graph must have an edge. The arrays live in `pool`. O(Σ m³). */
[[nodiscard]] dif_status dif_spectrum_init(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph,
                                           const dif_matrix *matrix, const double *mass,
                                           dif_spectrum *out);

/* Refuses a component of `nodes` nodes whose workspace would not fit beside `bytes` more. */
[[nodiscard]] dif_status dif_spectrum_require(dif_ctx *ctx, size_t nodes, double bytes);

#endif
