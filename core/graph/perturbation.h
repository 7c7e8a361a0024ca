/* perturbation.h: how far apart the Laplacians D - A of two graphs are. */
#ifndef DIF_PERTURBATION_H
#define DIF_PERTURBATION_H

#include "core/graph/graph.h"

/* The induced norm ‖L′ - L‖ₚ for p = 1, 2 or INFINITY, over `nodes` nodes: first those of `graph`,
 * and node i of `perturbed` at place[i]. The 2-norm is within about `tolerance`, relatively, and
 * errs upwards. */
DIF_NODISCARD dif_status dif_perturbation(dif_ctx *ctx, const dif_graph *graph,
                                          const dif_graph *perturbed, const int32_t *place,
                                          size_t nodes, double p, double tolerance, double *out);

#endif
