/* signal_input.h: signals from what users write: JSON, blobs and rows. */
#ifndef EXT_SIGNAL_INPUT_H
#define EXT_SIGNAL_INPUT_H

#include "ext/values/signal.h"

/* Any form of signal, for a graph with these nodes. */
[[nodiscard]] dif_status signal_read(connection *conn, dif_pool *pool, sqlite3_value *value,
                                     const keyset *nodes, signal_view *out);
/* The same where no graph fixes the length, so that a plain blob's type would be a guess. */
[[nodiscard]] dif_status signal_read_alone(connection *conn, dif_pool *pool, sqlite3_value *value,
                                           signal_view *out);

/* Gathers (node, value) pairs of SQL values. Starts zeroed. */
typedef struct {
    keyset nodes;
    double *values;
} signal_builder;
[[nodiscard]] dif_status signal_builder_add(connection *conn, dif_pool *pool,
                                            signal_builder *builder, key node,
                                            sqlite3_value *value);
[[nodiscard]] dif_status signal_builder_finish(connection *conn, dif_pool *pool,
                                               const signal_builder *builder, signal_view *out);

#endif
