#include "ext/values/wanted.h"

#include <errno.h>
#include <stdlib.h>

bool wanted_is_usable(sqlite3_index_info *info, int constraint) {
    return info->aConstraint[constraint].usable &&
           info->aConstraint[constraint].op == SQLITE_INDEX_CONSTRAINT_EQ &&
           sqlite3_stricmp(sqlite3_vtab_collation(info, constraint), "BINARY") == 0;
}

static dif_status add(connection *conn, dif_pool *pool, sqlite3_value *value, wanted_keys *out) {
    key found;
    int32_t number = 0;
    dif_status status = label_read(conn, value, &found);
    if (status == DIF_INVALID || (status == DIF_OK && found.kind == KEY_NONE)) return DIF_OK;
    DIF_TRY(status);
    return keyset_add(&conn->ctx, pool, &out->keys, found, &number);
}

dif_status wanted_read(connection *conn, dif_pool *pool, sqlite3_value *value, bool is_list,
                       wanted_keys *out) {
    *out = (wanted_keys){0};
    if (!is_list) return add(conn, pool, value, out);
    sqlite3_value *member = NULL;
    int code = sqlite3_vtab_in_first(value, &member);
    for (; code == SQLITE_OK && member; code = sqlite3_vtab_in_next(value, &member)) {
        int type = sqlite3_value_type(member);
        out->may_mean_numeric_text |= type == SQLITE_INTEGER || type == SQLITE_FLOAT;
        DIF_TRY(add(conn, pool, member, out));
    }
    return sql_status(conn, code);
}

bool wanted_matches(const wanted_keys *wanted, key candidate) {
    double number = 0;
    if (keyset_find(&wanted->keys, candidate) >= 0) return true;
    if (!wanted->may_mean_numeric_text || candidate.kind != KEY_TEXT ||
        !span_to_number(candidate.text, &number))
        return false;
    errno = 0;
    char *end = NULL;
    int64_t whole = strtoll(candidate.text.bytes, &end, 10); /* Past 2^53 a double would not do. */
    bool is_whole = errno == 0 && end == candidate.text.bytes + candidate.text.count;
    return keyset_find(&wanted->keys, is_whole ? integer_key(whole) : number_key(number)) >= 0;
}
