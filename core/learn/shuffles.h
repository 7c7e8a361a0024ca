/* shuffles.h: what the scores Hs would be if the values of s were shuffled within bins of nodes.
 *
 * For node i and bin b, leave i itself out. Let N be the bin's size, and S and C the sum of
 * H(i, j) over its nodes j and their sum of squared deviations. If s has the mean m and the
 * variance v over those nodes, then over all shuffles the score of i has
 *
 *     mean = H(i, i) s(i) + Σ_b m S        variance = Σ_b v C N / (N - 1)
 *
 * This holds what does not depend on s; zscores.h does the rest. */
#ifndef DIF_SHUFFLES_H
#define DIF_SHUFFLES_H

#include "core/filter/filter.h"

/* Node i's own bin is apart, since the m and v that go with it depend on i. */
typedef struct {
    double diagonal, sum, spread; /* H(i, i), S and C N / (N - 1) */
} dif_own_bin;

typedef struct {
    dif_pool pool;
    size_t nodes, bins;
    int32_t *bin_of;
    int32_t *by_bin, *bin_start; /* Bin b is by_bin[bin_start[b]] up to the next bin's start. */
    int32_t *place;              /* Each node's in `by_bin`. */
    double *sums, *spreads;      /* nodes × bins, row by row, with 0 for the own bin. */
    dif_own_bin *own;
    double error; /* Of an entry of H, besides rounding. */
} dif_shuffles;

/* Goes up the distinct degrees, and closes a bin once it has `least` nodes; a last, short bin joins
 * the one before. It takes a solve for each node of the largest component. */
[[nodiscard]] dif_status dif_shuffles_new(dif_ctx *ctx, dif_pool *pool, dif_filter *filter,
                                          size_t least, dif_shuffles **out);

#endif
