/* A polynomial for e^(-tL) needs about √(t‖L‖) terms and its rounding error grows with t‖L‖. A
 * polynomial in the resolvent (I + γL)⁻¹, with γ a fixed share of t, needs some 40 whatever t is
 * (van den Eshof and Hochbruck, 2006). */
#include "core/filter/exponential.h"

#include "core/solve/pcg.h"

#include <math.h>

/* t‖L‖ where the two cost about the same. */
static constexpr double LARGEST_POLYNOMIAL_EXPONENT = 4e4;
static constexpr double TIME_PER_GAMMA = 30;
static constexpr double LARGEST_TIME_TIMES_WEIGHT = 1e280; /* Heat is at equilibrium long before. */
static constexpr double MOST_GROWTH = 1e7;                 /* Leaves eight digits. */
enum { RATIONAL_SAMPLES = 256, MOST_STEPS = 10000000, RATIONAL_TERMS = 40 };

/* With y = 2 / (1 + γx) - 1 = cos(angle), γx = tan²(angle / 2). */
static dif_status expand_rational(dif_ctx *ctx, dif_pool *pool, double time_per_gamma,
                                  dif_expansion *out) {
    double samples[RATIONAL_SAMPLES];
    for (size_t j = 0; j < RATIONAL_SAMPLES; j++) {
        double tangent = tan(dif_sample_half_angle(j, RATIONAL_SAMPLES));
        samples[j] = exp(-time_per_gamma * tangent * tangent);
    }
    return dif_expand_samples(ctx, pool, samples, RATIONAL_SAMPLES, out);
}

static dif_status expand(dif_ctx *ctx, dif_pool *pool, const double *times, dif_series *series) {
    for (int s = 0; s < series->count; s++) {
        double z = times[s] / series->slope;
        double share = times[s] / times[series->count - 1];
        dif_expansion *sum = &series->sums[s];
        switch (series->basis) {
        case DIF_POWERS: DIF_TRY(dif_expand_poisson(ctx, pool, z, sum)); break;
        case DIF_CHEBYSHEV: DIF_TRY(dif_expand_exponential(ctx, pool, z, sum)); break;
        case DIF_RATIONAL: DIF_TRY(expand_rational(ctx, pool, TIME_PER_GAMMA * share, sum)); break;
        }
    }
    return DIF_OK;
}

/* Every term is added to each of `count` sums, so with several of them solves pay sooner. */
static bool needs_less_by_solves(const dif_ctx *ctx, const dif_system *system, double exponent,
                                 int count) {
    dif_graph_size size = dif_size_of(system->graph);
    dif_work sums = dif_cost_streamed(count * size.nodes);
    return RATIONAL_TERMS * (dif_pcg_work(ctx, system, 1) + sums) <
           5 * sqrt(exponent) * (dif_cost_product(size, 1) + sums);
}

dif_status dif_exponential_init(dif_ctx *ctx, dif_pool *pool, const dif_operator *op,
                                dif_laplacian laplacian, const dif_filter_spec *spec,
                                const double *times, int count, dif_series *series) {
    double longest = times[count - 1];
    *series = (dif_series){.op = op, .basis = DIF_CHEBYSHEV, .count = count};
    series->slope = 2 / DIF_MAX(op->bound, 1e-300);
    double exponent = longest * op->bound;
    double settled = LARGEST_TIME_TIMES_WEIGHT / op->graph->total_degree;
    dif_system system = {op->graph, laplacian.mass, DIF_MIN(longest, settled) / TIME_PER_GAMMA};
    if (exponent > LARGEST_POLYNOMIAL_EXPONENT ||
        (count > 1 && spec->method != DIF_DIRECT &&
         needs_less_by_solves(ctx, &system, exponent, count))) {
        series->basis = DIF_RATIONAL;
        DIF_TRY(dif_solver_new(ctx, pool, &system, spec->method, &series->solver));
    }
    DIF_TRY(expand(ctx, pool, times, series));
    DIF_TRY(dif_series_growth(ctx, series, laplacian));
    if (series->growth <= DIF_HARMLESS_GROWTH && !spec->takes_plain_steps) return DIF_OK;
    if (longest > MOST_STEPS) {
        if (series->growth <= MOST_GROWTH) return DIF_OK;
        return dif_fail(ctx, DIF_NUMERIC,
                        "the degrees lie too many orders apart to diffuse for a time of %g with "
                        "this Laplacian; use laplacian=normalized or a time up to %d",
                        longest, MOST_STEPS);
    }
    /* Only `forward` and `backward` get here, and for them I - L is the walk's matrix. */
    series->basis = DIF_POWERS;
    series->slope = 1;
    series->growth = 1;
    return expand(ctx, pool, times, series);
}
