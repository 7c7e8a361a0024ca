/* H = e^(-tL) */
#include "core/filter/directed.h"
#include "core/filter/exponential.h"
#include "core/filter/polynomial.h"

#include <math.h>

static dif_status start(dif_ctx *ctx, dif_filter *filter) {
    filter->is_scalar |= filter->spec.t == 0;
    if (filter->is_scalar) return DIF_OK;
    DIF_TRY(dif_polynomial_start(ctx, filter, sizeof(dif_polynomial)));
    dif_polynomial *heat = filter->state;
    DIF_TRY(dif_exponential_init(ctx, &filter->pool, &heat->op, filter->laplacian, &filter->spec,
                                 &filter->spec.t, 1, &heat->series));
    filter->solver = heat->series.solver;
    return DIF_OK;
}

static double response(const dif_filter_spec *spec, double x) {
    return exp(-spec->t * x);
}

const dif_kernel_descriptor dif_heat = {
    .name = "heat",
    .parameters = 1 << DIF_T,
    .is_positive = true,
    .response = response,
    .directed = &dif_directed_steps,
    .start = start,
    .expect = dif_polynomial_expect,
    .apply = dif_polynomial_apply,
    .work = dif_polynomial_work,
};
