/* Checks a stored index against its checksums and against the rows. */
#include "core/search/verify.h"
#include "ext/model/stored_chunks.h"
#include "ext/model/stored_index.h"
#include "ext/tables/snapshot.h"

static dif_status verify_ids_and_labels(const corpus *loaded) {
    connection *conn = loaded->space.conn;
    SQL_BORROWED(stored);
    bool has_row = false;
    size_t count = 0;
    DIF_TRY(table_query(loaded->source, "SELECT id, label FROM @rows", NULL, 0, &stored, &has_row));
    for (; has_row; count++) {
        key id;
        key label;
        DIF_TRY(key_require_stored(conn, sqlite3_column_value(stored, 0), "id", &id));
        DIF_TRY(label_read(conn, sqlite3_column_value(stored, 1), &label));
        int32_t row = corpus_row(loaded, id);
        if (row < 0) return fail_stored(loaded->source, "lacks id %s", show_key(id).text);
        if (key_compare(label, corpus_label(loaded, loaded->label_of_row[row])) != 0)
            return fail_stored(loaded->source, "has another label for id %s", show_key(id).text);
        DIF_TRY(sql_step(conn, stored, &has_row));
    }
    if (count == loaded->living) return DIF_OK;
    return fail_stored(loaded->source, "lists %zu signals, but there are %zu", loaded->living,
                       count);
}

/* Taking in a row again adds a new one only if its signal differs from the one that was loaded. */
static dif_status verify_stored_signals(corpus *loaded) {
    size_t count = loaded->rows.count;
    if (loaded->rows.absent > 0) return DIF_OK;
    DIF_TRY(snapshot_visit(loaded->source, corpus_absorb, loaded));
    if (loaded->rows.count == count) return DIF_OK;
    return fail_stored(loaded->source, "does not describe the signal of id %s",
                       show_key(corpus_id(loaded, (int32_t)count)).text);
}

static dif_status verify_signals(corpus *loaded, graph_model *model) {
    cached *held = NULL;
    int32_t wrong = -1;
    DIF_TRY(corpus_index(loaded, model, &held));
    dif_status status = corpus_make_resident(loaded);
    if (status == DIF_OK)
        status = dif_index_verify(&model->conn->ctx, held->value, loaded->alive, &wrong);
    cache_release(model->conn, held);
    if (status != DIF_OK || wrong < 0) return status;
    return fail_stored(loaded->source, "does not describe the signal of id %s",
                       show_key(corpus_id(loaded, wrong)).text);
}

/* Loads the index as a new process would, and compares what that gives with the rows. */
static dif_status verify_loaded(corpus *empty, graph_model *model) {
    bool is_current = false;
    dif_status status = stored_serialize(empty, model, true);
    if (status == DIF_INVALID)
        return fail_stored(empty->source, "%s", "is cut short or makes no sense");
    DIF_TRY(status);
    DIF_TRY(corpus_catch_up(empty, &is_current));
    if (!is_current) return DIF_OK;
    DIF_TRY(verify_ids_and_labels(empty));
    DIF_TRY(verify_stored_signals(empty));
    return verify_signals(empty, model);
}

static dif_status verify_against_rows(table *signals) {
    graph_model *model = NULL;
    corpus *loaded = NULL;
    stored_header header;
    DIF_TRY(stored_read_header(signals, &header));
    dif_status status = model_new(signals, NULL, NULL, &model);
    if (is_corruption(signals->conn, status)) return DIF_OK; /* The graph's own check says so. */
    DIF_TRY(status);
    if (stored_is_built_for(&header, model)) status = corpus_new_private(signals, model, &loaded);
    if (loaded) {
        status = verify_loaded(loaded, model);
        cache_drop(signals->conn, &loaded->entry);
        cache_release(signals->conn, loaded);
    }
    model_free(model);
    return status;
}

dif_status stored_index_verify(table *signals, bool against_rows) {
    DIF_TRY(chunks_verify(signals, 0));
    dif_status status = against_rows ? verify_against_rows(signals) : DIF_OK;
    /* No index, no graph, or no way to apply the filter: a search would not use the index either.
     */
    return status == DIF_INVALID || status == DIF_BUDGET || status == DIF_NUMERIC ? DIF_OK : status;
}
