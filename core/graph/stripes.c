#include "core/graph/stripes.h"

dif_status dif_stripes_init(dif_ctx *ctx, const dif_graph *graph, const int32_t *row_of_node,
                            dif_stripes *out) {
    size_t n = graph->nodes;
    size_t units = (n + DIF_STRIPE_UNIT - 1) / DIF_STRIPE_UNIT;
    *out = (dif_stripes){1, {0, (int32_t)n}};
    if (dif_cost_product(dif_size_of(graph), 1) < DIF_WORK_FOR_A_THREAD) return DIF_OK;
    DIF_SCRATCH(scratch);
    int32_t *farthest = dif_take_zeroed(ctx, &scratch, units, sizeof *farthest); /* Neighbour. */
    DIF_TRY(scratch.status);
    for (size_t node = 0; node < n; node++) {
        int32_t *own = &farthest[row_of_node[node] / DIF_STRIPE_UNIT];
        int32_t most = *own;
        DIF_TRY(dif_poll_sometimes(ctx, node));
        for (int64_t e = graph->start[node]; e < graph->start[node + 1]; e++)
            most = DIF_MAX(most, row_of_node[graph->neighbor[e]]);
        *own = most;
    }
    int32_t reach = 0;
    int32_t reach_of_earlier_stripes = 0;
    for (size_t unit = 1; unit < units; unit++) {
        int32_t row = (int32_t)(unit * DIF_STRIPE_UNIT);
        reach = DIF_MAX(reach, farthest[unit - 1]);
        if (row <= reach_of_earlier_stripes ||
            (size_t)(row - out->start[out->count - 1]) * DIF_MOST_STRIPES < n)
            continue;
        out->start[out->count++] = row;
        reach_of_earlier_stripes = reach;
    }
    out->start[out->count] = (int32_t)n;
    return DIF_OK;
}
