/* Reading both kinds of table: a scan, or look-ups by rowid or key. */
#include "ext/tables/pin.h"
#include "ext/values/signal.h"

enum { PLAN_KEYS, PLAN_ROWID }; /* Without a condition on a key, the first is a scan. */
enum { PLACE, FIRST_VALUE, SPELLING = STORED_VALUES }; /* Columns of the kind's statements. */

typedef struct {
    sqlite3_vtab_cursor base;
    const char *sql;
    sqlite3_stmt *rows;
    bool has_row;
    wanted_rows wanted;
    bool uses_index; /* The first condition is answered by an index look-up. */
    size_t next_key;
    key_style style, node_style;
    uint64_t style_view; /* One more than the connection's view when `node_style` was read. */
} table_cursor;

static table *owner(const table_cursor *cursor) {
    return (table *)cursor->base.pVtab;
}

int64_t table_signal_rowid(key id, int64_t place) {
    if (id.kind == KEY_INTEGER && !rowid_is_placed(id.integer)) return id.integer;
    return (int64_t)((uint64_t)FIRST_PLACED_ROWID + (uint64_t)place);
}

static int64_t rowid_of(const table *self, sqlite3_stmt *row) {
    int64_t place = sqlite3_column_int64(row, PLACE);
    if (!self->kind->holds_signals) return place;
    bool is_integer = sqlite3_column_type(row, FIRST_VALUE) == SQLITE_INTEGER;
    return table_signal_rowid(
        is_integer ? integer_key(sqlite3_column_int64(row, FIRST_VALUE)) : (key){0}, place);
}

dif_status table_find_rowid(table *self, int64_t rowid, sqlite3_stmt **row, bool *found) {
    const table_kind *kind = self->kind;
    key place = integer_key(rowid);
    if (kind->holds_signals && !rowid_is_placed(rowid)) {
        DIF_TRY(table_query(self, kind->by_key[0], &place, 1, row, found));
        if (*found) return DIF_OK;
        sqlite3_reset(*row);
    }
    if (kind->holds_signals)
        place.integer = (int64_t)((uint64_t)rowid - (uint64_t)FIRST_PLACED_ROWID);
    DIF_TRY(table_query(self, kind->by_place, &place, 1, row, found));
    *found = *found && rowid_of(self, *row) == rowid;
    return DIF_OK;
}

int table_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info) {
    const table_kind *kind = ((table *)vtab)->kind;
    int passed = 0;
    for (int i = 0; i < info->nConstraint && !passed; i++) {
        const struct sqlite3_index_constraint *condition = &info->aConstraint[i];
        if (condition->iColumn < 0 && condition->usable &&
            condition->op == SQLITE_INDEX_CONSTRAINT_EQ)
            info->aConstraintUsage[i] = (struct sqlite3_index_constraint_usage){++passed, true};
    }
    wanted_keys first;
    int code = wanted_plan(info, kind->columns, passed, &first);
    info->idxNum = passed ? PLAN_ROWID : PLAN_KEYS;
    info->estimatedRows = 1000000;
    info->estimatedCost = 1e6;
    if (!passed && (first.column < 0 || !(kind->columns.keys >> first.column & 1))) return code;
    info->estimatedRows =
        passed ? 1 : (sqlite3_int64)(kind->holds_signals ? 1 : 10) * (first.is_list ? 25 : 1);
    info->estimatedCost = 10 * (double)info->estimatedRows;
    return code;
}

int table_open(sqlite3_vtab *, sqlite3_vtab_cursor **out) {
    table_cursor *cursor = sqlite3_malloc(sizeof *cursor);
    if (!cursor) return SQLITE_NOMEM;
    *cursor = (table_cursor){0};
    *out = &cursor->base;
    return SQLITE_OK;
}

static void stop(table_cursor *cursor) {
    if (cursor->rows) table_hand_back(owner(cursor), cursor->sql, cursor->rows);
    cursor->rows = NULL;
    cursor->has_row = false;
}

int table_close(sqlite3_vtab_cursor *cursor) {
    stop((table_cursor *)cursor);
    dif_pool_free(&((table_cursor *)cursor)->wanted.pool);
    sqlite3_free(cursor);
    return SQLITE_OK;
}

static dif_status is_wanted(const table_cursor *cursor, bool *matches) {
    const table *self = owner(cursor);
    *matches = true;
    for (int c = cursor->uses_index; *matches && c < cursor->wanted.count; c++) {
        const wanted_keys *wanted = &cursor->wanted.conditions[c];
        sqlite3_value *value = sqlite3_column_value(cursor->rows, FIRST_VALUE + wanted->column);
        key found;
        DIF_TRY(self->kind->columns.labels >> wanted->column & 1
                    ? label_read(self->conn, value, &found)
                    : key_read_stored(self->conn, value, "a stored key", &found));
        *matches = wanted_matches(wanted, found);
    }
    return DIF_OK;
}

/* Moves to the next matching row. Once the statement is no longer `running`, starts it again for
 * the next wanted key. */
static dif_status advance(table_cursor *cursor, bool running) {
    connection *conn = owner(cursor)->conn;
    const keyset *keys = &cursor->wanted.conditions[0].keys;
    for (cursor->has_row = false; !cursor->has_row;) {
        if (!running) {
            if (!cursor->uses_index || cursor->next_key == keys->count) return DIF_OK;
            sqlite3_reset(cursor->rows);
            DIF_TRY(
                sql_status(conn, key_bind(cursor->rows, 1, keyset_at(keys, cursor->next_key++))));
        }
        DIF_TRY(sql_step(conn, cursor->rows, &running));
        if (running) DIF_TRY(is_wanted(cursor, &cursor->has_row));
    }
    return DIF_OK;
}

/* Gives the place of the row with this rowid, or KEY_NONE. */
static dif_status find_place(table *self, sqlite3_value *rowid, key *place) {
    SQL_BORROWED(row);
    int type = sqlite3_value_numeric_type(rowid);
    key wanted = type == SQLITE_INTEGER ? integer_key(sqlite3_value_int64(rowid))
                 : type == SQLITE_FLOAT ? number_key(sqlite3_value_double(rowid))
                                        : (key){0};
    bool found = false;
    if (wanted.kind == KEY_INTEGER) DIF_TRY(table_find_rowid(self, wanted.integer, &row, &found));
    *place = found ? integer_key(sqlite3_column_int64(row, PLACE)) : (key){0};
    return DIF_OK;
}

static dif_status start(table_cursor *cursor, int plan, const char *conditions,
                        sqlite3_value **argv) {
    table *self = owner(cursor);
    const table_kind *kind = self->kind;
    bool by_rowid = plan == PLAN_ROWID;
    key place = {0};
    DIF_TRY(connection_enter(self->conn));
    /* Another connection may have changed how keys read back. */
    if (!self->is_known || !cursor->sql) DIF_TRY(table_refresh(self));
    keyset_clear(&self->moved_ids); /* An UPDATE reads all its rows before it writes one. */
    cursor->style = table_key_style(self);
    if (by_rowid) DIF_TRY(find_place(self, argv[0], &place));
    DIF_TRY(wanted_read(self->conn, conditions, argv + by_rowid, kind->columns, self->format == 1,
                        &cursor->wanted));
    int column = cursor->wanted.conditions[0].column;
    cursor->uses_index = !by_rowid && cursor->wanted.count > 0 && kind->columns.keys >> column & 1;
    cursor->next_key = 0;
    cursor->sql = by_rowid             ? kind->by_place
                  : cursor->uses_index ? kind->by_key[column]
                                       : kind->scan;
    DIF_TRY(table_take(self, cursor->sql, &cursor->rows));
    if (by_rowid) DIF_TRY(sql_status(self->conn, key_bind(cursor->rows, 1, place)));
    return advance(cursor, !cursor->uses_index);
}

int table_filter(sqlite3_vtab_cursor *cursor, int plan, const char *conditions, int argc,
                 sqlite3_value **argv) {
    table_cursor *own = (table_cursor *)cursor;
    (void)argc;
    stop(own);
    own->has_row = plan == PLAN_ROWID && pin_answer(argv[0], owner(own));
    if (own->has_row) return SQLITE_OK;
    return table_leave(owner(own), start(own, plan, conditions, argv));
}

int table_next(sqlite3_vtab_cursor *cursor) {
    table_cursor *own = (table_cursor *)cursor;
    return table_leave(owner(own), advance(own, true));
}

int table_eof(sqlite3_vtab_cursor *cursor) {
    return !((table_cursor *)cursor)->has_row;
}

static dif_status return_signal(table_cursor *cursor, sqlite3_context *result,
                                sqlite3_value *stored) {
    table *self = owner(cursor);
    if (cursor->style_view != self->conn->view + 1)
        DIF_TRY(self->kind->node_style(self, &cursor->node_style));
    cursor->style_view = self->conn->view + 1;
    if (cursor->node_style != KEYS_WRITTEN)
        return signal_result_spelled(self->conn, result, stored, cursor->node_style == KEYS_TEXT);
    sqlite3_result_value(result, stored);
    return DIF_OK;
}

int table_column(sqlite3_vtab_cursor *cursor, sqlite3_context *result, int column) {
    table_cursor *own = (table_cursor *)cursor;
    const table_kind *kind = owner(own)->kind;
    sqlite3_value *value = sqlite3_column_value(own->rows, FIRST_VALUE + column);
    if (column == kind->bulky_column)
        return sqlite3_vtab_nochange(result)
                   ? SQLITE_OK
                   : table_leave(owner(own), return_signal(own, result, value));
    if (kind->columns.keys >> column & 1 && sqlite3_value_type(value) == SQLITE_INTEGER) {
        int spelling = kind->holds_signals ? sqlite3_column_int(own->rows, SPELLING) : 0;
        key whole = {KEY_INTEGER, spelling & LAST_SPELLING, .integer = sqlite3_value_int64(value)};
        key_result(result, key_in_style(whole, own->style));
    } else {
        sqlite3_result_value(result, value);
    }
    return SQLITE_OK;
}

int table_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid) {
    *rowid = rowid_of(owner((table_cursor *)cursor), ((table_cursor *)cursor)->rows);
    return SQLITE_OK;
}
