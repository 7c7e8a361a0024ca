/* Row i of H is Hᵀ applied to a unit vector. It is 0 outside i's component, so one vector serves a
 * node of every component at once. */
#include "core/learn/shuffles.h"

#include "core/base/heap.h"
#include "core/filter/batch.h"
#include "core/filter/small_rows.h"
#include "core/filter/sparse_walk.h"
#include "core/simd/operations.h"

#include <math.h>

/* Degrees this close, relatively, are equal but for the rounding of their sums. */
static constexpr double SAME_DEGREE = 1e-12;
/* Sparse rows are all held at once, so they must be this many times quicker than panels. */
static constexpr double SPARSE_GAIN = 8;

static dif_status make_bins(dif_ctx *ctx, const dif_graph *graph, size_t least, dif_shuffles *out) {
    size_t n = graph->nodes;
    DIF_SCRATCH(scratch);
    dif_heap waiting = {dif_take(ctx, &scratch, n, sizeof(dif_keyed)), n};
    out->bin_of = dif_take(ctx, &out->pool, n, sizeof(int32_t));
    out->by_bin = dif_take(ctx, &out->pool, n, sizeof(int32_t));
    out->place = dif_take(ctx, &out->pool, n, sizeof(int32_t));
    out->bin_start = dif_take_zeroed(ctx, &out->pool, n / least + 2, sizeof(int32_t));
    DIF_TRY(scratch.status);
    DIF_TRY(out->pool.status);
    for (size_t i = 0; i < n; i++)
        waiting.entries[i] = (dif_keyed){
            graph->degree[i] + (graph->reverse ? graph->reverse->degree[i] : 0), (int32_t)i};
    dif_heap_arrange(&waiting);
    double last_degree = 0;
    for (size_t done = 0; done < n; done++) {
        DIF_TRY(dif_poll_sometimes(ctx, done));
        dif_keyed next = dif_heap_pop(&waiting);
        bool is_full = done - (size_t)out->bin_start[out->bins] >= least;
        if (is_full && n - done >= least && next.key > last_degree * (1 + SAME_DEGREE))
            out->bin_start[++out->bins] = (int32_t)done;
        out->bin_of[next.item] = (int32_t)out->bins;
        out->by_bin[done] = next.item;
        out->place[next.item] = (int32_t)done;
        last_degree = next.key;
    }
    out->bin_start[++out->bins] = (int32_t)n;
    return DIF_OK;
}

typedef struct {
    const dif_graph *graph;
    dif_shuffles *table;
    /* The nodes by component, then by bin. Vector r has a 1 at the r-th node of each component. */
    int32_t *order;
    int32_t *run_end; /* For each place in `order`, where its component's part of its bin ends. */
} survey;

static dif_status order_nodes(dif_ctx *ctx, dif_pool *pool, survey *run) {
    const dif_graph *graph = run->graph;
    const int32_t *bin_of = run->table->bin_of;
    size_t n = graph->nodes;
    int32_t *next = dif_take(ctx, pool, graph->components, sizeof *next);
    int32_t *order = run->order = dif_take(ctx, pool, n, sizeof *order);
    run->run_end = dif_take(ctx, pool, n, sizeof *run->run_end);
    DIF_TRY(pool->status);
    memcpy(next, graph->component_start, graph->components * sizeof *next);
    for (size_t i = 0; i < n; i++) {
        int32_t node = run->table->by_bin[i];
        order[next[graph->component[node]]++] = node;
    }
    for (size_t i = n; i-- > 0;) {
        bool goes_on = i + 1 < n && bin_of[order[i]] == bin_of[order[i + 1]] &&
                       graph->component[order[i]] == graph->component[order[i + 1]];
        run->run_end[i] = goes_on ? run->run_end[i + 1] : (int32_t)i + 1;
    }
    return DIF_OK;
}

/* How many of the slice's vectors have a node in the component. Later components are no larger. */
static int lanes_in(const dif_graph *graph, size_t component, const dif_slice *slice) {
    size_t size = component < graph->components ? dif_component_size(graph, component) : 0;
    return size > slice->first ? (int)DIF_MIN(size - slice->first, (size_t)slice->count) : 0;
}

static dif_status fill_units(dif_ctx *, void *job, const dif_slice *slice) {
    const survey *run = job;
    dif_panel_clear(slice->panel);
    for (size_t c = 0; lanes_in(run->graph, c, slice) > 0; c++) {
        const int32_t *nodes = run->order + run->graph->component_start[c] + slice->first;
        for (int l = 0; l < lanes_in(run->graph, c, slice); l++)
            slice->panel.values[(size_t)nodes[l] * (size_t)slice->panel.width + l] = 1;
    }
    return DIF_OK;
}

/* The size of a bin without the node. */
static double others_in(const dif_shuffles *table, size_t bin, size_t node) {
    return table->bin_start[bin + 1] - table->bin_start[bin] - ((size_t)table->bin_of[node] == bin);
}

/* `deviations` is the sum of squared deviations from the mean. */
static void store_bin(dif_shuffles *table, size_t node, size_t bin, double sum, double deviations) {
    bool is_own = (size_t)table->bin_of[node] == bin;
    double others = others_in(table, bin, node);
    *(is_own ? &table->own[node].sum : &table->sums[node * table->bins + bin]) = sum;
    *(is_own ? &table->own[node].spread : &table->spreads[node * table->bins + bin]) =
        others > 1 ? deviations * others / (others - 1) : 0;
}

/* Fills in one bin of the rows at places `first_row` on. `x` has their entries from place `first`
 * on, and the bin's other entries are 0. The deviations take a second pass, since a sum of squares
 * less S² / N would cancel. */
static void measure_bin(const dif_ctx *ctx, const survey *run, size_t first_row, int lanes,
                        size_t first, dif_panel x) {
    const dif_panel_loops *loops = dif_panels(ctx, x.width);
    dif_shuffles *table = run->table;
    size_t bin = (size_t)table->bin_of[run->order[first]];
    double size = table->bin_start[bin + 1] - table->bin_start[bin];
    double *diagonal[DIF_LANES] = {NULL};
    double sum[DIF_LANES];
    double less_mean[DIF_LANES] = {0};
    double squares[DIF_LANES];
    for (int l = 0; l < lanes; l++) {
        size_t at = first_row + (size_t)l - first;
        if (at >= x.rows) continue;
        diagonal[l] = &x.values[at * (size_t)x.width + l];
        table->own[run->order[first_row + l]].diagonal = *diagonal[l];
        *diagonal[l] = 0;
    }
    loops->totals(x.rows, x.values, NULL, sum);
    for (int l = 0; l < lanes; l++) {
        less_mean[l] = -sum[l] / DIF_MAX(size - (diagonal[l] != NULL), 1);
        if (diagonal[l]) *diagonal[l] = -less_mean[l];
    }
    loops->raise_by(x.rows, less_mean, NULL, x.values);
    loops->squares(x.rows, x.values, NULL, squares);
    for (int l = 0; l < lanes; l++) {
        double deviations = squares[l] + (size - (double)x.rows) * less_mean[l] * less_mean[l];
        store_bin(table, (size_t)run->order[first_row + l], bin, sum[l], deviations);
    }
}

static dif_status measure_rows(dif_ctx *ctx, void *job, const dif_slice *slice) {
    const survey *run = job;
    const dif_graph *graph = run->graph;
    dif_panel part = {slice->worker->state, 0, slice->panel.width};
    for (size_t c = 0; lanes_in(graph, c, slice) > 0; c++) {
        size_t start = (size_t)graph->component_start[c];
        for (size_t at = start; at < (size_t)graph->component_start[c + 1]; at += part.rows) {
            part.rows = (size_t)run->run_end[at] - at;
            DIF_TRY(dif_reserve(ctx, &slice->worker->pool, &part.values,
                                part.rows * (size_t)part.width));
            slice->worker->state = part.values;
            dif_panels(ctx, part.width)
                ->gather(part.rows, slice->panel.values, run->order + at, NULL, part.values);
            measure_bin(ctx, run, start + slice->first, lanes_in(graph, c, slice), at, part);
        }
    }
    return DIF_OK;
}

typedef struct {
    double listed, sum, deviations;
} bin_tally;

/* `tallies` has one for each bin. They are zero before and after. */
static void measure_sparse_row(dif_shuffles *table, size_t node, dif_vector row,
                               bin_tally *tallies) {
    const double *values = row.values;
    for (int32_t e = 0; e < row.count; e++) {
        bin_tally *tally = &tallies[table->bin_of[row.index[e]]];
        if ((size_t)row.index[e] == node) {
            table->own[node].diagonal = values[e];
        } else {
            tally->listed++;
            tally->sum += values[e];
        }
    }
    for (int32_t e = 0; e < row.count; e++) {
        size_t bin = (size_t)table->bin_of[row.index[e]];
        if ((size_t)row.index[e] == node) continue;
        double deviation = values[e] - tallies[bin].sum / others_in(table, bin, node);
        tallies[bin].deviations += deviation * deviation;
    }
    for (int32_t e = 0; e < row.count; e++) {
        size_t bin = (size_t)table->bin_of[row.index[e]];
        bin_tally tally = tallies[bin];
        if (tally.listed == 0) continue;
        double others = others_in(table, bin, node);
        double mean = tally.sum / others;
        store_bin(table, node, bin, tally.sum,
                  tally.deviations + (others - tally.listed) * mean * mean);
        tallies[bin] = (bin_tally){};
    }
}

/* A short walk's rows are sparse, so they take linear time, where `rival` is quadratic. */
static dif_status measure_sparse_rows(dif_ctx *ctx, const dif_filter *filter, dif_work rival,
                                      dif_shuffles *table, bool *is_done) {
    static constexpr double ONE = 1;
    size_t n = table->nodes;
    DIF_SCRATCH(scratch);
    dif_columns identity = {n, dif_take(ctx, &scratch, n, sizeof(dif_vector)),
                            .lists = &(struct dif_column_list){(int32_t)n, nullptr}};
    dif_vector *rows = dif_take(ctx, &scratch, n, sizeof *rows);
    bin_tally *tallies = dif_take_zeroed(ctx, &scratch, table->bins, sizeof *tallies);
    DIF_TRY(scratch.status);
    for (size_t i = 0; i < n; i++)
        identity.rows[i] = (dif_vector){&ONE, &table->by_bin[table->place[i]], 1, DIF_FLOAT64};
    dif_status status = dif_sparse_walk(ctx, &scratch, filter, &identity, rival, rows, is_done);
    if (status != DIF_BUDGET) DIF_TRY(status); /* Panels need less memory. */
    for (size_t i = 0; *is_done && i < n; i++) {
        DIF_TRY(dif_poll_sometimes(ctx, i));
        measure_sparse_row(table, i, rows[i], tallies);
    }
    return DIF_OK;
}

static dif_status measure_filter(dif_ctx *ctx, dif_filter *filter, dif_shuffles *table) {
    const dif_graph *graph = filter->graph;
    survey run = {.graph = graph, .table = table};
    DIF_SCRATCH(scratch);
    DIF_TRY(order_nodes(ctx, &scratch, &run));
    dif_batch batch = {.filter = filter,
                       .rows = graph->nodes,
                       .count = dif_component_size(graph, 0),
                       .fill = fill_units,
                       .drain = measure_rows,
                       .job = &run,
                       .extra_work = dif_cost_streamed(4 * (double)graph->nodes),
                       .extra_bytes = (double)graph->nodes * sizeof(double),
                       .finds_rows = true};
    DIF_TRY(dif_batch_expect_rows(ctx, filter, batch.count));
    DIF_TRY(
        dif_filter_entry_error(ctx, filter, batch.count, &batch.accuracy.absolute, &table->error));
    table->error *= sqrt((double)graph->components);
    dif_work in_panels =
        (double)batch.count *
        (batch.extra_work + dif_filter_work(filter, graph->nodes, DIF_LANES) / DIF_LANES);
    bool is_done = false;
    DIF_TRY(measure_sparse_rows(ctx, filter, in_panels / SPARSE_GAIN, table, &is_done));
    return is_done ? DIF_OK : dif_batch_run(ctx, &batch);
}

dif_status dif_shuffles_new(dif_ctx *ctx, dif_pool *pool, dif_filter *filter, size_t least,
                            dif_shuffles **out) {
    DIF_NEW(ctx, dif_shuffles, table);
    size_t n = table->nodes = filter->graph->nodes;
    DIF_TRY(make_bins(ctx, filter->graph, least, table));
    table->sums = dif_take_zeroed(ctx, &table->pool, 2 * n, table->bins * sizeof(double));
    table->own = dif_take_zeroed(ctx, &table->pool, n, sizeof *table->own);
    DIF_TRY(table->pool.status);
    table->spreads = table->sums + n * table->bins;
    if (n > 0) DIF_TRY(measure_filter(ctx, filter, table));
    *out = dif_adopt(pool, &table);
    return DIF_OK;
}
