#include "core/filter/polynomial.h"

static const dif_series *series_of(const dif_filter *filter) {
    return &((const dif_polynomial *)filter->state)->series;
}

dif_status dif_polynomial_start(dif_ctx *ctx, dif_filter *filter, size_t size) {
    dif_polynomial *state = filter->state = dif_take_zeroed(ctx, &filter->pool, 1, size);
    DIF_TRY(filter->pool.status);
    state->series = (dif_series){.op = &state->op, .basis = DIF_CHEBYSHEV, .count = 1};
    filter->matrix = &state->op.matrix;
    filter->work_panels = DIF_SERIES_PANELS;
    return dif_operator_init(ctx, &filter->pool, filter->graph, filter->laplacian.mass, &state->op);
}

dif_status dif_polynomial_expect(dif_ctx *ctx, dif_filter *filter, double panels, int width) {
    const dif_series *series = series_of(filter);
    if (series->basis != DIF_RATIONAL) return DIF_OK;
    return dif_solver_expect(ctx, series->solver, panels * (double)series->sums[0].end, width);
}

dif_status dif_polynomial_apply(dif_ctx *ctx, dif_filter *filter, dif_laplacian laplacian,
                                dif_panel x, dif_accuracy accuracy) {
    return dif_series_apply(ctx, series_of(filter), laplacian, x, accuracy.absolute, x.values);
}

dif_work dif_polynomial_work(const dif_filter *filter, int width) {
    return dif_series_work(series_of(filter), width);
}
