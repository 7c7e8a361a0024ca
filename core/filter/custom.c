/* H = f(L) for the host's f. The null space is treated apart, so f may jump at 0. On the rest, the
 * first of these that holds is used, unless every eigenpair would cost less:
 *
 *   1. f is smooth down to 0: a Chebyshev polynomial.
 *   2. f is a polynomial in 1 / x: a few solves with the pseudoinverse.
 *   3. f is smooth from the smallest positive eigenvalue up, as √x is: a Chebyshev polynomial or a
 *      rational function there, whichever costs less.
 *
 * Any other f needs every eigenpair. */
#include "core/eigen/eigen.h"
#include "core/filter/eigenbasis.h"
#include "core/filter/fit.h"
#include "core/filter/polynomial.h"
#include "core/filter/rational.h"
#include "core/graph/null_space.h"
#include "core/simd/operations.h"

#include <math.h>

enum { MOST_ATTEMPTS = 8 };
enum { SMALL_GRAPH_NODES = 100 }; /* Their eigenvalues cost less than the samples for a fit. */
/* What must hold for a caller that asks for all the accuracy there is. */
static constexpr double LEAST_BEST_EFFORT = 1e-8;
static constexpr double EXPECTED_USES = 10;
/* Route 3 is so slow for a whole table that the eigenpairs may cost this many of its panels. */
static constexpr double EXPECTED_PANELS = 200;
static constexpr double SOLVES_PER_FACTORIZATION = 40;
static constexpr double ROUNDING = 1e-15; /* Relative to the largest |f|. */
/* Nothing below LEAST_LOW is sampled, so routes 2 and 3 need a spectrum that reaches far above it.
 */
static constexpr double LEAST_LOW = 1e-280;
static constexpr double LEAST_BOUND = 1e-100;
/* By how much a polynomial may magnify the rounding errors in the null space. */
static constexpr double MOST_NULL_GROWTH = 1e12;

typedef struct {
    dif_polynomial polynomial;
    dif_leja rational;
    dif_eigenbasis eigenbasis;
    enum { NO_ROUTE, POLYNOMIAL, RATIONAL, EIGENBASIS } route;
    double skew;
    double condition_number; /* Of L outside the null space; 0 unless route 3 was tried. */
    double largest;          /* Of |f|. */
    double jump;             /* From the approximation's value at 0, or from 0, to f(0). */
    double noise;            /* The rounding error for an input of norm 1. */
} custom;

static bool removes_null_space(const custom *state) {
    return state->route != POLYNOMIAL || state->polynomial.series.low > 0;
}

static bool is_polynomial_stable(const dif_series *series, double largest) {
    double rate = acosh(1 + series->slope * series->low);
    double at_zero = 0;
    for (size_t k = 0; k < series->sums[0].end; k++)
        at_zero += fabs(series->sums[0].coefficient[k]) * cosh((double)k * rate);
    return at_zero <= MOST_NULL_GROWTH * largest;
}

/* A polynomial of high degree grows too much between `low` and 0. Then `low` is lowered. */
static dif_status fit_polynomial(dif_ctx *ctx, dif_filter *filter, double low, size_t most_terms) {
    custom *state = filter->state;
    dif_series *series = &state->polynomial.series;
    double high = DIF_MAX(series->op->bound, 1e-300);
    for (int attempt = 0; attempt < MOST_ATTEMPTS && state->route == NO_ROUTE; attempt++) {
        dif_release(&filter->pool, series->sums[0].coefficient);
        series->low = ldexp(low, -2 * attempt);
        series->slope = 2 / (high - series->low);
        DIF_TRY(dif_fit_response(ctx, &filter->pool, &filter->spec.response, series->low, high,
                                 most_terms, &series->sums[0], &state->largest));
        if (series->sums[0].end == 0) break;
        if (is_polynomial_stable(series, state->largest)) state->route = POLYNOMIAL;
    }
    return DIF_OK;
}

/* No positive eigenvalue is below 1 / (the total mass × the largest resistance). */
static double crude_low(const dif_filter *filter) {
    const dif_graph *graph = filter->graph;
    double lightest = INFINITY;
    double mass = 0;
    for (size_t e = 0; e < 2 * graph->edges; e++)
        lightest = DIF_MIN(lightest, dif_edge_weight(graph, (int64_t)e));
    for (size_t i = 0; i < graph->nodes; i++) mass += filter->laplacian.mass[i];
    return lightest / mass / (double)graph->nodes;
}

/* Raises `*low` to just under the smallest positive eigenvalue, if that can be found. */
static dif_status sharpen_low(dif_ctx *ctx, const dif_filter *filter, dif_solver *solver,
                              double *low) {
    DIF_SCRATCH(scratch);
    dif_eigenpairs pairs;
    dif_eigenproblem problem = {filter->graph, filter->laplacian.mass, solver, .count = 1,
                                .tolerance = DIF_LOOSEST_EIGEN_TOLERANCE};
    dif_status status = dif_eigen(ctx, &scratch, &problem, &pairs);
    if (status == DIF_OK && pairs.values[0] > pairs.resolution / 1000)
        *low = 0.99 * pairs.values[0];
    return status == DIF_NUMERIC || status == DIF_BUDGET ? DIF_OK : status;
}

/* Takes a solve with any shift to cost what one with `solver` does. */
static dif_work rational_work(const dif_leja *fit, const dif_solver *solver, double panels,
                              int width) {
    double factors = dif_solver_factor(solver) ? fit->shift_count : 0;
    return panels * (double)fit->count * dif_solver_work(solver, width) +
           factors * SOLVES_PER_FACTORIZATION * dif_solver_work(solver, 1);
}

/* Route 3. Also gives its work for EXPECTED_PANELS. */
static dif_status fit_above_gap(dif_ctx *ctx, dif_filter *filter, double low, dif_work *work) {
    custom *state = filter->state;
    const dif_series *series = &state->polynomial.series;
    dif_leja *rational = &state->rational;
    dif_solver *solver = NULL;
    DIF_SCRATCH(scratch);
    DIF_TRY(dif_solver_new(ctx, &scratch, &(dif_system){filter->graph, NULL, 1},
                           filter->spec.method, &solver));
    DIF_TRY(sharpen_low(ctx, filter, solver, &low));
    low = DIF_MAX(low, LEAST_LOW);
    state->condition_number = series->op->bound / low;
    DIF_TRY(
        dif_leja_fit(ctx, &filter->pool, &filter->spec.response, low, series->op->bound, rational));
    dif_work rival =
        rational->count > 0 ? rational_work(rational, solver, EXPECTED_USES, 1) : INFINITY;
    double most_terms = rival / EXPECTED_USES / dif_cost_product(dif_size_of(filter->graph), 1);
    DIF_TRY(fit_polynomial(ctx, filter, low,
                           most_terms > DIF_QUICK_FIT ? DIF_THOROUGH_FIT : DIF_QUICK_FIT));
    if (state->route == POLYNOMIAL && (double)series->sums[0].end <= most_terms) {
        *work = EXPECTED_PANELS * dif_series_work(series, DIF_LANES);
    } else if (rational->count > 0) {
        state->route = RATIONAL;
        *work = rational_work(rational, solver, EXPECTED_PANELS, DIF_LANES);
    }
    return DIF_OK;
}

static dif_status start_eigenbasis(dif_ctx *ctx, dif_filter *filter) {
    custom *state = filter->state;
    DIF_TRY(dif_eigenbasis_init(ctx, &filter->pool, &state->polynomial.op, filter->laplacian.mass,
                                &filter->spec.response, &state->eigenbasis));
    state->route = EIGENBASIS;
    state->noise = ROUNDING * state->skew * state->eigenbasis.largest;
    return DIF_OK;
}

/* Changes to the eigenpairs if they fit, and with so many panels are less work than `rival`. */
static dif_status consider_eigenbasis(dif_ctx *ctx, dif_filter *filter, dif_work rival,
                                      double panels, int width) {
    const custom *state = filter->state;
    if (state->route == NO_ROUTE ||
        dif_eigenbasis_total_work(filter->graph, state->condition_number, panels, width) >= rival)
        return DIF_OK;
    dif_status status = start_eigenbasis(ctx, filter);
    return status == DIF_BUDGET && filter->pool.status == DIF_OK ? DIF_OK : status;
}

/* On a walk's Laplacian with degrees far apart, a polynomial keeps more digits than eigenpairs. */
static dif_status choose_route(dif_ctx *ctx, dif_filter *filter) {
    custom *state = filter->state;
    const dif_series *series = &state->polynomial.series;
    bool balanced = state->skew <= DIF_HARMLESS_GROWTH;
    bool is_small = filter->graph->nodes <= SMALL_GRAPH_NODES;
    dif_work work = INFINITY;
    if (!is_small || !balanced)
        DIF_TRY(fit_polynomial(ctx, filter, 0, balanced ? DIF_QUICK_FIT : DIF_THOROUGH_FIT));
    if (state->route == POLYNOMIAL) {
        work = EXPECTED_USES * dif_series_work(series, 1);
        return balanced ? consider_eigenbasis(ctx, filter, work, EXPECTED_USES, 1) : DIF_OK;
    }
    if (is_small) return DIF_OK;
    if (series->op->bound < LEAST_BOUND) return fit_polynomial(ctx, filter, 0, DIF_THOROUGH_FIT);
    double low = fmax(crude_low(filter), LEAST_LOW);
    DIF_TRY(dif_leja_fit_inverse(ctx, &filter->pool, &filter->spec.response, low, series->op->bound,
                                 &state->rational));
    if (state->rational.count > 0) {
        state->route = RATIONAL;
        return DIF_OK;
    }
    DIF_TRY(fit_above_gap(ctx, filter, low, &work));
    return consider_eigenbasis(ctx, filter, work, EXPECTED_PANELS, DIF_LANES);
}

static dif_status start_polynomial(dif_ctx *ctx, dif_filter *filter, custom *state) {
    dif_series *series = &state->polynomial.series;
    const dif_expansion *sum = &series->sums[0];
    DIF_TRY(dif_series_growth(ctx, series, filter->laplacian));
    state->noise = ROUNDING * series->growth * state->largest;
    if (removes_null_space(state)) return DIF_OK;
    for (size_t k = sum->end; k-- > 0;) state->jump -= sum->coefficient[k];
    if (fabs(state->jump) <= DIF_ROUNDING * state->largest) state->jump = 0;
    return DIF_OK;
}

static dif_status start(dif_ctx *ctx, dif_filter *filter) {
    DIF_TRY(dif_filter_response(ctx, &filter->spec, 0, &filter->at_zero));
    if (filter->is_scalar) return DIF_OK;
    DIF_TRY(dif_polynomial_start(ctx, filter, sizeof(custom)));
    custom *state = filter->state;
    state->skew = dif_laplacian_skew(filter->graph, filter->laplacian);
    state->jump = filter->at_zero;
    DIF_TRY(choose_route(ctx, filter));
    if (state->route == POLYNOMIAL) return start_polynomial(ctx, filter, state);
    dif_release(&filter->pool, state->polynomial.series.sums[0].coefficient);
    filter->matrix = NULL; /* The other routes take no products. */
    if (state->route == EIGENBASIS) return DIF_OK;
    if (state->route == NO_ROUTE) {
        dif_status status = start_eigenbasis(ctx, filter);
        if (status == DIF_BUDGET)
            dif_prefix(ctx, "an f that is not provably smooth needs the full spectrum: ");
        return status;
    }
    state->largest = state->rational.largest;
    state->noise = state->skew * state->rational.noise;
    return dif_rational_start(ctx, filter, &state->rational);
}

static dif_status expect(dif_ctx *ctx, dif_filter *filter, double panels, int width) {
    const custom *state = filter->state;
    return state->route == RATIONAL
               ? dif_rational_expect(ctx, filter, &state->rational, panels, width)
               : DIF_OK;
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

static dif_status apply_route(dif_ctx *ctx, dif_filter *filter, dif_laplacian laplacian,
                              dif_panel x, dif_accuracy accuracy) {
    const custom *state = filter->state;
    accuracy.absolute *= DIF_MIN(1, state->largest);
    if (state->route == POLYNOMIAL)
        return dif_polynomial_apply(ctx, filter, laplacian, x, accuracy);
    if (state->route == EIGENBASIS)
        return dif_eigenbasis_apply(ctx, &state->eigenbasis, laplacian, x);
    accuracy.absolute /= state->skew;
    return dif_rational_apply(ctx, filter, &state->rational, laplacian, x, accuracy);
}

static dif_status apply(dif_ctx *ctx, dif_filter *filter, dif_laplacian laplacian, dif_panel x,
                        dif_accuracy accuracy) {
    const custom *state = filter->state;
    const dif_graph *graph = filter->graph;
    size_t cells = graph->components * (size_t)x.width;
    double input[DIF_LANES];
    DIF_SCRATCH(scratch);
    double *levels = dif_take(ctx, &scratch, 2 * cells, sizeof *levels);
    DIF_TRY(scratch.status);
    dif_panels(ctx, x.width)->squares(x.rows, x.values, NULL, input);
    if (removes_null_space(state) || state->jump != 0)
        dif_null_levels(ctx, graph, laplacian, x, levels);
    if (removes_null_space(state)) dif_null_add(ctx, graph, laplacian, levels, -1, x);
    DIF_TRY(apply_route(ctx, filter, laplacian, x, accuracy));
    if (state->route == POLYNOMIAL &&
        removes_null_space(state)) { /* It magnified the rounding there. */
        dif_null_levels(ctx, graph, laplacian, x, levels + cells);
        dif_null_add(ctx, graph, laplacian, levels + cells, -1, x);
    }
    if (state->jump != 0) dif_null_add(ctx, graph, laplacian, levels, state->jump, x);
    return check_noise(ctx, state, input, x, accuracy);
}

static dif_work work(const dif_filter *filter, int width) {
    const custom *state = filter->state;
    if (state->route == POLYNOMIAL) return dif_polynomial_work(filter, width);
    if (state->route == RATIONAL) return dif_rational_work(filter, &state->rational, width);
    return dif_eigenbasis_work(filter->graph, width);
}

const dif_kernel_descriptor dif_custom = {
    .name = "custom",
    .parameters = 1 << DIF_F,
    .start = start,
    .expect = expect,
    .apply = apply,
    .work = work,
};
