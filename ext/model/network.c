#include "ext/model/network.h"

#include <math.h>

typedef struct {
    dif_pool pool;
    keyset seen; /* In the order of the rows. */
    dif_edge *edges;
    size_t count;
} edge_list;

static dif_status read_node(connection *conn, edge_list *list, sqlite3_value *value,
                            int32_t *number) {
    key node;
    dif_status status = key_require(conn, value, "node", &node);
    if (status == DIF_INVALID)
        return fail_corrupt(conn, "an edge has the node %s", show_value(value).text);
    DIF_TRY(status);
    return keyset_add(&conn->ctx, &list->pool, &list->seen, node, number);
}

static dif_status read_edges(table *source, edge_list *list) {
    connection *conn = source->conn;
    SQL_BORROWED(rows);
    bool has_row = false;
    DIF_TRY(table_query(source, "SELECT src, dst, weight FROM @rows", NULL, 0, &rows, &has_row));
    while (has_row) {
        dif_edge edge = {0};
        sqlite3_value *dst = sqlite3_column_value(rows, 1);
        sqlite3_value *weight = sqlite3_column_value(rows, 2);
        DIF_TRY(read_node(conn, list, sqlite3_column_value(rows, 0), &edge.a));
        if (sqlite3_value_type(dst) != SQLITE_NULL) {
            DIF_TRY(read_node(conn, list, dst, &edge.b));
            edge.weight =
                sqlite3_value_type(weight) == SQLITE_FLOAT ? sqlite3_value_double(weight) : -1;
            if (edge.weight < 0 || !isfinite(edge.weight))
                return fail_corrupt(conn, "an edge has the weight %s", show_value(weight).text);
        }
        if (edge.weight > 0) {
            DIF_TRY(dif_reserve(&conn->ctx, &list->pool, &list->edges, list->count + 1));
            list->edges[list->count++] = edge;
        }
        DIF_TRY(sql_step(conn, rows, &has_row));
    }
    return DIF_OK;
}

static dif_status number_in_key_order(dif_ctx *ctx, edge_list *list, network *built) {
    size_t n = list->seen.count;
    int32_t *sorted = dif_take(ctx, &list->pool, n, sizeof *sorted);
    int32_t *position = dif_take(ctx, &list->pool, n, sizeof *position);
    DIF_TRY(list->pool.status);
    for (size_t i = 0; i < n; i++) sorted[i] = (int32_t)i;
    DIF_TRY(keyset_sort(ctx, &list->seen, sorted, n));
    for (size_t i = 0; i < n; i++)
        DIF_TRY(keyset_add(ctx, &built->entry.pool, &built->nodes,
                           keyset_at(&list->seen, (size_t)sorted[i]), &position[sorted[i]]));
    for (size_t e = 0; e < list->count; e++) {
        list->edges[e].a = position[list->edges[e].a];
        list->edges[e].b = position[list->edges[e].b];
    }
    return DIF_OK;
}

static dif_status build_from(table *source, edge_list *list, network *built) {
    dif_ctx *ctx = &source->conn->ctx;
    if (source->kind == &edges_kind) {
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
    edge_list list = {0};
    (void)conn;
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
    int64_t token = source->kind == &edges_kind ? source->version.token : source->dense_length;
    cache_address address = {&NETWORK, {&source->home->entry}, &token, sizeof token};
    *out = (network *)cache_find(source->conn, &address);
    if (*out) return DIF_OK;
    cache_drop_children(source->conn, &source->home->entry, &NETWORK);
    return cache_get(source->conn, &address, source, out);
}
