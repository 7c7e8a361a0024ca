/* geodesic.h: shortest paths, an edge's length being 1 / weight. */
#ifndef DIF_GEODESIC_H
#define DIF_GEODESIC_H

#include "core/graph/graph.h"

/* Keeps its searches, so that all the pairs that share one node cost about one search together.
 * One thread at a time. */
typedef struct dif_geodesics dif_geodesics;

/* Borrows the graph. */
[[nodiscard]] dif_status dif_geodesics_new(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph,
                                           dif_geodesics **out);

/* INFINITY between components. */
[[nodiscard]] dif_status dif_geodesic(dif_ctx *ctx, dif_geodesics *geodesics, int32_t a, int32_t b,
                                      double *out);

#endif
