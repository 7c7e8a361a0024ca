/* smooth.h: HX, for a matrix X with one row per node. */
#ifndef DIF_SMOOTH_H
#define DIF_SMOOTH_H

#include "core/filter/filter.h"

typedef struct {
    size_t rows, columns;
    /* The coordinate of each column, rising; NULL if they are 0, 1, 2, ... Columns that no row of X
     * lists are left out. */
    const int32_t *coordinates;
    dif_type type; /* DIF_FLOAT32 if the accuracy allows, else DIF_FLOAT64. */
    void *values;  /* Row by row. */
} dif_smoothed;

/* `rows` has a vector of this `dimension` for each node. If H is positive, each row of the result
 * is within `tolerance` of its own norm or its input's, where sums do not cancel; otherwise of the
 * largest row's. The result lives in `pool`. */
DIF_NODISCARD dif_status dif_smooth(dif_ctx *ctx, dif_pool *pool, dif_filter *filter,
                                    const dif_vector *rows, size_t dimension, double tolerance,
                                    dif_smoothed *out);

static inline dif_vector dif_smoothed_row(const dif_smoothed *matrix, size_t row) {
    return (dif_vector){(const char *)matrix->values +
                            row * matrix->columns * dif_type_size(matrix->type),
                        matrix->coordinates, (int32_t)matrix->columns, matrix->type};
}

#endif
