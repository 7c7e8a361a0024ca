/* top.h: the k largest of an array's values, with near ties in order of position. */
#ifndef DIF_TOP_H
#define DIF_TOP_H

#include "core/base/context.h"
#include "core/base/heap.h"

/* A value ties with a larger one x if it is within max(relative·|x|, absolute) of it. If
 * `most_relative` is not 0, the margin is at most that times |x|. Zeroed, only equal values tie. */
typedef struct {
    double relative, absolute, most_relative;
} dif_ties;

/* Fills `out`, which has room for k, from the largest value down, leaving out NaN. Each group of
 * values that tie with the largest one left comes in order of position, and has that one as its
 * key. O(count log k). */
[[nodiscard]] dif_status dif_top(dif_ctx *ctx, const double *values, size_t count, size_t k,
                                 dif_ties ties, dif_keyed *out, size_t *found);

#endif
