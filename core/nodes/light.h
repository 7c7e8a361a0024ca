/* light.h: a walk's eigenvectors at nodes of tiny degree.
 *
 * The eigensolver gives u, and ψ = u / √π magnifies its error without limit. So at light nodes ψ is
 * taken from the other nodes instead, by the eigenvalue equation. */
#ifndef DIF_LIGHT_H
#define DIF_LIGHT_H

#include "core/graph/graph.h"

/* The share of the mean degree below which ψ has lost two digits. */
static constexpr double DIF_LIGHT_SHARE = 1e-4;

static inline bool dif_is_light(const dif_graph *graph, size_t node) {
    return graph->degree[node] > 0 &&
           graph->degree[node] < DIF_LIGHT_SHARE * graph->total_degree / (double)graph->nodes;
}

/* Recomputes ψ at the light nodes. ψ is the eigenvector, with Σ π ψ² = 1, for this eigenvalue of I
 * - P. */
[[nodiscard]] dif_status dif_recover_light_nodes(dif_ctx *ctx, const dif_graph *graph,
                                                 double eigenvalue, double *psi);

/* (Pψ)(node), for a node that has an edge. */
double dif_walk_average(const dif_graph *graph, const double *psi, size_t node);

#endif
