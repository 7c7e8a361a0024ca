#include "ext/values/json.h"

dif_status json_opening(connection *conn, sqlite3_value *value, span *text, char *opening) {
    *opening = 0;
    if (sqlite3_value_type(value) != SQLITE_TEXT) return DIF_OK;
    DIF_TRY(sql_bytes(conn, value, &text->bytes, &text->count));
    *text = span_trim(*text);
    if (text->count > 0 && (*text->bytes == '[' || *text->bytes == '{')) *opening = *text->bytes;
    return DIF_OK;
}

typedef struct {
    connection *conn;
    const char *role;
    json_visitor *visit;
    void *state;
    dif_status status;
} json_walk;

enum { NAME, ATOM, TYPE };

/* SQLite gives true and false as integers, and nested JSON as NULL. */
static dif_status require_plain(const json_walk *walk, sqlite3_value **row) {
    int held = sqlite3_value_type(row[ATOM]);
    if (held != SQLITE_INTEGER && held != SQLITE_NULL) return DIF_OK;
    const char *type = (const char *)sqlite3_value_text(row[TYPE]);
    if (!type) return fail_no_memory(walk->conn);
    if (strcmp(type, held == SQLITE_NULL ? "null" : "integer") == 0 || strcmp(type, "real") == 0)
        return DIF_OK;
    return fail(walk->conn, "%s has %s%s at %s; use a number or text there", walk->role,
                held == SQLITE_NULL ? "an " : "", type, show_value(row[NAME]).text);
}

static dif_status visit_member(void *state, sqlite3_value **row) {
    json_walk *walk = state;
    walk->status = require_plain(walk, row);
    if (walk->status == DIF_OK)
        walk->status = walk->visit(walk->conn, walk->state, row[NAME], row[ATOM]);
    return walk->status;
}

static dif_status visit_members(json_walk *walk, span text) {
    connection *conn = walk->conn;
    if (!conn->json_members)
        DIF_TRY(sql_keep(conn,
                         "SELECT 1 FROM json_each(?2) WHERE diff_internal_row(?1, key, atom, type)",
                         &conn->json_members));
    DIF_TRY(sql_status(conn, sqlite3_bind_text(conn->json_members, 2, text.bytes, (int)text.count,
                                               SQLITE_STATIC)));
    dif_status status = sql_visit(conn, conn->json_members, visit_member, walk);
    if (walk->status != DIF_OK || status != DIF_HOST || conn->host_code != SQLITE_ERROR)
        return status;
    return fail(conn,
                "%s %s is malformed JSON; check its commas and double quotes, and that it holds "
                "no NaN or Infinity",
                walk->role, show_text(text).text);
}

/* Some builds of SQLite read JSON numbers with strtod, which in a host's locale may stop at a
 * point. */
dif_status json_visit(connection *conn, span text, const char *role, json_visitor *visit,
                      void *state) {
    locale_t before = use_plain_locale();
    dif_status status = visit_members(&(json_walk){conn, role, visit, state, DIF_OK}, text);
    uselocale(before);
    return status;
}
