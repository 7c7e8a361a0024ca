/* H = f(L) for the host's f: a polynomial where f is smooth, and otherwise from every eigenpair.
 * The null space is treated apart, so f may jump at 0. */
#include "core/eigen/full_spectrum.h"
#include "core/filter/eigenbasis.h"
#include "core/filter/fit.h"
#include "core/filter/polynomial.h"
#include "core/graph/null_space.h"
#include "core/simd/operations.h"

#include <math.h>

enum { SMALL_GRAPH_NODES = 100 }; /* Their eigenvalues cost less than the samples for a fit. */
/* What must hold for a caller that asks for all the accuracy there is. */
static const double LEAST_BEST_EFFORT = 1e-8;
static const double EXPECTED_USES = 10;
static const double ROUNDING = 1e-15; /* Of either method, relative to the largest |f|. */

typedef struct {
    dif_polynomial polynomial;
    dif_eigenbasis eigenbasis; /* In use if it has vectors. */
    double largest;            /* Of |f|. */
    double jump;               /* From the polynomial's value at 0, or from 0, to f(0). */
    double noise;              /* The rounding error for an input of norm 1. */
} custom;

static dif_status start_eigenbasis(dif_ctx *ctx, dif_filter *filter, custom *state, double skew) {
    dif_status status =
        dif_eigenbasis_init(ctx, &filter->pool, &state->polynomial.op, filter->laplacian.mass,
                            &filter->spec.response, &state->eigenbasis);
    if (status == DIF_BUDGET)
        dif_prefix(ctx, "an f that is not provably smooth needs the full spectrum: ");
    state->jump = filter->at_zero;
    state->noise = ROUNDING * skew * state->eigenbasis.largest;
    return status;
}

static bool spectrum_is_cheaper(dif_ctx *ctx, const dif_series *series) {
    size_t n = series->op->graph->nodes;
    return dif_cost_full_spectrum((double)n) < EXPECTED_USES * dif_series_work(series, 1) &&
           dif_spectrum_require(ctx, n, (double)n * (double)n * sizeof(double)) == DIF_OK;
}

static dif_status start(dif_ctx *ctx, dif_filter *filter) {
    DIF_TRY(dif_filter_response(ctx, &filter->spec, 0, &filter->at_zero));
    if (filter->is_scalar) return DIF_OK;
    DIF_TRY(dif_polynomial_start(ctx, filter, sizeof(custom)));
    custom *state = filter->state;
    dif_series *series = &state->polynomial.series;
    dif_expansion *sum = &series->sums[0];
    double skew = dif_laplacian_skew(filter->graph, filter->laplacian);
    bool balanced = skew <= DIF_HARMLESS_GROWTH;
    if (filter->graph->nodes > SMALL_GRAPH_NODES || !balanced)
        DIF_TRY(dif_fit_response(ctx, &filter->pool, &filter->spec.response, series->op->bound, sum,
                                 &state->largest));
    if (sum->end == 0 || (balanced && spectrum_is_cheaper(ctx, series)))
        return start_eigenbasis(ctx, filter, state, skew);

    series->slope = 2 / DIF_MAX(series->op->bound, 1e-300);
    DIF_TRY(dif_series_growth(ctx, series, filter->laplacian));
    state->noise = ROUNDING * series->growth * state->largest;
    state->jump = filter->at_zero;
    for (size_t k = sum->end; k-- > 0;) state->jump -= sum->coefficient[k];
    if (fabs(state->jump) <= DIF_ROUNDING * state->largest) state->jump = 0;
    return DIF_OK;
}

/* Where f is far larger at some eigenvalues than the result, rounding can swamp the result. */
static dif_status check_noise(dif_ctx *ctx, const custom *state, const double *input, dif_panel y,
                              dif_accuracy accuracy) {
    double output[DIF_LANES];
    double tolerance = DIF_MAX(accuracy.relative, accuracy.absolute);
    if (tolerance <= 10 * DIF_ROUNDING) tolerance = LEAST_BEST_EFFORT;
    dif_panels(ctx, y.width)->squares(y.rows, y.values, NULL, output);
    for (int l = 0; l < y.width; l++)
        if (!(state->noise * sqrt(input[l]) <= tolerance * sqrt(DIF_MAX(input[l], output[l]))))
            return dif_fail(ctx, DIF_NUMERIC,
                            "rounding keeps f from reaching the tolerance on this graph; scale f "
                            "down, or use laplacian=normalized or a larger tolerance");
    return DIF_OK;
}

static dif_status apply(dif_ctx *ctx, dif_filter *filter, dif_laplacian laplacian, dif_panel x,
                        dif_accuracy accuracy) {
    const custom *state = filter->state;
    const dif_graph *graph = filter->graph;
    double input[DIF_LANES];
    DIF_SCRATCH(scratch);
    double *levels = dif_take(ctx, &scratch, graph->components * x.width, sizeof *levels);
    DIF_TRY(scratch.status);
    dif_panels(ctx, x.width)->squares(x.rows, x.values, NULL, input);
    if (state->eigenbasis.vectors || state->jump != 0)
        dif_null_levels(ctx, graph, laplacian, x, levels);
    if (state->eigenbasis.vectors) {
        dif_null_add(ctx, graph, laplacian, levels, -1, x);
        DIF_TRY(dif_eigenbasis_apply(ctx, &state->eigenbasis, laplacian, x));
    } else {
        dif_accuracy scaled = {0, accuracy.absolute * DIF_MIN(1, state->largest)};
        DIF_TRY(dif_polynomial_apply(ctx, filter, laplacian, x, scaled));
    }
    if (state->jump != 0) dif_null_add(ctx, graph, laplacian, levels, state->jump, x);
    return check_noise(ctx, state, input, x, accuracy);
}

static dif_work work(const dif_filter *filter, int width) {
    const dif_eigenbasis *eigenbasis = &((const custom *)filter->state)->eigenbasis;
    return eigenbasis->vectors ? dif_cost_scalar(eigenbasis->entries)
                               : dif_polynomial_work(filter, width);
}

const dif_kernel_descriptor dif_custom = {
    .name = "custom",
    .parameters = 1 << DIF_F,
    .start = start,
    .expect = dif_polynomial_expect,
    .apply = apply,
    .work = work,
};
