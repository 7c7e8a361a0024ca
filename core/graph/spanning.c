#include "core/graph/spanning.h"

#include <math.h>

enum {
    OCTAVES_ALIKE = 4,
    LEAST_EXPONENT = -1080,
    CLASSES = 2112 / OCTAVES_ALIKE,
    ROOM_AT_ONCE = 64
};

/* The nodes that have been offered an edge of one class of weights, in order of arrival. */
typedef struct {
    int32_t *nodes;
    size_t taken, count;
} queue;

/* Prim's algorithm. Weights within a factor of 16 count as equal and are taken in order of arrival,
 * which keeps the trees shallow. */
typedef struct {
    const dif_graph *graph;
    dif_pool *scratch;
    queue *queues; /* By class. */
    int top;       /* Those of higher classes are empty. */
    size_t waiting;
    int32_t *parent;
    double *weight; /* Of the best edge offered to each node; INFINITY once it is in the forest. */
} growth;

static int class_of(double weight) {
    return weight > 0 ? (ilogb(weight) - LEAST_EXPONENT) / OCTAVES_ALIKE : 0;
}

static dif_status enqueue(dif_ctx *ctx, growth *forest, int class, int32_t node) {
    queue *own = &forest->queues[class];
    if (own->count % ROOM_AT_ONCE == 0)
        DIF_TRY(dif_reserve(ctx, forest->scratch, &own->nodes, own->count + ROOM_AT_ONCE));
    own->nodes[own->count++] = node;
    forest->top = forest->waiting++ > 0 ? DIF_MAX(forest->top, class) : class;
    return DIF_OK;
}

static int32_t dequeue(growth *forest) {
    while (forest->queues[forest->top].taken == forest->queues[forest->top].count) forest->top--;
    queue *own = &forest->queues[forest->top];
    forest->waiting--;
    return dif_prefetched_node(forest->graph, own->nodes, own->taken++, own->count);
}

static dif_status offer_neighbors(dif_ctx *ctx, growth *forest, int32_t node) {
    const dif_graph *graph = forest->graph;
    for (int64_t e = graph->start[node]; e < graph->start[node + 1]; e++) {
        int32_t other = graph->neighbor[e];
        double weight = dif_edge_weight(graph, e);
        double before = forest->weight[other];
        if (weight <= before) continue;
        forest->parent[other] = node;
        forest->weight[other] = weight;
        int class = class_of(weight);
        if (class > class_of(before)) DIF_TRY(enqueue(ctx, forest, class, other));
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
    forest.queues = dif_take_zeroed(ctx, &scratch, CLASSES, sizeof *forest.queues);
    DIF_TRY(scratch.status);
    out->rows = dif_take(ctx, pool, n, sizeof *out->rows);
    out->parent = dif_take(ctx, pool, n, sizeof *out->parent);
    out->weight = dif_take(ctx, pool, n, sizeof *out->weight);
    DIF_TRY(pool->status);
    for (size_t c = 0, taken = 0; c < graph->components; c++) {
        int32_t root = heaviest_node(graph, c);
        forest.parent[root] = root;
        DIF_TRY(enqueue(ctx, &forest, 0, root));
        while (forest.waiting > 0) {
            int32_t node = dequeue(&forest);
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

void dif_spanning_voltage(const dif_spanning_forest *forest, dif_panel currents, bool squared,
                          double *bounds) {
    size_t width = (size_t)currents.width;
    memset(bounds, 0, width * sizeof *bounds);
    for (size_t i = currents.rows; i-- > 0;) {
        const double *flow = currents.values + (size_t)forest->rows[i] * width;
        double *above = currents.values + (size_t)forest->parent[i] * width;
        for (size_t l = 0; l < width; l++) {
            bounds[l] += fabs(flow[l]) / forest->weight[i] * (squared ? fabs(flow[l]) : 1);
            above[l] += flow[l];
        }
    }
}
