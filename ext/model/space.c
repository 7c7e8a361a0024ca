#include "ext/model/space.h"

static size_t stored_count(const space *where) {
    return where->stored ? where->stored->count : 0;
}

size_t space_dimension(const space *where) {
    return where->nodes->count + stored_count(where) + where->met.count;
}

key space_key(const space *where, size_t coordinate) {
    if (coordinate < where->nodes->count) return keyset_at(where->nodes, coordinate);
    coordinate -= where->nodes->count;
    return key_in_style(coordinate < stored_count(where)
                            ? keyset_at(where->stored, coordinate)
                            : keyset_at(&where->met, coordinate - stored_count(where)),
                        where->nodes->style);
}

/* Whether the nodes are consecutive integers that a SIGNAL_RANGE can name. */
static bool nodes_are_range(const keyset *nodes) {
    return nodes->count > 0 && !nodes->has_gaps && nodes->values[0] >= INT32_MIN &&
           nodes->values[0] <= INT32_MAX;
}

dif_status space_refuse_length(connection *conn, int32_t count, int32_t length) {
    return fail(conn,
                "the dense signal has %d values, but the others have %d; give them all one length",
                count, length);
}

static dif_status check_positions(space *where, const signal_view *signal) {
    connection *conn = where->conn;
    int32_t count = signal->vector.count;
    if (where->nodes->count > 0 || where->graph_name) {
        where->dense_length = (int32_t)where->nodes->count;
    } else if (where->dense_length == 0) {
        where->dense_length = count;
    }
    if (count != where->dense_length && !where->graph_name)
        return space_refuse_length(conn, count, where->dense_length);
    if (count != where->dense_length)
        return fail(conn, "the dense signal has %d %svalues, but graph %.200s has %d nodes; %s",
                    count, signal->is_plain_blob ? "float32 " : "", where->graph_name,
                    where->dense_length,
                    signal->is_plain_blob ? "for another type use diff_vector(blob, type)"
                                          : "give one value for each node, or name the nodes");
    if (where->nodes->text_bytes == 0 || where->allows_key_order) return DIF_OK;
    return fail(conn,
                "graph %.200s has text keys, so the order of a dense signal is easy to get "
                "wrong; name the nodes, or set dense=key_order to use the order of diff_nodes",
                where->graph_name);
}

dif_status space_place(space *where, key node, bool matters, int32_t *coordinate) {
    *coordinate = keyset_find(where->nodes, node);
    if (*coordinate >= 0 || where->unknown == UNKNOWN_IGNORE) return DIF_OK;
    size_t offset = where->nodes->count;
    int32_t number = where->stored ? keyset_find(where->stored, node) : -1;
    if (number < 0) {
        bool tolerated = where->unknown == UNKNOWN_ISOLATED;
        if (!tolerated && where->tolerates)
            DIF_TRY(where->tolerates(where->owner, node, &tolerated));
        if (!tolerated)
            return fail(where->conn,
                        "node %s is not in graph %.200s; add it, or set unknown=ignore "
                        "or unknown=isolated",
                        show_key(node).text, where->graph_name);
        if (!matters) return DIF_OK;
        if (space_dimension(where) >= INT32_MAX)
            return fail(where->conn, "over the limit of 2147483647 nodes");
        DIF_TRY(keyset_add(&where->conn->ctx, where->pool, &where->met, node, &number));
        offset += stored_count(where);
    }
    *coordinate = (int32_t)offset + number;
    return DIF_OK;
}

/* A vector that lists a good share of its coordinates is quicker, and no larger, with all of them.
 */
static dif_status densify(connection *conn, dif_pool *pool, dif_vector *vector) {
    size_t size = dif_type_size(vector->type);
    int32_t length = 0;
    for (int32_t i = 0; i < vector->count; i++) length = DIF_MAX(length, vector->index[i] + 1);
    if ((size_t)length * size > 2 * (size_t)vector->count * (size + sizeof(int32_t))) return DIF_OK;
    char *dense = dif_take_zeroed(&conn->ctx, pool, (size_t)length, size);
    DIF_TRY(pool->status);
    for (size_t i = 0; i < (size_t)vector->count; i++)
        memcpy(dense + (size_t)vector->index[i] * size, (const char *)vector->values + i * size,
               size);
    *vector = (dif_vector){dense, NULL, length, vector->type};
    return DIF_OK;
}

dif_status space_bind(space *where, dif_pool *pool, const signal_view *signal, dif_vector *out) {
    const keyset *nodes = where->nodes;
    size_t count = (size_t)signal->vector.count;
    *out = signal->vector;
    if (signal->form == SIGNAL_POSITIONAL) DIF_TRY(check_positions(where, signal));
    if (signal->form == SIGNAL_POSITIONAL
            ? count == nodes->count
            : signal->form == SIGNAL_RANGE && nodes_are_range(nodes) &&
                  signal->first == nodes->values[0] && count <= nodes->count)
        return DIF_OK;

    size_t size = dif_type_size(out->type);
    int32_t *index = dif_take(&where->conn->ctx, pool, count, sizeof *index + size);
    DIF_TRY(pool->status);
    char *values = (char *)(index + count);
    *out = (dif_vector){values, index, 0, out->type};
    signal_cursor cursor = {0};
    signal_entry entry;
    while (signal_next(signal, &cursor, &entry)) {
        if (entry.value == 0 && !signal->is_json_object) continue;
        int32_t coordinate = 0;
        DIF_TRY(space_place(where, entry.node, entry.value != 0, &coordinate));
        if (coordinate < 0 || entry.value == 0) continue;
        index[out->count] = coordinate;
        memcpy(values + (size_t)out->count++ * size,
               (const char *)signal->vector.values + (size_t)(cursor.at - 1) * size, size);
    }
    return densify(where->conn, pool, out);
}

dif_status space_read(space *where, dif_pool *pool, sqlite3_value *value, signal_view *signal,
                      dif_vector *out) {
    signal_view unwanted;
    if (!signal) signal = &unwanted;
    DIF_TRY(where->graph_name ? signal_read(where->conn, pool, value, where->nodes, signal)
                              : signal_read_alone(where->conn, pool, value, signal));
    return space_bind(where, pool, signal, out);
}

dif_status space_unbind(const space *where, dif_pool *pool, const dif_vector *vector,
                        signal_view *out) {
    size_t count = (size_t)vector->count;
    if (!vector->index && count <= where->nodes->count && nodes_are_range(where->nodes)) {
        *out = (signal_view){.form = SIGNAL_RANGE,
                             .vector = *vector,
                             .first = (int32_t)where->nodes->values[0],
                             .has_text_numbers = where->nodes->style == KEYS_TEXT};
        return DIF_OK;
    }
    size_t listed = 0;
    signal_entry *entries = dif_take(&where->conn->ctx, pool, count, sizeof *entries);
    DIF_TRY(pool->status);
    for (size_t i = 0; i < count; i++) {
        double value = dif_value_at(vector->values, vector->type, i);
        size_t coordinate = vector->index ? (size_t)vector->index[i] : i;
        if (value != 0) entries[listed++] = (signal_entry){space_key(where, coordinate), value};
    }
    return signal_from_entries(where->conn, pool, entries, listed, out);
}
