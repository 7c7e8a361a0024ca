/* diff_signals: signals on a graph. Its log names the id of each changed row, so that what is
 * cached or stored about the rows catches up at the cost of the changes. */
#include "ext/kinds/audit.h"
#include "ext/kinds/kinds.h"
#include "ext/model/stored_index.h"
#include "ext/tables/log.h"

static dif_status check_options(table *self, const options *list, unsigned changed) {
    SCOPED_LEASE(graph);
    options merged = {0};
    if (options_give(list, OPT_GRAPH)) {
        DIF_TRY(model_lease_graph(self, list->graph, &graph));
        merged = graph->table->options;
    }
    options_override(&merged, list);
    return options_check(self->conn, &merged, changed);
}

static dif_status note_options(table *self) {
    return log_add(self, (key){.kind = KEY_NONE});
}

/* Call before a stored row changes or goes. */
static dif_status retire(table *self, key id) {
    DIF_TRY(corpus_keep_for_readers(self, id));
    return log_add(self, id);
}

/* The id lives in `pool`, and is KEY_NONE if there is no such row. */
static dif_status id_at(table *self, dif_pool *pool, int64_t rowid, key *id) {
    SQL_BORROWED(row);
    bool exists = false;
    id->kind = KEY_NONE;
    DIF_TRY(table_query(self, "SELECT id FROM @rows WHERE rowid = ?1", (key[]){integer_key(rowid)},
                        1, &row, &exists));
    if (exists) DIF_TRY(key_require(self->conn, sqlite3_column_value(row, 0), "a stored id", id));
    if (id->kind != KEY_TEXT) return DIF_OK;
    char *copy = dif_take(&self->conn->ctx, pool, id->text.count, 1);
    DIF_TRY(pool->status);
    id->text.bytes = memcpy(copy, id->text.bytes, id->text.count);
    return DIF_OK;
}

static dif_status erase(table *self, int64_t rowid) {
    DIF_SCRATCH(scratch);
    key id;
    DIF_TRY(id_at(self, &scratch, rowid, &id));
    if (id.kind == KEY_NONE) return DIF_OK;
    DIF_TRY(retire(self, id));
    return table_run(self, "DELETE FROM @rows WHERE rowid = ?1", (key[]){integer_key(rowid)}, 1);
}

static dif_status read_highest_id(table *self) {
    SQL_BORROWED(last);
    bool exists = false;
    DIF_TRY(table_query(self, "SELECT id FROM @rows WHERE id < '' ORDER BY id DESC LIMIT 1", NULL,
                        0, &last, &exists));
    self->highest_id = integer_key(exists ? sqlite3_column_int64(last, 0) : INT64_MIN);
    return DIF_OK;
}

static dif_status next_id(table *self, key *id) {
    DIF_TRY(read_highest_id(self));
    int64_t highest = self->highest_id.integer;
    if (highest == INT64_MAX)
        return fail(self->conn, "there is no integer id after %lld; give the id",
                    (long long)highest);
    *id = self->highest_id = integer_key(DIF_MAX(highest, 0) + 1);
    return DIF_OK;
}

/* Without a graph, the first dense signal fixes the length for as long as another row exists. */
static dif_status length_is_free(table *self, const table_write *row, key id, bool *is_free) {
    SQL_BORROWED(other);
    bool exists = false;
    key own_rowid = row->is_update ? integer_key(row->old_rowid) : (key){.kind = KEY_NONE};
    DIF_TRY(table_query(self, "SELECT 1 FROM @rows WHERE rowid IS NOT ?1 AND id <> ?2",
                        (key[]){own_rowid, id}, 2, &other, &exists));
    *is_free = !exists;
    return DIF_OK;
}

/* Reads a signal for a table without a graph, and the table's dense length once it is stored. */
static dif_status read_without_graph(table *self, dif_pool *pool, const table_write *row, key id,
                                     signal_view *signal, int64_t *length) {
    DIF_TRY(signal_read_alone(self->conn, pool, row->values[1], signal));
    bool is_dense = signal->form == SIGNAL_POSITIONAL;
    int32_t count = signal->vector.count;
    if (is_dense) signal->form = SIGNAL_RANGE;
    if (signal->form != SIGNAL_RANGE || signal->first != 0 || count == *length) return DIF_OK;
    bool is_free = *length == 0;
    if (!is_free) DIF_TRY(length_is_free(self, row, id, &is_free));
    if (is_free) *length = count;
    return is_free || !is_dense ? DIF_OK : space_refuse_length(self->conn, count, (int32_t)*length);
}

static dif_status bind_to_nodes(model *with, dif_pool *pool, sqlite3_value *value,
                                signal_view *signal) {
    dif_vector vector;
    space where = model_space(with, pool);
    if (where.unknown == UNKNOWN_IGNORE)
        where.unknown = UNKNOWN_ISOLATED; /* Keep the whole signal. */
    DIF_TRY(space_read(&where, pool, value, signal, &vector));
    return space_unbind(&where, pool, &vector, signal);
}

/* Checks the signal against the graph and binds it to node keys. The table does not hold its model
 * meanwhile: a statement of ours that fails can roll back the transaction, which would free it. */
static dif_status read_on_graph(table *self, dif_pool *pool, sqlite3_value *value,
                                signal_view *signal) {
    model *with = self->writer;
    uint64_t rollbacks = self->conn->rollbacks;
    self->writer = NULL;
    if (!with) DIF_TRY(model_new(self, NULL, NULL, &with));
    dif_status status = bind_to_nodes(with, pool, value, signal);
    if (rollbacks == self->conn->rollbacks) {
        self->writer = with;
    } else {
        model_free(with);
    }
    return status;
}

static dif_status encode_signal(table *self, dif_pool *pool, const table_write *row, key id,
                                span *blob, int64_t *length) {
    signal_view signal;
    DIF_TRY(options_give(&self->options, OPT_GRAPH)
                ? read_on_graph(self, pool, row->values[1], &signal)
                : read_without_graph(self, pool, row, id, &signal, length));
    DIF_TRY(signal_compact(self->conn, pool, &signal));
    char *bytes = dif_take(&self->conn->ctx, pool, signal_size(&signal), 1);
    DIF_TRY(pool->status);
    signal_encode(&signal, bytes);
    *blob = (span){bytes, signal_size(&signal)};
    return DIF_OK;
}

/* Whether another row has this id; that is an error unless it is to be replaced. */
static dif_status find_rival(table *self, const table_write *row, key id, bool *found,
                             int64_t *rowid) {
    SQL_BORROWED(rival);
    if (id.kind == KEY_INTEGER && self->highest_id.kind == KEY_NONE) DIF_TRY(read_highest_id(self));
    if (id.kind == KEY_INTEGER && id.integer > self->highest_id.integer) {
        self->highest_id = id; /* Bulk loads come in rising order, and need no look-up. */
        return DIF_OK;
    }
    DIF_TRY(table_query(self, "SELECT rowid FROM @rows WHERE id = ?1", &id, 1, &rival, found));
    if (*found) *rowid = sqlite3_column_int64(rival, 0);
    if (row->is_update && *found && *rowid == row->old_rowid) *found = false;
    if (!*found || row->on_conflict == SQLITE_REPLACE) return DIF_OK;
    return fail_with(self->conn, SQLITE_CONSTRAINT_UNIQUE,
                     "id %s is already there, and ids are UNIQUE; use OR REPLACE or OR IGNORE",
                     show_key(id).text);
}

static dif_status store(table *self, const char *sql, key place, key id, key label, span blob) {
    sqlite3_stmt *statement = NULL;
    DIF_TRY(table_statement(self, sql, &statement));
    DIF_TRY(sql_status(self->conn,
                       sqlite3_bind_blob64(statement, 4, blob.bytes, blob.count, SQLITE_STATIC)));
    return table_run(self, sql, (key[]){place, id, label}, 3);
}

/* Once a load has doubled the table, reading it anew beats catching up, and the index is due at
 * commit. From then on, appended rows are not logged. */
static dif_status insert(table *self, key place, key id, key label, span blob, int64_t *rowid) {
    bool appends = place.kind == KEY_NONE;
    bool is_logged = !appends || self->log != LOG_APPENDING;
    table_version before = self->version;
    if (is_logged) DIF_TRY(log_add(self, id));
    DIF_TRY(
        store(self, "INSERT OR FAIL INTO @rows VALUES (?1, ?2, ?3, ?4)", place, id, label, blob));
    *rowid = sqlite3_last_insert_rowid(self->conn->db);
    bool has_doubled = self->unread_changes >= DIF_MAX(FEWEST_CHANGES, *rowid / 2);
    if (appends) DIF_TRY(log_appended(self, *rowid, has_doubled));
    if (!is_logged) return stored_index_append(self, before, id, label, blob);
    return self->log == LOG_APPENDING ? stored_index_prepare(self) : DIF_OK;
}

static dif_status write_signal(table *self, const table_write *row, int64_t *rowid) {
    connection *conn = self->conn;
    DIF_SCRATCH(scratch);
    key id;
    key old_id = {.kind = KEY_NONE};
    key label;
    key place;
    span blob = {NULL, 0};
    int64_t length = self->dense_length;
    int64_t rival = 0;
    bool has_rival = false;
    bool is_automatic = !row->is_update && sqlite3_value_type(row->values[0]) == SQLITE_NULL;
    DIF_TRY(is_automatic ? next_id(self, &id) : key_require(conn, row->values[0], "id", &id));
    DIF_TRY(key_read(conn, row->rowid, "rowid", &place));
    dif_status status = label_read(conn, row->values[2], &label);
    if (status == DIF_OK && !sqlite3_value_nochange(row->values[1]))
        status = encode_signal(self, &scratch, row, id, &blob, &length);
    if (status == DIF_INVALID) dif_prefix(&conn->ctx, "id %s: ", show_key(id).text);
    DIF_TRY(status);
    if (row->is_update) DIF_TRY(id_at(self, &scratch, row->old_rowid, &old_id));
    if (row->is_update && old_id.kind == KEY_NONE) return DIF_OK; /* Replaced by this statement. */
    if (!is_automatic) DIF_TRY(find_rival(self, row, id, &has_rival, &rival));

    if (row->is_update && key_compare(old_id, id) != 0) DIF_TRY(retire(self, old_id));
    if (row->is_update || has_rival) {
        DIF_TRY(retire(self, id));
        if (!row->is_update) place = integer_key(*rowid = rival);
        DIF_TRY(
            store(self,
                  "UPDATE OR REPLACE @rows SET id = ?2, label = ?3, signal = coalesce(?4, signal) "
                  "WHERE rowid = ?1",
                  place, id, label, blob));
    } else {
        DIF_TRY(insert(self, place, id, label, blob, rowid));
    }
    if (length == self->dense_length) return DIF_OK;
    DIF_TRY(table_set(self, "length", integer_key(length)));
    self->dense_length = length;
    return DIF_OK;
}

#define SELECT_ROWS "SELECT rowid, id, signal, label FROM @rows"

const table_kind signals_kind = {
    .module = "diff_signals",
    .holds_signals = true,
    .declaration = "CREATE TABLE x(id NUMERIC, signal BLOB, label NUMERIC)",
    .storage = "CREATE TABLE @rows(place INTEGER PRIMARY KEY, id UNIQUE, label, signal BLOB)",
    .allowed_options = OPTS_COMMON | OPT_BIT(OPT_GRAPH),
    .key_columns = 1,
    .scan = SELECT_ROWS,
    .by_rowid = SELECT_ROWS " WHERE rowid = ?1",
    .by_key = {SELECT_ROWS " WHERE id = ?1"},
    .has_numeric_text = {HAS_NUMERIC_TEXT("id")},
    .first_key_is_unique = true,
    .bulky_column = 1,
    .check_options = check_options,
    .note_options = note_options,
    .write = write_signal,
    .erase = erase,
    .audit = table_audit,
    .optimize = stored_index_rebuild,
    .free_writer = model_free,
    .is_due = stored_index_is_due,
    .store_derived = stored_index_after_changes,
};
