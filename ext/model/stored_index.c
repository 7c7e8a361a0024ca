#include "ext/model/stored_index.h"

#include "ext/model/stored_chunks.h"

enum { LOG_ENTRIES_KEPT = 512 }; /* So that other connections can still catch up. */
/* A commit builds the index, so that each new process need not. Past this much work, some minutes
 * of one core, it leaves that to diff_optimize. */
static constexpr dif_work MOST_WORK_AT_COMMIT = 1000 * DIF_NOTICEABLE_WORK;

dif_status stored_index_load(corpus *empty, graph_model *model, bool *usable) {
    dif_status status = stored_serialize(empty, model, true);
    *usable = status == DIF_OK;
    return status == DIF_INVALID || status == DIF_BUDGET ? DIF_OK : status;
}

static dif_work work_to_extend(const dif_index *index) {
    double panels = (double)(index->rows->count - index->covered) / DIF_LANES;
    return panels * dif_filter_work(index->filter, index->rows->dimension, DIF_LANES);
}

typedef struct {
    graph_model *model;
    corpus *rows;
    cached *index;
    bool is_complete;
} built_index;

static dif_status build(table *signals, bool is_optional, built_index *out) {
    if (is_optional && !chunks_are_useful(signals)) return DIF_OK;
    DIF_TRY(model_new(signals, NULL, NULL, &out->model));
    DIF_TRY(corpus_get(signals, out->model, is_optional ? stored_index_load : NULL, &out->rows));
    if (is_optional && out->rows->living < FEWEST_CHANGES) return DIF_OK;
    DIF_TRY(corpus_index(out->rows, out->model, &out->index));
    if (is_optional && work_to_extend(out->index->value) > MOST_WORK_AT_COMMIT) return DIF_OK;
    DIF_TRY(dif_index_extend(&signals->conn->ctx, out->index->value));
    if (dif_index_scans_sparse_rows(out->index->value)) DIF_TRY(corpus_make_resident(out->rows));
    out->is_complete = true;
    return DIF_OK;
}

static dif_status trim_log(table *signals, size_t rows) {
    int64_t due = signals->version.step + (int64_t)DIF_MAX(FEWEST_CHANGES, rows / 16);
    DIF_TRY(table_run(signals, "DELETE FROM @log WHERE step < ?1",
                      (key[]){integer_key(signals->version.step - LOG_ENTRIES_KEPT)}, 1));
    DIF_TRY(table_set(signals, "due", integer_key(due)));
    signals->index_due = due;
    return chunks_clear(signals);
}

static dif_status store(table *signals, bool is_optional) {
    built_index built = {0};
    dif_status status = build(signals, is_optional, &built);
    if (is_optional) status = chunks_forgive(signals, status);
    if (status == DIF_OK) status = trim_log(signals, built.rows ? built.rows->living : 0);
    if (status == DIF_OK && built.is_complete)
        status = stored_serialize(built.rows, built.model, false);
    cache_release(signals->conn, built.index);
    cache_release(signals->conn, built.rows);
    model_free(built.model);
    return status;
}

dif_status stored_index_rebuild(table *signals) {
    cache_drop_children(signals->conn, &signals->home->entry, NULL);
    return store(signals, false);
}

bool stored_index_is_due(const table *signals, int64_t changes) {
    (void)changes; /* The log counts those of earlier commits too. */
    return signals->version.step >= DIF_MAX(signals->index_due, FEWEST_CHANGES);
}

dif_status stored_index_outdate(table *signals) {
    if (!signals->is_known || signals->index_due <= FEWEST_CHANGES) return DIF_OK;
    signals->index_due = FEWEST_CHANGES;
    return table_set(signals, "due", integer_key(FEWEST_CHANGES));
}

dif_status stored_index_after_changes(table *signals, int64_t changes) {
    (void)changes;
    return store(signals, true);
}
