#include "ext/model/space.h"

static size_t stored_count(const node_space *space) {
    return space->stored ? space->stored->count : 0;
}

size_t space_dimension(const node_space *space) {
    return space->nodes->count + stored_count(space) + space->met.count;
}

key space_key(const node_space *space, size_t coordinate) {
    if (coordinate < space->nodes->count) return keyset_at(space->nodes, coordinate);
    coordinate -= space->nodes->count;
    return key_in_style(coordinate < stored_count(space)
                            ? keyset_at(space->stored, coordinate)
                            : keyset_at(&space->met, coordinate - stored_count(space)),
                        space->nodes->style);
}

static int by_key(const void *a, const void *b, void *space) {
    return key_compare(space_key(space, (size_t)*(const int32_t *)a),
                       space_key(space, (size_t)*(const int32_t *)b));
}

dif_status space_in_key_order(const node_space *space, dif_pool *pool, dif_coordinates *out) {
    size_t count = space_dimension(space);
    size_t ordered = DIF_MAX(space->nodes->count, 1);
    *out = (dif_coordinates){.count = count};
    while (ordered < count &&
           key_compare(space_key(space, ordered - 1), space_key(space, ordered)) < 0)
        ordered++;
    if (ordered >= count) return DIF_OK;
    int32_t *order = dif_take(&space->conn->ctx, pool, 2 * count, sizeof *order);
    DIF_TRY(pool->status);
    for (size_t i = 0; i < count; i++) order[i] = (int32_t)i;
    dif_os_sort(order, count, sizeof *order, by_key, (void *)space);
    for (size_t i = 0; i < count; i++) order[count + (size_t)order[i]] = (int32_t)i;
    *out = (dif_coordinates){count, order, order + count};
    return dif_poll(&space->conn->ctx);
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

static dif_status check_positions(node_space *space, const signal_view *signal) {
    connection *conn = space->conn;
    int32_t count = signal->vector.count;
    if (space->nodes->count > 0 || space->graph_name) {
        space->dense_length = (int32_t)space->nodes->count;
    } else if (space->dense_length == 0) {
        space->dense_length = count;
    }
    if (count != space->dense_length && !space->graph_name)
        return space_refuse_length(conn, count, space->dense_length);
    if (count != space->dense_length)
        return fail(conn, "the dense signal has %d %svalues, but graph %.200s has %d nodes; %s",
                    count, signal->is_plain_blob ? "float32 " : "", space->graph_name,
                    space->dense_length,
                    signal->is_plain_blob ? "for another type use diff_vector(blob, type)"
                                          : "give one value for each node, or name the nodes");
    if (space->nodes->text_bytes == 0 || space->allows_key_order) return DIF_OK;
    return fail(conn,
                "graph %.200s has text keys, so the order of a dense signal is easy to get "
                "wrong; name the nodes, or set dense=key_order to use the order of diff_nodes",
                space->graph_name);
}

dif_status space_place(node_space *space, key node, bool matters, int32_t *coordinate) {
    *coordinate = keyset_find(space->nodes, node);
    if (*coordinate >= 0 || space->unknown == UNKNOWN_IGNORE) return DIF_OK;
    size_t offset = space->nodes->count;
    int32_t number = space->stored ? keyset_find(space->stored, node) : -1;
    if (number < 0) {
        bool tolerated = space->unknown == UNKNOWN_ISOLATED;
        if (!tolerated && space->tolerates)
            DIF_TRY(space->tolerates(space->owner, node, &tolerated));
        if (!tolerated)
            return fail(space->conn,
                        "node %s is not in graph %.200s; add it, or set unknown=ignore "
                        "or unknown=isolated",
                        show_key(node).text, space->graph_name);
        if (!matters) return DIF_OK;
        if (space_dimension(space) >= INT32_MAX)
            return fail(space->conn, "over the limit of 2147483647 nodes");
        DIF_TRY(keyset_add(&space->conn->ctx, space->pool, &space->met, node, &number));
        offset += stored_count(space);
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

dif_status space_bind(node_space *space, dif_pool *pool, const signal_view *signal,
                      dif_vector *out) {
    const keyset *nodes = space->nodes;
    size_t count = (size_t)signal->vector.count;
    *out = signal->vector;
    if (signal->form == SIGNAL_POSITIONAL) DIF_TRY(check_positions(space, signal));
    if (signal->form == SIGNAL_POSITIONAL
            ? count == nodes->count
            : signal->form == SIGNAL_RANGE && nodes_are_range(nodes) &&
                  signal->first == nodes->values[0] && count <= nodes->count)
        return DIF_OK;

    size_t size = dif_type_size(out->type);
    int32_t *index = dif_take(&space->conn->ctx, pool, count, sizeof *index + size);
    DIF_TRY(pool->status);
    char *values = (char *)(index + count);
    *out = (dif_vector){values, index, 0, out->type};
    signal_cursor cursor = {0};
    signal_entry entry;
    while (signal_next(signal, &cursor, &entry)) {
        if (entry.value == 0 && !signal->is_json_object) continue;
        int32_t coordinate = 0;
        DIF_TRY(space_place(space, entry.node, entry.value != 0, &coordinate));
        if (coordinate < 0 || entry.value == 0) continue;
        index[out->count] = coordinate;
        memcpy(values + (size_t)out->count++ * size,
               (const char *)signal->vector.values + (size_t)(cursor.at - 1) * size, size);
    }
    return densify(space->conn, pool, out);
}

dif_status space_read(node_space *space, dif_pool *pool, sqlite3_value *value, signal_view *signal,
                      dif_vector *out) {
    signal_view unwanted;
    if (!signal) signal = &unwanted;
    DIF_TRY(space->graph_name ? signal_read(space->conn, pool, value, space->nodes, signal)
                              : signal_read_alone(space->conn, pool, value, signal));
    return space_bind(space, pool, signal, out);
}

dif_status space_unbind(const node_space *space, dif_pool *pool, const dif_vector *vector,
                        signal_view *out) {
    size_t count = (size_t)vector->count;
    if (!vector->index && count <= space->nodes->count && nodes_are_range(space->nodes)) {
        *out = (signal_view){.form = SIGNAL_RANGE,
                             .vector = *vector,
                             .first = (int32_t)space->nodes->values[0],
                             .has_text_numbers = space->nodes->style == KEYS_TEXT};
        return DIF_OK;
    }
    size_t listed = 0;
    signal_entry *entries = dif_take(&space->conn->ctx, pool, count, sizeof *entries);
    DIF_TRY(pool->status);
    for (size_t i = 0; i < count; i++) {
        double value = dif_value_at(vector->values, vector->type, i);
        size_t coordinate = vector->index ? (size_t)vector->index[i] : i;
        if (value != 0) entries[listed++] = (signal_entry){space_key(space, coordinate), value};
    }
    return signal_from_entries(space->conn, pool, entries, listed, out);
}
