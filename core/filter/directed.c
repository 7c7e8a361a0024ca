/* The kernels on a directed graph, where L is I - Pᵀ (`forward`) or I - P (`backward`).
 *
 * L's eigenvalues are complex, so Chebyshev polynomials do not apply. Walks take their steps one by
 * one, and heat is a sum of walks: e^(-tL) = Σ Poisson(k; t) P^k. */
#include "core/filter/directed.h"

#include "core/filter/polynomial.h"
#include "core/simd/operations.h"

#include <float.h>

enum { STEPS_BETWEEN_CHECKS = 128, MOST_STEPS = 10000000 };
/* Over a long time, heat is summed from lazy steps, which settle on a periodic graph too. */
static constexpr double LONG_TIME = 1000;
static constexpr double LAZY_SLOPE = 0.9;
static constexpr double NEGLIGIBLE_SHARE = 1e-40; /* Of the input. */

static dif_status start_solver(dif_ctx *ctx, dif_filter *filter) {
    const dif_transitions *walk = filter->transitions;
    dif_directed_system system = {&walk->outgoing, filter->laplacian.mass, walk->lost,
                                  dif_resolvent_alpha(&filter->spec)};
    filter->is_scalar |= system.alpha == 0;
    if (filter->is_scalar) return DIF_OK;
    filter->work_panels = DIF_DIRECTED_PANELS;
    return dif_directed_solver_new(ctx, &filter->pool, &system, filter->spec.method,
                                   &filter->directed_solver);
}

static dif_status expect_solves(dif_ctx *ctx, dif_filter *filter, double panels, int width) {
    return dif_directed_expect(ctx, filter->directed_solver, dif_runs_forward(filter->laplacian),
                               panels, width);
}

static dif_status solve(dif_ctx *ctx, dif_filter *filter, dif_laplacian laplacian, dif_panel x,
                        dif_accuracy accuracy) {
    return dif_directed_solve(
        ctx, filter->directed_solver, dif_runs_forward(laplacian),
        &(dif_solve){x, laplacian.right, laplacian.left, .accuracy = accuracy});
}

static dif_work solver_work(const dif_filter *filter, int width) {
    return dif_directed_work(filter->directed_solver, width);
}

const dif_kernel_descriptor dif_directed_resolvent = {
    .start = start_solver, .expect = expect_solves, .apply = solve, .work = solver_work};

typedef struct {
    dif_polynomial polynomial;
    dif_operator transposed;
} stepper;

/* A product gives each node the values of the nodes that it lists. */
static dif_status start_operator(dif_ctx *ctx, dif_filter *filter, dif_laplacian laplacian,
                                 dif_operator *op) {
    return dif_operator_init(ctx, &filter->pool, dif_downstream(filter, laplacian)->reverse,
                             laplacian.mass, op);
}

static dif_status start_steps(dif_ctx *ctx, dif_filter *filter) {
    const dif_filter_spec *spec = &filter->spec;
    filter->is_scalar |= spec->t == 0;
    if (filter->is_scalar) return DIF_OK;
    if (spec->t > MOST_STEPS)
        return dif_fail(ctx, DIF_INVALID,
                        "t is %g, over the limit of %d on a directed graph; use a smaller t, or "
                        "kernel=resolvent",
                        spec->t, MOST_STEPS);
    stepper *state = filter->state = dif_take_zeroed(ctx, &filter->pool, 1, sizeof *state);
    double *one = dif_take(ctx, &filter->pool, 1, sizeof *one);
    DIF_TRY(filter->pool.status);
    dif_series *series = &state->polynomial.series;
    filter->matrix = &state->polynomial.op.matrix;
    filter->work_panels = DIF_SERIES_PANELS;
    DIF_TRY(start_operator(ctx, filter, filter->laplacian, &state->polynomial.op));
    DIF_TRY(start_operator(ctx, filter, dif_laplacian_transposed(filter->laplacian),
                           &state->transposed));
    /* P^k has 1-norm or ∞-norm at most 1, and so 2-norm at most √nodes. */
    *series = (dif_series){&state->polynomial.op, DIF_POWERS, 1 - spec->lazy,
                           .growth = sqrt((double)filter->graph->nodes), .count = 1};
    *one = 1;
    series->sums[0] = (dif_expansion){(size_t)spec->t, (size_t)spec->t + 1, one};
    if (spec->kernel == DIF_WALK) return DIF_OK;
    if (spec->t > LONG_TIME) series->slope = LAZY_SLOPE;
    return dif_expand_poisson(ctx, &filter->pool, spec->t / series->slope, &series->sums[0]);
}

static dif_status walk_on(dif_ctx *ctx, dif_series series, dif_laplacian laplacian, dif_panel x,
                          size_t steps, double *out) {
    series.sums[0] = (dif_expansion){steps, steps + 1, &(double){1}};
    return dif_series_apply(ctx, &series, laplacian, x, 0, out);
}

/* Takes the steps before the series' first term, and stops early once more would change nothing:
 * when a step moves each lane by no more than its own rounding error, or the lane has died out. In
 * the norm that is used, no later step is larger. */
static dif_status walk_until_settled(dif_ctx *ctx, dif_series *series, dif_laplacian laplacian,
                                     dif_panel x, bool *is_settled) {
    dif_expansion *sum = &series->sums[0];
    double p = dif_runs_forward(laplacian) ? 1 : INFINITY;
    size_t cells = x.rows * (size_t)x.width;
    double input[DIF_LANES];
    double size[DIF_LANES];
    double moved[DIF_LANES];
    double kept[DIF_LANES];
    DIF_SCRATCH(scratch);
    dif_panel before = {dif_take(ctx, &scratch, cells, sizeof(double)), x.rows, x.width};
    DIF_TRY(scratch.status);
    dif_panel_norms(ctx, x, x.width, p, input);
    while (!*is_settled && sum->first > STEPS_BETWEEN_CHECKS) {
        DIF_TRY(walk_on(ctx, *series, laplacian, x, STEPS_BETWEEN_CHECKS - 1, before.values));
        DIF_TRY(walk_on(ctx, *series, laplacian, before, 1, x.values));
        sum->first -= STEPS_BETWEEN_CHECKS;
        sum->end -= STEPS_BETWEEN_CHECKS;
        dif_add(ctx, x.values, -1, before.values, cells);
        dif_panel_norms(ctx, before, x.width, p, moved);
        dif_panel_norms(ctx, x, x.width, p, size);
        *is_settled = true;
        for (int l = 0; l < x.width; l++) {
            kept[l] = size[l] > NEGLIGIBLE_SHARE * input[l];
            *is_settled &= !kept[l] || moved[l] <= 2 * DBL_EPSILON * size[l];
        }
        dif_panels(ctx, x.width)->scale_lanes(x.rows, kept, x.values);
    }
    return DIF_OK;
}

static dif_status take_steps(dif_ctx *ctx, dif_filter *filter, dif_laplacian laplacian, dif_panel x,
                             dif_accuracy accuracy) {
    const stepper *state = filter->state;
    dif_series series = state->polynomial.series;
    bool is_settled = false;
    if (laplacian.left != filter->laplacian.left) series.op = &state->transposed;
    if (series.sums[0].first > STEPS_BETWEEN_CHECKS)
        DIF_TRY(walk_until_settled(ctx, &series, laplacian, x, &is_settled));
    if (is_settled) return DIF_OK;
    return dif_series_apply(ctx, &series, laplacian, x, accuracy.absolute, x.values);
}

const dif_kernel_descriptor dif_directed_steps = {.start = start_steps,
                                                  .expect = dif_polynomial_expect,
                                                  .apply = take_steps,
                                                  .work = dif_polynomial_work};
