/* Solvers index memory by a graph's arrays without checks, so a loaded graph is validated in full.
 * That takes one pass over its lists, which also adds up the degrees. */
#include "core/graph/serialize.h"

#include "core/base/parallel.h"

#include <math.h>
#include <string.h>

enum { NODES_AT_ONCE = 4096, COMPONENT_ARRAYS = 3 };

typedef struct {
    uint64_t nodes, edges, components, depth, breadth, has_weights, has_loops;
} graph_sizes;

static dif_status move_arrays(dif_ctx *ctx, dif_graph *graph, bool has_loops,
                              dif_archive *archive) {
    size_t n = graph->nodes;
    const struct {
        void *data;
        size_t bytes;
    } arrays[] = {{graph->weight, graph->weight ? dif_graph_entries(graph) * sizeof(double) : 0},
                  {graph->neighbor, dif_graph_entries(graph) * sizeof(int32_t)},
                  {graph->start, (n + 1) * sizeof(int64_t)},
                  {graph->loop, has_loops ? n * sizeof(double) : 0},
                  {graph->level, n * sizeof(int32_t)},
                  {graph->by_component, n * sizeof(int32_t)},
                  {graph->component_start, (graph->components + 1) * sizeof(int32_t)}};
    for (size_t a = 0; a < DIF_COUNT(arrays) - (graph->reverse ? COMPONENT_ARRAYS : 0); a++)
        DIF_TRY(archive->move(ctx, archive, arrays[a].data, arrays[a].bytes));
    return DIF_OK;
}

dif_status dif_graph_save(dif_ctx *ctx, dif_graph *graph, dif_archive *archive) {
    graph_sizes sizes = {graph->nodes, graph->edges,   graph->components,
                         graph->depth, graph->breadth, graph->weight != NULL,
                         false};
    if (graph->reverse) sizes.components = sizes.depth = sizes.breadth = 0;
    for (size_t i = 0; i < graph->nodes; i++) sizes.has_loops |= graph->loop[i] != 0;
    DIF_TRY(archive->move(ctx, archive, &sizes, sizeof sizes));
    return move_arrays(ctx, graph, sizes.has_loops, archive);
}

/* False unless the components, in falling size, hold each node once. */
static bool number_components(dif_graph *graph) {
    const int32_t *first = graph->component_start;
    size_t n = graph->nodes;
    memset(graph->component, -1, n * sizeof *graph->component);
    if (first[0] != 0 || (size_t)first[graph->components] != n) return false;
    for (size_t c = 0; c < graph->components; c++) {
        if (first[c + 1] <= first[c] || (size_t)first[c + 1] > n ||
            (c > 0 && dif_component_size(graph, c) > dif_component_size(graph, c - 1)))
            return false;
        for (int32_t place = first[c]; place < first[c + 1]; place++) {
            size_t node = (size_t)graph->by_component[place];
            if (node >= n || graph->component[node] >= 0) return false;
            graph->component[node] = (int32_t)c;
        }
    }
    return true;
}

typedef struct {
    dif_graph *graph;
    const uint64_t *secrets;
    /* Each edge adds its hash at one end and subtracts it at the other: 0 if the lists are
     * symmetric. */
    _Atomic uint64_t imbalance;
    /* Nodes with no neighbour at a lower level. Every connected set has one, so as many of them as
     * components means that each component is connected. */
    atomic_size_t roots;
} validation;

static inline uint64_t hash_edge(const uint64_t secrets[2], uint64_t a, uint64_t b, double weight) {
    uint64_t bits = 0;
    memcpy(&bits, &weight, sizeof bits);
    uint64_t ends = DIF_MIN(a, b) << 32 | DIF_MAX(a, b);
    __uint128_t product = (__uint128_t)(ends ^ secrets[0]) * (bits ^ secrets[1]);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static dif_status check_lists(dif_ctx *ctx, void *job, size_t first, size_t end) {
    validation *found = job;
    const dif_graph graph = *found->graph;
    const uint64_t secrets[] = {found->secrets[0], found->secrets[1]};
    uint64_t imbalance = 0;
    size_t roots = 0;
    for (size_t i = first; i < end; i++) {
        double link = 0;
        int32_t lowest = INT32_MAX;
        for (int64_t e = graph.start[i]; e < graph.start[i + 1]; e++) {
            size_t other = (size_t)graph.neighbor[e];
            double weight = dif_edge_weight(&graph, e);
            if (other >= graph.nodes || other == i || !(weight > 0) ||
                (graph.components > 1 && graph.component[other] != graph.component[i]))
                return dif_damaged_index(ctx);
            link += weight;
            if (graph.reverse) continue;
            imbalance += hash_edge(secrets, i, other, weight) * (2 * (uint64_t)(i < other) - 1);
            lowest = DIF_MIN(lowest, graph.level[other]);
        }
        if (!(graph.loop[i] >= 0)) return dif_damaged_index(ctx);
        roots += !graph.reverse && lowest >= graph.level[i];
        graph.link[i] = link;
        graph.degree[i] = link + graph.loop[i];
    }
    found->imbalance += imbalance;
    found->roots += roots;
    return DIF_OK;
}

static dif_status validate(dif_ctx *ctx, dif_graph *graph, const uint64_t secrets[2]) {
    size_t n = graph->nodes;
    validation found = {.graph = graph, .secrets = secrets};
    bool rises = graph->start[0] == 0 && (size_t)graph->start[n] == dif_graph_entries(graph);
    for (size_t i = 0; i < n; i++) rises &= graph->start[i] <= graph->start[i + 1];
    if (!rises || (!graph->reverse && !number_components(graph))) return dif_damaged_index(ctx);
    DIF_TRY(dif_parallel_ranges(ctx, n, NODES_AT_ONCE, dif_cost_scattered((double)graph->edges),
                                check_lists, &found));
    double total = 0;
    for (size_t i = 0; i < n; i++) total += graph->degree[i];
    graph->total_degree = total;
    bool is_sound = found.imbalance == 0 && found.roots == graph->components && isfinite(total);
    return is_sound ? DIF_OK : dif_damaged_index(ctx);
}

dif_status dif_graph_load(dif_ctx *ctx, dif_pool *pool, dif_archive *archive, bool is_directed,
                          const uint64_t secrets[2], dif_graph **out) {
    DIF_NEW(ctx, dif_graph, graph);
    graph_sizes sizes;
    DIF_TRY(archive->move(ctx, archive, &sizes, sizeof sizes));
    size_t n = sizes.nodes;
    size_t searched = is_directed ? 0 : n; /* The nodes whose components are stored. */
    if (n > INT32_MAX || sizes.edges > n * n / (is_directed ? 1 : 2) ||
        sizes.components > searched || DIF_MAX(sizes.depth, sizes.breadth) > searched ||
        DIF_MIN(sizes.depth, sizes.breadth) < (searched > 0))
        return dif_damaged_index(ctx);
    *graph = (dif_graph){graph->pool,          .nodes = n,
                         .edges = sizes.edges, .components = sizes.components,
                         .depth = sizes.depth, .breadth = sizes.breadth};
    if (is_directed) DIF_TRY(dif_graph_make_directed(ctx, graph));
    DIF_TRY(dif_graph_allocate(ctx, graph, sizes.has_weights));
    graph->component_start = dif_take(ctx, &graph->pool, graph->components + 1, sizeof(int32_t));
    DIF_TRY(graph->pool.status);
    DIF_TRY(move_arrays(ctx, graph, sizes.has_loops, archive));
    if (!sizes.has_loops) memset(graph->loop, 0, n * sizeof *graph->loop);
    DIF_TRY(validate(ctx, graph, secrets));
    DIF_TRY((is_directed ? dif_graph_complete_directed : dif_graph_survey_weights)(ctx, graph));
    *out = dif_adopt(pool, &graph);
    return DIF_OK;
}
