/* strong.h: a directed graph's strongly connected components, in topological order. */
#ifndef DIF_STRONG_H
#define DIF_STRONG_H

#include "core/graph/graph.h"

typedef struct {
    size_t count;
    int32_t *component; /* Of each node. No edge leads to an earlier one. */
    /* Component c is node_at[first[c]] to node_at[first[c + 1] - 1]. Within it, the only edges to
     * an earlier node are those that closed a cycle in a depth-first search. */
    int32_t *node_at, *first;
    size_t breadth; /* The widest level of a breadth-first search within any component. */
} dif_strong_components;

/* The arrays live in `pool`. O(nodes + edges). */
[[nodiscard]] dif_status dif_strong_components_init(dif_ctx *ctx, dif_pool *pool,
                                                    const dif_graph *graph,
                                                    dif_strong_components *out);

static inline size_t dif_strong_size(const dif_strong_components *strong, size_t component) {
    return (size_t)(strong->first[component + 1] - strong->first[component]);
}

#endif
