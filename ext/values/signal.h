/* signal.h: a signal as SQL holds it, before it meets a graph, and its blob; see docs/format.md. */
#ifndef EXT_SIGNAL_H
#define EXT_SIGNAL_H

#include "ext/values/keyset.h"

/* The values are part of the stored format. */
typedef enum {
    SIGNAL_POSITIONAL, /* One value for each node of whatever graph it meets, in key order. */
    SIGNAL_RANGE,      /* On the integer keys from `first` up. */
    SIGNAL_LIST,       /* On the listed keys, which rise. */
} signal_form;

/* Borrows from the value it was read from, or lives in a pool. Its values are finite. */
typedef struct {
    signal_form form;
    dif_vector vector; /* Without an index. */
    int32_t first;
    int32_t integers; /* `keys` holds this many 64-bit integers, then NUL-terminated texts. */
    span keys;
    bool is_plain_blob;
    bool names_its_zeros; /* It was typed as JSON, so even a node whose value is 0 was meant. */
} signal_view;

/* A signal blob, or else plain float32. */
DIF_NODISCARD dif_status signal_from_blob(connection *conn, span blob, signal_view *out);
/* What a table stores: a signal blob that carries its keys. DIF_INVALID for anything else. */
DIF_NODISCARD dif_status signal_read_stored(connection *conn, sqlite3_value *value,
                                            signal_view *out);
/* A positional signal of little-endian numbers. */
DIF_NODISCARD dif_status signal_from_raw(connection *conn, span raw, dif_type type,
                                         signal_view *out);

size_t signal_size(const signal_view *signal);
void signal_encode(const signal_view *signal, char *out);

/* Rewrites the signal in its smallest exact form. */
DIF_NODISCARD dif_status signal_compact(connection *conn, dif_pool *pool, signal_view *signal);

typedef struct {
    key node;
    double value;
} signal_entry;

/* Goes through the entries in key order, zeros included. Starts zeroed. */
typedef struct {
    int32_t at;
    size_t key_offset;
} signal_cursor;
static inline bool signal_next(const signal_view *signal, signal_cursor *cursor,
                               signal_entry *out) {
    if (cursor->at >= signal->vector.count) return false;
    int32_t at = cursor->at++;
    out->value = dif_value_at(signal->vector.values, signal->vector.type, (size_t)at);
    out->node.kind = KEY_INTEGER;
    out->node.integer = (int64_t)signal->first + at;
    if (signal->form != SIGNAL_LIST) return true;
    const char *listed = signal->keys.bytes + cursor->key_offset;
    if (at < signal->integers) {
        memcpy(&out->node.integer, listed, sizeof(int64_t));
        cursor->key_offset += sizeof(int64_t);
    } else {
        out->node.kind = KEY_TEXT;
        out->node.text = (span){listed, strlen(listed)};
        cursor->key_offset += out->node.text.count + 1;
    }
    return true;
}

/* A list from entries with distinct nodes, which this sorts. */
DIF_NODISCARD dif_status signal_from_entries(connection *conn, dif_pool *pool,
                                             signal_entry *entries, size_t count, signal_view *out);

#endif
