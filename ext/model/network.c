#include "ext/model/network.h"

#include <math.h>

/* Until the nodes are numbered, an edge's end is the node itself if that is a small integer, which
 * saves hashing it, and otherwise -1 less its number in `others`. A weight of 0 only brings nodes.
 */
typedef struct {
    connection *conn;
    dif_pool pool;
    keyset others;
    int32_t largest; /* Of the small integers, or -1. */
    dif_edge *edges;
    size_t count, capacity;
} edge_list;

static dif_status read_end(edge_list *list, sqlite3_value *value, int type, int32_t *end) {
    connection *conn = list->conn;
    int64_t integer = type == SQLITE_INTEGER ? sqlite3_value_int64(value) : -1;
    if (integer >= 0 && integer < INT32_MAX) {
        *end = (int32_t)integer;
        list->largest = DIF_MAX(list->largest, *end);
        return DIF_OK;
    }
    key node;
    dif_status status = key_require(conn, value, "node", &node);
    if (status == DIF_INVALID ||
        (status == DIF_OK && (node.kind == KEY_TEXT) != (type == SQLITE_TEXT)) ||
        type == SQLITE_FLOAT)
        return fail_corrupt(conn, "an edge has the node %s", show_value(value).text);
    DIF_TRY(status);
    DIF_TRY(keyset_add(&conn->ctx, &list->pool, &list->others, node, end));
    *end = -1 - *end;
    return DIF_OK;
}

static dif_status read_edge(void *state, sqlite3_value **row) {
    edge_list *list = state;
    dif_edge edge = {0};
    int dst_type = sqlite3_value_type(row[1]);
    DIF_TRY(read_end(list, row[0], sqlite3_value_type(row[0]), &edge.a));
    edge.b = edge.a;
    if (dst_type != SQLITE_NULL) {
        DIF_TRY(read_end(list, row[1], dst_type, &edge.b));
        edge.weight =
            sqlite3_value_type(row[2]) == SQLITE_FLOAT ? sqlite3_value_double(row[2]) : -1;
        if (edge.weight < 0 || !isfinite(edge.weight))
            return fail_corrupt(list->conn, "an edge has the weight %s", show_value(row[2]).text);
    }
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 256;
        DIF_TRY(dif_reserve(&list->conn->ctx, &list->pool, &list->edges, list->capacity));
    }
    list->edges[list->count++] = edge;
    return DIF_OK;
}

/* Integers too thinly spread for a table with a place for each go with the other keys. */
static dif_status hash_integers(dif_ctx *ctx, edge_list *list) {
    for (size_t e = 0; e < 2 * list->count; e++) {
        int32_t *end = e % 2 ? &list->edges[e / 2].b : &list->edges[e / 2].a;
        DIF_TRY(dif_poll_sometimes(ctx, e));
        if (*end < 0) continue;
        DIF_TRY(keyset_add(ctx, &list->pool, &list->others, integer_key(*end), end));
        *end = -1 - *end;
    }
    list->largest = -1;
    return DIF_OK;
}

static dif_status number_in_key_order(dif_ctx *ctx, edge_list *list, network *built) {
    if (list->largest > 0 && (size_t)list->largest > 8 * list->count)
        DIF_TRY(hash_integers(ctx, list));
    size_t others = list->others.count;
    int32_t *sorted = dif_take(ctx, &list->pool, others, sizeof *sorted);
    int32_t *position =
        dif_take_zeroed(ctx, &list->pool, others + (size_t)(list->largest + 1), sizeof *position);
    DIF_TRY(list->pool.status);
    position += others; /* So that any end is an index. */
    for (size_t e = 0; e < list->count; e++)
        position[list->edges[e].a] = position[list->edges[e].b] = true;
    for (size_t i = 0; i < others; i++) sorted[i] = (int32_t)i;
    DIF_TRY(keyset_sort(ctx, &list->others, sorted, others));
    size_t other = 0;
    for (int32_t small = 0; small <= list->largest || other < others;) {
        key node = other < others ? keyset_at(&list->others, (size_t)sorted[other])
                                  : integer_key(INT32_MAX);
        bool is_small = small <= list->largest && !(node.kind == KEY_INTEGER && node.integer < 0);
        int32_t end = is_small ? small++ : -1 - sorted[other++];
        DIF_TRY(dif_poll_sometimes(ctx, (size_t)small + other));
        if (position[end])
            DIF_TRY(keyset_add(ctx, &built->entry.pool, &built->nodes,
                               is_small ? integer_key(end) : node, &position[end]));
    }
    size_t kept = 0;
    for (size_t e = 0; e < list->count; e++) {
        dif_edge edge = list->edges[e];
        list->edges[kept] = (dif_edge){position[edge.a], position[edge.b], edge.weight};
        kept += edge.weight > 0;
    }
    list->count = kept;
    return DIF_OK;
}

/* Room for as many edges as the rowids suggest, if that is no burden; unused room costs nothing. */
static dif_status read_edges(table *source, edge_list *list) {
    SQL_BORROWED(last);
    sqlite3_stmt *rows = NULL;
    bool has_row = false;
    DIF_TRY(table_query(source, "SELECT max(rowid) FROM @rows", NULL, 0, &last, &has_row));
    size_t guess = (size_t)sqlite3_column_int64(last, 0);
    if (guess < source->conn->budget.limit / (16 * sizeof(dif_edge))) list->capacity = guess;
    DIF_TRY(dif_reserve(&source->conn->ctx, &list->pool, &list->edges, list->capacity));
    DIF_TRY(table_statement(
        source, "SELECT 1 FROM @rows WHERE diff_internal_row(?1, src, dst, weight)", &rows));
    return sql_visit(source->conn, rows, read_edge, list);
}

static dif_status build_from(table *source, edge_list *list, network *built) {
    dif_ctx *ctx = &source->conn->ctx;
    if (!source->kind->holds_signals) {
        DIF_TRY(read_edges(source, list));
        DIF_TRY(number_in_key_order(ctx, list, built));
    } else {
        DIF_TRY(dif_require_memory(ctx, 64.0 * (double)source->dense_length));
        for (int32_t i = 0, number = 0; i < source->dense_length; i++) {
            DIF_TRY(dif_poll_sometimes(ctx, (size_t)i));
            DIF_TRY(keyset_add(ctx, &built->entry.pool, &built->nodes, integer_key(i), &number));
        }
    }
    return dif_graph_new(ctx, built->nodes.count, list->edges, list->count, &built->graph);
}

static dif_status build(connection *conn, cached *entry, void *source) {
    edge_list list = {.conn = conn, .largest = -1};
    memcpy(&((network *)entry)->token, entry->key, sizeof(int64_t));
    dif_status status = build_from(source, &list, (network *)entry);
    dif_pool_free(&list.pool);
    return status;
}

static void clear(cached *entry) {
    dif_graph_free(((network *)entry)->graph);
}

static size_t bytes(const cached *entry) {
    const dif_graph *graph = ((const network *)entry)->graph;
    return graph ? graph->pool.bytes : 0;
}

static const cache_kind NETWORK = {sizeof(network), build, clear, bytes, false};

dif_status network_get(table *source, network **out) {
    int64_t token = !source->kind->holds_signals ? source->version.token : source->dense_length;
    cache_address address = {&NETWORK, {&source->home->entry}, &token, sizeof token};
    *out = (network *)cache_find(source->conn, &address);
    if (*out) return DIF_OK;
    cache_drop_children(source->conn, &source->home->entry, &NETWORK);
    return cache_get(source->conn, &address, source, out);
}
