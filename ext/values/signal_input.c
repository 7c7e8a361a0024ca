#include "ext/values/signal_input.h"

#include "ext/values/json.h"

static dif_status read_number(connection *conn, const key *node, sqlite3_value *value,
                              double *out) {
    bool is_number = false;
    DIF_TRY(value_to_number(conn, value, out, &is_number));
    if (is_number) return DIF_OK;
    return fail(conn, "node %s has the value %s; use a finite number, with a decimal point",
                show_key(*node).text, show_value(value).text);
}

dif_status signal_builder_add(connection *conn, dif_pool *pool, signal_builder *builder, key node,
                              sqlite3_value *value) {
    double number = 0;
    int32_t at = 0;
    size_t before = builder->nodes.count;
    DIF_TRY(read_number(conn, &node, value, &number));
    DIF_TRY(dif_reserve(&conn->ctx, pool, &builder->values, before + 1));
    DIF_TRY(keyset_add(&conn->ctx, pool, &builder->nodes, node, &at));
    if ((size_t)at < before && builder->values[at] != number)
        return fail(conn,
                    "node %s has two values, %s and %s; keep one, or combine them first with "
                    "GROUP BY",
                    show_key(node).text, show_number(builder->values[at]).text,
                    show_number(number).text);
    builder->values[at] = number;
    return DIF_OK;
}

dif_status signal_builder_finish(connection *conn, dif_pool *pool, const signal_builder *builder,
                                 signal_view *out) {
    signal_entry *entries = dif_take(&conn->ctx, pool, builder->nodes.count, sizeof *entries);
    DIF_TRY(pool->status);
    for (size_t i = 0; i < builder->nodes.count; i++)
        entries[i] = (signal_entry){keyset_at(&builder->nodes, i), builder->values[i]};
    return signal_from_entries(conn, pool, entries, builder->nodes.count, out);
}

typedef struct {
    dif_pool *pool;
    signal_builder builder;
    int32_t elements;
    const keyset *nodes; /* The graph's, or NULL. */
} json_signal;

static dif_status add_member(connection *conn, void *state, sqlite3_value *name,
                             sqlite3_value *member) {
    json_signal *parsed = state;
    key node;
    DIF_TRY(key_require(conn, name, "a node", &node));
    /* JSON member names are always text, so "7" means the integer. */
    if (!key_is_text_in_format_1(node)) node.spelling = SPELLED_INTEGER;
    /* A graph of format 1 can have both 7 and '7.00'. */
    bool may_be_text = parsed->nodes && key_is_text_in_format_1(node);
    int32_t number = may_be_text ? keyset_find(parsed->nodes, node) : -1;
    if (number >= 0) node = keyset_at(parsed->nodes, (size_t)number);
    return signal_builder_add(conn, parsed->pool, &parsed->builder, node, member);
}

static dif_status add_element(connection *conn, void *state, sqlite3_value *,
                              sqlite3_value *member) {
    json_signal *parsed = state;
    int32_t at = parsed->elements++;
    DIF_TRY(dif_reserve(&conn->ctx, parsed->pool, &parsed->builder.values, (size_t)at + 1));
    dif_status status = read_number(conn, &(key){.kind = KEY_INTEGER, .integer = at}, member,
                                    &parsed->builder.values[at]);
    if (status != DIF_INVALID || at > 0 || sqlite3_value_type(member) != SQLITE_TEXT) return status;
    return fail(conn,
                "node 0 has the value %s; an array holds a number for each node, so to list nodes "
                "write an object, such as '{\"a\": 1, \"b\": 1}'",
                show_value(member).text);
}

dif_status signal_read(connection *conn, dif_pool *pool, sqlite3_value *value, const keyset *nodes,
                       signal_view *out) {
    json_value json;
    DIF_TRY(json_open(conn, value, &json));
    char opening = json.opening;
    if (!opening && sqlite3_value_type(value) == SQLITE_BLOB)
        return signal_from_blob(conn, json.source, out);
    if (!opening)
        return fail(conn,
                    "the signal is %s; use a JSON object or array, a float32 blob, or the "
                    "result of diff_signal or diff_vector",
                    show_value(value).text);
    json_signal parsed = {.pool = pool, .nodes = nodes};
    DIF_TRY(
        json_visit(conn, json, "the signal", opening == '{' ? add_member : add_element, &parsed));
    if (opening == '[') {
        const void *values = parsed.elements > 0 ? (const void *)parsed.builder.values : "";
        *out = (signal_view){.vector = {values, NULL, parsed.elements, DIF_FLOAT64}};
        return DIF_OK;
    }
    DIF_TRY(signal_builder_finish(conn, pool, &parsed.builder, out));
    out->is_json_object = true;
    return DIF_OK;
}

dif_status signal_read_alone(connection *conn, dif_pool *pool, sqlite3_value *value,
                             signal_view *out) {
    DIF_TRY(signal_read(conn, pool, value, NULL, out));
    if (!out->is_plain_blob) return DIF_OK;
    return fail(conn,
                "no graph fixes the length of %s, so its type is unknown; wrap it as "
                "diff_vector(blob, 'float32'), or 'float64', 'uint8' or 'int8'",
                show_value(value).text);
}
