/* H = (I + αL)⁻¹. A walk that restarts with chance r is the same with α = (1 - r) / r. */
#include "core/filter/filter.h"

static dif_status start(dif_ctx *ctx, dif_filter *filter) {
    const dif_filter_spec *spec = &filter->spec;
    double alpha = spec->kernel == DIF_RESTART ? (1 - spec->restart) / spec->restart : spec->alpha;
    dif_system system = {filter->graph, filter->laplacian.mass, alpha};
    filter->is_scalar |= system.alpha == 0;
    if (filter->is_scalar) return DIF_OK;
    return dif_solver_new(ctx, &filter->pool, &system, spec->method, &filter->solver);
}

static dif_status expect(dif_ctx *ctx, dif_filter *filter, double panels, int width) {
    return dif_solver_expect(ctx, filter->solver, panels, width);
}

static dif_status apply(dif_ctx *ctx, dif_filter *filter, dif_laplacian laplacian, dif_panel x,
                        dif_accuracy accuracy) {
    dif_solve solve = {x, laplacian.right, laplacian.left, .accuracy = accuracy};
    return dif_solver_solve(ctx, filter->solver, &solve);
}

static dif_work work(const dif_filter *filter, int width) {
    return dif_solver_work(filter->solver, width);
}

const dif_filter_ops dif_resolvent_ops = {start, expect, apply, work};
