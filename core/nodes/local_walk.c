#include "core/nodes/local_walk.h"

#include <math.h>

enum { MOST_STEPS = 256, SCATTER_COST = 6 /* Of an edge here, relative to one in a product. */ };

dif_status dif_local_walk_init(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph,
                               dif_local_walk *walk) {
    size_t n = graph->nodes;
    *walk = (dif_local_walk){.graph = graph};
    /* One allocation for three arrays, since a large one can use huge pages. */
    walk->inverse_root = dif_take_zeroed(ctx, pool, n, 3 * sizeof(double));
    walk->is_reached = dif_take_zeroed(ctx, pool, n, sizeof(bool));
    walk->reached = dif_take(ctx, pool, n + 1, sizeof(int32_t));
    DIF_TRY(pool->status);
    walk->value = walk->inverse_root + n;
    walk->next = walk->value + n;
    for (size_t i = 0; i < n; i++)
        walk->inverse_root[i] = graph->degree[i] > 0 ? 1 / sqrt(graph->degree[i]) : 0;
    return DIF_OK;
}

void dif_local_walk_clear(dif_local_walk *walk) {
    for (size_t i = 0; i < walk->count; i++) {
        walk->value[walk->reached[i]] = 0;
        walk->is_reached[walk->reached[i]] = false;
    }
    walk->count = 0;
}

static void mark(dif_local_walk *walk, int32_t node) {
    walk->reached[walk->count] = node;
    walk->count += !walk->is_reached[node];
    walk->is_reached[node] = true;
}

void dif_local_walk_add(dif_local_walk *walk, int32_t node, double value) {
    mark(walk, node);
    walk->value[node] += value;
}

static void take_step(dif_local_walk *shared, double lazy) {
    dif_local_walk walk = *shared; /* Local copies stay in registers. */
    const dif_graph graph = *walk.graph;
    for (size_t i = 0; i < shared->count; i++) {
        int32_t node = walk.reached[i];
        double value = walk.value[node];
        if (value == 0) continue;
        double leaving = (1 - lazy) * value;
        double stays = graph.link[node] == 0 ? 1 : graph.loop[node] / graph.degree[node];
        double own_root = walk.inverse_root[node];
        walk.next[node] += lazy * value + stays * leaving;
        walk.value[node] = 0;
        for (int64_t e = graph.start[node], end = graph.start[node + 1]; e < end; e++) {
            int32_t other = graph.neighbor[e];
            mark(&walk, other);
            walk.next[other] +=
                leaving * (dif_edge_weight(&graph, e) * own_root * walk.inverse_root[other]);
        }
    }
    shared->count = walk.count;
    shared->next = walk.value;
    shared->value = walk.next;
}

bool dif_local_walk_run(dif_local_walk *walk, double lazy, double steps) {
    const dif_graph *graph = walk->graph;
    if (steps > MOST_STEPS) return false;
    for (int step = 0; step < (int)steps; step++) {
        size_t edges = 0;
        for (size_t i = 0; i < walk->count; i++)
            edges += (size_t)(graph->start[walk->reached[i] + 1] - graph->start[walk->reached[i]]);
        if (step > 0 && SCATTER_COST * edges > 2 * graph->edges + 4 * graph->nodes) return false;
        take_step(walk, lazy);
    }
    return true;
}
