/* diff_edges: one weighted graph. A lone node is a row whose dst is NULL. */
#include "ext/kinds/audit.h"
#include "ext/kinds/kinds.h"
#include "ext/model/stored_graph.h"
#include "ext/model/symmetry.h"
#include "ext/tables/log.h"
#include "ext/tables/snapshot.h"

#include <math.h>

static constexpr double SAME_WEIGHT = 1e-7;

typedef struct {
    key src, dst, weight;
} edge;

static dif_status check_options(table *self, const options *list, unsigned changed) {
    if (options_choice(list, OPT_DIRECTED) != table_is_directed(self))
        return fail(
            self->conn,
            "option directed is fixed at creation; create a table with directed=%d and copy "
            "the rows into it",
            !table_is_directed(self));
    DIF_TRY(options_check(self->conn, list, changed));
    return symmetry_check_options(self, list);
}

/* Graphs are reloaded whole, so the log needs only its last entry, which creation adds. */
static dif_status note_options(table *self) {
    int64_t old_token = self->version.token;
    if (!self->is_known) return log_add(self, (key){.kind = KEY_NONE});
    DIF_TRY(log_replace(self));
    return stored_graph_restamp(self, old_token);
}

/* A blank line leaves `src` as KEY_NONE. */
static dif_status read_edge(const table *self, const table_write *row, edge *out) {
    connection *conn = self->conn;
    *out = (edge){.weight = {.kind = KEY_REAL, .real = 1}};
    DIF_TRY(table_read_key(self, row->values[1], "dst", false, &out->dst));
    bool may_be_blank = out->dst.kind == KEY_NONE && !row->is_update;
    DIF_TRY(table_read_key(self, row->values[0], "src", !may_be_blank, &out->src));
    if (out->dst.kind == KEY_NONE) out->weight.kind = KEY_NONE;
    if (out->dst.kind == KEY_NONE || sqlite3_value_type(row->values[2]) == SQLITE_NULL)
        return DIF_OK;
    bool is_number = false;
    DIF_TRY(value_to_number(conn, row->values[2], &out->weight.real, &is_number));
    out->weight.real += 0.0; /* Turns -0 into 0. */
    if (is_number && out->weight.real >= 0) return DIF_OK;
    return fail(conn,
                "the edge %s - %s has weight %s; use a finite number >= 0, with a decimal point, "
                "or NULL for 1",
                show_key(out->src).text, show_key(out->dst).text, show_value(row->values[2]).text);
}

/* Whole-number nodes all read back as the first one was written. */
static dif_status note_spelling(table *self, const edge *added) {
    SQL_BORROWED(whole);
    key first = added->src.kind == KEY_INTEGER ? added->src : added->dst;
    bool is_text = first.spelling != SPELLED_INTEGER;
    if (first.kind != KEY_INTEGER || is_text == self->began_with_text || self->has_whole_nodes)
        return DIF_OK;
    DIF_TRY(table_query(self, "SELECT 1 FROM @rows WHERE src < '' OR dst < ''", NULL, 0, &whole,
                        &self->has_whole_nodes));
    if (self->has_whole_nodes) return DIF_OK;
    self->is_known = false;
    return table_set(self, "as_text", integer_key(is_text));
}

/* Finds the same edge: in either direction, unless the graph is directed. */
static dif_status find_duplicate(table *self, const edge *wanted, bool *found, int64_t *rowid,
                                 double *weight) {
    SQL_BORROWED(duplicate);
    DIF_TRY(table_query(self,
                        "SELECT rowid, weight FROM @rows WHERE src = ?1 AND dst IS ?2 UNION ALL "
                        "SELECT rowid, weight FROM @rows WHERE ?3 AND src = ?2 AND dst = ?1",
                        (key[]){wanted->src, wanted->dst, integer_key(!table_is_directed(self))}, 3,
                        &duplicate, found));
    if (*found) *rowid = sqlite3_column_int64(duplicate, 0);
    if (*found) *weight = sqlite3_column_double(duplicate, 1);
    return DIF_OK;
}

/* Sets the weight that an edge has after being inserted again. */
static dif_status merge_weights(table *self, int on_conflict, double old, edge *added) {
    double *weight = &added->weight.real;
    int duplicates = options_choice(&self->options, OPT_DUPLICATES);
    if (on_conflict == SQLITE_REPLACE) return DIF_OK;
    if (on_conflict == SQLITE_IGNORE) duplicates = DUPLICATES_ERROR;
    if (duplicates == DUPLICATES_ERROR && fabs(*weight - old) > SAME_WEIGHT * fmax(*weight, old))
        return fail_with(
            self->conn, SQLITE_CONSTRAINT_UNIQUE,
            "the edge %s - %s has weight %s and is given again with weight %s; use INSERT "
            "OR REPLACE, or set duplicates=sum or duplicates=max",
            show_key(added->src).text, show_key(added->dst).text, show_number(old).text,
            show_number(*weight).text);
    *weight = duplicates == DUPLICATES_SUM ? *weight + old : fmax(*weight, old);
    if (isfinite(*weight)) return DIF_OK;
    return fail(self->conn,
                "the weights of the edge %s - %s add up to more than 1e308; scale them down",
                show_key(added->src).text, show_key(added->dst).text);
}

static dif_status erase(table *self, int64_t rowid) {
    self->has_whole_nodes = false;
    DIF_TRY(log_replace(self));
    return table_run(self, "DELETE FROM @rows WHERE rowid = ?1", (key[]){integer_key(rowid)}, 1);
}

static dif_status set_weight(table *self, int64_t rowid, key weight) {
    DIF_TRY(snapshot_keep_row(self, rowid));
    DIF_TRY(log_replace(self));
    return table_run(self, "UPDATE @rows SET weight = ?2 WHERE rowid = ?1",
                     (key[]){integer_key(rowid), weight}, 2);
}

static dif_status update_edge(table *self, const table_write *row, const edge *changed,
                              const int64_t *duplicate) {
    SQL_BORROWED(old);
    bool exists = false;
    key values[] = {integer_key(row->old_rowid), changed->src, changed->dst, changed->weight};
    DIF_TRY(table_query(
        self, "SELECT src IS ?2 AND dst IS ?3 AND weight IS ?4 FROM @rows WHERE rowid = ?1", values,
        DIF_COUNT(values), &old, &exists));
    bool is_unchanged = exists && sqlite3_column_int(old, 0);
    sqlite3_reset(old);
    if (!exists) return DIF_OK;      /* An earlier row of this statement replaced it. */
    if (is_unchanged) return DIF_OK; /* The version stays, and so does all that is cached. */
    if (duplicate && *duplicate != row->old_rowid) {
        if (row->on_conflict != SQLITE_REPLACE)
            return fail_with(
                self->conn, SQLITE_CONSTRAINT_UNIQUE,
                "the edge %s - %s is already there; use UPDATE OR REPLACE to set its weight",
                show_key(changed->src).text, show_key(changed->dst).text);
        DIF_TRY(erase(self, *duplicate));
    }
    self->has_whole_nodes = false;
    DIF_TRY(log_replace(self));
    return table_run(self, "UPDATE @rows SET src = ?2, dst = ?3, weight = ?4 WHERE rowid = ?1",
                     values, DIF_COUNT(values));
}

/* Inserts the edge unless it is there, in one statement. The same edge breaks UNIQUE (src, dst). If
 * an undirected graph has the reversed edge, the subquery gives its rowid, which breaks the primary
 * key. */
static dif_status append_unless_there(table *self, const edge *added, bool *is_new) {
    DIF_TRY(table_run(
        self,
        "INSERT OR IGNORE INTO @rows VALUES "
        "((SELECT rowid FROM @rows WHERE ?4 AND src = ?2 AND dst = ?1), ?1, ?2, ?3)",
        (key[]){added->src, added->dst, added->weight, integer_key(!table_is_directed(self))}, 4));
    *is_new = sqlite3_changes(self->conn->db) > 0;
    return DIF_OK;
}

static dif_status note_inserted(table *self, bool appends, int64_t *rowid) {
    *rowid = sqlite3_last_insert_rowid(self->conn->db);
    DIF_TRY(snapshot_note_added(self, *rowid));
    return appends ? log_appended(self, *rowid, self->unread_changes >= MANY_CHANGES) : DIF_OK;
}

static dif_status write_edge(table *self, const table_write *row, int64_t *rowid) {
    edge added;
    bool has_duplicate = false;
    int64_t duplicate = 0;
    double old = 0;
    DIF_TRY(read_edge(self, row, &added));
    if (added.src.kind == KEY_NONE) return DIF_OK;
    DIF_TRY(note_spelling(self, &added));
    bool appends = sqlite3_value_type(row->rowid) == SQLITE_NULL;
    if (appends && self->log == LOG_APPENDING && added.dst.kind != KEY_NONE) {
        bool is_new = false;
        DIF_TRY(append_unless_there(self, &added, &is_new));
        if (is_new) return note_inserted(self, true, rowid);
    }
    DIF_TRY(find_duplicate(self, &added, &has_duplicate, &duplicate, &old));
    if (row->is_update) return update_edge(self, row, &added, has_duplicate ? &duplicate : NULL);
    if (has_duplicate) {
        *rowid = duplicate;
        if (added.dst.kind == KEY_NONE) return DIF_OK;
        DIF_TRY(merge_weights(self, row->on_conflict, old, &added));
        return added.weight.real == old ? DIF_OK : set_weight(self, duplicate, added.weight);
    }
    key place;
    DIF_TRY(key_read(self->conn, row->rowid, "rowid", &place));
    if (!appends || self->log != LOG_APPENDING) DIF_TRY(log_replace(self));
    DIF_TRY(table_run(self, "INSERT OR FAIL INTO @rows VALUES (?1, ?2, ?3, ?4)",
                      (key[]){place, added.src, added.dst, added.weight}, 4));
    return note_inserted(self, appends, rowid);
}

#define SELECT_ROWS "SELECT rowid, src, dst, weight, NULL FROM @rows"

const table_kind edges_kind = {
    .module = "diff_edges",
    .declaration = "CREATE TABLE x(src, dst, weight REAL)",
    .storage = "CREATE TABLE @rows(place INTEGER PRIMARY KEY, src, dst, weight REAL, "
               "UNIQUE (src, dst), UNIQUE (dst, src))",
    .allowed_options =
        OPTS_COMMON | OPT_BIT(OPT_DUPLICATES) | OPT_BIT(OPT_KEYS) | OPT_BIT(OPT_DIRECTED),
    .columns = {.keys = 1 << 0 | 1 << 1},
    .scan = SELECT_ROWS,
    .by_place = SELECT_ROWS " WHERE rowid = ?1",
    .by_key = {SELECT_ROWS " WHERE src = ?1", SELECT_ROWS " WHERE dst = ?1"},
    .visit = "SELECT 1 FROM @rows WHERE diff_internal_row(?1, src, dst, weight)",
    .bulky_column = -1,
    .check_options = check_options,
    .note_options = note_options,
    .write = write_edge,
    .erase = erase,
    .audit = table_audit,
    .optimize = stored_graph_rebuild,
    .is_due = stored_graph_is_due,
    .store_derived = stored_graph_after_changes,
};
