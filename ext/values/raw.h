/* raw.h: dense signals from blobs of little-endian numbers. */
#ifndef EXT_RAW_H
#define EXT_RAW_H

#include "ext/values/signal.h"

/* The names of the types, ending in NULL. The first are those of dif_type, in its order. */
extern const char *const RAW_TYPES[];

/* The signal borrows from `raw`, or lives in `pool`. */
[[nodiscard]] dif_status raw_read(connection *conn, dif_pool *pool, span raw, int type,
                                  signal_view *out);

#endif
