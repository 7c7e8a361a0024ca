#include "ext/model/keyed_graph.h"

#include "core/graph/serialize.h"
#include "ext/tables/snapshot.h"

#include <math.h>

/* Raise it with any change to what is stored, or to the order of dif_graph_new's lists. */
enum { LAYOUT = 1 };

/* Until the nodes are numbered, an end >= 0 is a small integer node itself, and an end -1 - i is
 * key i of `others`. Not hashing small integers reads such a graph 3.5 times faster. A weight of 0
 * adds only its nodes. */
typedef struct {
    connection *conn;
    dif_pool pool;
    keyset others;
    int32_t largest; /* Of the small integers, or -1. */
    dif_edge *edges;
    size_t count, capacity;
    bool has_zero_weights;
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
    dif_status status = key_require_stored(conn, value, "node", &node);
    if (status == DIF_INVALID || (status == DIF_OK && !key_is_stored_as(node, value)))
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
    int weight_type = sqlite3_value_type(row[2]);
    if (dst_type != SQLITE_NULL) {
        DIF_TRY(read_end(list, row[1], dst_type, &edge.b));
        edge.weight = weight_type == SQLITE_FLOAT ? sqlite3_value_double(row[2]) : -1;
        list->has_zero_weights |= edge.weight == 0;
    }
    if (dst_type == SQLITE_NULL ? weight_type != SQLITE_NULL
                                : edge.weight < 0 || !isfinite(edge.weight))
        return fail_corrupt(list->conn, "an edge has the weight %s", show_value(row[2]).text);
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 256;
        DIF_TRY(dif_reserve(&list->conn->ctx, &list->pool, &list->edges, list->capacity));
    }
    list->edges[list->count++] = edge;
    return DIF_OK;
}

/* Integers spread too thinly to index an array are hashed like the other keys. */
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

static dif_status number_in_key_order(dif_ctx *ctx, edge_list *list, keyed_graph *built) {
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

/* Reserves as many edges as the rowids suggest, if that is a small part of the budget. */
static dif_status read_edges(table *source, edge_list *list) {
    SQL_BORROWED(last);
    bool has_row = false;
    DIF_TRY(table_query(source, "SELECT max(rowid) FROM @rows", NULL, 0, &last, &has_row));
    size_t guess = (size_t)sqlite3_column_int64(last, 0);
    if (guess < source->conn->budget.limit / (16 * sizeof(dif_edge))) list->capacity = guess;
    DIF_TRY(dif_reserve(&source->conn->ctx, &list->pool, &list->edges, list->capacity));
    return snapshot_visit(source, read_edge, list);
}

static dif_status build_from(table *source, edge_list *list, keyed_graph *built) {
    dif_ctx *ctx = &source->conn->ctx;
    if (!source->kind->holds_signals) {
        DIF_TRY(read_edges(source, list));
        DIF_TRY(number_in_key_order(ctx, list, built));
    } else {
        DIF_TRY(dif_require_memory(ctx, 64.0 * (double)built->token));
        DIF_TRY(keyset_fill_run(ctx, &built->entry.pool, &built->nodes, 0, (size_t)built->token));
    }
    return (table_is_directed(source) ? dif_graph_new_directed : dif_graph_new)(
        ctx, &built->entry.pool, built->nodes.count, list->edges, list->count, &built->graph);
}

static int64_t token_of(const table *source) {
    return source->kind->holds_signals ? snapshot_dense_length(source)
                                       : snapshot_version(source).token;
}

dif_status keyed_graph_from_rows(table *source, keyed_graph *built) {
    edge_list list = {.conn = source->conn, .largest = -1};
    built->token = token_of(source);
    dif_status status = build_from(source, &list, built);
    built->has_zero_weights = list.has_zero_weights;
    dif_pool_free(&list.pool);
    return status;
}

dif_status keyed_graph_save(keyed_graph *self, chunk_stream *out) {
    dif_ctx *ctx = &out->owner->conn->ctx;
    keyset *nodes = &self->nodes;
    keyed_graph_header header = {LAYOUT, self->token, nodes->has_gaps,
                                 nodes->count > 0 && !nodes->has_gaps ? nodes->values[0] : 0};
    DIF_TRY(chunks_move(out, &header, sizeof header));
    DIF_TRY(dif_graph_save(ctx, self->graph, &out->archive));
    return nodes->has_gaps ? keyset_serialize(ctx, &self->entry.pool, nodes, &out->archive)
                           : DIF_OK;
}

dif_status keyed_graph_read_header(chunk_stream *in, int64_t token, keyed_graph_header *header,
                                   bool *is_current) {
    bool has_table = false;
    *is_current = false;
    DIF_TRY(chunks_have_table(in->owner, &has_table));
    dif_status status = has_table ? chunks_move(in, header, sizeof *header) : DIF_INVALID;
    *is_current = status == DIF_OK && header->layout == LAYOUT && header->token == token;
    return chunks_forgive(in->owner, status);
}

static dif_status load(chunk_stream *in, const keyed_graph_header *header, dif_pool *pool,
                       keyed_graph *empty) {
    connection *conn = in->owner->conn;
    dif_ctx *ctx = &conn->ctx;
    keyset *nodes = &empty->nodes;
    uint64_t secrets[] = {(uint64_t)connection_token(conn), (uint64_t)connection_token(conn)};
    DIF_TRY(dif_graph_load(ctx, pool, &in->archive, table_is_directed(in->owner), secrets,
                           &empty->graph));
    size_t count = empty->graph->nodes;
    empty->token = header->token;
    if (!header->has_gaps)
        return count > 0 && header->first_node > INT64_MAX - (int64_t)(count - 1)
                   ? dif_damaged_index(ctx)
                   : keyset_fill_run(ctx, pool, nodes, header->first_node, count);
    DIF_TRY(keyset_serialize(ctx, pool, nodes, &in->archive));
    bool are_in_order = nodes->count == count;
    for (int32_t i = 0; are_in_order && (size_t)i < count; i++)
        are_in_order = (nodes->kinds[i] == KEY_INTEGER || nodes->kinds[i] == KEY_TEXT) &&
                       (i == 0 || keyset_compare(nodes, i - 1, i) < 0);
    return are_in_order ? DIF_OK : dif_damaged_index(ctx);
}

static dif_status build(connection *conn, cached *entry, void *argument) {
    table *source = argument;
    keyed_graph *built = (keyed_graph *)entry;
    keyed_graph_header header;
    bool is_stored = false;
    chunk_stream in = chunks_start(source, CHUNKS_LOAD);
    if (!source->kind->holds_signals)
        DIF_TRY(keyed_graph_read_header(&in, token_of(source), &header, &is_stored));
    if (is_stored) {
        dif_pool *pool = NULL;
        DIF_TRY(dif_subpool_new(&conn->ctx, &entry->pool, &pool));
        dif_status status = load(&in, &header, pool, built);
        if (status == DIF_OK) return DIF_OK;
        DIF_TRY(chunks_forgive(source, status));
        dif_pool_free(pool);
        built->nodes = (keyset){0};
    }
    return keyed_graph_from_rows(source, built);
}

static const cache_kind KEYED_GRAPH = {sizeof(keyed_graph), .build = build};

dif_status keyed_graph_get(table *source, keyed_graph **out) {
    int64_t token = token_of(source);
    cache_address address = {&KEYED_GRAPH, {&source->home->entry}, &token, sizeof token};
    *out = (keyed_graph *)cache_find(source->conn, &address);
    if (*out) return DIF_OK;
    cache_drop_children(source->conn, &source->home->entry, &KEYED_GRAPH);
    DIF_TRY(cache_get(source->conn, &address, source, out));
    dif_graph_record_routes((*out)->graph, &source->home->routes);
    if (!source->kind->holds_signals) (*out)->nodes.style = table_key_style(source);
    return DIF_OK;
}
