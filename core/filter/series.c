#include "core/filter/series.h"

#include "core/simd/operations.h"

#include <math.h>

enum { ADDED_AT_ONCE = 2048 }; /* This many values stay in the L1 cache for all the sums. */
static constexpr double ROUGHEST_SOLVE = 1e-3;

typedef struct {
    const dif_series *series;
    dif_laplacian laplacian;
    size_t rows, cells;
    int width;
    double error;
    dif_expansion kept[DIF_MOST_SUMS];
    double dropped[DIF_MOST_SUMS]; /* Added to the last term kept, so null vectors stay exact. */
    size_t end;
    double *term[2]; /* Term k is in term[k % 2]. */
    double *spare, *sums;
    double *largest; /* If set, gets the largest entry of any term. */
} summing;

static void truncate_sums(summing *run) {
    for (int s = 0; s < run->series->count; s++) {
        dif_expansion sum = run->series->sums[s];
        double lost = 0;
        for (; sum.end > sum.first + 1; sum.end--) {
            double last = sum.coefficient[sum.end - 1 - sum.first];
            lost += fabs(last);
            if (lost > run->error / 4) break;
            run->dropped[s] += last;
        }
        run->kept[s] = sum;
        run->end = DIF_MAX(run->end, sum.end);
    }
}

static void add_term(const dif_ctx *ctx, const summing *run, size_t k, size_t first_row,
                     size_t end_row) {
    size_t end = end_row * (size_t)run->width;
    for (size_t at = first_row * (size_t)run->width; at < end; at += ADDED_AT_ONCE) {
        size_t count = DIF_MIN(end - at, ADDED_AT_ONCE);
        for (int s = 0; s < run->series->count; s++) {
            dif_expansion kept = run->kept[s];
            if (k < kept.first || k >= kept.end) continue;
            double weight = kept.coefficient[k - kept.first];
            if (k + 1 == kept.end) weight += run->dropped[s];
            double *sum = run->sums + (size_t)s * run->cells + at;
            if (weight != 0) dif_add(ctx, run->term[k % 2] + at, weight, sum, count);
        }
    }
}

/* T_1 = M T_0 and then T_k = 2M T_(k-1) - T_(k-2); powers always take the first form. */
static double multiplier(const summing *run, size_t k) {
    return run->series->basis != DIF_POWERS && k > 1 ? 2 : 1;
}

static void multiply_term(const dif_ctx *ctx, const void *job, size_t k, size_t first, size_t end) {
    const summing *run = job;
    double factor = multiplier(run, k);
    double slope = run->series->slope;
    dif_product product = {-factor * slope,  factor * (1 + slope * run->series->low),
                           1 - factor,       run->term[1 - k % 2],
                           run->term[k % 2], .width = run->width};
    DIF_SHAPED_LOOPS(ctx, product, dif_shape(run->width))
        ->multiply(run->series->op, &product, first, end);
    add_term(ctx, run, k, first, end);
}

/* An error made in term k reaches term j magnified at most j - k + 1 times, so the late solves,
 * which feed only small coefficients, may be rough. */
static double solve_error(const summing *run, size_t k) {
    double influence = 0;
    for (int s = 0; s < run->series->count; s++) {
        double reached = 0;
        for (size_t j = k; j < run->kept[s].end; j++)
            reached += 4 * (double)(j - k + 1) * fabs(run->kept[s].coefficient[j]);
        influence = DIF_MAX(influence, reached);
    }
    double error = run->error / (2 * (double)run->end * influence);
    return DIF_MAX(DIF_ROUNDING, DIF_MIN(error, ROUGHEST_SOLVE));
}

static dif_status solve_term(dif_ctx *ctx, const summing *run, size_t k) {
    const double *last = run->term[1 - k % 2];
    double *term = run->term[k % 2];
    double factor = multiplier(run, k);
    dif_solve solve = {{run->spare, run->rows, run->width},
                       run->laplacian.right,
                       run->laplacian.left,
                       .accuracy = {0, solve_error(run, k)}};
    memcpy(run->spare, last, run->cells * sizeof(double));
    DIF_TRY(dif_poll(ctx));
    DIF_TRY(dif_solver_solve(ctx, run->series->solver, &solve));
    for (size_t i = 0; i < run->cells; i++)
        term[i] = factor * (2 * run->spare[i] - last[i]) - (k > 1 ? term[i] : 0);
    add_term(ctx, run, k, 0, run->rows);
    return DIF_OK;
}

static dif_status sum_terms(dif_ctx *ctx, const summing *run) {
    const dif_series *series = run->series;
    bool rational = series->basis == DIF_RATIONAL;
    size_t stride = rational || run->largest ? 1 : run->end - 1;
    memset(run->sums, 0, (size_t)series->count * run->cells * sizeof(double));
    add_term(ctx, run, 0, 0, run->rows);
    for (size_t k = 1; k < run->end; k += stride) {
        DIF_TRY(rational ? solve_term(ctx, run, k)
                         : dif_operator_recur(ctx, series->op, run->width, k, k + stride,
                                              multiply_term, run));
        if (!run->largest) continue;
        double size = dif_norm(ctx, run->term[k % 2], NULL, run->cells, INFINITY);
        *run->largest = fmax(*run->largest, size);
    }
    return DIF_OK;
}

/* The solver works in node order and scales for itself; products need dif_operator_enter and
 * _leave. */
static dif_status run_series(dif_ctx *ctx, summing *run, dif_panel x, double *out) {
    const dif_series *series = run->series;
    bool rational = series->basis == DIF_RATIONAL;
    run->rows = series->op->matrix.rows;
    run->width = x.width;
    run->cells = run->rows * (size_t)x.width;
    truncate_sums(run);
    DIF_SCRATCH(scratch);
    run->term[0] = dif_operator_panel(ctx, &scratch, series->op, x.width);
    run->term[1] = dif_operator_panel(ctx, &scratch, series->op, x.width);
    if (rational) run->spare = dif_take(ctx, &scratch, run->cells, sizeof(double));
    DIF_TRY(scratch.status);
    run->sums = out;
    if (rational) {
        DIF_TRY(dif_solver_expect(ctx, series->solver, (double)run->end, x.width));
        memcpy(run->term[0], x.values, run->cells * sizeof(double));
        return sum_terms(ctx, run);
    }
    dif_operator_enter(ctx, series->op, run->laplacian.left, x, run->term[0]);
    DIF_TRY(sum_terms(ctx, run));
    for (int s = 0; s < series->count; s++) {
        dif_panel sum = {out + (size_t)s * run->cells, run->rows, x.width};
        memcpy(run->term[0], sum.values, run->cells * sizeof(double));
        dif_operator_leave(ctx, series->op, run->laplacian.left, run->term[0], sum);
    }
    return DIF_OK;
}

dif_status dif_series_apply(dif_ctx *ctx, const dif_series *series, dif_laplacian laplacian,
                            dif_panel x, double error, double *out) {
    summing run = {.series = series, .laplacian = laplacian};
    run.error = error / DIF_MAX(1, series->growth);
    return run_series(ctx, &run, x, out);
}

/* The trial finds the terms' ∞-norm for `backward`, which is their 1-norm for `forward`. */
dif_status dif_series_growth(dif_ctx *ctx, dif_series *series, dif_laplacian laplacian) {
    size_t n = series->op->matrix.rows;
    series->growth = dif_laplacian_skew(series->op->graph, laplacian);
    if (series->growth <= DIF_HARMLESS_GROWTH) return DIF_OK;
    dif_series trial = *series;
    trial.count = 1;
    for (int s = 1; s < series->count; s++)
        if (series->sums[s].end > trial.sums[0].end) trial.sums[0] = series->sums[s];
    DIF_SCRATCH(scratch);
    double *noise = dif_take(ctx, &scratch, n, sizeof *noise);
    DIF_TRY(scratch.status);
    for (size_t i = 0; i < n; i++) noise[i] = dif_noise(i);
    double largest = 1;
    summing run = {.series = &trial,
                   .laplacian = {laplacian.mass, NULL, laplacian.mass},
                   .error = 1e-18,
                   .largest = &largest};
    DIF_TRY(run_series(ctx, &run, (dif_panel){noise, n, 1}, noise));
    series->growth = DIF_MIN(series->growth, 10 * largest); /* A trial may fall short. */
    return DIF_OK;
}

dif_work dif_series_work(const dif_series *series, int width) {
    dif_work term = series->basis == DIF_RATIONAL
                        ? dif_solver_work(series->solver, width)
                        : dif_cost_product(dif_size_of(series->op->graph), width);
    return (double)series->sums[series->count - 1].end * term;
}
