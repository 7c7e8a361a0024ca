/* smooth.h: HX, for a matrix X with one row per node. */
#ifndef DIF_SMOOTH_H
#define DIF_SMOOTH_H

#include "core/filter/filter.h"

/* Replaces `rows`, a vector for each node. If H is positive, each row of the result is within
 * `tolerance` of its own norm or its input's, where sums do not cancel; otherwise of the largest
 * row's. Its entries come in the order of the coordinates, may include zeros, and live in `pool`.
 */
[[nodiscard]] dif_status dif_smooth(dif_ctx *ctx, dif_pool *pool, dif_filter *filter,
                                    dif_vector *rows, dif_coordinates coordinates,
                                    double tolerance);

#endif
