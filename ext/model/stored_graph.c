#include "ext/model/stored_graph.h"

enum { ROWS_PER_CHANGE = 16 }; /* Storing that many costs about what one change does. */

static dif_status store(table *edges) {
    keyed_graph *built = NULL;
    chunk_stream out = chunks_start(edges, CHUNKS_SAVE);
    DIF_TRY(chunks_clear(edges));
    DIF_TRY(keyed_graph_get(edges, &built));
    dif_status status = keyed_graph_save(built, &out);
    cache_release(edges->conn, built);
    return status;
}

dif_status stored_graph_rebuild(table *edges) {
    cache_drop_children(edges->conn, &edges->home->entry, NULL);
    DIF_TRY(chunks_create_table(edges));
    return store(edges);
}

bool stored_graph_is_due(const table *edges, int64_t changes) {
    return changes >= MANY_CHANGES && chunks_are_useful(edges);
}

static dif_status is_worth_storing(table *edges, int64_t changes, bool *is_worth) {
    SQL_BORROWED(beyond);
    bool has_more = false;
    /* Counting the rows would cost more than the changes did. */
    DIF_TRY(table_query(
        edges, "SELECT 1 FROM @rows LIMIT EXISTS (SELECT 1 FROM @rows WHERE rowid > ?1) OFFSET ?1",
        (key[]){integer_key(ROWS_PER_CHANGE * changes)}, 1, &beyond, &has_more));
    return has_more ? DIF_OK : chunks_have_table(edges, is_worth);
}

dif_status stored_graph_after_changes(table *edges, int64_t changes) {
    bool is_worth = false;
    dif_status status = is_worth_storing(edges, changes, &is_worth);
    if (status == DIF_OK && is_worth) status = store(edges);
    return chunks_forgive(edges, status);
}

dif_status stored_graph_restamp(table *edges, int64_t old_token) {
    keyed_graph_header header;
    bool is_current = false;
    chunk_stream in = chunks_start(edges, CHUNKS_LOAD);
    chunk_stream out = chunks_start(edges, CHUNKS_SAVE);
    DIF_TRY(keyed_graph_read_header(&in, old_token, &header, &is_current));
    header.token = edges->version.token;
    return is_current ? chunks_move(&out, &header, sizeof header) : DIF_OK;
}

dif_status stored_graph_verify(table *edges, keyed_graph *from_rows) {
    keyed_graph_header header;
    bool has_table = false;
    bool is_current = false;
    chunk_stream in = chunks_start(edges, CHUNKS_LOAD);
    chunk_stream compared = chunks_start(edges, CHUNKS_COMPARE);
    DIF_TRY(chunks_have_table(edges, &has_table));
    if (!has_table) return DIF_OK;
    if (from_rows)
        DIF_TRY(keyed_graph_read_header(&in, edges->version.token, &header, &is_current));
    dif_status status = !is_current        ? DIF_OK
                        : from_rows->graph ? keyed_graph_save(from_rows, &compared)
                                           : DIF_INVALID;
    if (status != DIF_INVALID) DIF_TRY(status);
    DIF_TRY(chunks_verify(edges, compared.next));
    if (status == DIF_OK) return DIF_OK;
    return fail_stored(edges, "departs from the rows in part %lld", (long long)compared.next);
}
