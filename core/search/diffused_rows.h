/* diffused_rows.h: Hx for many stored signals x at once. */
#ifndef DIF_DIFFUSED_ROWS_H
#define DIF_DIFFUSED_ROWS_H

#include "core/filter/filter.h"
#include "core/search/rows.h"

typedef struct {
    dif_rows *rows;
    const int32_t *list; /* The `count` rows to diffuse. */
    size_t count, dimension;
    double *values; /* Receives `dimension` values for each listed row. */
} dif_diffused_rows;

/* Each row's error is at most `tolerance` times the larger of ‖Hx‖ and ‖x‖. */
[[nodiscard]] dif_status dif_diffuse_rows(dif_ctx *ctx, dif_filter *filter, double tolerance,
                                          dif_diffused_rows *self);

#endif
