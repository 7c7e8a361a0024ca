#include "core/graph/spanning.h"

#include "core/base/heap.h"

#include <math.h>

enum { OCTAVES_ALIKE = 4 };

/* Prim's algorithm. Weights within a factor of 16 count as equal and are taken in order of arrival,
 * which keeps the trees shallow. */
typedef struct {
    const dif_graph *graph;
    dif_pool *scratch;
    dif_heap queue;
    double offers;
    int32_t *parent;
    double *weight; /* Of the best edge offered to each node; INFINITY once it is in the forest. */
} growth;

static int class_of(double weight) {
    return weight > 0 ? (ilogb(weight) + 2048) / OCTAVES_ALIKE : 0;
}

static dif_status offer_neighbors(dif_ctx *ctx, growth *forest, int32_t node) {
    const dif_graph *graph = forest->graph;
    DIF_TRY(
        dif_reserve(ctx, forest->scratch, &forest->queue.entries,
                    forest->queue.count + (size_t)(graph->start[node + 1] - graph->start[node])));
    for (int64_t e = graph->start[node]; e < graph->start[node + 1]; e++) {
        int32_t other = graph->neighbor[e];
        double weight = dif_edge_weight(graph, e);
        double before = forest->weight[other];
        if (weight <= before) continue;
        forest->parent[other] = node;
        forest->weight[other] = weight;
        if (class_of(weight) > class_of(before))
            dif_heap_push(&forest->queue,
                          (dif_keyed){forest->offers++ - 0x1p40 * class_of(weight), other});
    }
    return DIF_OK;
}

static int32_t heaviest_node(const dif_graph *graph, size_t component) {
    const int32_t *nodes = graph->by_component + graph->component_start[component];
    int32_t heaviest = *nodes;
    for (size_t i = 1; i < dif_component_size(graph, component); i++)
        if (graph->link[nodes[i]] > graph->link[heaviest]) heaviest = nodes[i];
    return heaviest;
}

dif_status dif_spanning_forest_init(dif_ctx *ctx, dif_pool *pool, const dif_matrix *matrix,
                                    dif_spanning_forest *out) {
    const dif_graph *graph = matrix->graph;
    size_t n = graph->nodes;
    DIF_SCRATCH(scratch);
    growth forest = {graph, &scratch, .parent = dif_take(ctx, &scratch, n, sizeof(int32_t))};
    forest.weight = dif_take_zeroed(ctx, &scratch, n, sizeof(double));
    forest.queue.entries = dif_take(ctx, &scratch, 1, sizeof(dif_keyed));
    DIF_TRY(scratch.status);
    out->rows = dif_take(ctx, pool, n, sizeof *out->rows);
    out->parent = dif_take(ctx, pool, n, sizeof *out->parent);
    out->weight = dif_take(ctx, pool, n, sizeof *out->weight);
    DIF_TRY(pool->status);
    for (size_t c = 0, taken = 0; c < graph->components; c++) {
        int32_t root = heaviest_node(graph, c);
        forest.parent[root] = root;
        dif_heap_push(&forest.queue, (dif_keyed){0, root});
        while (forest.queue.count > 0) {
            int32_t node = dif_heap_pop(&forest.queue).item;
            if (isinf(forest.weight[node])) continue;
            DIF_TRY(dif_poll_sometimes(ctx, taken));
            out->rows[taken] = matrix->row_of_node[node];
            out->parent[taken] = matrix->row_of_node[forest.parent[node]];
            out->weight[taken++] = node == root ? INFINITY : forest.weight[node];
            forest.weight[node] = INFINITY;
            DIF_TRY(offer_neighbors(ctx, &forest, node));
        }
    }
    return DIF_OK;
}

void dif_spanning_voltage(const dif_spanning_forest *forest, dif_panel currents, double *bounds) {
    size_t width = (size_t)currents.width;
    memset(bounds, 0, width * sizeof *bounds);
    for (size_t i = currents.rows; i-- > 0;) {
        const double *flow = currents.values + (size_t)forest->rows[i] * width;
        double *above = currents.values + (size_t)forest->parent[i] * width;
        for (size_t l = 0; l < width; l++) {
            bounds[l] += fabs(flow[l]) / forest->weight[i];
            above[l] += flow[l];
        }
    }
}
