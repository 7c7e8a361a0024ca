#include "core/directed/equations.h"

#include "core/base/digest.h"
#include "core/base/parallel.h"

enum { ROWS_PER_TASK = 8192, ROWS_AHEAD = 8 };

typedef struct {
    dif_equations *equations;
    const dif_strong_components *strong;
    const dif_graph *sources; /* Lists the nodes that each row depends on. */
} assembly;

static dif_block block_of(const assembly *job, int32_t component) {
    const int32_t *first = job->strong->first + component;
    size_t last_first = job->sources->nodes - (size_t)first[1];
    return (dif_block){component, job->equations->is_transposed ? (size_t)first[0] : last_first,
                       (size_t)(first[1] - first[0])};
}

/* A row's lists lie anywhere in the graph's arrays, so later rows' are prefetched. */
static int32_t node_of_row(const assembly *job, size_t row) {
    const int32_t *node_at = job->equations->node_at;
    if (row + (size_t)2 * ROWS_AHEAD < job->sources->nodes) {
        __builtin_prefetch(&job->sources->start[node_at[row + (size_t)2 * ROWS_AHEAD]]);
        __builtin_prefetch(&job->sources->neighbor[job->sources->start[node_at[row + ROWS_AHEAD]]]);
    }
    return node_at[row];
}

static void set_diagonal(dif_equations *equations, size_t row, int32_t node) {
    const dif_directed_system *system = equations->system;
    const dif_graph *graph = system->graph;
    dif_long_sum outflow = {system->lost[node], 0};
    if (!graph->weight)
        dif_add_exactly(&outflow, (double)(graph->start[node + 1] - graph->start[node]));
    for (int64_t e = graph->start[node]; graph->weight && e < graph->start[node + 1]; e++)
        dif_add_exactly(&outflow, graph->weight[e]);
    double diagonal = system->mass[node] + system->alpha * (outflow.high + outflow.low);
    equations->outflow[row] = outflow;
    equations->inverse_diagonal[row] = 1 / diagonal;
    equations->gain[row] = system->alpha / diagonal;
    equations->norm_weight[row] = diagonal / (equations->is_transposed ? 1 : system->mass[node]);
    equations->shadow[row] = 1 + dif_noise(row);
}

/* Leaves each row's number of entries where the next row's start will be. */
static dif_status count_rows(dif_ctx *, void *argument, size_t first, size_t end) {
    const assembly *job = argument;
    const dif_graph *sources = job->sources;
    const int32_t *component = job->strong->component;
    for (size_t row = first; row < end; row++) {
        int32_t node = node_of_row(job, row);
        int64_t length = sources->start[node + 1] - sources->start[node];
        int64_t inner = 0;
        for (int64_t e = sources->start[node]; e < sources->start[node + 1]; e++)
            inner += component[sources->neighbor[e]] == component[node];
        bool is_large = block_of(job, component[node]).rows > DIF_SMALL_BLOCK;
        job->equations->inner.start[row + 1] =
            is_large ? inner + (-inner & (DIF_GROUP_ENTRIES - 1)) : 0;
        job->equations->outer.start[row + 1] = length - inner;
        set_diagonal(job->equations, row, node);
    }
    return DIF_OK;
}

static void finish_groups(const dif_couplings *inner, size_t row, int64_t entry, dif_block block) {
    for (; entry < inner->start[row + 1]; entry++) {
        inner->column[entry] = (uint32_t)block.rows;
        if (inner->weight) inner->weight[entry] = 0;
    }
    inner->ends_row[entry / DIF_GROUP_ENTRIES - 1] = 1;
}

static dif_status fill_rows(dif_ctx *, void *argument, size_t first, size_t end) {
    const assembly *job = argument;
    const dif_graph *sources = job->sources;
    const dif_equations *equations = job->equations;
    for (size_t row = first; row < end; row++) {
        int32_t node = node_of_row(job, row);
        dif_block block = block_of(job, job->strong->component[node]);
        size_t own = row - block.first;
        size_t chunk_start = own - own % DIF_CHUNK_ROWS;
        size_t wave_start = own - own % (dif_chunks_per_wave(block) * DIF_CHUNK_ROWS);
        int64_t inner = equations->inner.start[row];
        int64_t outer = equations->outer.start[row];
        for (int64_t e = sources->start[node]; e < sources->start[node + 1]; e++) {
            size_t column = (size_t)equations->row_of_node[sources->neighbor[e]];
            if (column < block.first) {
                if (sources->weight) equations->outer.weight[outer] = sources->weight[e];
                equations->outer.column[outer++] = (uint32_t)column;
            } else if (block.rows > DIF_SMALL_BLOCK) {
                column -= block.first;
                bool is_new = (column < wave_start) | (column - chunk_start < own - chunk_start);
                if (sources->weight) equations->inner.weight[inner] = sources->weight[e];
                equations->inner.column[inner++] =
                    (uint32_t)(column + !is_new * dif_padded_block_rows(block));
            }
        }
        if (block.rows > DIF_SMALL_BLOCK) finish_groups(&equations->inner, row, inner, block);
    }
    return DIF_OK;
}

static dif_status take_entries(dif_ctx *ctx, const assembly *job, dif_couplings *couplings) {
    dif_pool *pool = &job->equations->pool;
    size_t n = job->sources->nodes;
    for (size_t row = 0; row < n; row++) couplings->start[row + 1] += couplings->start[row];
    size_t entries = (size_t)couplings->start[n];
    couplings->column = dif_take(ctx, pool, entries, sizeof *couplings->column);
    if (job->sources->weight) couplings->weight = dif_take(ctx, pool, entries, sizeof(double));
    return pool->status;
}

static dif_status list_blocks(dif_ctx *ctx, const assembly *job) {
    dif_equations *equations = job->equations;
    for (size_t row = 0; row < job->sources->nodes;) {
        dif_block block = block_of(job, job->strong->component[equations->node_at[row]]);
        row += block.rows;
        if (block.rows == 1) continue;
        DIF_TRY(dif_reserve(ctx, &equations->pool, &equations->blocks, equations->block_count + 1));
        equations->blocks[equations->block_count++] = block;
        equations->large_blocks += block.rows > DIF_SMALL_BLOCK;
    }
    return DIF_OK;
}

static dif_status take_rows(dif_ctx *ctx, dif_equations *equations, size_t n) {
    dif_pool *pool = &equations->pool;
    equations->node_at = dif_take(ctx, pool, n, sizeof(int32_t));
    equations->row_of_node = dif_take(ctx, pool, n, sizeof(int32_t));
    equations->inverse_diagonal = dif_take_zeroed(ctx, pool, n + DIF_LANES, sizeof(double));
    equations->gain = dif_take_zeroed(ctx, pool, n + DIF_LANES, sizeof(double));
    equations->norm_weight = dif_take_zeroed(ctx, pool, n + DIF_LANES, sizeof(double));
    equations->shadow = dif_take_zeroed(ctx, pool, n + DIF_LANES, sizeof(double));
    equations->outflow = dif_take(ctx, pool, n, sizeof(dif_long_sum));
    equations->outer.start = dif_take_zeroed(ctx, pool, n + 1, sizeof(int64_t));
    equations->inner.start = dif_take_zeroed(ctx, pool, n + 1, sizeof(int64_t));
    return pool->status;
}

dif_status dif_equations_new(dif_ctx *ctx, dif_pool *pool, const dif_directed_system *system,
                             const dif_strong_components *strong, bool is_transposed,
                             dif_equations **out) {
    const dif_graph *graph = system->graph;
    size_t n = graph->nodes;
    dif_work work = dif_cost_scattered((double)(n + graph->edges));
    DIF_NEW(ctx, dif_equations, equations);
    assembly job = {equations, strong, is_transposed ? graph->reverse : graph};
    equations->system = system;
    equations->is_transposed = is_transposed;
    DIF_TRY(take_rows(ctx, equations, n));
    for (size_t row = 0; row < n; row++) {
        equations->node_at[row] = strong->node_at[is_transposed ? row : n - 1 - row];
        equations->row_of_node[equations->node_at[row]] = (int32_t)row;
    }
    DIF_TRY(list_blocks(ctx, &job));
    DIF_TRY(dif_parallel_ranges(ctx, n, ROWS_PER_TASK, work, count_rows, &job));
    DIF_TRY(take_entries(ctx, &job, &equations->outer));
    DIF_TRY(take_entries(ctx, &job, &equations->inner));
    equations->inner.ends_row = dif_take_zeroed(
        ctx, &equations->pool, (size_t)equations->inner.start[n] / DIF_GROUP_ENTRIES, 1);
    DIF_TRY(equations->pool.status);
    DIF_TRY(dif_parallel_ranges(ctx, n, ROWS_PER_TASK, work, fill_rows, &job));
    *out = dif_adopt(pool, &equations);
    return DIF_OK;
}
