#include "ext/values/signal.h"

#include "core/simd/operations.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the stored format is little-endian");

/* Its first four bytes are a float32 NaN, so no valid plain vector starts this way. */
typedef struct {
    uint8_t form_and_type;
    uint8_t magic[3];
    int32_t count;
    int32_t first_or_integers;
} blob_header;
static const uint8_t MAGIC[3] = {0xd1, 0xff, 0x7f};
enum { TEXT_NUMBERS = 0x40, OWN_SPELLINGS = 0x80 }; /* Flags in the first byte. */

static dif_status require_finite(connection *conn, const dif_vector *vector) {
    if (dif_vectors(&conn->ctx)->is_within(vector, DBL_MAX)) return DIF_OK;
    size_t at = 0;
    while (isfinite(dif_value_at(vector->values, vector->type, at))) at++;
    return fail(conn, "the signal has %s at position %zu; values must be finite",
                isnan(dif_value_at(vector->values, vector->type, at)) ? "NaN" : "infinity", at);
}

dif_status signal_from_raw(connection *conn, span raw, dif_type type, signal_view *out) {
    size_t size = dif_type_size(type);
    if (raw.count % size != 0)
        return fail(conn,
                    "a blob of %zu bytes is not a whole number of float%zu values; name its "
                    "type with diff_vector(blob, type)",
                    raw.count, 8 * size);
    *out = (signal_view){.vector = {raw.bytes, NULL, (int32_t)(raw.count / size), type}};
    return require_finite(conn, &out->vector);
}

static bool keys_are_sound(const signal_view *signal) {
    size_t offset = (size_t)signal->integers * sizeof(int64_t);
    if (signal->integers < 0 || signal->integers > signal->vector.count ||
        offset > signal->keys.count)
        return false;
    for (int32_t i = signal->integers; i < signal->vector.count; i++) {
        size_t length = strnlen(signal->keys.bytes + offset, signal->keys.count - offset);
        offset += length + 1;
        if (length == 0 || length > LONGEST_KEY || offset > signal->keys.count) return false;
    }
    for (int32_t i = 0; signal->spellings && i < signal->integers; i++)
        if (signal->spellings[i] > LAST_SPELLING) return false;
    signal_cursor cursor = {0};
    signal_entry entry;
    for (key last = {.kind = KEY_NONE}; signal_next(signal, &cursor, &entry); last = entry.node)
        if (key_compare(last, entry.node) >= 0) return false;
    return offset == signal->keys.count;
}

static bool is_signal_blob(span blob) {
    return blob.count > sizeof MAGIC && memcmp(blob.bytes + 1, MAGIC, sizeof MAGIC) == 0;
}

static bool split_blob(span blob, signal_view *out) {
    blob_header header;
    if (blob.count < sizeof header || !is_signal_blob(blob)) return false;
    memcpy(&header, blob.bytes, sizeof header);
    unsigned form = header.form_and_type >> 4 & 3;
    unsigned type = header.form_and_type & 15;
    if (form > SIGNAL_LIST || type > DIF_FLOAT64 || header.count < 0) return false;
    size_t keys_at = sizeof header + (size_t)header.count * dif_type_size((dif_type)type);
    if (keys_at > blob.count) return false;
    *out = (signal_view){.form = (signal_form)form,
                         .vector = {blob.bytes + sizeof header, NULL, header.count, (dif_type)type},
                         .first = form == SIGNAL_RANGE ? header.first_or_integers : 0,
                         .integers = form == SIGNAL_LIST ? header.first_or_integers : 0,
                         .keys = {blob.bytes + keys_at, blob.count - keys_at},
                         .has_text_numbers = header.form_and_type & TEXT_NUMBERS};
    bool has_spellings = header.form_and_type & OWN_SPELLINGS;
    if (form != SIGNAL_LIST) return !has_spellings && out->keys.count == 0;
    if (has_spellings && (size_t)out->integers > out->keys.count) return false;
    if (has_spellings) out->keys.count -= (size_t)out->integers;
    if (!keys_are_sound(out)) return false;
    if (has_spellings) out->spellings = (const uint8_t *)out->keys.bytes + out->keys.count;
    return true;
}

static dif_status signal_decode(connection *conn, span blob, signal_view *out) {
    if (split_blob(blob, out)) return require_finite(conn, &out->vector);
    return fail(conn,
                "the signal blob of %zu bytes is damaged or cut short; make it again from its "
                "source",
                blob.count);
}

dif_status signal_read_stored(connection *conn, sqlite3_value *value, signal_view *out) {
    span blob = {"", 0};
    if (sqlite3_value_type(value) == SQLITE_BLOB)
        DIF_TRY(sql_bytes(conn, value, &blob.bytes, &blob.count));
    DIF_TRY(signal_decode(conn, blob, out));
    return out->form == SIGNAL_POSITIONAL ? fail(conn, "its signal has no keys") : DIF_OK;
}

dif_status signal_from_blob(connection *conn, span blob, signal_view *out) {
    if (is_signal_blob(blob)) return signal_decode(conn, blob, out);
    DIF_TRY(signal_from_raw(conn, blob, DIF_FLOAT32, out));
    out->is_plain_blob = true;
    return DIF_OK;
}

static size_t value_bytes(const signal_view *signal) {
    return (size_t)signal->vector.count * dif_type_size(signal->vector.type);
}

size_t signal_size(const signal_view *signal) {
    return sizeof(blob_header) + value_bytes(signal) + signal->keys.count +
           (signal->spellings ? (size_t)signal->integers : 0);
}

void signal_encode(const signal_view *signal, char *out) {
    unsigned flags = signal->spellings ? OWN_SPELLINGS : signal->has_text_numbers * TEXT_NUMBERS;
    blob_header header = {(uint8_t)(flags | signal->form << 4 | signal->vector.type),
                          {MAGIC[0], MAGIC[1], MAGIC[2]},
                          signal->vector.count,
                          signal->form == SIGNAL_LIST ? signal->integers : signal->first};
    memcpy(out, &header, sizeof header);
    out += sizeof header;
    if (signal->vector.count > 0) memcpy(out, signal->vector.values, value_bytes(signal));
    if (signal->keys.count > 0)
        memcpy(out + value_bytes(signal), signal->keys.bytes, signal->keys.count);
    if (signal->spellings)
        memcpy(out + value_bytes(signal) + signal->keys.count, signal->spellings,
               (size_t)signal->integers);
}

dif_status signal_result_spelled(connection *conn, sqlite3_context *result, sqlite3_value *stored,
                                 bool as_text) {
    span blob = {"", 0};
    if (sqlite3_value_type(stored) == SQLITE_BLOB)
        DIF_TRY(sql_bytes(conn, stored, &blob.bytes, &blob.count));
    if (!is_signal_blob(blob) || as_text == ((*blob.bytes & TEXT_NUMBERS) != 0)) {
        sqlite3_result_value(result, stored);
        return DIF_OK;
    }
    unsigned char *copy = sqlite3_malloc64(blob.count);
    if (!copy) return fail_no_memory(conn);
    memcpy(copy, blob.bytes, blob.count);
    *copy ^= TEXT_NUMBERS;
    sqlite3_result_blob64(result, copy, blob.count, sqlite3_free);
    return DIF_OK;
}

static int by_node(const void *a, const void *b) {
    return key_compare(((const signal_entry *)a)->node, ((const signal_entry *)b)->node);
}

dif_status signal_from_entries(connection *conn, dif_pool *pool, signal_entry *entries,
                               size_t count, signal_view *out) {
    size_t key_bytes = 0;
    bool sorted = true;
    for (size_t i = 0; i < count; i++) {
        key_bytes +=
            entries[i].node.kind == KEY_TEXT ? entries[i].node.text.count + 1 : sizeof(int64_t);
        sorted = sorted && (i == 0 || by_node(&entries[i - 1], &entries[i]) < 0);
    }
    if (!sorted) qsort(entries, count, sizeof *entries, by_node);
    double *values = dif_take(&conn->ctx, pool, count * (sizeof(double) + 1) + key_bytes, 1);
    DIF_TRY(pool->status);
    char *keys = (char *)(values + count);
    uint8_t *spellings = (uint8_t *)keys + key_bytes;
    *out = (signal_view){.form = SIGNAL_LIST,
                         .vector = {values, NULL, (int32_t)count, DIF_FLOAT64},
                         .keys = {keys, key_bytes}};
    for (size_t i = 0; i < count; i++) {
        const key *node = &entries[i].node;
        values[i] = entries[i].value;
        if (node->kind == KEY_TEXT) {
            memcpy(keys, node->text.bytes, node->text.count);
            keys += node->text.count;
            *keys++ = 0;
        } else {
            memcpy(keys, &node->integer, sizeof(int64_t));
            keys += sizeof(int64_t);
            spellings[out->integers++] = node->spelling;
            if (node->spelling > SPELLED_TEXT || node->spelling != *spellings)
                out->spellings = spellings;
            out->has_text_numbers = *spellings == SPELLED_TEXT;
        }
    }
    return DIF_OK;
}

dif_status signal_spell_for_format_1(connection *conn, dif_pool *pool, signal_view *signal) {
    if (signal->spellings) {
        size_t count = (size_t)signal->vector.count;
        signal_entry *entries = dif_take(&conn->ctx, pool, count, sizeof *entries);
        char (*rooms)[SPELLING_ROOM] = dif_take(&conn->ctx, pool, count, sizeof *rooms);
        DIF_TRY(pool->status);
        signal_cursor cursor = {0};
        for (size_t i = 0; signal_next(signal, &cursor, &entries[i]); i++)
            if (key_is_text_in_format_1(entries[i].node))
                entries[i].node = key_as_written(entries[i].node, rooms[i]);
        DIF_TRY(signal_from_entries(conn, pool, entries, count, signal));
    }
    signal_spell_alike(signal, false);
    return DIF_OK;
}

static dif_status drop_zeros(connection *conn, dif_pool *pool, signal_view *signal,
                             size_t nonzero) {
    signal_entry *entries = dif_take(&conn->ctx, pool, nonzero + 1, sizeof *entries);
    DIF_TRY(pool->status);
    signal_cursor cursor = {0};
    for (size_t kept = 0; signal_next(signal, &cursor, &entries[kept]);)
        kept += entries[kept].value != 0;
    return signal_from_entries(conn, pool, entries, nonzero, signal);
}

dif_status signal_compact(connection *conn, dif_pool *pool, signal_view *signal) {
    const dif_vector_loops *loops = dif_vectors(&conn->ctx);
    dif_type type = DIF_FLOAT64;
    int32_t nonzero = 0;
    if (!loops->classify(&signal->vector, &type, &nonzero))
        return fail(conn, "the result exceeds 1e308; scale the signal down");
    /* A range is quicker to read, so it stays unless a list is much smaller. */
    size_t list_bytes = (size_t)nonzero * (dif_type_size(type) + sizeof(int64_t));
    size_t range_bytes = (size_t)signal->vector.count * dif_type_size(type);
    if (signal->form == SIGNAL_LIST
            ? nonzero < signal->vector.count
            : signal->form == SIGNAL_RANGE && 3 * list_bytes + 64 < range_bytes)
        DIF_TRY(drop_zeros(conn, pool, signal, (size_t)nonzero));
    if (type == signal->vector.type) return DIF_OK;
    void *narrow = dif_take(&conn->ctx, pool, (size_t)signal->vector.count, dif_type_size(type));
    DIF_TRY(pool->status);
    loops->convert(&signal->vector, type, narrow);
    signal->vector.values = narrow;
    signal->vector.type = type;
    return DIF_OK;
}
