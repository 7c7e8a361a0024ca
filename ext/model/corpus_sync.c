#include "ext/model/corpus_sync.h"

#include "ext/tables/log.h"
#include "ext/tables/snapshot.h"

enum { LONGEST_HISTORY = 1 << 16, CHANGES_ALWAYS_APPLIED = 256 };

static dif_status reread(corpus *self, int32_t id) {
    SQL_BORROWED(stored);
    bool found = false;
    if (id < 0) return DIF_OK;
    sqlite3_value *values[STORED_VALUES];
    DIF_TRY(
        snapshot_find(self->source, keyset_at(&self->ids, (size_t)id), &stored, values, &found));
    if (found) return corpus_absorb(self, values);
    corpus_retire(self, id);
    return DIF_OK;
}

static dif_status apply_log(corpus *self, int64_t last_step) {
    connection *conn = self->space.conn;
    SQL_BORROWED(log);
    bool has_row = false;
    DIF_TRY(
        table_query(self->source,
                    "SELECT id, step, token FROM @log WHERE step > ?1 AND step <= ?2 ORDER BY step",
                    (key[]){integer_key(corpus_version(self).step), integer_key(last_step)}, 2,
                    &log, &has_row));
    while (has_row) {
        key id;
        struct applied_change change = {
            {sqlite3_column_int64(log, 1), sqlite3_column_int64(log, 2)}, -1};
        sqlite3_value *logged = sqlite3_column_value(log, 0);
        DIF_TRY(corpus_blame_row(conn, key_read_stored(conn, logged, "it", &id), logged));
        if (id.kind != KEY_NONE) DIF_TRY(corpus_number_id(self, id, &change.id));
        DIF_TRY(reread(self, change.id));
        if (self->history_count == LONGEST_HISTORY) {
            self->base = corpus_version(self);
            self->history_count = 0;
        }
        DIF_TRY(
            dif_reserve(&conn->ctx, &self->entry.pool, &self->history, self->history_count + 1));
        self->history[self->history_count++] = change;
        DIF_TRY(sql_step(conn, log, &has_row));
    }
    return DIF_OK;
}

dif_status corpus_catch_up(corpus *self, bool *is_current) {
    table_version now = snapshot_version(self->source);
    *is_current = corpus_is_at(self, now);
    if (*is_current) return DIF_OK;
    for (bool found = false;;) {
        DIF_TRY(log_has(self->source, corpus_version(self), &found));
        if (found) break;
        if (self->history_count == 0 || corpus_version(self).step < now.step - LONGEST_HISTORY)
            return DIF_OK;
        int32_t id = self->history[self->history_count - 1].id;
        int32_t row = id < 0 ? -1 : self->row_of_id[id];
        /* An open cursor may still fetch this row, and must then fail. Leave this corpus to it. */
        if (self->readers > 0 && row >= 0 && !self->rows.vectors[row].values) return DIF_OK;
        self->undone -= self->undone > 0;
        self->history_count--;
        DIF_TRY(reread(self, id));
    }
    if (now.step - corpus_version(self).step > (int64_t)(self->living + CHANGES_ALWAYS_APPLIED))
        return DIF_OK;
    DIF_TRY(apply_log(self, now.step));
    *is_current = corpus_is_at(self, now); /* A load may have run ahead of its own snapshot. */
    return DIF_OK;
}

static dif_status start(connection *conn, cached *entry, void *argument) {
    corpus *self = (corpus *)entry;
    const graph_model *model = argument;
    self->space =
        (node_space){.conn = conn,
                     .pool = &entry->pool,
                     .nodes = &model->keyed->nodes,
                     .graph_name = "",
                     .unknown = corpus_ignores_unknown(model) ? UNKNOWN_IGNORE : UNKNOWN_ISOLATED};
    self->rows = (dif_rows){
        .dimension = model->graph->nodes, .fetch = corpus_fetch, .compare = corpus_compare_rows};
    DIF_TRY(dif_subpool_new(&conn->ctx, &entry->pool, &self->fetched));
    return corpus_reserve(self, 0, 0);
}

static const cache_kind CORPUS = {sizeof(corpus), .build = start};

dif_status corpus_new_private(table *source, graph_model *model, corpus **out) {
    cache_address address = {&CORPUS, {&source->home->entry, &model->keyed->entry}, NULL, 0};
    DIF_TRY(cache_get(source->conn, &address, model, out));
    (*out)->source = source;
    (*out)->rollbacks_seen = source->conn->rollbacks;
    return DIF_OK;
}

/* Dead rows slow every search. Once they outnumber the living, the next change starts afresh. */
static bool is_mostly_dead(const corpus *self, const table *source) {
    return self->rows.count > 2 * self->living + CHANGES_ALWAYS_APPLIED &&
           !corpus_is_at(self, snapshot_version(source));
}

dif_status corpus_get(table *source, graph_model *model, corpus_loader *load, corpus **out) {
    enum { FROM_CACHE, FROM_STORED_INDEX, FROM_ROWS };
    connection *conn = source->conn;
    bool ignores = corpus_ignores_unknown(model);
    cache_address address = {
        &CORPUS, {&source->home->entry, &model->keyed->entry}, &ignores, sizeof ignores};
    corpus *self = (corpus *)cache_find(conn, &address);
    if (self && is_mostly_dead(self, source)) {
        cache_drop(conn, &self->entry);
        cache_release(conn, self);
        self = NULL;
        load = NULL; /* The stored index has the same dead rows. */
    }
    for (int origin = self ? FROM_CACHE : FROM_STORED_INDEX;; origin++) {
        if (origin == FROM_STORED_INDEX && !load) continue;
        if (origin != FROM_CACHE) DIF_TRY(cache_get(conn, &address, model, &self));
        self->source = source;
        bool usable = true;
        dif_status status = origin == FROM_ROWS           ? corpus_read_all(self)
                            : origin == FROM_STORED_INDEX ? load(self, model, &usable)
                                                          : DIF_OK;
        if (status == DIF_OK && usable) status = corpus_catch_up(self, &usable);
        if (status == DIF_OK && usable) break;
        cache_drop(conn, &self->entry);
        cache_release(conn, self);
        DIF_TRY(status);
    }
    self->rollbacks_seen = conn->rollbacks;
    self->ids.style = table_key_style(source);
    *out = self;
    return DIF_OK;
}

static cached *next_corpus(const table *source, const cached *after) {
    return cache_next_child(source->conn, &source->home->entry, &CORPUS, after);
}

dif_status corpus_keep_for_readers(table *source, key id) {
    for (cached *entry = NULL; (entry = next_corpus(source, entry));) {
        corpus *self = (corpus *)entry;
        if (self->readers == 0) continue;
        int32_t row = corpus_row(self, id);
        if (row < 0 || self->rows.vectors[row].values) continue;
        dif_vector vector;
        self->source = source;
        DIF_TRY(corpus_fetch(&source->conn->ctx, &self->rows, row, &vector));
        DIF_TRY(corpus_keep_signal(self, vector, row));
    }
    return DIF_OK;
}
