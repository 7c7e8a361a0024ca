/* seeding.h: the first centres of k-means, by greedy k-means++ (Arthur and Vassilvitskii, 2007). */
#ifndef DIF_SEEDING_H
#define DIF_SEEDING_H

#include "core/learn/points.h"

/* A few trials for each of this many starts fill one panel of centres. */
enum { DIF_STARTS_SEEDED_TOGETHER = 4 };

/* Chooses k distinct points for each start, into out[start * k] on. DIF_INVALID if there are fewer.
 * A start's points depend on `seed` and its own number, not on how many starts there are. */
[[nodiscard]] dif_status dif_choose_seeds(dif_ctx *ctx, const dif_points *points, size_t k,
                                          size_t starts, uint64_t seed, int32_t *out);

#endif
