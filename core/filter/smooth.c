#include "core/filter/smooth.h"

#include "core/filter/batch.h"
#include "core/filter/small_rows.h"
#include "core/filter/sparse_walk.h"
#include "core/simd/operations.h"

#include <math.h>

static constexpr double TOLERANCE_FOR_FLOATS = 3e-7;
enum { PREFETCHED_ROWS = 8, ROWS_PER_TASK = 1024, REFINED_AT_ONCE = 63 };

typedef struct {
    size_t rows, columns;
    dif_type type; /* DIF_FLOAT32 if the accuracy allows, else DIF_FLOAT64. */
    void *values;  /* Row by row. */
} dense_matrix;

/* X is first written where the result goes, and each panel of columns is filtered in place. */
static char *cell(const dense_matrix *matrix, size_t row, size_t column) {
    return (char *)matrix->values + (row * matrix->columns + column) * dif_type_size(matrix->type);
}

static dif_vector row_of(const dense_matrix *matrix, size_t row) {
    return (dif_vector){cell(matrix, row, 0), NULL, (int32_t)matrix->columns, matrix->type};
}

static dif_status fill(dif_ctx *ctx, void *job, const dif_slice *slice) {
    const dense_matrix *matrix = job;
    if (slice->count < slice->panel.width) dif_panel_clear(slice->panel);
    for (size_t row = 0; row < matrix->rows; row++) {
        if (row + PREFETCHED_ROWS < matrix->rows)
            __builtin_prefetch(cell(matrix, row + PREFETCHED_ROWS, slice->first));
        dif_vector part = {cell(matrix, row, slice->first), NULL, slice->count, matrix->type};
        dif_vectors(ctx)->convert(&part, DIF_FLOAT64,
                                  slice->panel.values + row * (size_t)slice->panel.width);
    }
    return DIF_OK;
}

static dif_status drain(dif_ctx *ctx, void *job, const dif_slice *slice) {
    const dense_matrix *matrix = job;
    for (size_t row = 0; row < matrix->rows; row++) {
        if (row + PREFETCHED_ROWS < matrix->rows)
            __builtin_prefetch(cell(matrix, row + PREFETCHED_ROWS, slice->first), 1);
        dif_vector part = {slice->panel.values + row * (size_t)slice->panel.width, NULL,
                           slice->count, DIF_FLOAT64};
        dif_vectors(ctx)->convert(&part, matrix->type, cell(matrix, row, slice->first));
    }
    return DIF_OK;
}

typedef struct {
    const dif_vector *rows;
    dense_matrix *matrix;
    double *norms, *smoothed_norms; /* Of the rows. */
} smoothing;

/* Finds the norms of the input's rows or, if smoothed_norms is set, of the result's. */
static dif_status measure_rows(dif_ctx *ctx, void *job, size_t first, size_t end) {
    const smoothing *run = job;
    DIF_SCRATCH(scratch);
    double *values = dif_take(ctx, &scratch, run->matrix->columns, sizeof *values);
    DIF_TRY(scratch.status);
    for (size_t row = first; row < end; row++) {
        dif_vector v = run->smoothed_norms ? row_of(run->matrix, row) : run->rows[row];
        dif_vectors(ctx)->convert(&v, DIF_FLOAT64, values);
        (run->smoothed_norms ? run->smoothed_norms : run->norms)[row] =
            dif_norm(ctx, values, NULL, (size_t)v.count, 2);
    }
    return DIF_OK;
}

static dif_status each_row(dif_ctx *ctx, smoothing *run, dif_range_task *task) {
    const dense_matrix *matrix = run->matrix;
    return dif_parallel_ranges(ctx, matrix->rows, ROWS_PER_TASK,
                               dif_cost_scalar((double)(matrix->rows * matrix->columns)), task,
                               run);
}

static dif_status write_rows(dif_ctx *ctx, void *job, size_t first, size_t end) {
    const smoothing *from = job;
    const dense_matrix *matrix = from->matrix;
    size_t size = dif_type_size(matrix->type);
    for (size_t row = first; row < end; row++) {
        dif_vector v = from->rows[row];
        size_t leading = v.index ? 0 : (size_t)v.count;
        memset(cell(matrix, row, leading), 0, (matrix->columns - leading) * size);
        if (!v.index) dif_vectors(ctx)->convert(&v, matrix->type, cell(matrix, row, 0));
        for (size_t i = 0; v.index && i < (size_t)v.count; i++) {
            dif_vector one = {(const char *)v.values + i * dif_type_size(v.type), NULL, 1, v.type};
            dif_vectors(ctx)->convert(&one, matrix->type, cell(matrix, row, (size_t)v.index[i]));
        }
    }
    return DIF_OK;
}

/* Copies the columns from `first` on of a row of the input, after its norm. */
static void copy_input(const smoothing *run, size_t row, size_t first, dif_scaled_rows input) {
    dif_vector v = run->rows[row];
    double *out = dif_scaled_row(input, row);
    size_t end = v.index ? (size_t)v.count : DIF_MIN((size_t)v.count, first + input.width - 1);
    *out = run->norms[row];
    for (size_t i = v.index ? 0 : first; i < end; i++) {
        size_t column = (v.index ? (size_t)v.index[i] : i) - first;
        if (column < input.width - 1) out[1 + column] = dif_value_at(v.values, v.type, i);
    }
}

static dif_status refine_columns(dif_ctx *ctx, const smoothing *run, const dif_filter *filter,
                                 size_t first, double least_norm, double tolerance) {
    const dense_matrix *matrix = run->matrix;
    int32_t count = (int32_t)DIF_MIN(matrix->columns - first, (size_t)REFINED_AT_ONCE);
    dif_scaled_rows input;
    dif_scaled_rows output;
    DIF_SCRATCH(scratch);
    bool *is_small = dif_take(ctx, &scratch, matrix->rows, sizeof *is_small);
    DIF_TRY(dif_scaled_rows_init(ctx, &scratch, matrix->rows, 1 + (size_t)count, &input));
    DIF_TRY(dif_scaled_rows_init(ctx, &scratch, matrix->rows, 1 + (size_t)count, &output));
    for (size_t row = 0; row < matrix->rows; row++) {
        dif_vector part = {cell(matrix, row, first), NULL, count, matrix->type};
        DIF_TRY(dif_poll_sometimes(ctx, row));
        copy_input(run, row, first, input);
        *dif_scaled_row(output, row) = run->smoothed_norms[row];
        dif_vectors(ctx)->convert(&part, DIF_FLOAT64, dif_scaled_row(output, row) + 1);
        is_small[row] = run->smoothed_norms[row] < least_norm;
    }
    DIF_TRY(dif_refine_small_rows(ctx, filter, input, output, is_small, tolerance));
    for (size_t row = 0; row < matrix->rows; row++) {
        double *values = dif_scaled_row(output, row) + 1;
        if (run->smoothed_norms[row] >= least_norm) continue;
        for (int32_t c = 0; c < count; c++)
            values[c] = ldexp(values[c], (int)DIF_MAX(output.exponent[row], INT16_MIN));
        dif_vectors(ctx)->convert(&(dif_vector){values, NULL, count, DIF_FLOAT64}, matrix->type,
                                  cell(matrix, row, first));
    }
    return DIF_OK;
}

/* Recomputes the rows whose norms are below `least_norm`: the filter's error is too large for them.
 */
static dif_status refine_small_rows(dif_ctx *ctx, dif_pool *scratch, smoothing *run,
                                    const dif_filter *filter, double least_norm, double tolerance) {
    bool has_small = false;
    DIF_TRY(dif_reserve(ctx, scratch, &run->smoothed_norms, run->matrix->rows));
    DIF_TRY(each_row(ctx, run, measure_rows));
    for (size_t row = 0; row < run->matrix->rows; row++)
        has_small |= DIF_MAX(run->norms[row], run->smoothed_norms[row]) < least_norm;
    for (size_t first = 0; has_small && first < run->matrix->columns; first += REFINED_AT_ONCE)
        DIF_TRY(refine_columns(ctx, run, filter, first, least_norm, tolerance));
    return DIF_OK;
}

/* `out` has its size set. */
static dif_status smooth_dense(dif_ctx *ctx, dif_pool *pool, dif_filter *filter,
                               const dif_vector *rows, double tolerance, dense_matrix *out) {
    size_t n = filter->graph->nodes;
    DIF_SCRATCH(scratch);
    smoothing run = {rows, out, .norms = dif_take(ctx, &scratch, n, sizeof(double))};
    DIF_TRY(scratch.status);
    DIF_TRY(each_row(ctx, &run, measure_rows));
    double least = INFINITY;
    for (size_t row = 0; row < n; row++) least = DIF_MIN(least, run.norms[row]);
    double total_norm = dif_norm(ctx, run.norms, NULL, n, 2);
    bool fits_float32 = tolerance >= TOLERANCE_FOR_FLOATS && least > 1e-20 && total_norm < 1e20;
    out->type = fits_float32 ? DIF_FLOAT32 : DIF_FLOAT64;
    out->values = dif_take(ctx, pool, n * out->columns, dif_type_size(out->type));
    DIF_TRY(pool->status);
    DIF_TRY(each_row(ctx, &run, write_rows));
    if (total_norm == 0) return DIF_OK;

    /* The whole error could lie in the smallest row. Rounding takes a share of the tolerance. */
    tolerance /= 2;
    dif_batch batch = {.filter = filter,
                       .rows = n,
                       .count = out->columns,
                       .accuracy = {0, tolerance * least / total_norm},
                       .fill = fill,
                       .drain = drain,
                       .job = out,
                       .extra_work = dif_cost_scalar((double)n)};
    double error = 0;
    DIF_TRY(dif_filter_entry_error(ctx, filter, out->columns, &batch.accuracy.absolute, &error));
    bool has_room = error <= tolerance * least / total_norm;
    DIF_TRY(dif_batch_run(ctx, &batch));
    if (has_room || !filter->kernel->is_positive || !isfinite(total_norm)) return DIF_OK;
    return refine_small_rows(ctx, &scratch, &run, filter, error * total_norm / tolerance,
                             tolerance);
}

/* Writing, measuring and returning a dense result take about ten passes over it. */
static dif_work dense_work(const dif_filter *filter, dense_matrix matrix) {
    int width = dif_panel_width(matrix.columns);
    return (double)dif_chunks(matrix.columns, (size_t)width) *
               dif_filter_work(filter, matrix.rows, width) +
           dif_cost_streamed(10 * (double)matrix.rows * (double)matrix.columns);
}

dif_status dif_smooth(dif_ctx *ctx, dif_pool *pool, dif_filter *filter, dif_vector *rows,
                      dif_coordinates coordinates, double tolerance) {
    dif_columns x;
    bool is_done = false;
    DIF_SCRATCH(scratch);
    /* Other kernels bound the error of each feature, so features cannot share a column. */
    DIF_TRY(dif_columns_init(ctx, pool, &scratch, filter->graph, filter->kernel->is_positive, rows,
                             coordinates, &x));
    dense_matrix matrix = {.rows = filter->graph->nodes, .columns = x.count};
    DIF_TRY(dif_sparse_walk(ctx, pool, filter, &x, dense_work(filter, matrix), rows, &is_done));
    if (is_done) return DIF_OK;
    DIF_TRY(smooth_dense(ctx, pool, filter, x.rows, tolerance, &matrix));
    for (size_t row = 0; row < matrix.rows; row++) {
        struct dif_column_list own = dif_columns_of(&x, row);
        rows[row] = (dif_vector){cell(&matrix, row, 0), own.coordinates, own.count, matrix.type};
    }
    return DIF_OK;
}
