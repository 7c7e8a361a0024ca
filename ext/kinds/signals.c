/* diff_signals: signals on a graph. Its log names the id of each changed row, so that caches and
 * the stored index can be updated in time proportional to the number of changes. */
#include "ext/kinds/audit.h"
#include "ext/kinds/kinds.h"
#include "ext/kinds/labels.h"
#include "ext/model/stored_index.h"
#include "ext/model/symmetry.h"
#include "ext/tables/log.h"
#include "ext/tables/snapshot.h"

static dif_status check_options(table *self, const options *list, unsigned changed) {
    SCOPED_PIN(graph);
    options merged = {0};
    if (options_give(list, OPT_GRAPH)) {
        DIF_TRY(model_pin_graph(self, list->graph, &graph));
        merged = graph->table->options;
    }
    options_override(&merged, list);
    DIF_TRY(options_check(self->conn, &merged, changed));
    return graph ? symmetry_check_options(graph->table, &merged) : DIF_OK;
}

/* Rows can be read while the graph is missing or damaged; their nodes are then as stored. */
static dif_status node_style(table *self, key_style *style) {
    SCOPED_PIN(graph);
    *style = KEYS_WRITTEN;
    if (!options_give(&self->options, OPT_GRAPH)) return DIF_OK;
    dif_status status = model_pin_graph(self, self->options.graph, &graph);
    if (status == DIF_OK) *style = table_key_style(graph->table);
    return status == DIF_INVALID || is_corruption(self->conn, status) ? DIF_OK : status;
}

static dif_status note_options(table *self) {
    DIF_TRY(stored_index_outdate(self));
    return log_add(self, (key){.kind = KEY_NONE});
}

/* Call before a stored row changes or goes. */
static dif_status retire(table *self, key id) {
    DIF_TRY(corpus_keep_for_readers(self, id));
    return log_add(self, id);
}

typedef struct {
    int64_t place;
    key id; /* KEY_NONE if there is no such row. */
} stored_row;

/* The id lives in `pool`. */
static dif_status find_row(table *self, dif_pool *pool, int64_t rowid, stored_row *out) {
    SQL_BORROWED(row);
    bool exists = false;
    key *id = &out->id;
    *out = (stored_row){0};
    /* This UPDATE has given the id to another row, so the row that had it is gone. */
    if (keyset_find(&self->moved_ids, integer_key(rowid)) >= 0) return DIF_OK;
    DIF_TRY(table_find_rowid(self, rowid, &row, &exists));
    if (!exists) return DIF_OK;
    out->place = sqlite3_column_int64(row, 0);
    DIF_TRY(key_require_stored(self->conn, sqlite3_column_value(row, 1), "a stored id", id));
    id->spelling = sqlite3_column_int(row, STORED_VALUES) & LAST_SPELLING;
    if (id->kind != KEY_TEXT) return DIF_OK;
    char *copy = dif_take(&self->conn->ctx, pool, id->text.count, 1);
    DIF_TRY(pool->status);
    id->text.bytes = memcpy(copy, id->text.bytes, id->text.count);
    return DIF_OK;
}

static dif_status erase(table *self, int64_t rowid) {
    DIF_SCRATCH(scratch);
    stored_row old;
    DIF_TRY(find_row(self, &scratch, rowid, &old));
    if (old.id.kind == KEY_NONE) return DIF_OK;
    DIF_TRY(retire(self, old.id));
    DIF_TRY(
        table_run(self, "DELETE FROM @rows WHERE rowid = ?1", (key[]){integer_key(old.place)}, 1));
    return labels_forget_if_empty(self);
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

/* One row on its way into the table. */
typedef struct {
    key id, label;
    span blob; /* NULL for an UPDATE that leaves the signal alone. */
    int64_t dense_length;
    stored_row old; /* The row that an UPDATE changes. */
} new_row;

/* Without a graph, the first dense signal fixes the length for as long as another row exists. */
static dif_status length_is_free(table *self, const new_row *row, bool *is_free) {
    SQL_BORROWED(other);
    bool exists = false;
    DIF_TRY(table_query(self, "SELECT 1 FROM @rows WHERE id IS NOT ?1 AND id <> ?2",
                        (key[]){row->old.id, row->id}, 2, &other, &exists));
    *is_free = !exists;
    return DIF_OK;
}

/* Reads a signal for a table without a graph, and the table's dense length once it is stored. */
static dif_status read_without_graph(table *self, dif_pool *pool, sqlite3_value *value,
                                     new_row *row, signal_view *signal) {
    int64_t *length = &row->dense_length;
    DIF_TRY(signal_read_alone(self->conn, pool, value, signal));
    if (self->format == 1) DIF_TRY(signal_spell_for_format_1(self->conn, pool, signal));
    if (signal->is_json_object) signal_spell_alike(signal, false);
    bool is_dense = signal->form == SIGNAL_POSITIONAL;
    int32_t count = signal->vector.count;
    if (is_dense) signal->form = SIGNAL_RANGE;
    if (signal->form != SIGNAL_RANGE || signal->first != 0 || count == *length) return DIF_OK;
    bool is_free = *length == 0;
    if (!is_free) DIF_TRY(length_is_free(self, row, &is_free));
    if (is_free) *length = count;
    return is_free || !is_dense ? DIF_OK : space_refuse_length(self->conn, count, (int32_t)*length);
}

static dif_status bind_to_nodes(graph_model *model, dif_pool *pool, sqlite3_value *value,
                                signal_view *signal) {
    dif_vector vector;
    node_space space = model_space(model, pool);
    if (space.unknown == UNKNOWN_IGNORE)
        space.unknown = UNKNOWN_ISOLATED; /* Keep the whole signal. */
    DIF_TRY(space_read(&space, pool, value, signal, &vector));
    return space_unbind(&space, pool, &vector, signal);
}

/* Checks the signal against the graph and binds it to node keys. The table does not hold its model
 * meanwhile: a statement of ours that fails can roll back the transaction, which would free it. */
static dif_status read_on_graph(table *self, dif_pool *pool, sqlite3_value *value,
                                signal_view *signal) {
    graph_model *model = self->writer;
    uint64_t rollbacks = self->conn->rollbacks;
    self->writer = NULL;
    if (!model) DIF_TRY(model_new(self, NULL, NULL, &model));
    dif_status status = bind_to_nodes(model, pool, value, signal);
    if (rollbacks == self->conn->rollbacks) {
        self->writer = model;
    } else {
        model_free(model);
    }
    return status;
}

static dif_status encode_signal(table *self, dif_pool *pool, sqlite3_value *value, new_row *row) {
    signal_view signal;
    DIF_TRY(options_give(&self->options, OPT_GRAPH)
                ? read_on_graph(self, pool, value, &signal)
                : read_without_graph(self, pool, value, row, &signal));
    DIF_TRY(signal_compact(self->conn, pool, &signal));
    char *bytes = dif_take(&self->conn->ctx, pool, signal_size(&signal), 1);
    DIF_TRY(pool->status);
    signal_encode(&signal, bytes);
    row->blob = (span){bytes, signal_size(&signal)};
    return DIF_OK;
}

/* Whether another row has this id; that is an error unless it is to be replaced. */
static dif_status find_conflict(table *self, const new_row *row, int on_conflict, bool *found,
                                int64_t *place) {
    SQL_BORROWED(other);
    key id = row->id;
    if (key_compare(id, row->old.id) == 0) return DIF_OK;
    if (id.kind == KEY_INTEGER && self->highest_id.kind == KEY_NONE) DIF_TRY(read_highest_id(self));
    if (id.kind == KEY_INTEGER && id.integer > self->highest_id.integer) {
        self->highest_id = id; /* Bulk loads come in rising order, and need no look-up. */
        return DIF_OK;
    }
    DIF_TRY(table_query(self, "SELECT rowid FROM @rows WHERE id = ?1", &id, 1, &other, found));
    if (*found) *place = sqlite3_column_int64(other, 0);
    if (!*found || on_conflict == SQLITE_REPLACE) return DIF_OK;
    return fail_with(self->conn, SQLITE_CONSTRAINT_UNIQUE,
                     "id %s is already there, and ids are UNIQUE; use OR REPLACE or OR IGNORE",
                     show_key(id).text);
}

/* Appends the row, or with a `place` overwrites that one. */
static dif_status store(table *self, key place, const new_row *row) {
    static const char *const STATEMENTS[FORMAT_VERSION][2] = {
        {"INSERT OR FAIL INTO @rows VALUES (?1, ?2, ?3, ?5)",
         "UPDATE OR REPLACE @rows SET id = ?2, label = ?3, signal = coalesce(?5, signal) "
         "WHERE rowid = ?1"},
        {"INSERT OR FAIL INTO @rows VALUES (?1, ?2, ?4, ?3, ?5)",
         "UPDATE OR REPLACE @rows SET id = ?2, spelling = ?4, label = ?3, "
         "signal = coalesce(?5, signal) WHERE rowid = ?1"}};
    const char *sql = STATEMENTS[self->format - 1][place.kind != KEY_NONE];
    char room[SPELLING_ROOM];
    sqlite3_stmt *statement = NULL;
    key values[] = {place, row->id, key_as_written(row->label, room),
                    integer_key(row->id.kind == KEY_INTEGER ? row->id.spelling : 0)};
    DIF_TRY(table_statement(self, sql, &statement));
    DIF_TRY(sql_status(self->conn, sqlite3_bind_blob64(statement, 5, row->blob.bytes,
                                                       row->blob.count, SQLITE_STATIC)));
    return table_run(self, sql, values, DIF_COUNT(values));
}

/* Once a load has doubled the table, reading the whole table again is quicker than replaying the
 * log. From then on appended rows are not logged, and the index is rebuilt at commit. */
static dif_status append(table *self, const new_row *row, int64_t *place) {
    if (self->log != LOG_APPENDING) DIF_TRY(log_add(self, row->id));
    DIF_TRY(store(self, (key){.kind = KEY_NONE}, row));
    *place = sqlite3_last_insert_rowid(self->conn->db);
    DIF_TRY(snapshot_note_added(self, *place));
    bool has_doubled = self->unread_changes >= DIF_MAX(FEWEST_CHANGES, *place / 2);
    return log_appended(self, *place, has_doubled);
}

static dif_status overwrite(table *self, const new_row *row, int64_t place) {
    key old_id = row->old.id;
    int32_t number = 0;
    if (old_id.kind != KEY_NONE && key_compare(old_id, row->id) != 0) {
        if (row->id.kind == KEY_INTEGER && !rowid_is_placed(row->id.integer))
            DIF_TRY(keyset_add(&self->conn->ctx, &self->write_pool, &self->moved_ids, row->id,
                               &number));
        DIF_TRY(retire(self, old_id));
    }
    DIF_TRY(retire(self, row->id));
    DIF_TRY(snapshot_keep_row(self, place));
    return store(self, integer_key(place), row);
}

/* A rowid given in place of an id is the id. */
static dif_status read_id(table *self, const table_write *given, new_row *row) {
    sqlite3_value *id = given->values[0];
    if (!given->is_update && sqlite3_value_type(id) == SQLITE_NULL) id = given->rowid;
    if (sqlite3_value_type(id) == SQLITE_NULL && !given->is_update) return next_id(self, &row->id);
    DIF_TRY(table_read_key(self, id, "id", true, &row->id));
    /* An UPDATE of another column hands the id back as the option `keys` spelled it. */
    if (key_compare(row->id, row->old.id) == 0 &&
        row->id.spelling == key_in_style(row->old.id, table_key_style(self)).spelling)
        row->id.spelling = row->old.id.spelling;
    return DIF_OK;
}

static dif_status write_signal(table *self, const table_write *given, int64_t *rowid) {
    connection *conn = self->conn;
    DIF_SCRATCH(scratch);
    new_row row = {.dense_length = self->dense_length};
    int64_t place = 0;
    bool has_conflict = false;
    if (given->is_update) DIF_TRY(find_row(self, &scratch, given->old_rowid, &row.old));
    if (given->is_update && row.old.id.kind == KEY_NONE) return DIF_OK;
    DIF_TRY(read_id(self, given, &row));
    dif_status status = labels_read(self, given->values[2], &row.label);
    if (status == DIF_OK && !sqlite3_value_nochange(given->values[1]))
        status = encode_signal(self, &scratch, given->values[1], &row);
    if (status == DIF_INVALID) dif_prefix(&conn->ctx, "id %s: ", show_key(row.id).text);
    DIF_TRY(status);
    bool is_automatic = sqlite3_value_type(given->values[0]) == SQLITE_NULL &&
                        sqlite3_value_type(given->rowid) == SQLITE_NULL;
    if (!is_automatic)
        DIF_TRY(find_conflict(self, &row, given->on_conflict, &has_conflict, &place));

    DIF_TRY(labels_spell(self, &row.label));
    if (given->is_update) place = row.old.place;
    DIF_TRY(given->is_update || has_conflict ? overwrite(self, &row, place)
                                             : append(self, &row, &place));
    *rowid = row.id.kind == KEY_INTEGER ? row.id.integer : table_signal_rowid(row.id, place);
    if (row.dense_length == self->dense_length) return DIF_OK;
    DIF_TRY(table_set(self, "length", integer_key(row.dense_length)));
    self->dense_length = row.dense_length;
    return DIF_OK;
}

#define SELECT_ROWS "SELECT rowid, id, signal, label, @spelling FROM @rows"

const table_kind signals_kind = {
    .module = "diff_signals",
    .holds_signals = true,
    /* A typed `signal` would make ORMs refuse JSON text for it. */
    .declaration = "CREATE TABLE x(id, signal, label)",
    .storage = "CREATE TABLE @rows(place INTEGER PRIMARY KEY, id UNIQUE, spelling INTEGER, label, "
               "signal BLOB)",
    .allowed_options = OPTS_COMMON | OPT_BIT(OPT_GRAPH) | OPT_BIT(OPT_KEYS),
    .columns = {.keys = 1 << 0, .labels = 1 << 2},
    .scan = SELECT_ROWS,
    .by_place = SELECT_ROWS " WHERE rowid = ?1",
    .by_key = {SELECT_ROWS " WHERE id = ?1"},
    .visit = "SELECT 1 FROM @rows WHERE diff_internal_row(?1, id, signal, label, @spelling)",
    .bulky_column = 1,
    .node_style = node_style,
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
