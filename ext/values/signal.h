/* signal.h: a signal by node key, independent of any graph, and its blob; see docs/format.md. */
#ifndef EXT_SIGNAL_H
#define EXT_SIGNAL_H

#include "ext/values/keyset.h"

/* The values are part of the stored format. */
typedef enum {
    SIGNAL_POSITIONAL, /* Dense: one value for each of a graph's nodes, in key order. */
    SIGNAL_RANGE,      /* On the integer keys from `first` up. */
    SIGNAL_LIST,       /* On the listed keys, in key order. */
} signal_form;

/* Borrows from the value it was read from, or lives in a pool. Its values are finite. */
typedef struct {
    signal_form form;
    dif_vector vector; /* Without an index. */
    int32_t first;
    int32_t integers; /* `keys` holds this many 64-bit integers, then NUL-terminated texts. */
    span keys;
    bool is_plain_blob;
    bool is_json_object; /* Its nodes are checked against a graph even where the value is 0. */
    /* A spelling for each whole-number node, or NULL if `has_text_numbers` decides for all. */
    const uint8_t *spellings;
    bool has_text_numbers;
} signal_view;

/* A signal blob, or else plain float32. */
[[nodiscard]] dif_status signal_from_blob(connection *conn, span blob, signal_view *out);
/* What a table stores: a signal blob that carries its keys. DIF_INVALID for anything else. */
[[nodiscard]] dif_status signal_read_stored(connection *conn, sqlite3_value *value,
                                            signal_view *out);
/* A positional signal of little-endian numbers. */
[[nodiscard]] dif_status signal_from_raw(connection *conn, span raw, dif_type type,
                                         signal_view *out);

size_t signal_size(const signal_view *signal);
void signal_encode(const signal_view *signal, char *out);

static inline void signal_spell_alike(signal_view *signal, bool as_text) {
    signal->spellings = NULL;
    signal->has_text_numbers = as_text;
}
/* Spells the nodes as format 1 did: whole numbers as integers, but '7.00' as text of its own. */
[[nodiscard]] dif_status signal_spell_for_format_1(connection *conn, dif_pool *pool,
                                                   signal_view *signal);
/* Returns a stored blob with its whole-number nodes all text or all integers. */
[[nodiscard]] dif_status signal_result_spelled(connection *conn, sqlite3_context *result,
                                               sqlite3_value *stored, bool as_text);

/* Rewrites the signal in its smallest exact form. */
[[nodiscard]] dif_status signal_compact(connection *conn, dif_pool *pool, signal_view *signal);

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
    out->node.spelling = signal->has_text_numbers;
    out->node.integer = (int64_t)signal->first + at;
    if (signal->form != SIGNAL_LIST) return true;
    const char *listed = signal->keys.bytes + cursor->key_offset;
    if (at < signal->integers) {
        memcpy(&out->node.integer, listed, sizeof(int64_t));
        cursor->key_offset += sizeof(int64_t);
        if (signal->spellings) out->node.spelling = signal->spellings[at];
    } else {
        out->node.kind = KEY_TEXT;
        out->node.text = (span){listed, strlen(listed)};
        cursor->key_offset += out->node.text.count + 1;
    }
    return true;
}

/* A list from entries with distinct nodes, which this sorts. */
[[nodiscard]] dif_status signal_from_entries(connection *conn, dif_pool *pool,
                                             signal_entry *entries, size_t count, signal_view *out);

#endif
