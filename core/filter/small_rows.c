#include "core/filter/small_rows.h"

#include "core/base/parallel.h"
#include "core/filter/polynomial.h"

#include <math.h>

/* Exponents move in steps of this, so that most sums are of rows with the same one. */
enum { EXPONENT_STEP = 256, VANISHING_EXPONENT = -2200 };
static constexpr double USUAL_ROUNDS = 8; /* Of refining a resolvent. */
static constexpr double POLYNOMIAL_ROUNDING = 1e-15;

dif_status dif_scaled_rows_init(dif_ctx *ctx, dif_pool *pool, size_t rows, size_t width,
                                dif_scaled_rows *out) {
    *out = (dif_scaled_rows){width, dif_take_zeroed(ctx, pool, rows, width * sizeof(double)), NULL};
    out->exponent = dif_take_zeroed(ctx, pool, rows, sizeof *out->exponent);
    return pool->status;
}

static int bounded(int64_t exponent) {
    return (int)DIF_MAX(exponent, VANISHING_EXPONENT);
}

void dif_scaled_add(dif_scaled_rows target, size_t to, dif_scaled_rows source, size_t from,
                    double factor) {
    double *sum = dif_scaled_row(target, to);
    const double *added = dif_scaled_row(source, from);
    double size = factor * *added;
    if (*added == 0) return;
    if (*sum == 0) target.exponent[to] = source.exponent[from];
    if (target.exponent[to] == source.exponent[from] && size > 0x1p-300 && size < 0x1p300) {
        for (size_t c = 0; c < target.width; c++) sum[c] += factor * added[c];
        return;
    }
    int power = 0;
    factor = frexp(factor, &power);
    int64_t exponent = source.exponent[from] + power;
    int64_t common = (exponent + ilogb(*added)) / EXPONENT_STEP * EXPONENT_STEP;
    if (*sum != 0) common = DIF_MAX(common, target.exponent[to]);
    int own_shift = *sum == 0 ? 0 : bounded(target.exponent[to] - common);
    for (size_t c = 0; c < target.width; c++)
        sum[c] = ldexp(sum[c], own_shift) + factor * ldexp(added[c], bounded(exponent - common));
    target.exponent[to] = common;
}

double dif_underflow_error(const dif_filter *filter) {
    double least = 1;
    for (size_t i = 0; i < filter->graph->nodes; i++)
        least = DIF_MIN(least, filter->laplacian.mass[i]);
    return 1e-290 / least * (filter->transitions ? 1 + dif_resolvent_alpha(&filter->spec) : 1);
}

dif_status dif_filter_entry_error(dif_ctx *ctx, dif_filter *filter, size_t count, double *accuracy,
                                  double *error) {
    int width = dif_panel_width(count);
    DIF_TRY(dif_filter_expect(ctx, filter, ceil((double)count / width), width));
    bool multiplies = !filter->is_scalar && !filter->solver && !filter->directed_solver &&
                      filter->kernel->is_positive;
    double growth = multiplies ? ((const dif_polynomial *)filter->state)->series.growth : 1;
    *accuracy =
        DIF_MAX(*accuracy, multiplies ? POLYNOMIAL_ROUNDING * DIF_MAX(growth, 1) : DIF_ROUNDING);
    *error = filter->is_scalar ? 0 : *accuracy;
    /* Inputs down to 1e-30 are not rescaled. */
    if (dif_filter_is_resolvent(filter) && dif_filter_has_factor(filter))
        *error = DIF_MIN(*error, 1e30 * dif_underflow_error(filter));
    return DIF_OK;
}

dif_status dif_expect_refining(dif_ctx *ctx, dif_filter *filter, size_t count) {
    if (!filter->solver || dif_filter_has_factor(filter)) return DIF_OK;
    /* Each round copies most of the graph, and sets up a solver for it. */
    dif_work round = dif_solver_work(filter->solver, 1) +
                     dif_cost_scattered((double)(filter->graph->nodes + filter->graph->edges));
    return dif_solver_factor_if_cheaper(ctx, filter->solver, (double)dif_chunks(count, DIF_LANES),
                                        (double)count * USUAL_ROUNDS * round, &(bool){false});
}

dif_status dif_refine_small_rows(dif_ctx *ctx, const dif_filter *filter, dif_scaled_rows input,
                                 dif_scaled_rows output, bool *is_small, double tolerance) {
    for (size_t i = 0; i < filter->graph->nodes; i++)
        if (is_small[i]) memset(dif_scaled_row(output, i), 0, output.width * sizeof(double));
    if (dif_filter_is_resolvent(filter))
        return dif_solve_small_rows(ctx, filter, input, output, is_small, tolerance, &(double){0});
    bool is_done = false;
    if (filter->spec.kernel == DIF_HEAT && !filter->transitions)
        DIF_TRY(dif_expand_small_rows(ctx, filter, input, output, is_small, tolerance, &is_done));
    return is_done ? DIF_OK : dif_walk_small_rows(ctx, filter, input, output, is_small);
}
