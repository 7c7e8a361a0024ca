#include "ext/values/wanted.h"

/* A plan has one letter for each condition: one of these plus the column number. */
enum { EQUAL = 'a', LIST = 'A' };

static bool is_usable(sqlite3_index_info *info, int i, unsigned columns) {
    const struct sqlite3_index_constraint *condition = &info->aConstraint[i];
    return condition->usable && condition->op == SQLITE_INDEX_CONSTRAINT_EQ &&
           condition->iColumn >= 0 && columns >> condition->iColumn & 1 &&
           sqlite3_stricmp(sqlite3_vtab_collation(info, i), "BINARY") == 0;
}

int wanted_plan(sqlite3_index_info *info, key_columns columns, int passed, wanted_keys *first) {
    char plan[MOST_CONDITIONS + 1] = "";
    int count = 0;
    bool may_repeat = false; /* Reading a long list again for each row of a join is quadratic. */
    first->column = -1;
    for (int turn = 0; turn < 4; turn++) {
        bool is_list = turn % 2;
        for (int i = 0; i < info->nConstraint && count < MOST_CONDITIONS; i++) {
            sqlite3_value *constant = NULL;
            if (!is_usable(info, i, turn < 2 ? columns.keys : columns.labels) ||
                is_list != (bool)sqlite3_vtab_in(info, i, -1) || (is_list && may_repeat))
                continue;
            if (is_list) sqlite3_vtab_in(info, i, true);
            may_repeat |= !is_list && sqlite3_vtab_rhs_value(info, i, &constant) != SQLITE_OK;
            int column = info->aConstraint[i].iColumn;
            if (count == 0) *first = (wanted_keys){.column = column, .is_list = is_list};
            plan[count++] = (char)((is_list ? LIST : EQUAL) + column);
            info->aConstraintUsage[i] = (struct sqlite3_index_constraint_usage){++passed, true};
        }
    }
    if (count == 0) return SQLITE_OK;
    info->idxStr = sqlite3_mprintf("%s", plan);
    info->needToFreeIdxStr = true;
    return info->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

typedef dif_status key_reader(connection *conn, sqlite3_value *value, const char *role, key *out);

static dif_status read_label(connection *conn, sqlite3_value *value, const char *role, key *out) {
    (void)role;
    return label_read(conn, value, out);
}

static dif_status add(connection *conn, dif_pool *pool, key_reader *read, sqlite3_value *value,
                      keyset *keys) {
    char room[SPELLING_ROOM];
    key found;
    int32_t number = 0;
    dif_status status = read(conn, value, "a key", &found);
    if (status == DIF_INVALID || (status == DIF_OK && found.kind == KEY_NONE)) return DIF_OK;
    DIF_TRY(status);
    key written = key_as_written(found, room);
    /* Reading trims white space, but comparing does not. */
    if (written.kind == KEY_TEXT && written.text.count != (size_t)sqlite3_value_bytes(value))
        return DIF_OK;
    DIF_TRY(keyset_add(&conn->ctx, pool, keys, found, &number));
    return key_is_text_in_format_1(found) ? keyset_add(&conn->ctx, pool, keys, written, &number)
                                          : DIF_OK;
}

static dif_status add_all(connection *conn, dif_pool *pool, key_reader *read, sqlite3_value *list,
                          keyset *keys) {
    sqlite3_value *member = NULL;
    int code = sqlite3_vtab_in_first(list, &member);
    for (; code == SQLITE_OK && member; code = sqlite3_vtab_in_next(list, &member))
        DIF_TRY(add(conn, pool, read, member, keys));
    return sql_status(conn, code);
}

dif_status wanted_read(connection *conn, const char *plan, sqlite3_value **argv,
                       key_columns columns, bool is_format_1, wanted_rows *out) {
    for (out->count = 0; plan && plan[out->count]; out->count++) {
        wanted_keys *wanted = &out->conditions[out->count];
        wanted->is_list = plan[out->count] < EQUAL;
        wanted->column = plan[out->count] - (wanted->is_list ? LIST : EQUAL);
        key_reader *read = columns.labels >> wanted->column & 1 ? read_label
                           : is_format_1                        ? key_read_stored
                                                                : key_read;
        keyset_clear(&wanted->keys);
        DIF_TRY((wanted->is_list ? add_all : add)(conn, &out->pool, read, *argv++, &wanted->keys));
    }
    return DIF_OK;
}
