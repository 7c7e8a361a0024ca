/* spectrum.h: every eigenpair of S^(-1/2) (D - A) S^(-1/2) on one component, by dense methods. */
#ifndef DIF_SPECTRUM_H
#define DIF_SPECTRUM_H

#include "core/graph/matrix.h"

/* For a component of m > 1 nodes, writes the m - 1 eigenvalues that are not 0, each to about nine
 * digits however small, and their unit eigenvectors one after another, in the matrix's row order.
 * `mass` is S, by node. O(m³). */
DIF_NODISCARD dif_status dif_component_spectrum(dif_ctx *ctx, const dif_graph *graph,
                                                const dif_matrix *matrix, const double *mass,
                                                size_t component, double *values, double *vectors);

/* Refuses a component of `nodes` nodes whose workspace would not fit beside `bytes` more. */
DIF_NODISCARD dif_status dif_spectrum_require(dif_ctx *ctx, size_t nodes, double bytes);
double dif_spectrum_seconds(size_t nodes); /* A guess. */

#endif
