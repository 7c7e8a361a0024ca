/* H = (I - (1 - lazy) L)^t
 *
 * A long walk takes about √t products in Chebyshev polynomials (Sachdeva and Vishnoi, 2014). They
 * have t's parity and no higher degree, so nodes out of reach stay exactly 0 either way. Their
 * rounding error grows as √t times the input, so a very long walk starts with a short stretch, in
 * which most of the input dies away. */
#include "core/filter/directed.h"
#include "core/filter/polynomial.h"

#include <math.h>

enum { MOST_PLAIN_STEPS = 256 }; /* Plain steps keep even tiny probabilities positive. */
enum { LONGEST_SINGLE_STRETCH = 100000, FIRST_STRETCH_DIVISOR = 200 };

typedef struct {
    dif_polynomial polynomial;
    dif_series first_stretch; /* In use if it has a sum. */
} walk;

static dif_status plan_stretch(dif_ctx *ctx, dif_filter *filter, size_t steps, dif_series *series) {
    series->slope = 1 - filter->spec.lazy;
    if (steps > MOST_PLAIN_STEPS && !filter->spec.takes_plain_steps) {
        DIF_TRY(dif_expand_power(ctx, &filter->pool, steps, &series->sums[0]));
        DIF_TRY(dif_series_growth(ctx, series, filter->laplacian));
        if (series->growth <= DIF_HARMLESS_GROWTH) return DIF_OK;
    }
    double *one = dif_take(ctx, &filter->pool, 1, sizeof *one);
    DIF_TRY(filter->pool.status);
    *one = 1;
    series->basis = DIF_POWERS;
    series->sums[0] = (dif_expansion){steps, steps + 1, one};
    return DIF_OK;
}

static dif_status start(dif_ctx *ctx, dif_filter *filter) {
    size_t steps = (size_t)filter->spec.t;
    filter->is_scalar |= steps == 0;
    if (filter->is_scalar) return DIF_OK;
    DIF_TRY(dif_polynomial_start(ctx, filter, sizeof(walk)));
    walk *state = filter->state;
    size_t first = steps > LONGEST_SINGLE_STRETCH ? steps / FIRST_STRETCH_DIVISOR : 0;
    if (first > 0) {
        state->first_stretch = state->polynomial.series;
        DIF_TRY(plan_stretch(ctx, filter, first, &state->first_stretch));
    }
    return plan_stretch(ctx, filter, steps - first, &state->polynomial.series);
}

static dif_status apply(dif_ctx *ctx, dif_filter *filter, dif_laplacian laplacian, dif_panel x,
                        dif_accuracy accuracy) {
    const dif_series *first = &((const walk *)filter->state)->first_stretch;
    if (first->count > 0)
        DIF_TRY(dif_series_apply(ctx, first, laplacian, x, accuracy.absolute / 2, x.values));
    return dif_polynomial_apply(ctx, filter, laplacian, x, accuracy);
}

static double response(const dif_filter_spec *spec, double x) {
    return pow(1 - (1 - spec->lazy) * x, spec->t);
}

const dif_kernel_descriptor dif_walk = {
    .name = "walk",
    .parameters = 1 << DIF_T | 1 << DIF_LAZY,
    .is_walk = true,
    .is_positive = true,
    .response = response,
    .directed = &dif_directed_steps,
    .start = start,
    .expect = dif_polynomial_expect,
    .apply = apply,
    .work = dif_polynomial_work,
};
