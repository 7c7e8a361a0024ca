/* Reading both kinds of table: a scan, or look-ups by rowid or key. */
#include "ext/tables/lease.h"
#include "ext/values/wanted.h"

/* A plan is one of these, plus PLAN_LIST for IN. */
enum { PLAN_SCAN, PLAN_ROWID, PLAN_KEY, PLAN_LIST = 8 };

typedef struct {
    sqlite3_vtab_cursor base;
    const char *sql;
    sqlite3_stmt *rows;
    bool has_row;
    dif_pool pool;
    wanted_keys wanted;
    size_t next_key;
    int sifted_column; /* Of `rows`, if a scan stands in for the look-ups; else 0. */
} table_cursor;

static table *owner(const table_cursor *cursor) {
    return (table *)cursor->base.pVtab;
}

int table_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info) {
    const table_kind *kind = ((table *)vtab)->kind;
    int best = -1;
    for (int i = 0; i < info->nConstraint; i++) {
        int column = info->aConstraint[i].iColumn;
        if (column < kind->key_columns && wanted_is_usable(info, i) &&
            (best < 0 || column < info->aConstraint[best].iColumn))
            best = i;
    }
    info->estimatedRows = 1000000;
    info->estimatedCost = 1e6;
    if (best < 0) return SQLITE_OK;
    int column = info->aConstraint[best].iColumn;
    bool is_list = column >= 0 && sqlite3_vtab_in(info, best, 1);
    bool is_unique = column < 0 || kind->first_key_is_unique;
    info->idxNum = (column < 0 ? PLAN_ROWID : PLAN_KEY + column) + (is_list ? PLAN_LIST : 0);
    info->aConstraintUsage[best].argvIndex = 1;
    info->aConstraintUsage[best].omit = column < 0 || is_list;
    info->estimatedRows = (sqlite3_int64)(is_unique ? 1 : 10) * (is_list ? 25 : 1);
    info->estimatedCost = 10 * (double)info->estimatedRows;
    return SQLITE_OK;
}

int table_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **out) {
    table_cursor *cursor = sqlite3_malloc(sizeof *cursor);
    (void)vtab;
    if (!cursor) return SQLITE_NOMEM;
    *cursor = (table_cursor){0};
    *out = &cursor->base;
    return SQLITE_OK;
}

static void clear(table_cursor *cursor) {
    if (cursor->rows) table_hand_back(owner(cursor), cursor->sql, cursor->rows);
    dif_pool_free(&cursor->pool);
    *cursor = (table_cursor){.base = cursor->base};
}

int table_close(sqlite3_vtab_cursor *cursor) {
    clear((table_cursor *)cursor);
    sqlite3_free(cursor);
    return SQLITE_OK;
}

/* Moves to the next row of the running statement, if `running`, or else of the next key. */
static dif_status advance(table_cursor *cursor, bool running) {
    connection *conn = owner(cursor)->conn;
    cursor->has_row = false;
    while (running) {
        key found;
        DIF_TRY(sql_step(conn, cursor->rows, &cursor->has_row));
        if (!cursor->has_row || !cursor->sifted_column) break;
        DIF_TRY(key_read(conn, sqlite3_column_value(cursor->rows, cursor->sifted_column),
                         "a stored key", &found));
        running = !wanted_matches(&cursor->wanted, found);
    }
    while (!cursor->has_row && cursor->next_key < cursor->wanted.keys.count) {
        sqlite3_reset(cursor->rows);
        key wanted = keyset_at(&cursor->wanted.keys, cursor->next_key++);
        DIF_TRY(sql_status(conn, key_bind(cursor->rows, 1, wanted)));
        DIF_TRY(sql_step(conn, cursor->rows, &cursor->has_row));
    }
    return DIF_OK;
}

static dif_status start(table_cursor *cursor, int plan, sqlite3_value *argument) {
    table *self = owner(cursor);
    const table_kind *kind = self->kind;
    int column = plan % PLAN_LIST - PLAN_KEY;
    DIF_TRY(connection_enter(self->conn));
    if (!self->is_known) DIF_TRY(table_refresh(self));
    if (column >= 0)
        DIF_TRY(
            wanted_read(self->conn, &cursor->pool, argument, plan >= PLAN_LIST, &cursor->wanted));
    if (cursor->wanted.may_mean_numeric_text) {
        SQL_BORROWED(check);
        bool has_some = false;
        DIF_TRY(table_query(self, kind->has_numeric_text[column], NULL, 0, &check, &has_some));
        if (has_some) {
            cursor->sifted_column = column + 1;
            cursor->next_key = cursor->wanted.keys.count;
            column = -1;
        }
    }
    cursor->sql = column >= 0          ? kind->by_key[column]
                  : plan == PLAN_ROWID ? kind->by_rowid
                                       : kind->scan;
    DIF_TRY(table_take(self, cursor->sql, &cursor->rows));
    if (plan == PLAN_ROWID)
        DIF_TRY(sql_status(self->conn, sqlite3_bind_value(cursor->rows, 1, argument)));
    return advance(cursor, column < 0);
}

int table_filter(sqlite3_vtab_cursor *cursor, int plan, const char *unused, int argc,
                 sqlite3_value **argv) {
    table_cursor *own = (table_cursor *)cursor;
    (void)unused;
    clear(own);
    own->has_row = plan == PLAN_ROWID && lease_answer(argv[0], owner(own));
    if (own->has_row) return SQLITE_OK;
    return table_leave(owner(own), start(own, plan, argc > 0 ? argv[0] : NULL));
}

int table_next(sqlite3_vtab_cursor *cursor) {
    table_cursor *own = (table_cursor *)cursor;
    return table_leave(owner(own), advance(own, true));
}

int table_eof(sqlite3_vtab_cursor *cursor) {
    return !((table_cursor *)cursor)->has_row;
}

int table_column(sqlite3_vtab_cursor *cursor, sqlite3_context *result, int column) {
    table_cursor *own = (table_cursor *)cursor;
    if (column != owner(own)->kind->bulky_column || !sqlite3_vtab_nochange(result))
        sqlite3_result_value(result, sqlite3_column_value(own->rows, column + 1));
    return SQLITE_OK;
}

int table_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid) {
    *rowid = sqlite3_column_int64(((table_cursor *)cursor)->rows, 0);
    return SQLITE_OK;
}
