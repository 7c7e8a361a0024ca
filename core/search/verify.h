/* verify.h: whether a loaded index describes its rows. */
#ifndef DIF_VERIFY_H
#define DIF_VERIFY_H

#include "core/search/index.h"

/* Sets `*wrong` to a row of the set `alive` that the index misdescribes, or to -1. Diffuses every
 * covered row again to compare its lengths, and searches for a sample to test the bounds. */
[[nodiscard]] dif_status dif_index_verify(dif_ctx *ctx, dif_index *index, const uint64_t *alive,
                                          int32_t *wrong);

#endif
