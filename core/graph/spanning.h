/* spanning.h: a spanning forest that keeps the heavy edges, and the bound on voltages that it
 * gives. */
#ifndef DIF_SPANNING_H
#define DIF_SPANNING_H

#include "core/graph/matrix.h"

/* In the matrix's rows. Component c takes the same range of `rows` as of the matrix. */
typedef struct {
    int32_t *rows;   /* Each component's root, then every row after its parent. */
    int32_t *parent; /* Of each entry of `rows`; a root's is itself. */
    double *weight;  /* Of the edge to the parent; INFINITY for a root. */
} dif_spanning_forest;

/* The arrays live in `pool`. O(nodes + edges). */
[[nodiscard]] dif_status dif_spanning_forest_init(dif_ctx *ctx, dif_pool *pool,
                                                  const dif_matrix *matrix,
                                                  dif_spanning_forest *out);

/* For each lane, a bound on the largest voltage between two nodes when these currents enter the
 * graph and leave at the roots. Routed along the forest they are a sum of flows across single
 * edges, and such a flow f causes no voltage above |f| / weight anywhere.
 *
 * If `squared`, it is Σ f² / weight instead, which by Thomson's principle bounds the power that the
 * currents dissipate. Overwrites the panel. */
void dif_spanning_voltage(const dif_spanning_forest *forest, dif_panel currents, bool squared,
                          double *bounds);

#endif
