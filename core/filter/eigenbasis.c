#include "core/filter/eigenbasis.h"

#include "core/base/lapack.h"
#include "core/base/parallel.h"
#include "core/eigen/full_spectrum.h"
#include "core/simd/operations.h"

#include <math.h>

enum { COLUMNS_AT_ONCE = 128, ROWS_PER_POLL = 1024 };

/* Eigenvalues such as 1 and 2 are common, often repeated, and just where users put a threshold.
 * So round them to the exact value, or rounding errors would put some on each side of it. */
static double tidied(double eigenvalue) {
    double tidy = round(eigenvalue * 1e4) / 1e4;
    return fabs(tidy - eigenvalue) <= 1e-11 * eigenvalue ? tidy : eigenvalue;
}

static double matrix_entries(const dif_graph *graph) {
    double entries = 0;
    for (size_t c = 0; c < graph->components; c++)
        entries += (double)dif_component_size(graph, c) * (double)dif_component_size(graph, c);
    return entries;
}

/* One component's U f(Λ) Uᵀ. */
typedef struct {
    int size;
    const double *vectors, *responses;
    double *matrix;
} synthesis;

/* Fills some columns from the diagonal down, and their mirror image. */
static dif_status synthesize_columns(dif_ctx *ctx, void *argument, size_t first, size_t end) {
    const synthesis *job = argument;
    size_t n = (size_t)job->size;
    int width = (int)(end - first);
    DIF_SCRATCH(scratch);
    double *scaled = dif_take(ctx, &scratch, (size_t)width * n, sizeof *scaled);
    DIF_TRY(scratch.status);
    DIF_USE_BLAS(ctx, n);
    for (size_t k = 0; k + 1 < n; k++)
        for (size_t j = first; j < end; j++)
            scaled[k * (size_t)width + j - first] = job->responses[k] * job->vectors[k * n + j];
    dgemm_("N", "T", &(int){(int)(n - first)}, &width, &(int){job->size - 1}, &(double){1},
           job->vectors + first, &job->size, scaled, &width, &(double){0},
           job->matrix + first * n + first, &job->size, 1, 1);
    for (size_t i = end; i < n; i++)
        for (size_t j = first; j < end; j++) job->matrix[i * n + j] = job->matrix[j * n + i];
    return DIF_OK;
}

dif_status dif_eigenbasis_init(dif_ctx *ctx, dif_pool *pool, const dif_operator *op,
                               const double *mass, const dif_response *response,
                               dif_eigenbasis *out) {
    const dif_graph *graph = op->graph;
    dif_spectrum spectrum;
    DIF_SCRATCH(scratch);
    DIF_TRY(dif_spectrum_init(ctx, &scratch, graph, &op->matrix, mass, &spectrum));
    *out = (dif_eigenbasis){.op = op};
    for (size_t k = 0; k < graph->nodes - graph->components; k++) {
        DIF_TRY(dif_poll_sometimes(ctx, k));
        DIF_TRY(
            response->at(ctx, response->state, tidied(spectrum.values[k]), &spectrum.values[k]));
        out->largest = DIF_MAX(out->largest, fabs(spectrum.values[k]));
    }
    DIF_TRY(dif_require_memory(ctx, matrix_entries(graph) * sizeof(double)));
    out->matrices = dif_take_zeroed(ctx, pool, (size_t)matrix_entries(graph), sizeof(double));
    DIF_TRY(pool->status);
    synthesis job = {0, spectrum.vectors, spectrum.values, out->matrices};
    for (size_t c = 0; c < graph->components && dif_component_size(graph, c) > 1; c++) {
        size_t n = dif_component_size(graph, c);
        job.size = (int)n;
        DIF_TRY(dif_parallel_ranges(ctx, n, COLUMNS_AT_ONCE, dif_cost_flops(pow((double)n, 3)),
                                    synthesize_columns, &job));
        job.vectors += n * (n - 1);
        job.responses += n - 1;
        job.matrix += n * n;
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

static dif_status multiply(dif_ctx *ctx, const double *matrix, dif_panel x, double *y) {
    for (size_t first = 0; first < x.rows; first += ROWS_PER_POLL) {
        size_t end = DIF_MIN(first + ROWS_PER_POLL, x.rows);
        if (first > 0) DIF_TRY(dif_poll(ctx));
        if (x.width > 1) {
            DIF_LOOPS(ctx, dense)
                ->multiply(end - first, x.rows, matrix + first * x.rows, x.values,
                           y + first * DIF_LANES);
        } else {
            for (size_t i = first; i < end; i++)
                y[i] = dif_dot(ctx, matrix + i * x.rows, x.values, x.rows);
        }
    }
    return DIF_OK;
}

dif_status dif_eigenbasis_apply(dif_ctx *ctx, const dif_eigenbasis *eigenbasis,
                                dif_laplacian laplacian, dif_panel x) {
    const dif_operator *op = eigenbasis->op;
    const dif_graph *graph = op->graph;
    const double *matrix = eigenbasis->matrices;
    size_t width = (size_t)x.width;
    DIF_SCRATCH(scratch);
    dif_panel rows = {dif_take(ctx, &scratch, x.rows * width, sizeof(double)), x.rows, x.width};
    dif_panel result = {dif_take(ctx, &scratch, x.rows * width, sizeof(double)), x.rows, x.width};
    DIF_TRY(scratch.status);
    dif_operator_enter(ctx, op, laplacian.left, x, rows.values);
    scale_by_mass(op, 0.5, rows);
    for (size_t c = 0; c < graph->components; c++) {
        size_t size = dif_component_size(graph, c);
        size_t first = (size_t)graph->component_start[c] * width;
        DIF_TRY(dif_poll_sometimes(ctx, c));
        DIF_TRY(multiply(ctx, matrix, (dif_panel){rows.values + first, size, x.width},
                         result.values + first));
        matrix += size * size;
    }
    scale_by_mass(op, -0.5, result);
    dif_operator_leave(ctx, op, laplacian.left, result.values, x);
    return DIF_OK;
}

dif_work dif_eigenbasis_work(const dif_graph *graph, int width) {
    double entries = matrix_entries(graph);
    return DIF_MAX(dif_cost_streamed(entries), dif_cost_flops(2 * width * entries));
}

dif_work dif_eigenbasis_total_work(const dif_graph *graph, double condition_number, double panels,
                                   int width) {
    dif_work work = panels * dif_eigenbasis_work(graph, width);
    if (condition_number > DIF_LARGEST_PLAIN_CONDITION)
        work += dif_cost_jacobi((double)dif_component_size(graph, 0));
    for (size_t c = 0; c < graph->components; c++)
        work += dif_cost_full_spectrum((double)dif_component_size(graph, c));
    return work;
}
