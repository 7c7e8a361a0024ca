#include "ext/model/corpus.h"

#include "ext/tables/log.h"
#include "ext/tables/snapshot.h"

enum { LONGEST_HISTORY = 1 << 16, CHANGES_ALWAYS_APPLIED = 256, BYTES_PER_ROW = 48 };

static const dif_vector NO_VALUES = {"", NULL, 0, DIF_UINT8};
static const cache_kind CORPUS;

static corpus *corpus_of(const dif_rows *rows) {
    return (corpus *)((char *)rows - offsetof(corpus, rows));
}

table_version corpus_version(const corpus *self) {
    return self->history_count > 0 ? self->history[self->history_count - 1].version : self->base;
}

bool corpus_is_at(const corpus *self, table_version version) {
    return corpus_version(self).token == version.token && corpus_version(self).step == version.step;
}

bool corpus_ignores_unknown(const graph_model *model) {
    return model->graph_name && options_choice(&model->options, OPT_UNKNOWN) == UNKNOWN_IGNORE;
}

enum { ID, SIGNAL, LABEL, SPELLING }; /* The values of a stored row. */

static dif_status as_corruption(connection *conn, dif_status status, sqlite3_value *id) {
    return status == DIF_INVALID ? blame_damage(conn, "id %s: ", show_value(id).text) : status;
}

static dif_status read_id(connection *conn, sqlite3_value **row, key *out) {
    DIF_TRY(as_corruption(conn, key_require_stored(conn, row[ID], "it", out), row[ID]));
    out->spelling = sqlite3_value_int(row[SPELLING]) & LAST_SPELLING;
    return DIF_OK;
}

/* The vector borrows from the statement's row, or lives in `pool`. */
static dif_status read_signal(node_space *space, dif_pool *pool, sqlite3_value **row,
                              dif_vector *out) {
    connection *conn = space->conn;
    signal_view signal;
    dif_status status = signal_read_stored(conn, row[SIGNAL], &signal);
    if (status == DIF_OK) status = space_bind(space, pool, &signal, out);
    return as_corruption(conn, status, row[ID]);
}

/* The same for a row that we have seen before, which can bring no new node. */
static dif_status reread_signal(corpus *self, dif_pool *pool, sqlite3_value **row,
                                dif_vector *out) {
    node_space frozen = self->space;
    frozen.stored = &self->space.met;
    frozen.met = (keyset){0};
    if (frozen.unknown == UNKNOWN_ISOLATED) frozen.unknown = UNKNOWN_ERROR;
    return read_signal(&frozen, pool, row, out);
}

static dif_status keep(corpus *self, dif_vector vector, int32_t row) {
    void *copy = NULL;
    size_t bytes = dif_vector_bytes(&vector);
    DIF_TRY(dif_arena_take(&self->space.conn->ctx, &self->entry.pool, &self->arena, bytes, &copy));
    self->rows.vectors[row] = dif_vector_copy(&vector, copy);
    self->rows.absent--;
    self->resident_bytes += bytes;
    return DIF_OK;
}

/* Signals are the first thing to do without: the index and the work need the rest. */
static bool has_room(const corpus *self) {
    const dif_budget *budget = &self->space.conn->budget;
    size_t bookkeeping = BYTES_PER_ROW * DIF_MAX(self->expected_rows, self->rows.count);
    return self->resident_bytes + bookkeeping < budget->limit / 3;
}

/* A rollback under a cursor takes from the table only the rows that its undone entries brought. */
static dif_status require_not_rolled_back(corpus *self, int32_t row) {
    connection *conn = self->space.conn;
    bool stands = self->rollbacks_seen == conn->rollbacks;
    while (!stands) {
        size_t kept = self->history_count - self->undone;
        DIF_TRY(log_has(self->source, kept > 0 ? self->history[kept - 1].version : self->base,
                        &stands));
        if (stands || kept == 0) break;
        self->undone++;
    }
    if (stands) self->rollbacks_seen = conn->rollbacks;
    for (size_t i = self->history_count - self->undone; stands && i < self->history_count; i++)
        stands = self->history[i].id != self->id_of_row[row];
    if (stands) return DIF_OK;
    return fail_with(conn, SQLITE_ABORT_ROLLBACK,
                     "the rows that this query reads were rolled back");
}

static dif_status fetch(dif_ctx *ctx, dif_rows *rows, int32_t row, dif_vector *out) {
    corpus *self = corpus_of(rows);
    connection *conn = self->space.conn;
    bool found = false;
    DIF_TRY(require_not_rolled_back(self, row));
    SQL_BORROWED(stored);
    sqlite3_value *values[STORED_VALUES];
    DIF_TRY(snapshot_find(self->source, corpus_id(self, row), &stored, values, &found));
    if (!found)
        return fail_corrupt(conn, "its index lists id %s, which has no row; run diff_optimize",
                            show_key(corpus_id(self, row)).text);
    self->fetches++;
    dif_pool_free(self->fetched);
    DIF_TRY(reread_signal(self, self->fetched, values, out));
    void *copy = dif_take(ctx, self->fetched, dif_vector_bytes(out), 1);
    DIF_TRY(self->fetched->status);
    *out = dif_vector_copy(out, copy);
    return DIF_OK;
}

static int compare_rows(const dif_rows *rows, int32_t a, int32_t b) {
    const corpus *self = corpus_of(rows);
    return keyset_compare(&self->ids, self->id_of_row[a], self->id_of_row[b]);
}

dif_status corpus_sort(const corpus *self, int32_t *rows, size_t count) {
    for (size_t i = 0; i < count; i++) rows[i] = self->id_of_row[rows[i]];
    DIF_TRY(keyset_sort(&self->space.conn->ctx, &self->ids, rows, count));
    for (size_t i = 0; i < count; i++) rows[i] = self->row_of_id[rows[i]];
    return DIF_OK;
}

dif_status corpus_reserve(corpus *self, size_t rows, size_t ids) {
    dif_ctx *ctx = &self->space.conn->ctx;
    dif_pool *pool = &self->entry.pool;
    if (rows > INT32_MAX) return fail(self->space.conn, "over the limit of 2147483647 signals");
    DIF_TRY(dif_reserve(ctx, pool, &self->rows.vectors, rows));
    DIF_TRY(dif_reserve(ctx, pool, &self->id_of_row, rows));
    DIF_TRY(dif_reserve(ctx, pool, &self->label_of_row, rows));
    DIF_TRY(dif_reserve(ctx, pool, &self->alive, dif_set_words(rows)));
    return dif_reserve(ctx, pool, &self->row_of_id, ids);
}

static dif_status number_id(corpus *self, key id, int32_t *number) {
    size_t before = self->ids.count;
    DIF_TRY(corpus_reserve(self, self->rows.count + 1, before + 1));
    DIF_TRY(keyset_add(&self->space.conn->ctx, &self->entry.pool, &self->ids, id, number));
    if (self->ids.count > before) self->row_of_id[*number] = -1;
    return DIF_OK;
}

static void retire(corpus *self, int32_t id) {
    int32_t row = self->row_of_id[id];
    if (row < 0) return;
    dif_set_put(self->alive, (size_t)row, false);
    self->row_of_id[id] = -1;
    self->living--;
    if (self->rows.vectors[row].values) return;
    self->rows.vectors[row] = NO_VALUES;
    self->rows.absent--;
}

/* Takes in a row, in place of any with its id. */
static dif_status take_row(corpus *self, key id_key, key label_key, dif_vector vector) {
    int32_t id = 0;
    int32_t label = -1;
    DIF_TRY(number_id(self, id_key, &id));
    if (label_key.kind != KEY_NONE)
        DIF_TRY(keyset_add(&self->space.conn->ctx, &self->entry.pool, &self->labels, label_key,
                           &label));
    self->rows.dimension = space_dimension(&self->space);
    keyset_respell(&self->ids, id, id_key);
    if (label >= 0) keyset_respell(&self->labels, label, label_key);

    self->has_unlabelled |= label < 0;
    int32_t row = self->row_of_id[id];
    if (row >= 0 && self->readers == 0 && self->rows.vectors[row].values &&
        dif_vectors_identical(&self->rows.vectors[row], &vector)) {
        self->label_of_row[row] = label;
        return DIF_OK;
    }
    retire(self, id);
    row = (int32_t)self->rows.count++;
    if (row % 64 == 0) self->alive[row / 64] = 0;
    dif_set_put(self->alive, (size_t)row, true);
    self->id_of_row[row] = id;
    self->label_of_row[row] = label;
    self->row_of_id[id] = row;
    self->living++;
    self->rows.entries += (size_t)vector.count;
    self->rows.vectors[row] = (dif_vector){0};
    self->rows.absent++;
    return has_room(self) ? keep(self, vector, row) : DIF_OK;
}

static dif_status absorb(void *state, sqlite3_value **stored) {
    corpus *self = state;
    connection *conn = self->space.conn;
    DIF_SCRATCH(scratch);
    key id;
    key label;
    dif_vector vector = {0};
    DIF_TRY(read_id(conn, stored, &id));
    DIF_TRY(as_corruption(conn, label_read(conn, stored[LABEL], &label), stored[ID]));
    DIF_TRY(read_signal(&self->space, &scratch, stored, &vector));
    return take_row(self, id, label, vector);
}

static dif_status read_all(corpus *self) {
    SQL_BORROWED(counted);
    bool has_row = false;
    DIF_TRY(table_query(self->source, "SELECT count(*) FROM @rows", NULL, 0, &counted, &has_row));
    self->expected_rows = (size_t)sqlite3_column_int64(counted, 0);
    DIF_TRY(corpus_reserve(self, self->expected_rows, self->expected_rows));
    self->base = snapshot_version(self->source);
    return snapshot_visit(self->source, absorb, self);
}

static dif_status keep_if_absent(void *state, sqlite3_value **stored) {
    corpus *self = state;
    connection *conn = self->space.conn;
    DIF_SCRATCH(scratch);
    key id;
    dif_vector vector;
    DIF_TRY(read_id(conn, stored, &id));
    int32_t row = corpus_row(self, id);
    if (row < 0 || self->rows.vectors[row].values || !has_room(self)) return DIF_OK;
    DIF_TRY(reread_signal(self, &scratch, stored, &vector));
    return keep(self, vector, row);
}

dif_status corpus_make_resident(corpus *self) {
    return self->rows.absent > 0 && has_room(self)
               ? snapshot_visit(self->source, keep_if_absent, self)
               : DIF_OK;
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
        DIF_TRY(fetch(&source->conn->ctx, &self->rows, row, &vector));
        DIF_TRY(keep(self, vector, row));
    }
    return DIF_OK;
}

static dif_status reread(corpus *self, int32_t id) {
    SQL_BORROWED(stored);
    bool found = false;
    if (id < 0) return DIF_OK;
    sqlite3_value *values[STORED_VALUES];
    DIF_TRY(
        snapshot_find(self->source, keyset_at(&self->ids, (size_t)id), &stored, values, &found));
    if (found) return absorb(self, values);
    retire(self, id);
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
        DIF_TRY(as_corruption(conn, key_read_stored(conn, logged, "it", &id), logged));
        if (id.kind != KEY_NONE) DIF_TRY(number_id(self, id, &change.id));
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
    if (*is_current || self->rows.count > 2 * self->living + CHANGES_ALWAYS_APPLIED) return DIF_OK;
    for (bool found = false;;) {
        DIF_TRY(log_has(self->source, corpus_version(self), &found));
        if (found) break;
        if (self->history_count == 0 || corpus_version(self).step < now.step - LONGEST_HISTORY)
            return DIF_OK;
        int32_t id = self->history[self->history_count - 1].id;
        int32_t row = id < 0 ? -1 : self->row_of_id[id];
        /* A cursor must learn that a row it has yet to read is gone, so leave it these rows. */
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
    self->rows =
        (dif_rows){.dimension = model->graph->nodes, .fetch = fetch, .compare = compare_rows};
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

dif_status corpus_get(table *source, graph_model *model, corpus_loader *load, corpus **out) {
    enum { FROM_CACHE, FROM_STORED_INDEX, FROM_ROWS };
    connection *conn = source->conn;
    bool ignores = corpus_ignores_unknown(model);
    cache_address address = {
        &CORPUS, {&source->home->entry, &model->keyed->entry}, &ignores, sizeof ignores};
    corpus *self = (corpus *)cache_find(conn, &address);
    for (int origin = self ? FROM_CACHE : FROM_STORED_INDEX;; origin++) {
        if (origin == FROM_STORED_INDEX && !load) continue;
        if (origin != FROM_CACHE) DIF_TRY(cache_get(conn, &address, model, &self));
        self->source = source;
        bool usable = true;
        dif_status status = origin == FROM_ROWS           ? read_all(self)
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
