/* H = (I + αL)⁻¹. A walk that restarts with chance r is the same with α = (1 - r) / r. */
#include "core/filter/directed.h"

static dif_status start(dif_ctx *ctx, dif_filter *filter) {
    const dif_filter_spec *spec = &filter->spec;
    dif_system system = {filter->graph, filter->laplacian.mass, dif_resolvent_alpha(spec)};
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

static double response(const dif_filter_spec *spec, double x) {
    return 1 / (1 + spec->alpha * x);
}

const dif_kernel_descriptor dif_resolvent = {
    .name = "resolvent",
    .parameters = 1 << DIF_ALPHA,
    .is_positive = true,
    .response = response,
    .directed = &dif_directed_resolvent,
    .start = start,
    .expect = expect,
    .apply = apply,
    .work = work,
};

static double restart_response(const dif_filter_spec *spec, double x) {
    return spec->restart / (spec->restart + (1 - spec->restart) * x);
}

const dif_kernel_descriptor dif_restart = {
    .name = "restart",
    .parameters = 1 << DIF_RESTART_CHANCE,
    .is_walk = true,
    .is_positive = true,
    .response = restart_response,
    .directed = &dif_directed_resolvent,
    .start = start,
    .expect = expect,
    .apply = apply,
    .work = work,
};
