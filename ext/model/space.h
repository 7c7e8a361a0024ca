/* space.h: between a signal's node keys and the core's coordinates.
 *
 * Coordinates number the graph's nodes, then the isolated nodes that a table's rows brought in,
 * then those that this space met itself. */
#ifndef EXT_SPACE_H
#define EXT_SPACE_H

#include "ext/values/options.h"
#include "ext/values/signal_input.h"

typedef struct node_space {
    connection *conn;
    dif_pool *pool; /* Holds `met`. */
    const keyset *nodes;
    const keyset *stored; /* May be NULL, and must not grow while the space is in use. */
    keyset met;
    const char *graph_name; /* NULL where there is no graph; `nodes` are then 0, 1, 2, ... */
    int unknown;            /* An UNKNOWN_ value. */
    bool allows_key_order;
    int32_t dense_length; /* Fixed by the first dense signal, if `nodes` cannot fix it. */
    /* Optional: under UNKNOWN_ERROR, whether a node counts as isolated all the same. */
    dif_status (*tolerates)(void *owner, key node, bool *tolerated);
    void *owner;
} node_space;

size_t space_dimension(const node_space *space);
key space_key(const node_space *space, size_t coordinate);
/* The coordinates in key order, which the nodes outside the graph need not be. */
[[nodiscard]] dif_status space_in_key_order(const node_space *space, dif_pool *pool,
                                            dif_coordinates *out);

/* The error for a dense signal of `count` values, where no graph is and the others have `length`.
 */
dif_status space_refuse_length(connection *conn, int32_t count, int32_t length);

/* A node's coordinate, or -1 to leave it out. A node that has none yet gets one only if it
 * `matters`. */
[[nodiscard]] dif_status space_place(node_space *space, key node, bool matters,
                                     int32_t *coordinate);
/* The vector borrows from the signal, or lives in `pool`. */
[[nodiscard]] dif_status space_bind(node_space *space, dif_pool *pool, const signal_view *signal,
                                    dif_vector *out);
/* Reads any form of signal and binds it. `signal` may be NULL. */
[[nodiscard]] dif_status space_read(node_space *space, dif_pool *pool, sqlite3_value *value,
                                    signal_view *signal, dif_vector *out);

/* The way back: a signal that carries its keys. It borrows from the vector, or lives in `pool`. */
[[nodiscard]] dif_status space_unbind(const node_space *space, dif_pool *pool,
                                      const dif_vector *vector, signal_view *out);

#endif
