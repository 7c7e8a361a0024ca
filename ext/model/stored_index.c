#include "ext/model/stored_index.h"

#include "ext/model/stored_chunks.h"

enum { LOG_ENTRIES_KEPT = 512 }; /* So that other connections can still catch up. */
/* A commit builds an index only if diffusing a row costs no more than about what writing it did:
 * this many scattered accesses for each of its values, and for the row itself. */
enum { ACCESSES_PER_VALUE = 22, ACCESSES_PER_ROW = 1100 };

dif_status stored_index_load(corpus *empty, graph_model *model, bool *usable) {
    dif_status status = stored_serialize(empty, model, true);
    *usable = status == DIF_OK;
    return status == DIF_INVALID || status == DIF_BUDGET ? DIF_OK : status;
}

static dif_status is_cheap_to_index(const corpus *self, graph_model *model, bool *is_cheap) {
    dif_filter *filter = NULL;
    DIF_TRY(model_filter(model, &filter));
    double values = (double)self->rows.entries / (double)DIF_MAX(self->rows.count, 1);
    dif_work diffusing = dif_filter_work(filter, self->rows.dimension, DIF_LANES) / DIF_LANES;
    *is_cheap = self->living >= FEWEST_CHANGES &&
                diffusing < dif_cost_scattered(ACCESSES_PER_VALUE * values + ACCESSES_PER_ROW);
    return DIF_OK;
}

typedef struct {
    graph_model *model;
    corpus *rows;
    cached *index;
} built_index;

/* Leaves `index` NULL if it is optional and not worth the wait. */
static dif_status build(table *signals, bool is_optional, built_index *out) {
    bool is_cheap = true;
    if (is_optional && !chunks_are_useful(signals)) return DIF_OK;
    DIF_TRY(model_new(signals, NULL, NULL, &out->model));
    DIF_TRY(corpus_get(signals, out->model, is_optional ? stored_index_load : NULL, &out->rows));
    if (is_optional) DIF_TRY(is_cheap_to_index(out->rows, out->model, &is_cheap));
    if (!is_cheap) return DIF_OK;
    DIF_TRY(corpus_index(out->rows, out->model, &out->index));
    return dif_index_extend(&signals->conn->ctx, out->index->value);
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
    bool is_built = status == DIF_OK && built.rows && built.index;
    if (is_optional) status = chunks_forgive(signals, status);
    if (status == DIF_OK) status = trim_log(signals, built.rows ? built.rows->living : 0);
    if (status == DIF_OK && is_built) status = stored_serialize(built.rows, built.model, false);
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

dif_status stored_index_after_changes(table *signals, int64_t changes) {
    (void)changes;
    return store(signals, true);
}
