/* H = 1/x on the eigenvalues that are not 0: a solve with D - A between two projections.
 *
 * Where a light edge is all that joins two heavy clusters, rounding leaves a little of the input on
 * one side, and the solve divides it by that weight. Refinement mends this, given a residual whose
 * sum over each cluster is exact: so flows are added up in twice the precision. */
#include "core/base/long_sum.h"
#include "core/filter/filter.h"
#include "core/graph/null_space.h"
#include "core/simd/operations.h"

#include <math.h>

enum { MOST_ROUNDS = 8, REFINING_PANELS = 3 };

static dif_status start(dif_ctx *ctx, dif_filter *filter) {
    const dif_filter_spec *spec = &filter->spec;
    dif_system system = {filter->graph, NULL, 1};
    filter->at_zero = 0;
    if (filter->is_scalar) return DIF_OK;
    filter->work_panels = filter->graph->has_wide_weights ? REFINING_PANELS : 0;
    return dif_solver_new(ctx, &filter->pool, &system, spec->method, &filter->solver);
}

static int usual_solves(const dif_filter *filter) {
    return filter->work_panels ? 2 : 1;
}

static dif_status expect(dif_ctx *ctx, dif_filter *filter, double panels, int width) {
    return dif_solver_expect(ctx, filter->solver, usual_solves(filter) * panels, width);
}

static void project(const dif_ctx *ctx, const dif_graph *graph, dif_laplacian laplacian,
                    dif_panel x, double *levels) {
    dif_null_levels(ctx, graph, laplacian, x, levels);
    dif_null_add(ctx, graph, laplacian, levels, -1, x);
}

/* residual := S^(1-a)·x - S·levels - (D - A)·potential */
static dif_status find_residual(dif_ctx *ctx, const dif_graph *graph, dif_laplacian laplacian,
                                dif_panel x, const double *levels, const double *potential,
                                double *residual) {
    size_t width = (size_t)x.width;
    for (size_t i = 0; i < graph->nodes; i++) {
        DIF_TRY(dif_poll_sometimes(ctx, i));
        for (size_t l = 0; l < width; l++) {
            dif_long_sum sum = {0};
            dif_add_product_exactly(&sum, laplacian.right ? laplacian.right[i] : 1,
                                    x.values[i * width + l]);
            dif_add_product_exactly(&sum, -laplacian.mass[i],
                                    levels[(size_t)graph->component[i] * width + l]);
            for (int64_t e = graph->start[i]; e < graph->start[i + 1]; e++) {
                size_t other = (size_t)graph->neighbor[e];
                double drop = potential[i * width + l] - potential[other * width + l];
                dif_add_exactly(&sum, -dif_edge_weight(graph, e) * drop);
            }
            residual[i * width + l] = sum.high + sum.low;
        }
    }
    return DIF_OK;
}

static dif_status solve_refining(dif_ctx *ctx, dif_filter *filter, dif_laplacian laplacian,
                                 dif_panel x, dif_accuracy accuracy, double *levels) {
    const dif_graph *graph = filter->graph;
    const dif_panel_loops *loops = dif_panels(ctx, x.width);
    const dif_laplacian currents = {laplacian.mass, laplacian.mass, NULL};
    const dif_laplacian potentials = dif_laplacian_transposed(currents);
    size_t cells = x.rows * (size_t)x.width;
    DIF_SCRATCH(scratch);
    double *potential = dif_take_zeroed(ctx, &scratch, cells, sizeof *potential);
    dif_panel step = {dif_take(ctx, &scratch, cells, sizeof(double)), x.rows, x.width};
    double *input_levels = dif_take(ctx, &scratch, graph->components * x.width, sizeof(double));
    DIF_TRY(scratch.status);
    dif_null_levels(ctx, graph, laplacian, x, input_levels);
    double input[DIF_LANES];
    loops->squares(x.rows, x.values, NULL, input);
    for (int round = 0; round < MOST_ROUNDS; round++) {
        DIF_TRY(find_residual(ctx, graph, laplacian, x, input_levels, potential, step.values));
        project(ctx, graph, currents, step, levels);
        DIF_TRY(dif_solver_solve(ctx, filter->solver, &(dif_solve){step, .accuracy = {1e-8, 0}}));
        project(ctx, graph, potentials, step, levels);
        for (size_t i = 0; i < cells; i++) potential[i] += step.values[i];
        project(ctx, graph, potentials, (dif_panel){potential, x.rows, x.width}, levels);
        double moved[DIF_LANES];
        double size[DIF_LANES];
        loops->squares(x.rows, step.values, laplacian.left, moved);
        loops->squares(x.rows, potential, laplacian.left, size);
        bool settled = round > 0;
        for (int l = 0; l < x.width; l++)
            settled &= sqrt(moved[l]) <= DIF_MAX(accuracy.relative, DIF_ROUNDING) * sqrt(size[l]) +
                                             accuracy.absolute * sqrt(input[l]);
        if (!settled) continue;
        loops->gather(x.rows, potential, NULL, laplacian.left, x.values);
        return DIF_OK;
    }
    return dif_fail(ctx, DIF_NUMERIC,
                    "the weights lie too many orders apart for kernel=pinv to reach the tolerance; "
                    "leave out the lightest edges or use a larger tolerance");
}

static dif_status apply(dif_ctx *ctx, dif_filter *filter, dif_laplacian laplacian, dif_panel x,
                        dif_accuracy accuracy) {
    DIF_SCRATCH(scratch);
    double *levels = dif_take(ctx, &scratch, filter->graph->components * x.width, sizeof *levels);
    DIF_TRY(scratch.status);
    if (filter->work_panels) return solve_refining(ctx, filter, laplacian, x, accuracy, levels);
    project(ctx, filter->graph, laplacian, x, levels);
    dif_solve solve = {x, laplacian.right, laplacian.left, .accuracy = accuracy};
    solve.accuracy.relative = DIF_MAX(accuracy.relative, DIF_ROUNDING);
    DIF_TRY(dif_solver_solve(ctx, filter->solver, &solve));
    project(ctx, filter->graph, laplacian, x, levels);
    return DIF_OK;
}

static dif_work work(const dif_filter *filter, int width) {
    return usual_solves(filter) * dif_solver_work(filter->solver, width);
}

static double response(const dif_filter_spec *, double x) {
    return x == 0 ? 0 : 1 / x;
}

const dif_kernel_descriptor dif_pinv = {
    .name = "pinv",
    .response = response,
    .start = start,
    .expect = expect,
    .apply = apply,
    .work = work,
};
