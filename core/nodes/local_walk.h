/* local_walk.h: short walks of the normalized Laplacian that touch only the nodes they reach. They
 * were measured 8 to 70 times faster than products with the whole graph. */
#ifndef DIF_LOCAL_WALK_H
#define DIF_LOCAL_WALK_H

#include "core/graph/graph.h"

typedef struct {
    const dif_graph *graph;
    double *inverse_root; /* Of each degree. */
    double *value, *next; /* 0 but on `reached`. */
    bool *is_reached;
    int32_t *reached;
    size_t count;
} dif_local_walk;

/* Borrows the graph. The arrays live in `pool`. */
[[nodiscard]] dif_status dif_local_walk_init(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph,
                                             dif_local_walk *walk);
void dif_local_walk_clear(dif_local_walk *walk);
void dif_local_walk_add(dif_local_walk *walk, int32_t node, double value);

/* value := (I - (1 - lazy) L)^steps value. Gives up, returning false, once it has spread so far
 * that products with the whole graph are quicker. */
bool dif_local_walk_run(dif_local_walk *walk, double lazy, double steps);

#endif
