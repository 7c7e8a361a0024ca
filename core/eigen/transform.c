#include "core/eigen/transform.h"

#include "core/base/parallel.h"
#include "core/simd/operations.h"
#include "core/solve/pcg.h"

#include <math.h>

static constexpr double SHIFT_STEP = 1e-16;
static constexpr double WIDEST_RANGE = 1e18;   /* Of θ within the block. */
static constexpr double LARGEST_THETA = 1e130; /* Residuals are squared. */
/* Below this share of the bound, or of the shift, subtraction leaves too few digits. */
static constexpr double RESOLVED_SHARE = 1e-7;

typedef struct {
    const dif_transform *transform;
    dif_transform_steps steps;
} stepping;

/* The two terms of one panel, as they stand before this step. */
static dif_transform_steps panel_at(const stepping *job, size_t panel, size_t step) {
    dif_transform_steps own = job->steps;
    own.x =
        dif_subspace_panel(&job->transform->basis, step % 2 ? job->steps.y : job->steps.x, panel);
    own.y =
        dif_subspace_panel(&job->transform->basis, step % 2 ? job->steps.x : job->steps.y, panel);
    return own;
}

static dif_status solve_once(dif_ctx *ctx, const dif_transform *transform, dif_transform_steps step,
                             double *spare) {
    const dif_graph *graph = transform->problem->graph;
    const double *restrict x = step.x;
    double *restrict y = step.y;
    dif_solve solve = {{spare, graph->nodes, DIF_LANES}, .accuracy = {transform->accuracy, 0}};
    DIF_TRY(dif_poll(ctx));
    dif_operator_leave(ctx, &transform->op, transform->problem->mass, x, solve.panel);
    DIF_TRY(dif_solver_solve(ctx, transform->solver, &solve));
    double a = transform->shift > 0 ? step.a : step.a * transform->op.bound;
    for (size_t i = 0; i < graph->nodes; i++) {
        double solved[DIF_LANES];
        memcpy(solved, spare + (size_t)graph->by_component[i] * DIF_LANES, sizeof solved);
        for (size_t l = 0; l < DIF_LANES; l++)
            solved[l] =
                a * solved[l] + step.b * x[i * DIF_LANES + l] + step.c * y[i * DIF_LANES + l];
        memcpy(y + i * DIF_LANES, solved, sizeof solved);
    }
    dif_subspace_center(&transform->basis, y);
    return DIF_OK;
}

static dif_status solve_panel(dif_ctx *ctx, dif_worker *worker, void *argument, size_t panel) {
    const stepping *job = argument;
    size_t cells = job->transform->basis.rows * DIF_LANES;
    if (!worker->state) worker->state = dif_take(ctx, &worker->pool, cells, sizeof(double));
    DIF_TRY(worker->pool.status);
    for (size_t step = 0; step < job->steps.count; step++)
        DIF_TRY(solve_once(ctx, job->transform, panel_at(job, panel, step), worker->state));
    return DIF_OK;
}

/* A panel takes all its steps while it is in cache, before the next starts. */
static void multiply_rows(const dif_ctx *ctx, const void *argument, size_t index, size_t first,
                          size_t end) {
    const stepping *job = argument;
    const dif_operator *op = &job->transform->op;
    dif_transform_steps step = panel_at(job, index / job->steps.count, index % job->steps.count);
    dif_product product = {step.a / op->bound, step.b, step.c, step.x, step.y, .width = DIF_LANES};
    if (!job->transform->problem->largest) {
        product.a = -product.a;
        product.b += step.a;
    }
    DIF_SHAPED_LOOPS(ctx, product, DIF_PANEL)->multiply(op, &product, first, end);
}

dif_status dif_transform_run(dif_ctx *ctx, const dif_transform *transform,
                             const dif_transform_steps *steps) {
    stepping job = {transform, *steps};
    size_t panels = transform->basis.width / DIF_LANES;
    if (!transform->solver)
        return dif_operator_recur(ctx, &transform->op, DIF_LANES, 0, panels * steps->count,
                                  multiply_rows, &job);
    double spares = dif_solver_factor(transform->solver) ? 1 : 1 + DIF_PCG_PANELS;
    double bytes = spares * sizeof(double) * DIF_LANES * (double)transform->basis.rows;
    dif_work work = (double)(panels * steps->count) * dif_solver_work(transform->solver, DIF_LANES);
    return dif_parallel_on(ctx, dif_threads_within_budget(ctx, bytes), panels,
                           dif_without_progress(work), solve_panel, &job);
}

double dif_transform_eigenvalue(const dif_transform *transform, double theta) {
    if (transform->shift > 0) return transform->shift / theta - transform->shift;
    if (transform->solver) return transform->op.bound / theta;
    return transform->op.bound * (transform->problem->largest ? theta : 1 - theta);
}

double dif_transform_resolution(const dif_transform *transform) {
    return RESOLVED_SHARE * (transform->solver ? transform->shift : transform->op.bound);
}

bool dif_transform_needs_shift(const dif_transform *transform, double first, double last) {
    if (transform->shift > 0) return last * SHIFT_STEP * WIDEST_RANGE > 1;
    return !(first < WIDEST_RANGE * last && first < LARGEST_THETA);
}

dif_status dif_transform_shift(dif_ctx *ctx, dif_transform *transform) {
    const dif_graph *graph = transform->problem->graph;
    dif_method method = dif_solver_factor(transform->solver) ? DIF_DIRECT : DIF_AUTO;
    transform->shift = SHIFT_STEP * (transform->shift > 0 ? transform->shift : transform->op.bound);
    if (!(graph->total_degree / transform->shift < 1e280))
        return dif_fail(ctx, DIF_NUMERIC, DIF_SPECTRUM_TOO_WIDE);
    dif_pool_free(transform->shifted_pool);
    dif_system system = {graph, transform->problem->mass, 1 / transform->shift};
    return dif_solver_new(ctx, transform->shifted_pool, &system, method, &transform->solver);
}
