#include "core/filter/stability.h"

#include "core/filter/distance.h"
#include "core/simd/operations.h"

/* The filter takes its own graph's nodes first. The rest are isolated, so one row holds their norm.
 */
static dif_status distance_on(dif_ctx *ctx, const dif_stability_request *request, int side,
                              double *distance) {
    dif_placed_graph placed = request->graphs[side];
    size_t n = placed.graph->nodes;
    size_t rows = request->difference.rows;
    DIF_SCRATCH(scratch);
    dif_panel x = {dif_take(ctx, &scratch, n + 1, sizeof(double)), n + 1, 1};
    double *rest = dif_take(ctx, &scratch, rows, sizeof *rest);
    DIF_TRY(scratch.status);
    dif_panel_get(request->difference, 0, rest);
    for (size_t i = 0; i < n; i++) {
        x.values[i] = rest[placed.place[i]];
        rest[placed.place[i]] = 0;
    }
    x.values[n] = dif_norm(ctx, rest, NULL, rows, request->norm);
    DIF_TRY(dif_diffuse(ctx, request->filters[side], x, request->norm, request->tolerance));
    *distance = dif_norm(ctx, x.values, NULL, x.rows, request->norm);
    return DIF_OK;
}

dif_status dif_measure_stability(dif_ctx *ctx, const dif_stability_request *request,
                                 dif_stability *out) {
    dif_panel x = request->difference;
    DIF_TRY(dif_perturbation(ctx, request->graphs, request->nodes, request->norm,
                             request->tolerance, &out->perturbation));
    out->bound = request->filters[0]->spec.alpha * out->perturbation *
                 dif_norm(ctx, x.values, NULL, x.rows, request->norm);
    if (!isfinite(out->bound))
        return dif_fail(ctx, DIF_INVALID,
                        "the bound exceeds 1e308; scale the signals or weights down");
    for (int side = 0; side < 2; side++)
        DIF_TRY(distance_on(ctx, request, side, &out->distances[side]));
    return DIF_OK;
}
