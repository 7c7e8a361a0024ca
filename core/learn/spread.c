#include "core/learn/spread.h"

#include "core/filter/batch.h"
#include "core/filter/small_rows.h"

#include <float.h>
#include <math.h>

enum { LABELS_AT_ONCE = 64, ALL_LABELS = -1 };
static constexpr double TIE = 1e-9;

typedef struct {
    dif_filter *filter;
    const int32_t *given;
    size_t nodes, seeds, labels;
    double tolerance;
    /* Column 0 of `scores` is the sum over all labels; the others are the labels from `first` on.
     */
    int64_t first;
    dif_scaled_rows scores;
    double *total; /* Column 0, computed once if the labels take several groups. */
    double error;  /* A bound on the error of any score so far. */
} spreading;

static dif_status fill_indicators(dif_ctx *, void *job, const dif_slice *slice) {
    const spreading *run = job;
    dif_panel_clear(slice->panel);
    for (size_t i = 0; i < run->nodes; i++) {
        if (run->given[i] < 0) continue;
        size_t lane =
            run->first == ALL_LABELS ? 0 : (size_t)(run->given[i] - run->first) - slice->first;
        if (lane < (size_t)slice->count) slice->panel.values[i * slice->panel.width + lane] = 1;
    }
    return DIF_OK;
}

static dif_status keep_scores(dif_ctx *, void *job, const dif_slice *slice) {
    const spreading *run = job;
    for (size_t i = 0; i < run->nodes; i++) {
        double *row = run->first == ALL_LABELS ? &run->total[i]
                                               : dif_scaled_row(run->scores, i) + 1 + slice->first;
        for (int l = 0; l < slice->count; l++)
            row[l] = slice->panel.values[i * slice->panel.width + l];
    }
    return DIF_OK;
}

static dif_status filter_indicators(dif_ctx *ctx, spreading *run, size_t count) {
    dif_batch batch = {.filter = run->filter,
                       .rows = run->nodes,
                       .count = count,
                       .fill = fill_indicators,
                       .drain = keep_scores,
                       .job = run};
    double error = 0;
    DIF_TRY(
        dif_filter_entry_error(ctx, run->filter, run->labels, &batch.accuracy.absolute, &error));
    run->error = DIF_MAX(run->error, error * sqrt((double)run->seeds));
    return dif_batch_run(ctx, &batch);
}

/* A directed graph's steps are stored as probabilities. One that underflows has lost its digits,
 * which matters only at a node whose scores are small. */
static dif_status require_exact_steps(dif_ctx *ctx, const spreading *run, const bool *is_small) {
    const dif_graph *graph = run->filter->graph;
    const dif_filter_spec *spec = &run->filter->spec;
    if (!graph->reverse || run->filter->is_scalar) return DIF_OK;
    double rate = spec->kernel == DIF_RESOLVENT ? spec->alpha
                  : spec->kernel == DIF_HEAT    ? spec->t
                                                : 1;
    for (size_t i = 0; i < run->nodes; i++) {
        for (int64_t e = graph->start[i]; e < graph->start[i + 1]; e++) {
            size_t to = spec->laplacian == DIF_BACKWARD ? i : (size_t)graph->neighbor[e];
            double chance = dif_edge_weight(graph, e) / graph->degree[i] * fmin(rate, 1);
            if (chance < DBL_MIN && is_small[to] && run->given[to] < 0)
                return dif_fail(
                    ctx, DIF_NUMERIC,
                    "an edge of weight %g is taken with a chance under 1e-308, too small to spread "
                    "labels along; delete such edges, or diffuse further",
                    dif_edge_weight(graph, e));
        }
    }
    return DIF_OK;
}

static dif_status refine_small_scores(dif_ctx *ctx, const spreading *run) {
    DIF_SCRATCH(scratch);
    bool *is_small = dif_take(ctx, &scratch, run->nodes, sizeof *is_small);
    DIF_TRY(scratch.status);
    bool has_small = false;
    for (size_t i = 0; i < run->nodes; i++) {
        double *row = dif_scaled_row(run->scores, i);
        *row = run->total ? run->total[i] : 0;
        for (size_t c = 1; !run->total && c < run->scores.width; c++) *row += row[c];
        is_small[i] = *row * run->tolerance < run->error;
        has_small |= is_small[i] && run->given[i] < 0;
    }
    if (!has_small) return DIF_OK;
    DIF_TRY(require_exact_steps(ctx, run, is_small));
    dif_scaled_rows indicators;
    DIF_TRY(dif_scaled_rows_init(ctx, &scratch, run->nodes, run->scores.width, &indicators));
    for (size_t i = 0; i < run->nodes; i++) {
        size_t column = (size_t)(run->given[i] - run->first);
        *dif_scaled_row(indicators, i) = run->given[i] >= 0;
        if (column < indicators.width - 1) dif_scaled_row(indicators, i)[1 + column] = 1;
    }
    return dif_refine_small_rows(ctx, run->filter, indicators, run->scores, is_small,
                                 run->tolerance);
}

static dif_status score_group(dif_ctx *ctx, spreading *run, dif_spread_label *out) {
    size_t count = DIF_MIN(run->labels - (size_t)run->first, (size_t)LABELS_AT_ONCE);
    DIF_SCRATCH(scratch);
    DIF_TRY(dif_scaled_rows_init(ctx, &scratch, run->nodes, 1 + count, &run->scores));
    DIF_TRY(filter_indicators(ctx, run, count));
    DIF_TRY(refine_small_scores(ctx, run));
    for (size_t i = 0; i < run->nodes; i++) {
        const double *row = dif_scaled_row(run->scores, i);
        if (run->given[i] >= 0 || !(*row > 0)) continue;
        double best = out[i].share * *row;
        for (size_t c = 0; c < count; c++) {
            if (row[1 + c] <= best * (1 + TIE)) continue;
            best = row[1 + c];
            out[i] =
                (dif_spread_label){(int32_t)(run->first + (int64_t)c), DIF_MIN(best / *row, 1)};
        }
    }
    return dif_poll(ctx);
}

dif_status dif_spread(dif_ctx *ctx, dif_filter *filter, const int32_t *given, size_t labels,
                      double tolerance, dif_spread_label *out) {
    spreading run = {filter,
                     given,
                     filter->graph->nodes,
                     .labels = labels,
                     .tolerance = DIF_MIN(tolerance, 1e-6),
                     .first = ALL_LABELS};
    DIF_SCRATCH(scratch);
    for (size_t i = 0; i < run.nodes; i++) {
        out[i] = (dif_spread_label){given[i], given[i] >= 0};
        run.seeds += given[i] >= 0;
    }
    if (labels > LABELS_AT_ONCE) {
        DIF_TRY(dif_reserve(ctx, &scratch, &run.total, run.nodes));
        DIF_TRY(filter_indicators(ctx, &run, 1));
    }
    for (run.first = 0; (size_t)run.first < labels; run.first += LABELS_AT_ONCE)
        DIF_TRY(score_group(ctx, &run, out));
    return DIF_OK;
}
