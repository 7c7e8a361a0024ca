#include "core/graph/transitions.h"

static constexpr double LARGEST_UNSCALED_DEGREE = 1e12;

static dif_status divide_weights(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph,
                                 bool is_incoming, dif_graph *lists) {
    double *chance = dif_take(ctx, pool, graph->edges, sizeof *chance);
    DIF_TRY(pool->status);
    for (size_t i = 0; i < graph->nodes; i++) {
        DIF_TRY(dif_poll_sometimes(ctx, i));
        for (int64_t e = lists->start[i]; e < lists->start[i + 1]; e++) {
            size_t source = is_incoming ? (size_t)lists->neighbor[e] : i;
            double share = dif_edge_weight(lists, e) / graph->degree[source];
            chance[e] = DIF_MAX(share, 0x1p-1074); /* No edge may vanish. */
        }
    }
    lists->weight = chance;
    return DIF_OK;
}

dif_status dif_transitions_new(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph,
                               dif_transitions **out) {
    size_t n = graph->nodes;
    dif_transitions *walk = dif_take(ctx, pool, 1, sizeof *walk);
    double *degree = dif_take(ctx, pool, n, sizeof *degree);
    double *link = dif_take(ctx, pool, n, sizeof *link);
    double *lost = dif_take(ctx, pool, n, sizeof *lost);
    DIF_TRY(pool->status);
    bool divides = graph->weight || graph->total_degree > LARGEST_UNSCALED_DEGREE;
    for (size_t i = 0; i < n; i++) {
        lost[i] = graph->degree[i] == 0;
        degree[i] = divides || graph->link[i] == 0 ? 1 : graph->degree[i];
        link[i] = lost[i] ? 1 : divides ? graph->link[i] / graph->degree[i] : graph->link[i];
    }
    *walk = (dif_transitions){*graph, *graph->reverse, lost};
    for (int is_incoming = 0; is_incoming < 2; is_incoming++) {
        dif_graph *lists = is_incoming ? &walk->incoming : &walk->outgoing;
        lists->pool = (dif_pool){0};
        lists->reverse = is_incoming ? &walk->outgoing : &walk->incoming;
        lists->degree = degree;
        lists->link = link;
        if (divides) DIF_TRY(divide_weights(ctx, pool, graph, is_incoming, lists));
    }
    *out = walk;
    return DIF_OK;
}
