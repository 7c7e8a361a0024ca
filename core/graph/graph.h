/* graph.h: a weighted graph on nodes 0 to nodes - 1. Immutable once made.
 *
 * It is undirected unless it has a `reverse`, and functions need it so unless they say otherwise.
 */
#ifndef DIF_GRAPH_H
#define DIF_GRAPH_H

#include "core/base/cost.h"
#include "core/base/pool.h"

typedef struct {
    int32_t a, b;
    double weight;
} dif_edge;

/* Which methods have been used on a graph, for diff_info. A name is NULL until one has. */
typedef struct {
    atomic_size_t factorizations, factor_entries;
    _Atomic(const char *) ordering, preconditioner, eigen_method;
} dif_routes;

typedef struct dif_graph {
    dif_pool pool;
    dif_routes *routes; /* May be NULL. */
    size_t nodes;
    size_t edges; /* Without self-loops. */
    /* Node i's neighbours, itself left out, are neighbor[start[i]] to neighbor[start[i + 1] - 1].
     */
    int64_t *start;
    int32_t *neighbor;
    double *weight; /* NULL when every weight is 1; use dif_edge_weight. */
    double *loop;   /* Each node's self-loop weight, or 0. */
    double *link;   /* Each node's weights to other nodes, summed: the diagonal of D - A. */
    double *degree; /* link + loop */
    double total_degree;
    /* Only in a directed graph: the same with every edge turned round. The lists, links and degrees
     * above are then of outgoing edges, and the components below ignore direction. */
    struct dif_graph *reverse;
    bool has_wide_weights; /* Rounding errors of large weights can exceed the small ones. */
    /* Where some weight is too small to divide by: the same graph with all weights times `lift`. */
    struct dif_graph *lifted;
    double lift;

    size_t components;
    int32_t *component; /* Numbered by falling size, then by first node. */
    /* The nodes by component, roughly breadth-first within each; component c takes the places from
     * component_start[c] to component_start[c + 1] - 1. */
    int32_t *by_component;
    int32_t *component_start;
    int32_t *level;        /* Each node's level in those searches, from 1. */
    size_t depth, breadth; /* The most levels, and the largest level, in those searches. */
} dif_graph;

/* Each pair of nodes may be listed once. Weights are finite, and positive unless the graph serves
 * only for products, as in perturbation.c. O(nodes + count). */
[[nodiscard]] dif_status dif_graph_new(dif_ctx *ctx, dif_pool *pool, size_t nodes,
                                       const dif_edge *edges, size_t count, dif_graph **out);
/* The same for edges from a to b. Each ordered pair may be listed once. */
[[nodiscard]] dif_status dif_graph_new_directed(dif_ctx *ctx, dif_pool *pool, size_t nodes,
                                                const dif_edge *edges, size_t count,
                                                dif_graph **out);
/* Gives an empty graph an empty `reverse`. */
[[nodiscard]] dif_status dif_graph_make_directed(dif_ctx *ctx, dif_graph *graph);
/* Sets the rest of a directed graph from its lists, loops and degrees. */
[[nodiscard]] dif_status dif_graph_complete_directed(dif_ctx *ctx, dif_graph *graph);
/* Allocates every array but component_start, given `nodes` and `edges`, and leaves them unset. */
[[nodiscard]] dif_status dif_graph_allocate(dif_ctx *ctx, dif_graph *graph, bool has_weights);
/* Sets has_wide_weights, lifted and lift. Call it last. */
[[nodiscard]] dif_status dif_graph_survey_weights(dif_ctx *ctx, dif_graph *graph);
/* The graph, directed or not, on the listed nodes alone. `place` has each one's position in the
 * list, and -1 for all other nodes. */
[[nodiscard]] dif_status dif_graph_induced(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph,
                                           const int32_t *nodes, size_t count, const int32_t *place,
                                           dif_graph **out);

static inline void dif_graph_record_routes(dif_graph *graph, dif_routes *routes) {
    graph->routes = routes;
    if (graph->lifted) graph->lifted->routes = routes;
}

/* For work that does not depend on the scale of the weights. */
static inline const dif_graph *dif_graph_lifted(const dif_graph *graph) {
    return graph->lifted ? graph->lifted : graph;
}

/* The length of `neighbor`. */
static inline size_t dif_graph_entries(const dif_graph *graph) {
    return graph->reverse ? graph->edges : 2 * graph->edges;
}

static inline dif_graph_size dif_size_of(const dif_graph *graph) {
    return (dif_graph_size){(double)graph->nodes, (double)dif_graph_entries(graph) / 2,
                            (double)(graph->edges + graph->components - graph->nodes),
                            (double)graph->breadth};
}

static inline size_t dif_component_size(const dif_graph *graph, size_t component) {
    return (size_t)(graph->component_start[component + 1] - graph->component_start[component]);
}

static inline double dif_edge_weight(const dif_graph *graph, int64_t entry) {
    return graph->weight ? graph->weight[entry] : 1;
}

/* Returns nodes[i], and prefetches the lists of the next nodes, which are scattered in memory. */
static inline int32_t dif_prefetched_node(const dif_graph *graph, const int32_t *nodes, size_t i,
                                          size_t count) {
    enum { AHEAD = 8, FURTHER = 2 * AHEAD };
    if (i + FURTHER < count) {
        __builtin_prefetch(&graph->start[nodes[i + FURTHER]]);
        const int64_t *list = &graph->start[nodes[i + AHEAD]];
        __builtin_prefetch(&graph->neighbor[list[0]]);
        __builtin_prefetch(&graph->neighbor[(list[0] + list[1]) / 2]);
        __builtin_prefetch(&graph->neighbor[list[1]]);
        if (graph->weight) dif_prefetch(&graph->weight[list[0]], 128);
    }
    return nodes[i];
}

#endif
