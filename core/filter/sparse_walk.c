/* Each step is Gustavson's product: a new row is summed from its neighbours' rows in a dense array.
 * A first pass counts each row's entries, so that the threads can write side by side. */
#include "core/filter/sparse_walk.h"

#include "core/base/index_set.h"
#include "core/base/parallel.h"
#include "core/filter/directed.h"
#include "core/simd/operations.h"

enum { ROWS_PER_TASK = 256, ENTRY_BYTES = sizeof(double) + sizeof(int32_t) };

typedef struct {
    const dif_filter *filter;
    const dif_graph *upstream; /* Lists the nodes that each one's new row is made from. */
    const dif_columns *columns;
    const dif_vector *from;
    dif_vector *to;
    size_t *start; /* Of each new row in the next two, which are NULL in the first pass. */
    double *values;
    int32_t *index;
    bool is_last;
} step;

typedef struct {
    double *sums;
    int32_t *last_row; /* For each column, 1 more than the last row that was found to have it. */
    dif_index_set listed;
} accumulator;

static double own_share(const step *run, size_t node) {
    const dif_filter *filter = run->filter;
    if (filter->is_scalar) return filter->at_zero;
    return 1 - (1 - filter->spec.lazy) * (run->upstream->link[node] / filter->laplacian.mass[node]);
}

static int64_t edges_end(const step *run, size_t node) {
    return run->upstream->start[node + !run->filter->is_scalar];
}

static int32_t count_new(const accumulator *sum, dif_vector row, size_t node) {
    int32_t count = 0;
    for (int32_t e = 0; e < row.count; e++) {
        int32_t *last = &sum->last_row[row.index ? row.index[e] : e];
        count += *last != (int32_t)node + 1;
        *last = (int32_t)node + 1;
    }
    return count;
}

static void count_row(const step *run, const accumulator *sum, size_t node) {
    int32_t count = own_share(run, node) != 0 ? count_new(sum, run->from[node], node) : 0;
    for (int64_t e = run->upstream->start[node]; e < edges_end(run, node); e++)
        count += count_new(sum, run->from[run->upstream->neighbor[e]], node);
    run->to[node].count = count;
}

static void add_row(const dif_ctx *ctx, const accumulator *sum, const dif_vector *row,
                    double share) {
    dif_vectors(ctx)->add(row, share, (dif_panel){sum->sums, 0, 1}, 0);
    for (int32_t e = 0; e < row->count; e++)
        dif_index_set_add(sum->listed, (size_t)(row->index ? row->index[e] : e));
}

static void sum_row(const dif_ctx *ctx, const step *run, const accumulator *sum, size_t node) {
    dif_laplacian scales = run->filter->laplacian;
    double own = own_share(run, node);
    if (own != 0) add_row(ctx, sum, &run->from[node], own);
    for (int64_t e = run->upstream->start[node]; e < edges_end(run, node); e++) {
        int32_t other = run->upstream->neighbor[e];
        double share = dif_edge_weight(run->upstream, e) / (scales.right ? scales.right[node] : 1) /
                       (scales.left ? scales.left[other] : 1);
        add_row(ctx, sum, &run->from[other], (1 - run->filter->spec.lazy) * share);
    }
    double *values = run->values + run->start[node];
    int32_t *index = run->index + run->start[node];
    size_t count = dif_index_set_empty(sum->listed, index);
    const int32_t *coordinates =
        run->is_last ? dif_columns_of(run->columns, node).coordinates : NULL;
    for (size_t e = 0; e < count; e++) {
        values[e] = sum->sums[index[e]];
        sum->sums[index[e]] = 0;
        if (coordinates) index[e] = coordinates[index[e]];
    }
    run->to[node] = (dif_vector){values, index, (int32_t)count, DIF_FLOAT64};
}

static dif_status run_rows(dif_ctx *ctx, dif_worker *worker, void *job, size_t item) {
    const step *run = job;
    accumulator *sum = worker->state;
    if (!sum) {
        accumulator made;
        made.sums = dif_take_zeroed(ctx, &worker->pool, run->columns->count, sizeof(double));
        made.last_row = dif_take_zeroed(ctx, &worker->pool, run->columns->count, sizeof(int32_t));
        worker->state = sum = dif_take(ctx, &worker->pool, 1, sizeof *sum);
        DIF_TRY(dif_index_set_init(ctx, &worker->pool, run->columns->count, &made.listed));
        *sum = made;
    }
    size_t end = DIF_MIN((item + 1) * ROWS_PER_TASK, run->upstream->nodes);
    for (size_t node = item * ROWS_PER_TASK; node < end; node++) {
        if (run->values) sum_row(ctx, run, sum, node);
        if (!run->values) count_row(run, sum, node);
    }
    return DIF_OK;
}

static dif_work step_work(const step *run) {
    const dif_graph *graph = run->upstream;
    double entries = 0;
    for (size_t node = 0; node < graph->nodes; node++) {
        entries += run->from[node].count;
        for (int64_t e = graph->start[node]; e < edges_end(run, node); e++)
            entries += run->from[graph->neighbor[e]].count;
    }
    return dif_cost_scalar(3 * entries) +
           dif_cost_scattered(2 * (double)(graph->nodes + dif_graph_entries(graph)));
}

static dif_status take_step(dif_ctx *ctx, dif_pool *pool, step *run, dif_work work) {
    size_t n = run->upstream->nodes;
    size_t tasks = dif_chunks(n, ROWS_PER_TASK);
    size_t total = 0;
    run->values = NULL;
    DIF_TRY(dif_parallel(ctx, tasks, dif_without_progress(work), run_rows, run));
    for (size_t node = 0; node < n; node++) {
        run->start[node] = total;
        total += (size_t)run->to[node].count;
    }
    run->values = dif_take(ctx, pool, total, ENTRY_BYTES);
    DIF_TRY(pool->status);
    run->index = (int32_t *)(run->values + total);
    return dif_parallel(ctx, tasks, work, run_rows, run);
}

dif_status dif_sparse_walk(dif_ctx *ctx, dif_pool *pool, const dif_filter *filter,
                           const dif_columns *x, dif_work rival, dif_vector *out, bool *is_done) {
    *is_done = false;
    if (!filter->is_scalar && filter->spec.kernel != DIF_WALK) return DIF_OK;
    size_t n = filter->graph->nodes;
    DIF_SCRATCH(scratch);
    dif_pool *held[2] = {NULL, NULL}; /* The rows after an even and an odd number of steps. */
    const dif_graph *downstream = dif_downstream(filter, filter->laplacian);
    step run = {filter, downstream->reverse ? downstream->reverse : downstream, x, .from = x->rows};
    run.start = dif_take(ctx, &scratch, n, sizeof *run.start);
    dif_vector *other = dif_take(ctx, &scratch, n, sizeof *other);
    DIF_TRY(scratch.status);
    for (int h = 0; h < 2; h++) DIF_TRY(dif_subpool_new(ctx, &scratch, &held[h]));
    for (size_t left = filter->is_scalar ? 1 : (size_t)filter->spec.t; left > 0; left--) {
        dif_work work = step_work(&run);
        if (work * (double)left > rival) return DIF_OK; /* Rows seldom get shorter. */
        rival -= work;
        run.to = left % 2 ? out : other;
        run.is_last = left == 1;
        dif_pool_free(held[left % 2]);
        DIF_TRY(take_step(ctx, run.is_last ? pool : held[left % 2], &run, work));
        run.from = run.to;
    }
    *is_done = true;
    return DIF_OK;
}
