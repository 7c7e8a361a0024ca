/* perturbation.h: how far apart the Laplacians D - A of two graphs are. */
#ifndef DIF_PERTURBATION_H
#define DIF_PERTURBATION_H

#include "core/graph/graph.h"

/* A graph whose node i is number place[i] in a larger set of nodes. */
typedef struct {
    const dif_graph *graph;
    const int32_t *place;
} dif_placed_graph;

/* The induced norm ‖L′ - L‖ₚ for p = 1, 2 or INFINITY, for a pair of graphs among `nodes` nodes.
 * The 2-norm is within about `tolerance`, relatively, and errs upwards. */
[[nodiscard]] dif_status dif_perturbation(dif_ctx *ctx, const dif_placed_graph *pair, size_t nodes,
                                          double p, double tolerance, double *out);

#endif
