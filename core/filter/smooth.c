#include "core/filter/smooth.h"

#include "core/filter/batch.h"
#include "core/simd/kernels.h"

#include <math.h>

static const double ACCURACY_OF_FLOATS = 1e-7;
enum { PREFETCHED_ROWS = 8, ALIKE_ROWS = 16 };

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
        ctx->kernels->vector->convert(&part, DIF_FLOAT64,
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
        ctx->kernels->vector->convert(&part, matrix->type, cell(matrix, row, slice->first));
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

/* The least and the most of the rows' largest entries, leaving out rows of zeros. */
typedef struct {
    double least, most;
} row_sizes;

static row_sizes size_up(const dif_vector *rows, size_t count) {
    row_sizes sizes = {INFINITY, 0};
    for (size_t row = 0; row < count; row++) {
        bool is_bytes = dif_type_size(rows[row].type) == 1;
        double largest = is_bytes && rows[row].count > 0 ? INT8_MAX : 0; /* Near enough. */
        for (size_t i = 0; !is_bytes && i < (size_t)rows[row].count; i++)
            largest = DIF_MAX(largest, fabs(dif_value_at(rows[row].values, rows[row].type, i)));
        if (largest > 0) sizes.least = DIF_MIN(sizes.least, largest);
        sizes.most = DIF_MAX(sizes.most, largest);
    }
    return sizes;
}

typedef struct {
    const dif_vector *rows;
    const int32_t *column_of;
    dif_smoothed *matrix;
} layout;

enum { ROWS_PER_TASK = 1024 };

static dif_status write_rows(dif_ctx *ctx, dif_worker *worker, void *job, size_t task) {
    const layout *from = job;
    const dif_smoothed *matrix = from->matrix;
    size_t size = dif_type_size(matrix->type);
    (void)worker;
    for (size_t row = task * ROWS_PER_TASK; row < DIF_MIN(matrix->rows, (task + 1) * ROWS_PER_TASK);
         row++) {
        dif_vector v = from->rows[row];
        size_t leading = v.index ? 0 : (size_t)v.count;
        memset(cell(matrix, row, leading), 0, (matrix->columns - leading) * size);
        if (!v.index) ctx->kernels->vector->convert(&v, matrix->type, cell(matrix, row, 0));
        for (size_t i = 0; v.index && i < (size_t)v.count; i++) {
            dif_vector one = {(const char *)v.values + i * dif_type_size(v.type), NULL, 1, v.type};
            ctx->kernels->vector->convert(&one, matrix->type,
                                          cell(matrix, row, (size_t)from->column_of[v.index[i]]));
        }
    }
    return DIF_OK;
}

dif_status dif_smooth(dif_ctx *ctx, dif_pool *pool, dif_filter *filter, const dif_vector *rows,
                      size_t count, size_t dimension, dif_accuracy accuracy, dif_smoothed *out) {
    DIF_SCRATCH(scratch);
    int32_t *column_of = dif_take_zeroed(ctx, &scratch, dimension, sizeof *column_of);
    DIF_TRY(scratch.status);
    row_sizes sizes = size_up(rows, count);
    bool narrow =
        accuracy.absolute >= ACCURACY_OF_FLOATS && sizes.least > 1e-20 && sizes.most < 1e20;
    /* A column's error is set by its large entries, and must not swamp the small rows. */
    if (sizes.most > ALIKE_ROWS * sizes.least)
        accuracy.absolute =
            DIF_MAX(accuracy.absolute * ALIKE_ROWS * sizes.least / sizes.most, DIF_ROUNDING);
    *out = (dif_smoothed){.rows = count, .type = narrow ? DIF_FLOAT32 : DIF_FLOAT64};
    DIF_TRY(choose_columns(ctx, pool, rows, dimension, column_of, out));
    out->values = dif_take(ctx, pool, count * out->columns, dif_type_size(out->type));
    DIF_TRY(pool->status);
    layout from = {rows, column_of, out};
    DIF_TRY(dif_parallel(ctx, dif_chunks(count, ROWS_PER_TASK),
                         1e-9 * (double)(count * out->columns), write_rows, &from));
    dif_batch batch = {.filter = filter,
                       .rows = count,
                       .count = out->columns,
                       .accuracy = accuracy,
                       .fill = fill,
                       .drain = drain,
                       .job = out,
                       .extra_seconds = 1e-9 * (double)count};
    return dif_batch_run(ctx, &batch);
}
