#include "ext/values/json.h"

enum { FIRST_WITH_JSONB = 3045000, DEEPEST_JSONB = 16 };
/* The low half of an element's first byte; see https://sqlite.org/jsonb.html. */
enum { JSONB_INT = 3, JSONB_TEXT = 7, JSONB_ARRAY = 11, JSONB_OBJECT = 12 };

static bool has_only(span text, unsigned char lowest, unsigned char highest) {
    for (size_t i = 0; i < text.count; i++)
        if ((unsigned char)text.bytes[i] < lowest || (unsigned char)text.bytes[i] > highest)
            return false;
    return true;
}

/* Skips one JSONB element; false if it is not valid. The check is strict so that a float32 blob is
 * not mistaken for JSONB, and is our own because SQLite may be too old to have one. */
// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded.
static bool skip_jsonb(span *rest, int depth, bool is_name) {
    const unsigned char *bytes = (const unsigned char *)rest->bytes;
    if (rest->count == 0 || depth > DEEPEST_JSONB) return false;
    int type = bytes[0] & 15;
    uint64_t size = bytes[0] >> 4;
    size_t header = size < 12 ? 1 : 1 + ((size_t)1 << (size - 12));
    if (header > rest->count) return false;
    for (size_t i = 1; i < header; i++) size = (i > 1 ? size << 8 : 0) | bytes[i];
    if (size > rest->count - header) return false;
    span payload = {rest->bytes + header, size};
    *rest = (span){payload.bytes + size, rest->count - header - size};
    if (type >= JSONB_TEXT && type < JSONB_ARRAY)
        return has_only(payload, ' ', is_name ? 0xf4 : '~');
    if (is_name || type > JSONB_OBJECT) return false;
    if (type < JSONB_INT) return size == 0;
    if (type < JSONB_TEXT)
        return size > 0 && has_only((span){payload.bytes, 1}, '+', '9') &&
               has_only(payload, '+', type == JSONB_INT ? '9' : 'x');
    while (payload.count > 0)
        if ((type == JSONB_OBJECT && !skip_jsonb(&payload, depth + 1, true)) ||
            !skip_jsonb(&payload, depth + 1, false))
            return false;
    return true;
}

static char jsonb_opening(span blob) {
    int type = blob.count > 0 ? *blob.bytes & 15 : 0;
    if (type < JSONB_ARRAY || !skip_jsonb(&blob, 0, false) || blob.count > 0) return 0;
    return type == JSONB_ARRAY ? '[' : '{';
}

dif_status json_open(connection *conn, sqlite3_value *value, json_value *out) {
    int type = sqlite3_value_type(value);
    *out = (json_value){.is_jsonb = type == SQLITE_BLOB};
    if (type != SQLITE_TEXT && type != SQLITE_BLOB) return DIF_OK;
    DIF_TRY(sql_bytes(conn, value, &out->source.bytes, &out->source.count));
    if (out->is_jsonb) {
        out->opening = jsonb_opening(out->source);
        return DIF_OK;
    }
    span text = out->source = span_trim(out->source);
    if (text.count > 0 && (*text.bytes == '[' || *text.bytes == '{')) out->opening = *text.bytes;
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

static dif_status visit_members(json_walk *walk, json_value json) {
    connection *conn = walk->conn;
    span text = json.source;
    if (json.is_jsonb && sqlite3_libversion_number() < FIRST_WITH_JSONB)
        return fail(conn, "%s is JSONB, which SQLite %s cannot read; give it as JSON text",
                    walk->role, sqlite3_libversion());
    if (!conn->json_members)
        DIF_TRY(sql_keep(conn,
                         "SELECT 1 FROM json_each(?2) WHERE diff_internal_row(?1, key, atom, type)",
                         &conn->json_members));
    int code =
        json.is_jsonb
            ? sqlite3_bind_blob(conn->json_members, 2, text.bytes, (int)text.count, SQLITE_STATIC)
            : sqlite3_bind_text(conn->json_members, 2, text.bytes, (int)text.count, SQLITE_STATIC);
    DIF_TRY(sql_status(conn, code));
    dif_status status = sql_visit(conn, conn->json_members, visit_member, walk);
    if (walk->status != DIF_OK || status != DIF_HOST || conn->host_code != SQLITE_ERROR)
        return status;
    return fail(conn,
                "%s %s is malformed JSON; check its commas and double quotes, and that it holds "
                "no NaN or Infinity",
                walk->role, json.is_jsonb ? "as a blob" : show_text(text).text);
}

/* Some builds of SQLite read JSON numbers with strtod, which stops at a decimal point if the
 * host's locale uses commas. */
dif_status json_visit(connection *conn, json_value json, const char *role, json_visitor *visit,
                      void *state) {
    void *before = dif_os_use_c_locale();
    dif_status status = visit_members(&(json_walk){conn, role, visit, state, DIF_OK}, json);
    dif_os_restore_locale(before);
    return status;
}
