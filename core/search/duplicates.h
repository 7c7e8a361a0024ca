/* duplicates.h: identical rows, of which a search needs only the first few. */
#ifndef DIF_DUPLICATES_H
#define DIF_DUPLICATES_H

#include "core/search/index.h"
#include "core/search/request.h"

/* Without this, each of n identical rows would measure all n, since they tie.
 *
 * Narrows the search's candidates to those that can come back; the new set lives in `pool`.
 * Duplicates outside that set have the same neighbours, so `stand_in`, by row, is set to one of
 * them for each, and for any other row to itself. */
[[nodiscard]] dif_status dif_thin_duplicates(dif_ctx *ctx, dif_pool *pool, const dif_index *index,
                                             dif_search *search, int32_t *stand_in);

#endif
