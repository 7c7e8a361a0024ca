#include "ext/values/json.h"

dif_status json_opening(connection *conn, sqlite3_value *value, span *text, char *opening) {
    *opening = 0;
    if (sqlite3_value_type(value) != SQLITE_TEXT) return DIF_OK;
    DIF_TRY(sql_bytes(conn, value, &text->bytes, &text->count));
    *text = span_trim(*text);
    if (text->count > 0 && (*text->bytes == '[' || *text->bytes == '{')) *opening = *text->bytes;
    return DIF_OK;
}

static dif_status visit_members(connection *conn, span text, const char *role, json_visitor *visit,
                                void *state) {
    if (!conn->json_members)
        DIF_TRY(
            sql_keep(conn,
                     "SELECT key, atom, CASE WHEN type IN ('array', 'object') THEN 'an ' || type "
                     "WHEN type IN ('true', 'false') THEN type END FROM json_each(?1)",
                     &conn->json_members));
    SQL_BORROWED(members);
    members = conn->json_members;
    DIF_TRY(sql_status(conn,
                       sqlite3_bind_text(members, 1, text.bytes, (int)text.count, SQLITE_STATIC)));
    for (bool has_row = true;;) {
        dif_status status = sql_step(conn, members, &has_row);
        if (status == DIF_HOST && conn->host_code == SQLITE_ERROR)
            return fail(conn,
                        "%s %s is malformed JSON; check its commas and double quotes, and that "
                        "it holds no NaN or Infinity",
                        role, show_text(text).text);
        if (status != DIF_OK || !has_row) return status;
        if (sqlite3_column_type(members, 2) != SQLITE_NULL) {
            span found;
            DIF_TRY(sql_bytes(conn, sqlite3_column_value(members, 2), &found.bytes, &found.count));
            return fail(conn, "%s has %s at %s; use a number or text there", role, found.bytes,
                        show_value(sqlite3_column_value(members, 0)).text);
        }
        DIF_TRY(
            visit(conn, state, sqlite3_column_value(members, 0), sqlite3_column_value(members, 1)));
    }
}

/* Some builds of SQLite read JSON numbers with strtod, which in a host's locale may stop at a
 * point. */
dif_status json_visit(connection *conn, span text, const char *role, json_visitor *visit,
                      void *state) {
    locale_t before = use_plain_locale();
    dif_status status = visit_members(conn, text, role, visit, state);
    uselocale(before);
    return status;
}
