#include "ext/host/statements.h"

#include <stdarg.h>
#include <string.h>

dif_status sql_status(connection *conn, int code) {
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return DIF_OK;
    if ((code & 0xff) == SQLITE_NOMEM) return fail_no_memory(conn);
    if (code == SQLITE_INTERRUPT) return dif_fail(&conn->ctx, DIF_INTERRUPTED, "interrupted");
    bool described = (sqlite3_errcode(conn->db) & 0xff) == (code & 0xff);
    return fail_with(conn, code, "%s", described ? sqlite3_errmsg(conn->db) : sqlite3_errstr(code));
}

dif_status sql_prepare(connection *conn, const char *sql, sqlite3_stmt **out) {
    return sql_status(conn,
                      sqlite3_prepare_v3(conn->db, sql, -1, SQLITE_PREPARE_PERSISTENT, out, NULL));
}

dif_status sql_step(connection *conn, sqlite3_stmt *statement, bool *has_row) {
    conn->inside_own_sql++;
    int code = sqlite3_step(statement);
    conn->inside_own_sql--;
    *has_row = code == SQLITE_ROW;
    return sql_status(conn, code);
}

static dif_status step_once(connection *conn, sqlite3_stmt *statement) {
    bool has_row = false;
    dif_status status = sql_step(conn, statement, &has_row);
    sqlite3_reset(statement);
    return status;
}

static const char VISIT_TYPE[] = "diffusion_visit";
typedef struct {
    sql_visitor *visit;
    void *state;
    dif_status status;
} row_visit;

/* diff_internal_row. It returns true if the visitor fails, which stops the scan at that row. */
static void hand_over_row(sqlite3_context *result, int argc, sqlite3_value **argv) {
    row_visit *running = argc > 0 ? sqlite3_value_pointer(argv[0], VISIT_TYPE) : NULL;
    if (running) running->status = running->visit(running->state, argv + 1);
    if (running && running->status != DIF_OK) sqlite3_result_int(result, true);
}

dif_status sql_visit(connection *conn, sqlite3_stmt *statement, sql_visitor *visit, void *state) {
    row_visit running = {visit, state, DIF_OK};
    DIF_TRY(sql_status(conn, sqlite3_bind_pointer(statement, 1, &running, VISIT_TYPE, NULL)));
    dif_status status = step_once(conn, statement);
    return running.status != DIF_OK ? running.status : status;
}

dif_status sql_exec(connection *conn, const char *format, ...) {
    va_list args;
    va_start(args, format);
    char *sql = sqlite3_vmprintf(format, args);
    va_end(args);
    int code = sql ? sqlite3_exec(conn->db, sql, NULL, NULL, NULL) : SQLITE_NOMEM;
    sqlite3_free(sql);
    return sql_status(conn, code);
}

/* SQLite does not tell a virtual table when a statement ends. But only then does it raise the total
 * of changes, also for each statement of a trigger. */
bool sql_insert_goes_on(const connection *conn) {
    return conn->insert.table && conn->insert.total_changes == sqlite3_total_changes64(conn->db);
}

static bool mentions(const char *sql, const char *name) {
    int length = (int)strlen(name);
    while (*sql && sqlite3_strnicmp(sql, name, length) != 0) sql++;
    return *sql;
}

/* An INSERT with RETURNING has written all its rows once it pauses on the first. */
static bool insert_has_paused(const connection *conn) {
    bool is_writing = false;
    for (sqlite3_stmt *each = NULL; (each = sqlite3_next_stmt(conn->db, each));) {
        if (!sqlite3_stmt_busy(each) || sqlite3_stmt_readonly(each)) continue;
        const char *sql = sqlite3_data_count(each) > 0 ? sqlite3_sql(each) : NULL;
        if (sql && mentions(sql, conn->insert.name)) return true;
        is_writing |= !sql;
    }
    return !is_writing;
}

void sql_notice_end_of_insert(connection *conn) {
    if (conn->insert.table && (!sql_insert_goes_on(conn) || insert_has_paused(conn)))
        connection_show_writes(conn);
}

dif_status sql_is_utf8(connection *conn, bool *is_utf8) {
    sqlite3_stmt *probe = NULL;
    DIF_TRY(sql_prepare(conn, "SELECT 1 WHERE CAST('a' AS BLOB) = x'61'", &probe));
    dif_status status = sql_step(conn, probe, is_utf8);
    sqlite3_finalize(probe);
    return status;
}

dif_status sql_bytes(connection *conn, sqlite3_value *value, const char **bytes, size_t *count) {
    bool is_blob = sqlite3_value_type(value) == SQLITE_BLOB;
    bool is_empty = is_blob && sqlite3_value_bytes(value) == 0;
    *bytes = is_empty  ? ""
             : is_blob ? sqlite3_value_blob(value)
                       : (const void *)sqlite3_value_text(value);
    if (!*bytes) return fail_no_memory(conn);
    *count = (size_t)sqlite3_value_bytes(value);
    return DIF_OK;
}

/* A statement left prepared makes sqlite3_close fail. That call first disconnects all virtual
 * tables, so we keep one connected, and finalize our statements in its xDisconnect. */
typedef struct {
    sqlite3_vtab base;
    connection *conn;
} keeper;

static int keeper_connect(sqlite3 *db, void *conn, int argc, const char *const *argv,
                          sqlite3_vtab **out, char **message) {
    (void)argc;
    (void)argv;
    (void)message;
    int code = sqlite3_declare_vtab(db, "CREATE TABLE x(unused)");
    if (code != SQLITE_OK) return code;
    keeper *vtab = sqlite3_malloc(sizeof *vtab);
    if (!vtab) return SQLITE_NOMEM;
    *vtab = (keeper){.conn = connection_retain(conn)};
    vtab->conn->has_keeper = true;
    *out = &vtab->base;
    return SQLITE_OK;
}

static int keeper_disconnect(sqlite3_vtab *vtab) {
    connection *conn = ((keeper *)vtab)->conn;
    conn->has_keeper = false;
    sqlite3_finalize(conn->ping);
    sqlite3_finalize(conn->json_members);
    conn->ping = conn->json_members = NULL;
    if (conn->discard_pins) conn->discard_pins(conn);
    connection_release(conn);
    sqlite3_free(vtab);
    return SQLITE_OK;
}

static int keeper_refuse(sqlite3_vtab *, sqlite3_index_info *) {
    return SQLITE_CONSTRAINT;
}

int sql_register_internals(connection *conn) {
    static const sqlite3_module module = {
        .xConnect = keeper_connect, .xBestIndex = keeper_refuse, .xDisconnect = keeper_disconnect};
    int code =
        sqlite3_create_function(conn->db, "diff_internal_row", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                                NULL, hand_over_row, NULL, NULL);
    if (code != SQLITE_OK) return code;
    return sqlite3_create_module_v2(conn->db, KEEPER_MODULE, &module, connection_retain(conn),
                                    connection_release);
}

dif_status sql_keep(connection *conn, const char *sql, sqlite3_stmt **out) {
    if (!conn->has_keeper) {
        /* This connects the table, and then fails to find a plan. */
        int code = sqlite3_exec(conn->db, "SELECT 1 FROM " KEEPER_MODULE, NULL, NULL, NULL);
        if (!conn->has_keeper) return sql_status(conn, code == SQLITE_OK ? SQLITE_MISUSE : code);
    }
    return sql_prepare(conn, sql, out);
}
