#include "core/filter/smooth.h"

#include "core/filter/batch.h"
#include "core/filter/small_rows.h"
#include "core/simd/operations.h"

#include <math.h>

static const double TOLERANCE_FOR_FLOATS = 3e-7;
enum { PREFETCHED_ROWS = 8, ROWS_PER_TASK = 1024, REFINED_AT_ONCE = 63 };

/* X is first written where the result goes, and each panel of columns is filtered in place. */
static char *cell(const dif_smoothed *matrix, size_t row, size_t column) {
    return (char *)matrix->values + (row * matrix->columns + column) * dif_type_size(matrix->type);
}

static dif_status fill(dif_ctx *ctx, void *job, const dif_slice *slice) {
    const dif_smoothed *matrix = job;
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
    const dif_smoothed *matrix = job;
    for (size_t row = 0; row < matrix->rows; row++) {
        if (row + PREFETCHED_ROWS < matrix->rows)
            __builtin_prefetch(cell(matrix, row + PREFETCHED_ROWS, slice->first), 1);
        dif_vector part = {slice->panel.values + row * (size_t)slice->panel.width, NULL,
                           slice->count, DIF_FLOAT64};
        dif_vectors(ctx)->convert(&part, matrix->type, cell(matrix, row, slice->first));
    }
    return DIF_OK;
}

/* Leaves in `column_of` the column of each coordinate that some row lists. */
static dif_status choose_columns(dif_ctx *ctx, dif_pool *pool, const dif_vector *rows,
                                 size_t dimension, int32_t *column_of, dif_smoothed *out) {
    size_t leading = 0;
    for (size_t row = 0; row < out->rows; row++) {
        if (!rows[row].index) leading = DIF_MAX(leading, (size_t)rows[row].count);
        for (int32_t i = 0; rows[row].index && i < rows[row].count; i++)
            column_of[rows[row].index[i]] = true;
    }
    int32_t *coordinates = dif_take(ctx, pool, dimension, sizeof *coordinates);
    DIF_TRY(pool->status);
    for (size_t c = 0; c < dimension; c++) {
        if (c >= leading && !column_of[c]) continue;
        column_of[c] = (int32_t)out->columns;
        coordinates[out->columns++] = (int32_t)c;
    }
    if (out->columns < dimension) out->coordinates = coordinates;
    return DIF_OK;
}

typedef struct {
    const dif_vector *rows;
    const int32_t *column_of;
    dif_smoothed *matrix;
    double *norms, *smoothed_norms; /* Of the rows. */
} smoothing;

/* Finds the norms of the input's rows or, if smoothed_norms is set, of the result's. */
static dif_status measure_rows(dif_ctx *ctx, void *job, size_t first, size_t end) {
    const smoothing *run = job;
    DIF_SCRATCH(scratch);
    double *values = dif_take(ctx, &scratch, run->matrix->columns, sizeof *values);
    DIF_TRY(scratch.status);
    for (size_t row = first; row < end; row++) {
        dif_vector v = run->smoothed_norms ? dif_smoothed_row(run->matrix, row) : run->rows[row];
        dif_vectors(ctx)->convert(&v, DIF_FLOAT64, values);
        (run->smoothed_norms ? run->smoothed_norms : run->norms)[row] =
            dif_norm(ctx, values, NULL, (size_t)v.count, 2);
    }
    return DIF_OK;
}

static dif_status each_row(dif_ctx *ctx, smoothing *run, dif_range_task *task) {
    const dif_smoothed *matrix = run->matrix;
    return dif_parallel_ranges(ctx, matrix->rows, ROWS_PER_TASK,
                               dif_cost_scalar((double)(matrix->rows * matrix->columns)), task,
                               run);
}

static dif_status write_rows(dif_ctx *ctx, void *job, size_t first, size_t end) {
    const smoothing *from = job;
    const dif_smoothed *matrix = from->matrix;
    size_t size = dif_type_size(matrix->type);
    for (size_t row = first; row < end; row++) {
        dif_vector v = from->rows[row];
        size_t leading = v.index ? 0 : (size_t)v.count;
        memset(cell(matrix, row, leading), 0, (matrix->columns - leading) * size);
        if (!v.index) dif_vectors(ctx)->convert(&v, matrix->type, cell(matrix, row, 0));
        for (size_t i = 0; v.index && i < (size_t)v.count; i++) {
            dif_vector one = {(const char *)v.values + i * dif_type_size(v.type), NULL, 1, v.type};
            dif_vectors(ctx)->convert(&one, matrix->type,
                                      cell(matrix, row, (size_t)from->column_of[v.index[i]]));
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
        size_t column = (v.index ? (size_t)run->column_of[v.index[i]] : i) - first;
        if (column < input.width - 1) out[1 + column] = dif_value_at(v.values, v.type, i);
    }
}

static dif_status refine_columns(dif_ctx *ctx, const smoothing *run, const dif_filter *filter,
                                 size_t first, double least_norm, double tolerance) {
    const dif_smoothed *matrix = run->matrix;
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

dif_status dif_smooth(dif_ctx *ctx, dif_pool *pool, dif_filter *filter, const dif_vector *rows,
                      size_t dimension, double tolerance, dif_smoothed *out) {
    size_t n = filter->graph->nodes;
    DIF_SCRATCH(scratch);
    int32_t *column_of = dif_take_zeroed(ctx, &scratch, dimension, sizeof *column_of);
    smoothing run = {rows, column_of, out, .norms = dif_take(ctx, &scratch, n, sizeof(double))};
    DIF_TRY(scratch.status);
    *out = (dif_smoothed){.rows = n};
    DIF_TRY(choose_columns(ctx, pool, rows, dimension, column_of, out));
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
