#include "core/graph/graph.h"

#include "core/base/parallel.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SORTED_NODES = 2048, LONGEST_SORTED = 127 };
static constexpr double WIDE_RATIO = 1e3;
enum { LEAST_EXPONENT = -660, MOST_LIFTED_EXPONENT = 500 }; /* About 1e-200 and 1e150. */

typedef struct {
    dif_graph *graph;
    const dif_edge *edges;
    size_t count, tasks;
    int64_t *next;
} filling;

static void sum_degrees(dif_graph *graph, size_t first, size_t end) {
    for (size_t i = first; i < end; i++) {
        double link = 0;
        for (int64_t e = graph->start[i]; e < graph->start[i + 1]; e++)
            link += dif_edge_weight(graph, e);
        graph->link[i] = link;
        graph->degree[i] = link + graph->loop[i];
    }
}

/* Each task reads every edge but writes only its own nodes' lists, so tasks need no locks. */
static dif_status fill_lists(dif_ctx *ctx, dif_worker *, void *job, size_t task) {
    const filling *fill = job;
    dif_graph *graph = fill->graph;
    size_t first = graph->nodes * task / fill->tasks;
    size_t span = graph->nodes * (task + 1) / fill->tasks - first;
    for (size_t e = 0; e < fill->count; e++) {
        dif_edge edge = fill->edges[e];
        DIF_TRY(dif_poll_sometimes(ctx, e));
        for (int side = 0; side < (graph->reverse ? 1 : 2) && edge.a != edge.b; side++) {
            size_t node = (size_t)(side ? edge.b : edge.a);
            if (node - first >= span) continue;
            int64_t entry = fill->next[node]++;
            graph->neighbor[entry] = side ? edge.a : edge.b;
            if (graph->weight) graph->weight[entry] = edge.weight;
        }
    }
    sum_degrees(graph, first, first + span);
    return DIF_OK;
}

static void *carve(char **rest, size_t bytes) {
    *rest += bytes;
    return *rest - bytes;
}

/* One block for all arrays: a large block can get huge pages, and so fewer page faults. */
dif_status dif_graph_allocate(dif_ctx *ctx, dif_graph *graph, bool has_weights) {
    size_t nodes = dif_chunks(graph->nodes + 1, 16) * 16; /* So that each array is aligned. */
    size_t entries = dif_chunks(dif_graph_entries(graph), 16) * 16;
    size_t words = 11 * nodes + (has_weights ? 3 : 1) * entries;
    char *rest = dif_take(ctx, &graph->pool, words, sizeof(int32_t));
    DIF_TRY(graph->pool.status);
    graph->start = carve(&rest, nodes * sizeof(int64_t));
    graph->loop = carve(&rest, nodes * sizeof(double));
    graph->link = carve(&rest, nodes * sizeof(double));
    graph->degree = carve(&rest, nodes * sizeof(double));
    graph->component = carve(&rest, nodes * sizeof(int32_t));
    graph->by_component = carve(&rest, nodes * sizeof(int32_t));
    graph->level = carve(&rest, nodes * sizeof(int32_t));
    graph->neighbor = carve(&rest, entries * sizeof(int32_t));
    if (has_weights) graph->weight = carve(&rest, entries * sizeof(double));
    return DIF_OK;
}

static dif_status build_lists(dif_ctx *ctx, dif_graph *graph, const dif_edge *edges, size_t count) {
    size_t n = graph->nodes;
    bool weighted = false;
    DIF_SCRATCH(scratch);
    int64_t *next = dif_take_zeroed(ctx, &scratch, n, sizeof *next);
    DIF_TRY(scratch.status);
    for (size_t e = 0; e < count; e++) {
        if (edges[e].a == edges[e].b) continue;
        next[edges[e].a]++;
        next[edges[e].b] += !graph->reverse;
        graph->edges++;
        weighted |= edges[e].weight != 1;
    }
    DIF_TRY(dif_graph_allocate(ctx, graph, weighted));
    graph->start[0] = 0;
    for (size_t i = 0; i < n; i++) {
        DIF_TRY(dif_poll_sometimes(ctx, i));
        graph->start[i + 1] = graph->start[i] + next[i];
        next[i] = graph->start[i];
        graph->loop[i] = 0;
    }
    for (size_t e = 0; graph->edges < count && e < count; e++)
        if (edges[e].a == edges[e].b) graph->loop[edges[e].a] += edges[e].weight;

    filling fill = {graph, edges, count, count > 100000 ? DIF_MIN(ctx->threads, 4) : 1, next};
    DIF_TRY(
        dif_parallel(ctx, fill.tasks, dif_cost_scattered(2 * (double)count), fill_lists, &fill));
    for (size_t i = 0; i < n; i++) graph->total_degree += graph->degree[i];
    if (isfinite(graph->total_degree)) return DIF_OK;
    return dif_fail(ctx, DIF_INVALID, "the weights add up to more than 1e308; scale them down");
}

typedef struct {
    int32_t first, size;
} queue_range;

static int larger_first(const void *left, const void *right) {
    const queue_range *a = left;
    const queue_range *b = right;
    return a->size != b->size ? DIF_COMPARE(b->size, a->size) : DIF_COMPARE(a->first, b->first);
}

/* Appends the neighbours that have not been seen, and gives the queue's new end. */
static size_t queue_neighbors(const dif_graph *graph, bool *seen, int32_t *queue, size_t head,
                              size_t end) {
    if (head + 16 < end) __builtin_prefetch(&graph->start[queue[head + 16]]);
    if (head + 8 < end) __builtin_prefetch(&graph->neighbor[graph->start[queue[head + 8]]]);
    for (int64_t e = graph->start[queue[head]]; e < graph->start[queue[head] + 1]; e++) {
        int32_t other = graph->neighbor[e];
        queue[end] = other;
        end += !seen[other];
        seen[other] = true;
    }
    return end;
}

/* Appends the component of `root` to `queue`, from `*tail` on. */
static dif_status search_from(dif_ctx *ctx, dif_graph *graph, int32_t root, bool *seen,
                              int32_t *queue, size_t *tail) {
    size_t head = *tail;
    size_t end = head;
    queue[end++] = root;
    seen[root] = true;
    for (size_t depth = 1; head < end; depth++) {
        graph->depth = DIF_MAX(graph->depth, depth);
        graph->breadth = DIF_MAX(graph->breadth, end - head);
        for (size_t level_end = end; head < level_end; head++) {
            DIF_TRY(dif_poll_sometimes(ctx, head));
            graph->level[queue[head]] = (int32_t)depth;
            end = queue_neighbors(graph, seen, queue, head, end);
            if (graph->reverse) end = queue_neighbors(graph->reverse, seen, queue, head, end);
        }
    }
    *tail = end;
    return DIF_OK;
}

/* Copies a run of nodes, in order of their number of neighbours. A product spends much of its
 * time on mispredicted ends of rows, unless rows that follow each other are equally long. */
static void copy_by_length(const dif_graph *graph, const int32_t *nodes, int count, int32_t *out) {
    if (count < SORTED_NODES / 8) {
        memcpy(out, nodes, (size_t)count * sizeof *out);
        return;
    }
    uint8_t length[SORTED_NODES];
    int next[LONGEST_SORTED + 2] = {0};
    for (int i = 0; i < count; i++) {
        length[i] = DIF_MIN(graph->start[nodes[i] + 1] - graph->start[nodes[i]], LONGEST_SORTED);
        next[length[i] + 1]++;
    }
    for (int k = 0; k < LONGEST_SORTED; k++) next[k + 1] += next[k];
    for (int i = 0; i < count; i++) out[next[length[i]]++] = nodes[i];
}

static dif_status find_components(dif_ctx *ctx, dif_graph *graph) {
    size_t n = graph->nodes;
    size_t tail = 0;
    DIF_SCRATCH(scratch);
    bool *seen = dif_take_zeroed(ctx, &scratch, n, sizeof *seen);
    int32_t *queue = dif_take(ctx, &scratch, n + 1, sizeof *queue);
    queue_range *found = dif_take(ctx, &scratch, n, sizeof *found);
    DIF_TRY(scratch.status);
    for (size_t root = 0; root < n; root++) {
        if (seen[root]) continue;
        size_t first = tail;
        DIF_TRY(search_from(ctx, graph, (int32_t)root, seen, queue, &tail));
        found[graph->components++] = (queue_range){(int32_t)first, (int32_t)(tail - first)};
    }
    qsort(found, graph->components, sizeof *found, larger_first);

    graph->component_start = dif_take(ctx, &graph->pool, graph->components + 1, sizeof(int32_t));
    DIF_TRY(graph->pool.status);
    int32_t place = 0;
    for (size_t c = 0; c < graph->components; c++) {
        graph->component_start[c] = place;
        const int32_t *members = queue + found[c].first;
        for (int32_t i = 0; i < found[c].size; i++) graph->component[members[i]] = (int32_t)c;
        for (int64_t i = 0; i < found[c].size; i += SORTED_NODES) {
            int count = (int)DIF_MIN(found[c].size - i, SORTED_NODES);
            dif_graph *reverse = graph->reverse;
            copy_by_length(graph, members + i, count, graph->by_component + place + i);
            if (reverse)
                copy_by_length(reverse, members + i, count, reverse->by_component + place + i);
        }
        place += found[c].size;
    }
    graph->component_start[graph->components] = place;
    return DIF_OK;
}

static double *scaled_copy(dif_ctx *ctx, dif_graph *graph, const double *values, size_t count) {
    double *copy = dif_take(ctx, &graph->pool, count, sizeof *copy);
    for (size_t i = 0; copy && i < count; i++) copy[i] = graph->lift * (values ? values[i] : 1);
    return copy;
}

dif_status dif_graph_survey_weights(dif_ctx *ctx, dif_graph *graph) {
    double least = graph->weight || graph->edges == 0 ? INFINITY : 1;
    double most = graph->weight ? 0 : 1;
    for (size_t e = 0; graph->weight && e < 2 * graph->edges; e++) {
        least = DIF_MIN(least, graph->weight[e]);
        most = DIF_MAX(most, graph->weight[e]);
    }
    for (size_t i = 0; i < graph->nodes; i++) {
        most = DIF_MAX(most, graph->loop[i]);
        if (graph->loop[i] > 0 && graph->link[i] == 0) least = DIF_MIN(least, graph->loop[i]);
    }
    graph->has_wide_weights = most > WIDE_RATIO * least;
    graph->lift = 1;
    if (!(least > 0) || ilogb(least) >= LEAST_EXPONENT) return DIF_OK;
    int power =
        DIF_MIN(LEAST_EXPONENT - ilogb(least), MOST_LIFTED_EXPONENT - ilogb(graph->total_degree));
    if (power <= 0) return DIF_OK;
    dif_graph lifted = *graph;
    graph->lift = ldexp(1, power);
    lifted.pool = (dif_pool){0};
    lifted.weight = scaled_copy(ctx, graph, graph->weight, 2 * graph->edges);
    lifted.loop = scaled_copy(ctx, graph, graph->loop, graph->nodes);
    lifted.link = scaled_copy(ctx, graph, graph->link, graph->nodes);
    lifted.degree = scaled_copy(ctx, graph, graph->degree, graph->nodes);
    lifted.total_degree *= graph->lift;
    graph->lifted = dif_take(ctx, &graph->pool, 1, sizeof lifted);
    if (graph->lifted) *graph->lifted = lifted;
    return graph->pool.status;
}

dif_status dif_graph_induced(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph,
                             const int32_t *nodes, size_t count, const int32_t *place,
                             dif_graph **out) {
    size_t ends = 0;
    size_t listed = 0;
    for (size_t i = 0; i < count; i++)
        ends += (size_t)(graph->start[nodes[i] + 1] - graph->start[nodes[i]]);
    DIF_SCRATCH(scratch);
    dif_edge *edges =
        dif_take(ctx, &scratch, (graph->reverse ? ends : ends / 2) + count, sizeof *edges);
    DIF_TRY(scratch.status);
    for (int32_t i = 0; (size_t)i < count; i++) {
        int32_t node = nodes[i];
        DIF_TRY(dif_poll_sometimes(ctx, (size_t)i));
        if (graph->loop[node] > 0) edges[listed++] = (dif_edge){i, i, graph->loop[node]};
        for (int64_t e = graph->start[node]; e < graph->start[node + 1]; e++) {
            int32_t other = place[graph->neighbor[e]];
            if (other >= 0 && (other < i || graph->reverse))
                edges[listed++] = (dif_edge){i, other, dif_edge_weight(graph, e)};
        }
    }
    return (graph->reverse ? dif_graph_new_directed : dif_graph_new)(ctx, pool, count, edges,
                                                                     listed, out);
}

dif_status dif_graph_new(dif_ctx *ctx, dif_pool *pool, size_t nodes, const dif_edge *edges,
                         size_t count, dif_graph **out) {
    DIF_NEW(ctx, dif_graph, graph);
    graph->nodes = nodes;
    DIF_TRY(build_lists(ctx, graph, edges, count));
    DIF_TRY(find_components(ctx, graph));
    DIF_TRY(dif_graph_survey_weights(ctx, graph));
    *out = dif_adopt(pool, &graph);
    return DIF_OK;
}

dif_status dif_graph_make_directed(dif_ctx *ctx, dif_graph *graph) {
    DIF_NEW(ctx, dif_graph, reverse);
    reverse->reverse = graph;
    graph->reverse = dif_adopt(&graph->pool, &reverse);
    return DIF_OK;
}

static dif_status build_reverse_lists(dif_ctx *ctx, const dif_graph *graph, dif_graph *reverse) {
    size_t n = reverse->nodes = graph->nodes;
    reverse->edges = graph->edges;
    DIF_TRY(dif_graph_allocate(ctx, reverse, graph->weight));
    /* start[i] is first the end of node i's list, which is then filled backwards. */
    int64_t *start = memset(reverse->start, 0, (n + 1) * sizeof *start);
    for (size_t e = 0; e < graph->edges; e++) start[graph->neighbor[e]]++;
    for (size_t i = 0; i < n; i++) start[i + 1] += start[i];
    for (size_t i = n; i-- > 0;) {
        DIF_TRY(dif_poll_sometimes(ctx, i));
        for (int64_t e = graph->start[i]; e < graph->start[i + 1]; e++) {
            int64_t entry = --start[graph->neighbor[e]];
            reverse->neighbor[entry] = (int32_t)i;
            if (graph->weight) reverse->weight[entry] = graph->weight[e];
        }
    }
    memcpy(reverse->loop, graph->loop, n * sizeof *graph->loop);
    sum_degrees(reverse, 0, n);
    return DIF_OK;
}

dif_status dif_graph_complete_directed(dif_ctx *ctx, dif_graph *graph) {
    dif_graph *reverse = graph->reverse;
    DIF_TRY(build_reverse_lists(ctx, graph, reverse));
    DIF_TRY(find_components(ctx, graph));
    graph->lift = reverse->lift = 1; /* transitions.h rescales the weights instead. */
    reverse->total_degree = graph->total_degree;
    reverse->components = graph->components;
    reverse->component = graph->component;
    reverse->component_start = graph->component_start;
    reverse->level = graph->level;
    reverse->depth = graph->depth;
    reverse->breadth = graph->breadth;
    return DIF_OK;
}

dif_status dif_graph_new_directed(dif_ctx *ctx, dif_pool *pool, size_t nodes, const dif_edge *edges,
                                  size_t count, dif_graph **out) {
    DIF_NEW(ctx, dif_graph, graph);
    graph->nodes = nodes;
    DIF_TRY(dif_graph_make_directed(ctx, graph));
    DIF_TRY(build_lists(ctx, graph, edges, count));
    DIF_TRY(dif_graph_complete_directed(ctx, graph));
    *out = dif_adopt(pool, &graph);
    return DIF_OK;
}
