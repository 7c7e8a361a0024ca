/* ahead.h: indexes rows on other threads while the host is still appending them. */
#ifndef DIF_AHEAD_H
#define DIF_AHEAD_H

#include "core/search/index.h"

/* Starts on the next few milliseconds' worth of rows, unless the last are still under way, and
 * returns at once. The values of the rows must stay where they are. It only spares
 * dif_index_extend work, so where it cannot help it does nothing. */
DIF_NODISCARD dif_status dif_ahead_continue(dif_ctx *ctx, dif_index *index);

/* For index.c: waits, and takes over what has been done. Whether that gave the index a screen. */
bool dif_ahead_end(dif_index *index);

#endif
