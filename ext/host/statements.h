/* statements.h: running our own SQL on the user's connection. */
#ifndef EXT_STATEMENTS_H
#define EXT_STATEMENTS_H

#include "ext/host/lifetime.h"

/* Converts an SQLite result code to a status, and copies its error message. */
[[nodiscard]] dif_status sql_status(connection *conn, int code);

[[nodiscard]] dif_status sql_prepare(connection *conn, const char *sql, sqlite3_stmt **out);
/* Prepares a statement that stays in `conn` until the connection closes. */
[[nodiscard]] dif_status sql_keep(connection *conn, const char *sql, sqlite3_stmt **out);
/* Registers what sql_visit needs, and then the module that finalizes those statements. */
#define KEEPER_MODULE "diff_internal_keeper"
int sql_register_internals(connection *conn);

[[nodiscard]] dif_status sql_step(connection *conn, sqlite3_stmt *statement, bool *has_row);
/* Reading many rows through a function call costs half of what stepping does. A statement
 * `SELECT 1 FROM t WHERE diff_internal_row(?1, a, b, ...)` hands each row's values to `visit`,
 * which must run no SQL on that table. */
typedef dif_status sql_visitor(void *state, sqlite3_value **row);
[[nodiscard]] dif_status sql_visit(connection *conn, sqlite3_stmt *statement, sql_visitor *visit,
                                   void *state);
/* Runs statements formatted by sqlite3_mprintf. */
[[nodiscard]] dif_status sql_exec(connection *conn, const char *format, ...);

static inline void sql_reset_at_exit(sqlite3_stmt **statement) {
    sqlite3_reset(*statement);
}
/* Declares a borrowed statement that is reset when it goes out of scope. */
#define SQL_BORROWED(name) sqlite3_stmt *name __attribute__((cleanup(sql_reset_at_exit))) = NULL

/* Calls connection_show_writes if the INSERT that was under way has ended. */
void sql_notice_end_of_insert(connection *conn);
/* Whether the INSERT that wrote the previous row may still be running. */
bool sql_insert_goes_on(const connection *conn);

[[nodiscard]] dif_status sql_is_utf8(connection *conn, bool *is_utf8);

/* The bytes of a text or blob value. Never NULL on success. */
[[nodiscard]] dif_status sql_bytes(connection *conn, sqlite3_value *value, const char **bytes,
                                   size_t *count);

#endif
