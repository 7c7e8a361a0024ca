/* Dijkstra's search from both ends, until their radii add up to the best path seen. */
#include "core/nodes/geodesic.h"

#include "core/base/heap.h"

#include <math.h>

enum { NONE = -1 };

typedef struct {
    const dif_graph *graph; /* On a directed graph, the second search runs against the edges. */
    int32_t source;
    double *distance; /* INFINITY but for the nodes in `reached`. */
    int32_t *reached;
    size_t reached_count;
    dif_heap frontier; /* A node that comes closer is pushed again. */
    size_t work;       /* Edges followed for the current pair. */
} search;

struct dif_geodesics {
    dif_pool pool;
    const dif_graph *graph;
    search ends[2];
};

static dif_status prepare(dif_ctx *ctx, dif_geodesics *geodesics, search *end) {
    size_t n = geodesics->graph->nodes;
    end->source = NONE;
    end->distance = dif_take(ctx, &geodesics->pool, n, sizeof *end->distance);
    end->reached = dif_take(ctx, &geodesics->pool, n, sizeof *end->reached);
    end->frontier.entries = dif_take(ctx, &geodesics->pool, 1, sizeof(dif_keyed));
    DIF_TRY(geodesics->pool.status);
    for (size_t i = 0; i < n; i++) end->distance[i] = INFINITY;
    return DIF_OK;
}

dif_status dif_geodesics_new(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph,
                             dif_geodesics **out) {
    DIF_NEW(ctx, dif_geodesics, geodesics);
    geodesics->graph = graph;
    geodesics->ends[0].graph = graph;
    geodesics->ends[1].graph = graph->reverse ? graph->reverse : graph;
    for (int end = 0; end < 2; end++) DIF_TRY(prepare(ctx, geodesics, &geodesics->ends[end]));
    *out = dif_adopt(pool, &geodesics);
    return DIF_OK;
}

static void reach(search *end, int32_t node, double distance) {
    if (end->distance[node] == INFINITY) end->reached[end->reached_count++] = node;
    end->distance[node] = distance;
    dif_heap_push(&end->frontier, (dif_keyed){distance, node});
}

static void restart(search *end, int32_t source) {
    for (size_t i = 0; i < end->reached_count; i++) end->distance[end->reached[i]] = INFINITY;
    end->reached_count = end->frontier.count = 0;
    end->source = source;
    reach(end, source, 0);
}

static double radius(const search *end) {
    return end->frontier.count > 0 ? end->frontier.entries[0].key : INFINITY;
}

/* Settles the nearest node of the frontier. A failure leaves the search as it was. */
static dif_status advance(dif_ctx *ctx, dif_geodesics *geodesics, search *end, const search *other,
                          double *best) {
    const dif_graph *graph = end->graph;
    dif_keyed nearest = end->frontier.entries[0];
    int64_t first = graph->start[nearest.item];
    int64_t last =
        nearest.key > end->distance[nearest.item] ? first : graph->start[nearest.item + 1];
    DIF_TRY(dif_reserve(ctx, &geodesics->pool, &end->frontier.entries,
                        end->frontier.count + (size_t)(last - first)));
    dif_heap_pop(&end->frontier);
    for (int64_t e = first; e < last; e++) {
        int32_t node = graph->neighbor[e];
        double distance = nearest.key + 1 / dif_edge_weight(graph, e);
        if (!(distance < end->distance[node])) continue;
        reach(end, node, distance);
        __builtin_prefetch(&graph->neighbor[graph->start[node]]);
        if (graph->weight) __builtin_prefetch(&graph->weight[graph->start[node]]);
        *best = DIF_MIN(*best, distance + other->distance[node]);
    }
    end->work += (size_t)(last - first);
    return DIF_OK;
}

dif_status dif_geodesic(dif_ctx *ctx, dif_geodesics *geodesics, int32_t a, int32_t b, double *out) {
    const int32_t *component = geodesics->graph->component;
    *out = a == b ? 0 : INFINITY;
    if (a == b || component[a] != component[b]) return DIF_OK;

    if (!geodesics->graph->reverse &&
        (geodesics->ends[1].source == a || geodesics->ends[0].source == b)) {
        int32_t first = b;
        b = a;
        a = first;
    }
    bool second_fits = geodesics->ends[1].source == b;
    search *kept = &geodesics->ends[second_fits];
    search *fresh = &geodesics->ends[!second_fits];
    if (!second_fits && kept->source != a) restart(kept, a);
    restart(fresh, second_fits ? a : b);
    kept->work = fresh->work = 0;
    double best = kept->distance[fresh->source];
    for (size_t step = 0; radius(kept) + radius(fresh) < best; step++) {
        DIF_TRY(dif_poll_sometimes(ctx, step));
        bool kept_next = kept->work <= fresh->work;
        DIF_TRY(advance(ctx, geodesics, kept_next ? kept : fresh, kept_next ? fresh : kept, &best));
    }
    *out = best;
    return DIF_OK;
}
