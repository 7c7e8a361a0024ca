/* The small rows of heat, from a Chebyshev series carried far past the usual 16 digits.
 *
 * Rounding errors are relative to the values nearby, and term k reaches only k hops. So a faint row
 * usually keeps its digits if enough terms are kept. That is not proven, so the series is summed
 * twice, over different intervals, and the result is used only if the two agree on every small row.
 *
 * This takes some 30√(t‖L‖) products, where small_rows_walk.c takes t‖L‖ slower ones. */
#include "core/filter/batch.h"
#include "core/filter/polynomial.h"
#include "core/filter/small_rows.h"

#include <math.h>

/* The truncation errors that are tried in turn, relative to the input. */
static const double TRUNCATIONS[] = {1e-40, 1e-100, 1e-280};
static constexpr double SECOND_INTERVAL = 1.1; /* Times the first. */
/* For truncation, and for the sums' difference. */
static constexpr double TOLERANCE_SHARE = 1.0 / 16;
/* Beyond this t‖L‖, rounding in L itself matters. */
static constexpr double LARGEST_EXPONENT = 1e7;
static constexpr double UNDERFLOW_ERROR = 1e-290;

typedef struct {
    const dif_filter *filter;
    dif_scaled_rows input, found;
    int32_t *wanted; /* The small rows that the input reaches; row w of `found` is wanted[w]. */
    size_t count;
    double tolerance;
} refining;

static const dif_operator *operator_of(const refining *run) {
    return &((const dif_polynomial *)run->filter->state)->op;
}

static dif_status find_wanted(dif_ctx *ctx, dif_pool *pool, refining *run, const bool *is_small) {
    const dif_graph *graph = run->filter->graph;
    bool *has_input = dif_take_zeroed(ctx, pool, graph->components, sizeof *has_input);
    run->wanted = dif_take(ctx, pool, graph->nodes, sizeof *run->wanted);
    DIF_TRY(pool->status);
    for (size_t i = 0; i < graph->nodes; i++)
        has_input[graph->component[i]] |= *dif_scaled_row(run->input, i) != 0;
    for (size_t i = 0; i < graph->nodes; i++)
        if (is_small[i] && has_input[graph->component[i]]) run->wanted[run->count++] = (int32_t)i;
    return DIF_OK;
}

static dif_status expand(dif_ctx *ctx, dif_pool *pool, const refining *run, double interval,
                         double truncation, dif_series *out) {
    const dif_operator *op = operator_of(run);
    *out = (dif_series){op, DIF_CHEBYSHEV, 2 / DIF_MAX(interval * op->bound, 1e-300), .count = 1};
    return dif_expand_exponential_within(ctx, pool, run->filter->spec.t / out->slope, truncation,
                                         &out->sums[0]);
}

static dif_work work_for(const dif_series *series, size_t columns) {
    return fmin((double)columns * dif_series_work(series, 1),
                (double)dif_chunks(columns, DIF_LANES) * dif_series_work(series, DIF_LANES));
}

/* A low guess: each step visits every edge both ways, and a node keeps a term for several. */
static dif_work walk_work(const refining *run) {
    const dif_graph *graph = run->filter->graph;
    double steps = run->filter->spec.t * operator_of(run)->bound / 2 + 10;
    return steps * (2 * (double)graph->edges + (double)graph->nodes) *
           (dif_cost_scattered(1) + dif_cost_scalar((double)run->input.width));
}

typedef struct {
    const refining *run;
    size_t first;
    dif_scaled_rows out;
} column_job;

static dif_status fill(dif_ctx *, void *job, const dif_slice *slice) {
    const column_job *columns = job;
    dif_panel_clear(slice->panel);
    for (size_t i = 0; i < slice->panel.rows; i++)
        memcpy(slice->panel.values + i * (size_t)slice->panel.width,
               dif_scaled_row(columns->run->input, i) + columns->first + slice->first,
               (size_t)slice->count * sizeof(double));
    return DIF_OK;
}

static dif_status drain(dif_ctx *, void *job, const dif_slice *slice) {
    const column_job *columns = job;
    for (size_t w = 0; w < columns->run->count; w++)
        memcpy(dif_scaled_row(columns->out, w) + columns->first + slice->first,
               slice->panel.values + (size_t)columns->run->wanted[w] * (size_t)slice->panel.width,
               (size_t)slice->count * sizeof(double));
    return DIF_OK;
}

/* Sums the series for the input's columns from `first` up to `end`, and keeps the wanted rows. */
static dif_status sum_columns(dif_ctx *ctx, const refining *run, const dif_series *series,
                              size_t first, size_t end, dif_scaled_rows out) {
    dif_filter borrowed = *run->filter;
    borrowed.state = &(dif_polynomial){.series = *series};
    borrowed.solver = NULL;
    dif_batch batch = {.filter = &borrowed,
                       .rows = borrowed.graph->nodes,
                       .count = end - first,
                       .fill = fill,
                       .drain = drain,
                       .job = &(column_job){run, first, out}};
    return dif_batch_run(ctx, &batch);
}

/* Whether every wanted row is far larger than the errors of truncation and underflow. */
static bool is_deep_enough(const refining *run, double truncation) {
    const dif_filter *filter = run->filter;
    const double *left = filter->laplacian.left;
    double total = 0;
    for (size_t i = 0; i < filter->graph->nodes; i++) total += *dif_scaled_row(run->input, i);
    double error = truncation * total * dif_laplacian_skew(filter->graph, filter->laplacian);
    for (size_t w = 0; w < run->count; w++) {
        double underflow =
            UNDERFLOW_ERROR * DIF_MAX(total, 1) * (left ? DIF_MAX(left[run->wanted[w]], 1) : 1);
        if (!(run->tolerance * *dif_scaled_row(run->found, w) > error + underflow)) return false;
    }
    return true;
}

static dif_status check(dif_ctx *ctx, const refining *run, double truncation, bool *agrees) {
    DIF_SCRATCH(scratch);
    dif_series series;
    dif_scaled_rows again;
    DIF_TRY(dif_scaled_rows_init(ctx, &scratch, run->count, run->found.width, &again));
    DIF_TRY(expand(ctx, &scratch, run, SECOND_INTERVAL, truncation, &series));
    DIF_TRY(sum_columns(ctx, run, &series, 0, again.width, again));
    *agrees = true;
    for (size_t w = 0; w < run->count; w++) {
        const double *row = dif_scaled_row(run->found, w);
        double squares = 0;
        for (size_t c = 0; c < again.width; c++)
            squares += pow((row[c] - dif_scaled_row(again, w)[c]) / *row, 2);
        *agrees &= sqrt(squares) <= run->tolerance;
    }
    return DIF_OK;
}

/* The first column bounds the others, so it alone shows how many terms are needed. */
static dif_status find_rows(dif_ctx *ctx, dif_pool *pool, refining *run, bool *is_done) {
    size_t columns = run->input.width;
    DIF_TRY(dif_scaled_rows_init(ctx, pool, run->count, columns, &run->found));
    for (size_t i = 0; i < DIF_COUNT(TRUNCATIONS); i++) {
        dif_series series;
        DIF_TRY(expand(ctx, pool, run, 1, TRUNCATIONS[i], &series));
        if (2 * work_for(&series, columns) > walk_work(run)) break;
        DIF_TRY(sum_columns(ctx, run, &series, 0, 1, run->found));
        if (!is_deep_enough(run, TRUNCATIONS[i])) continue;
        DIF_TRY(sum_columns(ctx, run, &series, 1, columns, run->found));
        return check(ctx, run, TRUNCATIONS[i], is_done);
    }
    return DIF_OK;
}

dif_status dif_expand_small_rows(dif_ctx *ctx, const dif_filter *filter, dif_scaled_rows input,
                                 dif_scaled_rows output, const bool *is_small, double tolerance,
                                 bool *is_done) {
    refining run = {filter, input, .tolerance = TOLERANCE_SHARE * tolerance};
    DIF_SCRATCH(scratch);
    DIF_TRY(find_wanted(ctx, &scratch, &run, is_small));
    *is_done = run.count == 0;
    if (*is_done || filter->spec.t * operator_of(&run)->bound > LARGEST_EXPONENT) return DIF_OK;
    DIF_TRY(find_rows(ctx, &scratch, &run, is_done));
    for (size_t w = 0; *is_done && w < run.count; w++)
        dif_scaled_add(output, (size_t)run.wanted[w], run.found, w, 1);
    return DIF_OK;
}
