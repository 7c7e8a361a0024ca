#include "core/nodes/weights.h"

#include "core/filter/fit.h"

#include <math.h>

enum { SAMPLES = 4096 };
static constexpr double EIGENVALUE_ERROR = 1e-12;

dif_status dif_weight_root(dif_ctx *ctx, const dif_filter_spec *spec, double eigenvalue,
                           double *root) {
    double response = 0;
    DIF_TRY(dif_filter_response(ctx, spec, eigenvalue, &response));
    *root = spec->kernel == DIF_WALK ? response : sqrt(DIF_MAX(response, 0));
    if (spec->kernel == DIF_WALK || response >= 0) return DIF_OK;
    /* An f that reaches 0 at this eigenvalue may have been handed one that is rounded past it. */
    for (int side = -1; side <= 1; side += 2) {
        double nearby = 0;
        DIF_TRY(
            dif_filter_response(ctx, spec, eigenvalue * (1 + side * EIGENVALUE_ERROR), &nearby));
        if (nearby >= 0) return DIF_OK;
    }
    return dif_fail(ctx, DIF_INVALID,
                    "f is %g at the eigenvalue %g, but the weights of a kernel must not be "
                    "negative; use an f that is not",
                    response, eigenvalue);
}

dif_status dif_weight_survey(dif_ctx *ctx, const dif_filter_spec *spec, double low, double high,
                             dif_weight_shape *shape) {
    double before = INFINITY;
    DIF_SCRATCH(scratch);
    dif_landmarks marks = {.is_complete = true};
    if (spec->kernel == DIF_CUSTOM)
        DIF_TRY(dif_find_landmarks(ctx, &scratch, &spec->response, low, high,
                                   M_PI_2 * (high - low) / SAMPLES, &marks));
    *shape = marks.is_complete ? DIF_WEIGHT_FALLS : DIF_WEIGHT_UNSOUND;
    for (size_t i = 0, mark = 0; marks.is_complete && (i < SAMPLES || mark < marks.count);) {
        /* Chebyshev points: dense at the ends, and never round numbers. */
        double x = i < SAMPLES
                       ? low + (high - low) * pow(sin(M_PI_2 * ((double)i + 0.5) / SAMPLES), 2)
                       : high;
        if (mark < marks.count && marks.points[mark] <= x) {
            x = marks.points[mark++];
        } else {
            i++;
        }
        double root = 0;
        DIF_TRY(dif_poll(ctx));
        dif_status status = dif_weight_root(ctx, spec, x, &root);
        if (status == DIF_INVALID) {
            *shape = DIF_WEIGHT_UNSOUND;
            return DIF_OK;
        }
        DIF_TRY(status);
        if (*shape == DIF_WEIGHT_FALLS && fabs(root) > before * (1 + EIGENVALUE_ERROR))
            *shape = DIF_WEIGHT_VALLEY;
        if (*shape == DIF_WEIGHT_VALLEY && fabs(root) < before * (1 - EIGENVALUE_ERROR))
            *shape = DIF_WEIGHT_IRREGULAR;
        before = fabs(root);
    }
    return DIF_OK;
}

static dif_status check_end(dif_ctx *ctx, const dif_modes *modes, const dif_filter_spec *spec,
                            size_t count, bool largest, double *outermost) {
    dif_eigenpairs pairs;
    double root = 0;
    DIF_SCRATCH(scratch);
    DIF_TRY(dif_end_modes(ctx, &scratch, modes, count, largest, &pairs));
    for (size_t i = 0; i < pairs.count; i++)
        DIF_TRY(dif_weight_root(ctx, spec, pairs.values[i], &root));
    *outermost = pairs.values[0];
    return DIF_OK;
}

/* Checks f up to the bound, then between the extreme eigenvalues, then at every eigenvalue. Each
 * step costs more, and runs only if the one before left a doubt. */
dif_status dif_weights_check(dif_ctx *ctx, const dif_modes *modes, const dif_filter_spec *spec) {
    const dif_graph *graph = modes->graph;
    dif_weight_shape shape = DIF_WEIGHT_FALLS;
    double low = 0;
    double high = 0;
    double root = 0;
    if (graph->components > 1) DIF_TRY(dif_weight_root(ctx, spec, 0, &root));
    if (graph->edges == 0) return DIF_OK;
    DIF_TRY(dif_weight_survey(ctx, spec, 0, dif_modes_bound(modes), &shape));
    if (shape != DIF_WEIGHT_UNSOUND) return DIF_OK;
    DIF_TRY(check_end(ctx, modes, spec, 1, true, &high));
    DIF_TRY(check_end(ctx, modes, spec, 1, false, &low));
    DIF_TRY(dif_weight_survey(ctx, spec, low, high, &shape));
    if (shape != DIF_WEIGHT_UNSOUND) return DIF_OK;
    dif_status status = check_end(ctx, modes, spec, graph->nodes, false, &low);
    if (status == DIF_BUDGET)
        dif_prefix(ctx, "an f that may be negative in places needs the full spectrum: ");
    return status;
}
