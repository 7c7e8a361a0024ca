#include "core/filter/eigenbasis.h"

#include "core/base/lapack.h"
#include "core/eigen/full_spectrum.h"

#include <math.h>

/* Eigenvalues such as 1 and 2 are common, often repeated, and just where users put a threshold.
 * So round them to the exact value, or rounding errors would put some on each side of it. */
static double tidied(double eigenvalue) {
    double tidy = round(eigenvalue * 1e4) / 1e4;
    return fabs(tidy - eigenvalue) <= 1e-11 * eigenvalue ? tidy : eigenvalue;
}

dif_status dif_eigenbasis_init(dif_ctx *ctx, dif_pool *pool, const dif_operator *op,
                               const double *mass, const dif_response *response,
                               dif_eigenbasis *out) {
    const dif_graph *graph = op->graph;
    dif_spectrum spectrum;
    DIF_TRY(dif_spectrum_init(ctx, pool, graph, &op->matrix, mass, &spectrum));
    *out = (dif_eigenbasis){op, spectrum.vectors, spectrum.values, (double)spectrum.entries, 0};
    for (size_t k = 0; k < graph->nodes - graph->components; k++) {
        DIF_TRY(response->at(ctx, response->state, tidied(spectrum.values[k]), &out->responses[k]));
        out->largest = DIF_MAX(out->largest, fabs(out->responses[k]));
    }
    return DIF_OK;
}

/* rows := S^power · rows */
static void scale_by_mass(const dif_operator *op, double power, dif_panel rows) {
    for (size_t i = 0; i < rows.rows; i++) {
        double scale = power > 0 ? 1 / sqrt(op->gain[i]) : sqrt(op->gain[i]);
        for (size_t l = 0; l < (size_t)rows.width; l++) rows.values[i * rows.width + l] *= scale;
    }
}

dif_status dif_eigenbasis_apply(dif_ctx *ctx, const dif_eigenbasis *eigenbasis,
                                dif_laplacian laplacian, dif_panel x) {
    const dif_operator *op = eigenbasis->op;
    const dif_graph *graph = op->graph;
    const double *vectors = eigenbasis->vectors;
    const double *responses = eigenbasis->responses;
    size_t width = (size_t)x.width;
    DIF_SCRATCH(scratch);
    dif_panel rows = {dif_take(ctx, &scratch, x.rows * width, sizeof(double)), x.rows, x.width};
    double *amounts =
        dif_take(ctx, &scratch, dif_component_size(graph, 0) * width, sizeof *amounts);
    DIF_TRY(scratch.status);
    DIF_USE_BLAS(ctx, dif_component_size(graph, 0));
    dif_operator_enter(ctx, op, laplacian.left, x, rows.values);
    scale_by_mass(op, 0.5, rows);
    for (size_t c = 0; c < graph->components; c++) {
        const double one = 1;
        const double zero = 0;
        int size = (int)dif_component_size(graph, c);
        int pairs = size - 1;
        double *part = rows.values + (size_t)graph->component_start[c] * width;
        DIF_TRY(dif_poll(ctx));
        dgemm_("N", "N", &x.width, &pairs, &size, &one, part, &x.width, vectors, &size, &zero,
               amounts, &x.width, 1, 1);
        for (size_t i = 0; i < (size_t)pairs * width; i++) amounts[i] *= responses[i / width];
        dgemm_("N", "T", &x.width, &size, &pairs, &one, amounts, &x.width, vectors, &size, &zero,
               part, &x.width, 1, 1);
        vectors += (size_t)size * (size_t)pairs;
        responses += pairs;
    }
    scale_by_mass(op, -0.5, rows);
    dif_operator_leave(ctx, op, laplacian.left, rows.values, x);
    return DIF_OK;
}
