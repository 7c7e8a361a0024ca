#include "ext/values/key.h"

#include <math.h>
#include <stdckdint.h>
#include <string.h>

/* Whether the text is an integer as SQLite would print it, perhaps followed by a point and zeros.
 * `last` is the highest spelling to accept, and so limits the zeros. */
static bool is_whole_number(span text, size_t last, key *out) {
    const char *point = memchr(text.bytes, '.', text.count);
    size_t zeros = point ? text.count - (size_t)(point + 1 - text.bytes) : 0;
    if (point && (zeros == 0 || SPELLED_TEXT + zeros > last)) return false;
    for (size_t i = 1; i <= zeros; i++)
        if (point[i] != '0') return false;
    if (point) text.count -= zeros + 1;
    size_t sign = *text.bytes == '-';
    if (text.count == sign || (text.bytes[sign] == '0' && text.count > 1)) return false;
    int64_t value = 0;
    for (size_t i = sign; i < text.count; i++) {
        int digit = text.bytes[i] - '0';
        if (digit < 0 || digit > 9 || ckd_mul(&value, value, 10) ||
            ckd_add(&value, value, sign ? -digit : digit))
            return false;
    }
    *out = (key){KEY_INTEGER, (uint8_t)(SPELLED_TEXT + zeros), .integer = value};
    return true;
}

static dif_status read_text(connection *conn, sqlite3_value *value, const char *role,
                            size_t last_spelling, key *out) {
    span text;
    DIF_TRY(sql_bytes(conn, value, &text.bytes, &text.count));
    text = span_trim(text);
    if (text.count > LONGEST_KEY)
        return fail(conn, "%s %s has %zu bytes, over the limit of 4096 bytes a key; shorten it",
                    role, show_text(text).text, text.count);
    if (memchr(text.bytes, 0, text.count))
        return fail(conn, "%s %s holds a NUL character; if the file was UTF-16, save it as UTF-8",
                    role, show_text(text).text);
    if (text.count == 0) return DIF_OK;
    if (!is_whole_number(text, last_spelling, out)) *out = (key){.kind = KEY_TEXT, .text = text};
    return DIF_OK;
}

key text_key(span text) {
    key whole;
    return is_whole_number(text, LAST_SPELLING, &whole) ? whole : (key){KEY_TEXT, .text = text};
}

key number_key(double number) {
    bool is_integer = number == floor(number) && number >= -0x1p63 && number < 0x1p63;
    return is_integer ? integer_key((int64_t)number) : (key){.kind = KEY_REAL, .real = number};
}

static dif_status read_any(connection *conn, sqlite3_value *value, const char *role,
                           size_t last_spelling, key *out) {
    int type = sqlite3_value_type(value);
    bool is_label = last_spelling == SPELLED_TEXT;
    *out = (key){.kind = KEY_NONE};
    if (type == SQLITE_NULL) return DIF_OK;
    if (type == SQLITE_TEXT) return read_text(conn, value, role, last_spelling, out);
    if (type == SQLITE_INTEGER) {
        *out = integer_key(sqlite3_value_int64(value));
        return DIF_OK;
    }
    if (type == SQLITE_FLOAT) *out = number_key(sqlite3_value_double(value));
    if (out->kind == KEY_INTEGER || (out->kind == KEY_REAL && is_label && isfinite(out->real)))
        return DIF_OK;
    return fail(conn, "%s is %s; use %s or text", role, show_value(value).text,
                is_label ? "a finite number" : "a 64-bit integer");
}

dif_status key_read(connection *conn, sqlite3_value *value, const char *role, key *out) {
    return read_any(conn, value, role, LAST_SPELLING, out);
}

dif_status label_read(connection *conn, sqlite3_value *value, key *out) {
    return read_any(conn, value, "label", SPELLED_TEXT, out);
}

dif_status key_read_stored(connection *conn, sqlite3_value *value, const char *role, key *out) {
    return read_any(conn, value, role, SPELLED_POINT_ZERO, out);
}

static dif_status refuse_blank(connection *conn, sqlite3_value *value, const char *role) {
    return fail(conn, "%s is %s; use an integer or text that is not empty", role,
                show_value(value).text);
}

dif_status key_require(connection *conn, sqlite3_value *value, const char *role, key *out) {
    DIF_TRY(key_read(conn, value, role, out));
    return out->kind == KEY_NONE ? refuse_blank(conn, value, role) : DIF_OK;
}

dif_status key_require_stored(connection *conn, sqlite3_value *value, const char *role, key *out) {
    DIF_TRY(key_read_stored(conn, value, role, out));
    return out->kind == KEY_NONE ? refuse_blank(conn, value, role) : DIF_OK;
}

key key_as_written(key value, char room[SPELLING_ROOM]) {
    if (value.kind != KEY_INTEGER || value.spelling == SPELLED_INTEGER) return value;
    char *end = write_integer(room, value.integer);
    if (value.spelling > SPELLED_TEXT) *end++ = '.';
    for (int zero = SPELLED_TEXT; zero < value.spelling; zero++) *end++ = '0';
    return (key){.kind = KEY_TEXT, .text = {room, (size_t)(end - room)}};
}

void key_result_text(sqlite3_context *result, key value) {
    char room[SPELLING_ROOM];
    span text = key_as_written(value, room).text;
    sqlite3_result_text(result, text.bytes, (int)text.count, SQLITE_TRANSIENT);
}

bool key_is_stored_as(key parsed, sqlite3_value *value) {
    static const int TYPES[] = {[KEY_NONE] = SQLITE_NULL,
                                [KEY_INTEGER] = SQLITE_INTEGER,
                                [KEY_REAL] = SQLITE_FLOAT,
                                [KEY_TEXT] = SQLITE_TEXT};
    return sqlite3_value_type(value) == TYPES[parsed.kind] &&
           (parsed.kind != KEY_TEXT || (size_t)sqlite3_value_bytes(value) == parsed.text.count);
}

int key_compare(key a, key b) {
    if (a.kind == KEY_INTEGER && b.kind == KEY_INTEGER) return DIF_COMPARE(a.integer, b.integer);
    if (a.kind == KEY_TEXT && b.kind == KEY_TEXT) {
        int order = memcmp(a.text.bytes, b.text.bytes, DIF_MIN(a.text.count, b.text.count));
        return order != 0 ? order : DIF_COMPARE(a.text.count, b.text.count);
    }
    if (a.kind == KEY_NONE || a.kind == KEY_TEXT || b.kind == KEY_NONE || b.kind == KEY_TEXT)
        return DIF_COMPARE(a.kind, b.kind);
    return DIF_COMPARE(a.kind == KEY_REAL ? a.real : (double)a.integer,
                       b.kind == KEY_REAL ? b.real : (double)b.integer);
}

shown show_key(key value) {
    shown out = {"NULL"};
    if (value.kind == KEY_INTEGER)
        sqlite3_snprintf(sizeof out.text, out.text, "%lld", (long long)value.integer);
    if (value.kind == KEY_REAL) return show_number(value.real);
    return value.kind == KEY_TEXT ? show_text(value.text) : out;
}

int key_bind(sqlite3_stmt *statement, int parameter, key value) {
    switch (value.kind) {
    case KEY_INTEGER: return sqlite3_bind_int64(statement, parameter, value.integer);
    case KEY_REAL: return sqlite3_bind_double(statement, parameter, value.real);
    case KEY_TEXT:
        return sqlite3_bind_text(statement, parameter, value.text.bytes, (int)value.text.count,
                                 SQLITE_STATIC);
    default: return sqlite3_bind_null(statement, parameter);
    }
}
