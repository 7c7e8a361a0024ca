#include "core/eigen/subspace.h"

#include "core/base/lapack.h"
#include "core/base/parallel.h"
#include "core/eigen/problem.h"
#include "core/simd/operations.h"

#include <float.h>
#include <math.h>

enum { CHUNK_ROWS = 64, MOST_RANGES = 16, MOST_PASSES = 12 };
/* With no pivot smaller, one pass leaves the vectors orthogonal to rounding error. */
static constexpr double SAFE_PIVOT = 0.2;

static dif_work pass_work(const dif_subspace *basis) {
    return dif_without_progress(
        dif_cost_flops(2 * (double)basis->rows * (double)(basis->width * basis->width)));
}

typedef struct {
    const dif_subspace *basis;
    double *x, *y, *sums;
    size_t ranges;
} inner_product;

static dif_status sum_range(dif_ctx *ctx, dif_worker *, void *job, size_t range) {
    const inner_product *product = job;
    const dif_subspace *basis = product->basis;
    size_t width = basis->width;
    size_t chunks = dif_chunks(basis->rows, CHUNK_ROWS);
    double *sums = product->sums + range * width * width;
    for (size_t c = chunks * range / product->ranges; c < chunks * (range + 1) / product->ranges;
         c++) {
        size_t first = c * CHUNK_ROWS;
        size_t rows = DIF_MIN(basis->rows - first, (size_t)CHUNK_ROWS);
        DIF_TRY(dif_poll(ctx));
        for (size_t j = 0; j < width; j += DIF_LANES)
            for (size_t i = 0; i < width; i += DIF_LANES)
                DIF_LOOPS(ctx, tile)->inner(
                    rows, basis->mass + first, product->x + i * basis->rows + first * DIF_LANES,
                    product->y + j * basis->rows + first * DIF_LANES, sums + j * width + i, width);
    }
    return DIF_OK;
}

dif_status dif_subspace_inner(dif_ctx *ctx, const dif_subspace *basis, double *x, double *y,
                              double *out) {
    size_t cells = basis->width * basis->width;
    size_t ranges = DIF_MIN(dif_chunks(basis->rows, 4 * basis->width), (size_t)MOST_RANGES);
    DIF_SCRATCH(scratch);
    double *sums = dif_take_zeroed(ctx, &scratch, ranges * cells, sizeof *sums);
    DIF_TRY(scratch.status);
    inner_product job = {basis, x, y, sums, ranges};
    DIF_TRY(dif_parallel(ctx, ranges, pass_work(basis), sum_range, &job));
    memset(out, 0, cells * sizeof *out);
    for (size_t range = 0; range < ranges; range++)
        for (size_t i = 0; i < cells; i++) out[i] += sums[range * cells + i];
    return DIF_OK;
}

typedef struct {
    const dif_subspace *basis;
    const dif_subspace_term *terms;
    size_t count;
    double *by_rows; /* Each term's coefficients, transposed. */
} combination;

enum { ROWS_PER_TASK = 16 * CHUNK_ROWS };

static void combine_chunk(const dif_ctx *ctx, const combination *sum, size_t first, double *held) {
    const dif_subspace *basis = sum->basis;
    size_t width = basis->width;
    size_t rows = DIF_MIN(basis->rows - first, (size_t)CHUNK_ROWS);
    memset(held, 0, rows * width * sizeof *held);
    for (size_t t = 0; t < sum->count; t++)
        for (size_t i = 0; i < width; i += DIF_LANES)
            for (size_t j = 0; j < width; j += DIF_LANES)
                DIF_LOOPS(ctx, tile)->combine(
                    rows, sum->terms[t].block + i * basis->rows + first * DIF_LANES,
                    sum->by_rows + (t * width + i) * width + j, width, held + j * rows);
    for (size_t j = 0; j < width; j += DIF_LANES)
        memcpy(sum->terms[0].block + j * basis->rows + first * DIF_LANES, held + j * rows,
               rows * DIF_LANES * sizeof *held);
}

static dif_status combine_rows(dif_ctx *ctx, void *job, size_t first, size_t end) {
    const combination *sum = job;
    DIF_SCRATCH(scratch);
    double *held = dif_take(ctx, &scratch, CHUNK_ROWS * sum->basis->width, sizeof *held);
    DIF_TRY(scratch.status);
    for (; first < end; first += CHUNK_ROWS) combine_chunk(ctx, sum, first, held);
    return DIF_OK;
}

dif_status dif_subspace_combine(dif_ctx *ctx, const dif_subspace *basis,
                                const dif_subspace_term *terms, size_t count) {
    size_t width = basis->width;
    DIF_SCRATCH(scratch);
    double *by_rows = dif_take(ctx, &scratch, count * width * width, sizeof *by_rows);
    DIF_TRY(scratch.status);
    for (size_t t = 0; t < count; t++)
        for (size_t i = 0; i < width; i++)
            for (size_t j = 0; j < width; j++)
                by_rows[(t * width + i) * width + j] = terms[t].coefficients[j * width + i];
    combination job = {basis, terms, count, by_rows};
    return dif_parallel_ranges(ctx, basis->rows, ROWS_PER_TASK, pass_work(basis), combine_rows,
                               &job);
}

void dif_subspace_center(const dif_subspace *basis, double *panel) {
    const dif_graph *graph = basis->graph;
    for (size_t c = 0; c < graph->components; c++) {
        size_t first = (size_t)graph->component_start[c];
        size_t end = (size_t)graph->component_start[c + 1];
        double mean[DIF_LANES] = {0};
        double total = 0;
        for (size_t i = first; i < end; i++) {
            total += basis->mass[i];
            _Pragma("GCC unroll 16") for (size_t l = 0; l < DIF_LANES; l++) mean[l] +=
                basis->mass[i] * panel[i * DIF_LANES + l];
        }
        for (size_t l = 0; l < DIF_LANES; l++) mean[l] /= total;
        for (size_t i = first; i < end; i++)
            for (size_t l = 0; l < DIF_LANES; l++) panel[i * DIF_LANES + l] -= mean[l];
    }
}

typedef struct {
    const dif_subspace *basis;
    double *blocks[2];
} centering;

static dif_status center_panel(dif_ctx *, dif_worker *, void *job, size_t item) {
    const centering *work = job;
    size_t panels = work->basis->width / DIF_LANES;
    dif_subspace_center(
        work->basis, dif_subspace_panel(work->basis, work->blocks[item / panels], item % panels));
    return DIF_OK;
}

/* The inverse of the Cholesky factor of `gram`, scaled to a unit diagonal and raised by `shift`;
 * returns its smallest pivot, or 0 if there is no such factor. */
static double invert_factor(const double *gram, size_t width, double shift, double *out) {
    int order = (int)width;
    int info = 0;
    double least = 1;
    for (size_t j = 0; j < width; j++) {
        double length = sqrt(gram[j * width + j]);
        for (size_t i = 0; i < width; i++)
            out[j * width + i] =
                i < j ? gram[j * width + i] / sqrt(gram[i * width + i]) / length : 0;
        out[j * width + j] = 1 + shift;
    }
    dpotf2_("U", &order, out, &order, &info, 1);
    if (info != 0) return 0;
    for (size_t j = 0; j < width; j++) {
        if (!(out[j * width + j] > 0)) return 0;
        least = DIF_MIN(least, out[j * width + j]);
    }
    dtrti2_("U", "N", &order, out, &order, &info, 1, 1);
    for (size_t j = 0; j < width; j++)
        for (size_t i = 0; i <= j; i++) out[j * width + i] /= sqrt(gram[i * width + i]);
    return least;
}

/* Cholesky QR, repeated, and shifted while the vectors are too nearly dependent for it (Fukaya,
 * Kannan, Nakatsukasa, Yamamoto and Yanagisawa, 2020). */
dif_status dif_subspace_orthonormalize(dif_ctx *ctx, const dif_subspace *basis, double *x,
                                       double *companion) {
    size_t width = basis->width;
    DIF_SCRATCH(scratch);
    double *gram = dif_take(ctx, &scratch, width * width, sizeof *gram);
    double *inverse = dif_take(ctx, &scratch, width * width, sizeof *inverse);
    DIF_TRY(scratch.status);
    DIF_USE_BLAS(ctx, width);
    centering job = {basis, {x, companion}};
    size_t blocks = companion ? 2 : 1;
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        DIF_TRY(
            dif_parallel(ctx, blocks * width / DIF_LANES, pass_work(basis), center_panel, &job));
        DIF_TRY(dif_subspace_inner(ctx, basis, x, x, gram));
        double pivot = invert_factor(gram, width, 0, inverse);
        for (double shift = 8 * DBL_EPSILON * (double)width; pivot < 1e-7 && shift < 1;) {
            pivot = invert_factor(gram, width, shift, inverse);
            shift *= 16;
        }
        if (pivot == 0) break;
        for (size_t b = 0; b < blocks; b++)
            DIF_TRY(
                dif_subspace_combine(ctx, basis, &(dif_subspace_term){job.blocks[b], inverse}, 1));
        if (pivot > SAFE_PIVOT) return DIF_OK;
    }
    return dif_fail(ctx, DIF_NUMERIC, DIF_SPECTRUM_TOO_WIDE);
}
