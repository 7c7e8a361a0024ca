#include "ext/kinds/audit.h"

#include "ext/model/stored_graph.h"
#include "ext/model/stored_index.h"
#include "ext/values/signal.h"

#include <math.h>

typedef dif_status row_check(connection *conn, sqlite3_stmt *row);

/* `place` names the statement's first column in messages. */
static dif_status check_each(table *self, const char *sql, const char *place, row_check *check) {
    connection *conn = self->conn;
    SQL_BORROWED(row);
    bool has_row = false;
    DIF_TRY(table_query(self, sql, NULL, 0, &row, &has_row));
    while (has_row) {
        dif_status status = check(conn, row);
        if (status == DIF_INVALID)
            return blame_damage(conn, "%s %s: ", place,
                                show_value(sqlite3_column_value(row, 0)).text);
        DIF_TRY(status);
        DIF_TRY(sql_step(conn, row, &has_row));
    }
    return DIF_OK;
}

/* Look-ups compare stored values as they are, so a key must be stored as reading it gives it. */
static dif_status require_canonical(connection *conn, sqlite3_value *value, const char *role,
                                    key parsed) {
    if (key_is_stored_as(parsed, value)) return DIF_OK;
    return fail(conn, "%s is stored as %s, but should be %s", role, show_value(value).text,
                show_key(parsed).text);
}

static dif_status check_key(connection *conn, sqlite3_stmt *row, int column, const char *role,
                            bool may_be_null) {
    key parsed;
    sqlite3_value *value = sqlite3_column_value(row, column);
    DIF_TRY((may_be_null ? key_read_stored : key_require_stored)(conn, value, role, &parsed));
    return require_canonical(conn, value, role, parsed);
}

static dif_status check_edge(connection *conn, sqlite3_stmt *row) {
    DIF_TRY(check_key(conn, row, 1, "src", false));
    DIF_TRY(check_key(conn, row, 2, "dst", true));
    int type = sqlite3_column_type(row, 3);
    double weight = type == SQLITE_FLOAT ? sqlite3_column_double(row, 3) : -1;
    bool is_lone = sqlite3_column_type(row, 2) == SQLITE_NULL;
    if (is_lone ? type == SQLITE_NULL : weight >= 0 && isfinite(weight)) return DIF_OK;
    return fail(conn, "%s has the weight %s", is_lone ? "a lone node" : "an edge",
                show_value(sqlite3_column_value(row, 3)).text);
}

static dif_status check_signal(connection *conn, sqlite3_stmt *row) {
    char room[SPELLING_ROOM];
    key label;
    signal_view signal;
    DIF_TRY(check_key(conn, row, 1, "id", false));
    DIF_TRY(signal_read_stored(conn, sqlite3_column_value(row, 2), &signal));
    DIF_TRY(label_read(conn, sqlite3_column_value(row, 3), &label));
    if (sqlite3_column_int64(row, 4) & ~LAST_SPELLING)
        return fail(conn, "its id has the spelling %s",
                    show_value(sqlite3_column_value(row, 4)).text);
    return require_canonical(conn, sqlite3_column_value(row, 3), "label",
                             key_as_written(label, room));
}

static dif_status refuse_repeat(connection *conn, sqlite3_stmt *row) {
    return fail(conn, "it repeats row %lld", sqlite3_column_int64(row, 1));
}

static dif_status check_log_entry(connection *conn, sqlite3_stmt *row) {
    if (sqlite3_column_type(row, 1) != SQLITE_INTEGER)
        return fail(conn, "its token is %s", show_value(sqlite3_column_value(row, 1)).text);
    if (sqlite3_column_type(row, 3) != SQLITE_NULL &&
        sqlite3_column_int64(row, 3) + 1 != sqlite3_column_int64(row, 0))
        return fail(conn, "the entry before it is missing");
    bool is_open = sqlite3_column_type(row, 2) == SQLITE_BLOB && sqlite3_column_bytes(row, 2) == 0;
    return is_open ? DIF_OK : check_key(conn, row, 2, "id", true);
}

static dif_status refuse_setting(connection *conn, sqlite3_stmt *row) {
    return fail(conn, "it cannot be %s", show_value(sqlite3_column_value(row, 1)).text);
}

static dif_status check_settings(table *self) {
    self->is_known = false;
    DIF_TRY(table_refresh(self));
    return check_each(self,
                      "SELECT name, value FROM @config WHERE name IN ('length', 'due') AND "
                      "(typeof(value) <> 'integer' OR value < 0)",
                      "setting", refuse_setting);
}

static dif_status find_repeated_neighbor(dif_ctx *ctx, const dif_graph *graph, bool *found) {
    DIF_SCRATCH(scratch);
    uint32_t *listed_by = dif_take_zeroed(ctx, &scratch, graph->nodes, sizeof *listed_by);
    DIF_TRY(scratch.status);
    for (uint32_t i = 0; i < graph->nodes; i++) {
        DIF_TRY(dif_poll_sometimes(ctx, i));
        for (int64_t e = graph->start[i]; e < graph->start[i + 1]; e++) {
            *found |= listed_by[graph->neighbor[e]] == i + 1;
            listed_by[graph->neighbor[e]] = i + 1;
        }
    }
    return DIF_OK;
}

#define SAME_ROWS                                                                                  \
    "SELECT b.rowid, a.rowid FROM @rows AS a CROSS JOIN @rows AS b ON "                            \
    "b.src = a.src AND b.dst IS a.dst AND b.rowid > a.rowid "

/* Building the graph checks the edges much faster than SQL can, but cannot name a bad row. So the
 * SQL checks run only if it finds something suspect. */
static dif_status check_edge_rows(table *self, keyed_graph *built, bool *fits) {
    bool is_doubtful = false;
    dif_status status = keyed_graph_from_rows(self, built);
    *fits = status != DIF_BUDGET;
    if (status == DIF_OK)
        status = find_repeated_neighbor(&self->conn->ctx, built->graph, &is_doubtful);
    DIF_TRY(chunks_forgive(self, status));
    if (status == DIF_OK && !is_doubtful && !built->has_zero_weights)
        return check_each(self, SAME_ROWS "WHERE a.dst IS NULL", "row", refuse_repeat);
    DIF_TRY(check_each(self, self->kind->scan, "row", check_edge));
    if (table_is_directed(self)) return check_each(self, SAME_ROWS, "row", refuse_repeat);
    return check_each(self,
                      SAME_ROWS "UNION ALL "
                                "SELECT b.rowid, a.rowid FROM @rows AS a CROSS JOIN @rows AS b ON "
                                "b.src = a.dst AND b.dst = a.src AND b.rowid > a.rowid",
                      "row", refuse_repeat);
}

static dif_status check_edges(table *self, bool is_quick) {
    keyed_graph built = {0};
    bool fits = false;
    if (self->version.step != 1)
        return fail_corrupt(self->conn, "its log has the entry %lld, but should have only entry 1",
                            (long long)self->version.step);
    dif_status status = check_edge_rows(self, &built, &fits);
    if (status == DIF_OK) status = stored_graph_verify(self, fits && !is_quick ? &built : NULL);
    dif_pool_free(&built.entry.pool);
    return status;
}

dif_status table_audit(table *self, bool is_quick) {
    connection_show_writes(self->conn);
    DIF_TRY(check_settings(self));
    DIF_TRY(check_each(self,
                       "SELECT step, token, id, (SELECT max(step) FROM @log WHERE step < a.step) "
                       "FROM @log AS a",
                       "log entry", check_log_entry));
    if (!self->kind->holds_signals) return check_edges(self, is_quick);
    DIF_TRY(check_each(self, self->kind->scan, "row", check_signal));
    return stored_index_verify(self, !is_quick);
}
