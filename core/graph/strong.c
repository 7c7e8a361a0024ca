/* Kosaraju's algorithm: a depth-first search along the edges, and then searches against them from
 * each node in reverse order of finishing. */
#include "core/graph/strong.h"

#include <string.h>

enum { UNASSIGNED = -1 };

typedef struct {
    const int32_t *next; /* The neighbours that are left. */
    int32_t left, node;
} visit;

static visit enter(const dif_graph *graph, int32_t node, bool *seen) {
    seen[node] = true;
    return (visit){graph->neighbor + graph->start[node],
                   (int32_t)(graph->start[node + 1] - graph->start[node]), node};
}

/* Lists the nodes in reverse order of finishing. */
static dif_status search_depth_first(dif_ctx *ctx, const dif_graph *graph, int32_t *order) {
    size_t left = graph->nodes;
    size_t steps = 0;
    DIF_SCRATCH(scratch);
    bool *seen = dif_take_zeroed(ctx, &scratch, graph->nodes, sizeof *seen);
    visit *path = dif_take(ctx, &scratch, graph->nodes, sizeof *path);
    DIF_TRY(scratch.status);
    for (int32_t root = 0; (size_t)root < graph->nodes; root++) {
        size_t depth = 0;
        if (!seen[root]) path[depth++] = enter(graph, root, seen);
        while (depth > 0) {
            visit *at = &path[depth - 1];
            DIF_TRY(dif_poll_sometimes(ctx, steps++));
            for (; at->left > 0 && seen[*at->next]; at->left--) at->next++;
            if (at->left > 0) {
                path[depth++] = enter(graph, *at->next, seen);
                continue;
            }
            order[--left] = path[--depth].node;
            if (depth > 8) __builtin_prefetch(path[depth - 8].next);
        }
    }
    return DIF_OK;
}

/* Makes a component of the unassigned nodes that can reach `root`. node_at serves as the queue. */
static dif_status collect_component(dif_ctx *ctx, const dif_graph *incoming, int32_t root,
                                    dif_strong_components *out) {
    int32_t number = (int32_t)out->count++;
    int32_t *queue = out->node_at;
    int32_t end = out->first[number];
    queue[end++] = root;
    out->component[root] = number;
    for (int32_t head = end - 1, level_end = end; head < end; head++) {
        if (head == level_end) {
            out->breadth = DIF_MAX(out->breadth, (size_t)(end - head));
            level_end = end;
        }
        DIF_TRY(dif_poll_sometimes(ctx, (size_t)head));
        if (end - head > 8)
            __builtin_prefetch(&incoming->neighbor[incoming->start[queue[head + 8]]]);
        for (int64_t e = incoming->start[queue[head]]; e < incoming->start[queue[head] + 1]; e++) {
            int32_t other = incoming->neighbor[e];
            if (out->component[other] != UNASSIGNED) continue;
            out->component[other] = number;
            queue[end++] = other;
        }
    }
    out->first[number + 1] = end;
    return DIF_OK;
}

dif_status dif_strong_components_init(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph,
                                      dif_strong_components *out) {
    size_t n = graph->nodes;
    DIF_SCRATCH(scratch);
    int32_t *order = dif_take(ctx, &scratch, n, sizeof *order);
    int32_t *next = dif_take(ctx, &scratch, n, sizeof *next);
    DIF_TRY(scratch.status);
    out->count = out->breadth = 0;
    out->component = dif_take(ctx, pool, n, sizeof *out->component);
    out->node_at = dif_take(ctx, pool, n, sizeof *out->node_at);
    out->first = dif_take(ctx, pool, n + 1, sizeof *out->first);
    DIF_TRY(pool->status);
    DIF_TRY(search_depth_first(ctx, graph, order));
    memset(out->component, UNASSIGNED, n * sizeof *out->component);
    out->first[0] = 0;
    for (size_t i = 0; i < n; i++)
        if (out->component[order[i]] == UNASSIGNED)
            DIF_TRY(collect_component(ctx, graph->reverse, order[i], out));
    memcpy(next, out->first, out->count * sizeof *next);
    for (size_t i = 0; i < n; i++) out->node_at[next[out->component[order[i]]]++] = order[i];
    return DIF_OK;
}
