/* transitions.h: the random walk on a directed graph, P = D⁻¹A with a zero row where no edge
 * leaves.
 *
 * It is stored as two graphs whose `degree` and `link` are set so that the formulas of laplacian.h
 * and operator.h still hold: I - P = diag(degree)⁻¹ (diag(link) - A). Each node's weights are
 * divided by its degree, so nothing depends on their scale. Weights that are all 1 are left as they
 * are, since products then need not read them. Every `degree` is from 1 to 1e12. */
#ifndef DIF_TRANSITIONS_H
#define DIF_TRANSITIONS_H

#include "core/graph/graph.h"

typedef struct {
    dif_graph outgoing, incoming; /* Each is the other's `reverse`. They share degree and link. */
    double *lost;                 /* 1 where no edge leaves, and 0 elsewhere. */
} dif_transitions;

/* Borrows the graph. The result lives in `pool`. */
[[nodiscard]] dif_status dif_transitions_new(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph,
                                             dif_transitions **out);

#endif
