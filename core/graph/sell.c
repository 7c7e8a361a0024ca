/* One pass counts the layers and a second fills them. */
#include "core/graph/sell.h"

#include "core/base/parallel.h"

enum { CHUNK_SLICES = 256 };

typedef struct {
    const dif_graph *graph;
    const int32_t *row_of_node;
    const dif_stripes *stripes;
    dif_sell *out;
    size_t count;
    int32_t *depth; /* For each side of each slice, the number of layers that all its rows share. */
} slicing;

static int lanes_in_use(const dif_graph *graph, size_t slice) {
    return (int)DIF_MIN(graph->nodes - slice * DIF_LANES, (size_t)DIF_LANES);
}

/* A row far longer than the others gets layers of its own, so that they need less padding. */
static int64_t count_layers(const int32_t *length, int32_t *depth) {
    int64_t total = 0;
    for (int l = 0; l < DIF_LANES; l++) total += length[l];
    int32_t usual = (int32_t)DIF_MIN(2 * total / DIF_LANES + 4, INT32_MAX);
    int32_t deepest = 0;
    for (int l = 0; l < DIF_LANES; l++)
        deepest = DIF_MAX(deepest, length[l] > usual ? 0 : length[l]);
    int32_t layers = deepest;
    for (int l = 0; l < DIF_LANES; l++)
        layers +=
            (int32_t)((uint32_t)(DIF_MAX(length[l] - deepest, 0) + DIF_LANES - 1) / DIF_LANES);
    *depth = deepest;
    return layers;
}

static void count_slice(const slicing *job, size_t slice) {
    const dif_graph *graph = job->graph;
    int32_t first = (int32_t)(slice * DIF_LANES);
    int32_t length[DIF_SIDES][DIF_LANES] = {0};
    int64_t inner_ends = 0;
    uint32_t origin = job->stripes ? dif_sweep_origin(job->stripes, first) : 0;
    for (int l = 0; l < lanes_in_use(graph, slice); l++) {
        int32_t node =
            dif_prefetched_node(graph, graph->by_component, (size_t)first + l, graph->nodes);
        int64_t end = graph->start[node + 1];
        int32_t past_left = 0;
        int32_t right = 0;
        for (int64_t e = graph->start[node]; job->stripes && e < end; e++) {
            int64_t offset = (int64_t)((uint32_t)job->row_of_node[graph->neighbor[e]] - origin) -
                             ((uint32_t)first - origin);
            past_left += offset >= 0;
            right += offset >= DIF_LANES;
        }
        length[DIF_LEFT][l] = (int32_t)(end - graph->start[node]) - past_left;
        inner_ends += past_left - right;
        length[DIF_RIGHT][l] = right;
    }
    job->out->inner_start[slice + 1] = inner_ends / 2;
    for (size_t side = 0, at = slice * DIF_SIDES; side < DIF_SIDES; side++, at++)
        job->out->start[at + 1] = count_layers(length[side], &job->depth[at]);
}

static void note_if_consecutive(const dif_sell *out, int64_t layer) {
    const int32_t *column = out->column + layer * DIF_LANES;
    int32_t breaks = 0;
    for (int l = 0; l < DIF_LANES; l++) breaks |= (column[l] - l) ^ column[0];
    if (!breaks && out->form[layer] == DIF_SCATTERED) out->form[layer] = column[0];
}

static void fill_slice(const slicing *job, size_t slice) {
    const dif_graph *graph = job->graph;
    const int32_t *row_of_node = job->row_of_node;
    const dif_sell out = *job->out;
    const int32_t *neighbor = graph->neighbor;
    const double *weight = graph->weight;
    const int64_t *start = out.start + slice * DIF_SIDES;
    const int32_t *depth = job->depth + slice * DIF_SIDES;
    int64_t first = job->stripes ? (int64_t)slice * DIF_LANES : INT32_MAX;
    uint32_t origin = job->stripes ? dif_sweep_origin(job->stripes, (int32_t)first) : 0;
    dif_inner_edge *inner = out.inner + out.inner_start[slice];
    int64_t left_end = (start[DIF_LEFT] + depth[DIF_LEFT]) * DIF_LANES;
    int64_t right_end = (start[DIF_RIGHT] + depth[DIF_RIGHT]) * DIF_LANES;
    int64_t overflow[DIF_SIDES] = {left_end, right_end};
    for (int64_t layer = start[0]; layer < start[DIF_SIDES]; layer++) {
        out.form[layer] = DIF_SCATTERED;
        for (int l = 0; l < DIF_LANES; l++)
            out.column[layer * DIF_LANES + l] = dif_gap_row(graph->nodes);
        if (weight) memset(out.weight + layer * DIF_LANES, 0, DIF_LANES * sizeof *weight);
    }
    for (int l = 0; l < lanes_in_use(graph, slice); l++) {
        int32_t node =
            dif_prefetched_node(graph, graph->by_component, slice * DIF_LANES + l, graph->nodes);
        int64_t left = start[DIF_LEFT] * DIF_LANES + l;
        int64_t right = start[DIF_RIGHT] * DIF_LANES + l;
        for (int64_t e = graph->start[node], end = graph->start[node + 1]; e < end; e++) {
            int32_t column = row_of_node[neighbor[e]];
            if ((uint64_t)(column - first) < DIF_LANES) {
                if (column - first < l)
                    *inner++ =
                        (dif_inner_edge){(int32_t)first + l, column, dif_edge_weight(graph, e)};
                continue;
            }
            /* A mask: the side is hard to predict. */
            int64_t if_left = -(int64_t)((uint32_t)column - origin < (uint32_t)first - origin);
            int64_t to = right + (if_left & (left - right));
            int64_t excess = to - right_end - (if_left & (left_end - right_end));
            left += if_left & DIF_LANES;
            right += ~if_left & DIF_LANES;
            if (excess >= 0) {
                int64_t *next = &overflow[if_left ? DIF_LEFT : DIF_RIGHT];
                if (excess < DIF_LANES) *next += -*next & (DIF_LANES - 1); /* A layer of its own. */
                to = (*next)++;
                out.form[to / DIF_LANES] = DIF_LONG_ROW - l;
            }
            out.column[to] = column;
            if (weight) out.weight[to] = weight[e];
        }
    }
    for (int64_t layer = start[0]; layer < start[DIF_SIDES]; layer++)
        note_if_consecutive(&out, layer);
}

static dif_status count_slices(dif_ctx *, void *job, size_t first, size_t end) {
    for (size_t slice = first; slice < end; slice++) count_slice(job, slice);
    return DIF_OK;
}

static dif_status fill_slices(dif_ctx *, void *job, size_t first, size_t end) {
    for (size_t slice = first; slice < end; slice++) fill_slice(job, slice);
    return DIF_OK;
}

dif_status dif_sell_init(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph,
                         const int32_t *row_of_node, const dif_stripes *stripes, dif_sell *out) {
    slicing job = {graph, row_of_node, stripes, out, dif_chunks(graph->nodes, DIF_LANES), NULL};
    size_t sides = job.count * DIF_SIDES;
    dif_work work = dif_cost_scattered((double)graph->edges);
    DIF_SCRATCH(scratch);
    DIF_TRY(dif_reserve(ctx, &scratch, &job.depth, sides));
    DIF_TRY(dif_reserve(ctx, pool, &out->start, sides + 1));
    DIF_TRY(dif_reserve(ctx, pool, &out->inner_start, job.count + 1));
    DIF_TRY(dif_parallel_ranges(ctx, job.count, CHUNK_SLICES, work, count_slices, &job));
    out->start[0] = out->inner_start[0] = 0;
    for (size_t at = 0; at < job.count; at++) out->inner_start[at + 1] += out->inner_start[at];
    for (size_t at = 0; at < sides; at++) out->start[at + 1] += out->start[at];
    size_t layers = (size_t)out->start[sides];
    DIF_TRY(dif_reserve(ctx, pool, &out->inner, (size_t)out->inner_start[job.count]));
    DIF_TRY(dif_reserve(ctx, pool, &out->form, layers));
    DIF_TRY(dif_reserve(ctx, pool, &out->column, layers * DIF_LANES));
    if (graph->weight) DIF_TRY(dif_reserve(ctx, pool, &out->weight, layers * DIF_LANES));
    return dif_parallel_ranges(ctx, job.count, CHUNK_SLICES, work, fill_slices, &job);
}
