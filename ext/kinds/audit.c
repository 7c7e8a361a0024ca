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
        if (status == DIF_INVALID) {
            conn->host_code = SQLITE_CORRUPT_VTAB;
            dif_prefix(&conn->ctx, "damaged: %s %s: ", place,
                       show_value(sqlite3_column_value(row, 0)).text);
            return DIF_HOST;
        }
        DIF_TRY(status);
        DIF_TRY(sql_step(conn, row, &has_row));
    }
    return DIF_OK;
}

/* Look-ups compare stored values as they are, so a key must be stored as reading it gives it. */
static dif_status require_canonical(connection *conn, sqlite3_value *value, const char *role,
                                    key parsed) {
    static const int TYPES[] = {[KEY_NONE] = SQLITE_NULL,
                                [KEY_INTEGER] = SQLITE_INTEGER,
                                [KEY_REAL] = SQLITE_FLOAT,
                                [KEY_TEXT] = SQLITE_TEXT};
    if (sqlite3_value_type(value) == TYPES[parsed.kind] &&
        (parsed.kind != KEY_TEXT || (size_t)sqlite3_value_bytes(value) == parsed.text.count))
        return DIF_OK;
    return fail(conn, "%s is stored as %s, but should be %s", role, show_value(value).text,
                show_key(parsed).text);
}

static dif_status check_key(connection *conn, sqlite3_stmt *row, int column, const char *role,
                            bool may_be_null) {
    key parsed;
    sqlite3_value *value = sqlite3_column_value(row, column);
    DIF_TRY((may_be_null ? key_read : key_require)(conn, value, role, &parsed));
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
    key label;
    signal_view signal;
    DIF_TRY(check_key(conn, row, 1, "id", false));
    DIF_TRY(signal_read_stored(conn, sqlite3_column_value(row, 2), &signal));
    DIF_TRY(label_read(conn, sqlite3_column_value(row, 3), &label));
    return require_canonical(conn, sqlite3_column_value(row, 3), "label", label);
}

static dif_status refuse_repeat(connection *conn, sqlite3_stmt *row) {
    return fail(conn, "it repeats row %lld", sqlite3_column_int64(row, 1));
}

static dif_status check_log_entry(connection *conn, sqlite3_stmt *row) {
    if (sqlite3_column_type(row, 1) != SQLITE_INTEGER)
        return fail(conn, "its token is %s", show_value(sqlite3_column_value(row, 1)).text);
    if (!sqlite3_column_int(row, 3)) return fail(conn, "the entry before it is missing");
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

static dif_status check_edges(table *self) {
    if (self->version.step != 1)
        return fail_corrupt(self->conn, "its log has the entry %lld, but should have only entry 1",
                            (long long)self->version.step);
    DIF_TRY(check_each(self, self->kind->scan, "row", check_edge));
    return check_each(self,
                      "SELECT b.rowid, a.rowid FROM @rows AS a CROSS JOIN @rows AS b ON "
                      "b.src = a.src AND b.dst IS a.dst AND b.rowid > a.rowid UNION ALL "
                      "SELECT b.rowid, a.rowid FROM @rows AS a CROSS JOIN @rows AS b ON "
                      "b.src = a.dst AND b.dst = a.src AND b.rowid > a.rowid",
                      "row", refuse_repeat);
}

dif_status table_audit(table *self, bool is_quick) {
    DIF_TRY(check_settings(self));
    DIF_TRY(check_each(self,
                       "SELECT step, token, id, NOT EXISTS (SELECT 1 FROM @log WHERE step < "
                       "a.step) OR EXISTS (SELECT 1 FROM @log WHERE step = a.step - 1) "
                       "FROM @log AS a",
                       "log entry", check_log_entry));
    if (!self->kind->holds_signals) {
        DIF_TRY(check_edges(self));
        return stored_graph_verify(self, !is_quick);
    }
    DIF_TRY(check_each(self, self->kind->scan, "row", check_signal));
    return stored_index_verify(self, !is_quick);
}
