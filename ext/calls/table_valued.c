/* The driver of table-valued functions: one eponymous module for all. A cursor picks the rows that
 * its plan asks for out of a result. */
#include "ext/calls/plan.h"
#include "ext/calls/result.h"

#include <stdlib.h>

enum { MOST_TERMS = 3 }; /* Of an order. */

typedef struct {
    sqlite3_vtab base;
    connection *conn;
    const function *spec;
    int columns, open_cursors;
    result *results;
    struct function_cursor *just_opened;
} function_table;

typedef struct {
    size_t row;
    key terms[MOST_TERMS];
} sorted_row;

typedef struct function_cursor {
    sqlite3_vtab_cursor base;
    result *rows;
    bool has_asked;
    wanted_rows wanted;
    size_t row;       /* NO_ROW at the end. */
    size_t next_scan; /* Where the scan goes on once the queue is empty, or NO_ROW. */
    /* Rows found by a look-up, or put in order. */
    size_t *queue, queued, dequeued;
    const char *order; /* Set if the rows need sorting to be in the order promised. */
} function_cursor;

static int connect_table(sqlite3 *db, void *source, int argc, const char *const *argv,
                         sqlite3_vtab **out, char **message) {
    const function *spec = ((registration *)source)->spec;
    (void)argc;
    (void)argv;
    (void)message;
    sqlite3_str *text = sqlite3_str_new(NULL);
    sqlite3_str_appendf(text, "CREATE TABLE x(%s", spec->columns);
    for (int a = 0; a < function_arguments(spec, false); a++) {
        span name = function_argument_name(spec, a);
        sqlite3_str_appendf(text, ", arg_%.*s HIDDEN", (int)name.count, name.bytes);
    }
    sqlite3_str_appendall(text, ")");
    char *declaration = sqlite3_str_finish(text);
    int code = declaration ? sqlite3_declare_vtab(db, declaration) : SQLITE_NOMEM;
    sqlite3_free(declaration);
    function_table *self = code == SQLITE_OK ? sqlite3_malloc(sizeof *self) : NULL;
    if (!self) return code == SQLITE_OK ? SQLITE_NOMEM : code;
    *self = (function_table){.conn = connection_retain(((registration *)source)->conn),
                             .spec = spec,
                             .columns = plan_columns(spec)};
    sqlite3_vtab_config(db, SQLITE_VTAB_INNOCUOUS);
    *out = &self->base;
    return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *vtab) {
    connection_release(((function_table *)vtab)->conn);
    sqlite3_free(vtab->zErrMsg);
    sqlite3_free(vtab);
    return SQLITE_OK;
}

static int best_index(sqlite3_vtab *vtab, sqlite3_index_info *info) {
    return plan_choose(((function_table *)vtab)->conn, ((function_table *)vtab)->spec, info);
}

static function_table *owner(const function_cursor *cursor) {
    return (function_table *)cursor->base.pVtab;
}

static int open_cursor(sqlite3_vtab *vtab, sqlite3_vtab_cursor **out) {
    function_cursor *cursor = sqlite3_malloc(sizeof *cursor);
    if (!cursor) return SQLITE_NOMEM;
    *cursor = (function_cursor){.row = NO_ROW};
    ((function_table *)vtab)->just_opened = cursor;
    ((function_table *)vtab)->open_cursors++;
    *out = &cursor->base;
    return SQLITE_OK;
}

/* For each run of a subquery, SQLite may open a new cursor and then close the old one. The new
 * cursor inherits the rows. */
static int close_cursor(sqlite3_vtab_cursor *base) {
    function_cursor *cursor = (function_cursor *)base;
    function_cursor *heir = owner(cursor)->just_opened;
    owner(cursor)->just_opened = NULL;
    if (heir && heir != cursor) {
        heir->rows = cursor->rows;
    } else {
        result_release(cursor->rows);
    }
    if (--owner(cursor)->open_cursors == 0) result_unpin_all(&owner(cursor)->results);
    dif_pool_free(&cursor->wanted.pool);
    sqlite3_free(cursor);
    return SQLITE_OK;
}

static int leave(function_cursor *cursor, dif_status status) {
    function_table *self = owner(cursor);
    if (status != DIF_OK) cursor->row = NO_ROW;
    const char *subject = cursor->rows ? cursor->rows->running.subject : self->spec->name;
    return connection_leave_vtab(self->conn, status, subject, &self->base.zErrMsg);
}

static dif_status is_wanted(function_cursor *cursor, size_t row, int first_condition,
                            bool *matches) {
    *matches = true;
    for (int c = first_condition; *matches && c < cursor->wanted.count; c++) {
        key found;
        DIF_TRY(result_peek(cursor->rows, row, cursor->wanted.conditions[c].column, &found));
        *matches = wanted_matches(&cursor->wanted.conditions[c], found);
    }
    return DIF_OK;
}

static dif_status enqueue(function_cursor *cursor, size_t row) {
    DIF_TRY(dif_reserve(&owner(cursor)->conn->ctx, &cursor->wanted.pool, &cursor->queue,
                        cursor->queued + 1));
    cursor->queue[cursor->queued++] = row;
    return DIF_OK;
}

static int in_sql_order(const void *left, const void *right) {
    const sorted_row *a = left;
    const sorted_row *b = right;
    for (int t = 0; t < MOST_TERMS; t++) {
        char rooms[2][SPELLING_ROOM];
        int order = key_compare(key_as_written(a->terms[t], rooms[0]),
                                key_as_written(b->terms[t], rooms[1]));
        if (order != 0) return order;
    }
    return DIF_COMPARE(a->row, b->row);
}

/* Without an order to keep, rows stay in the function's own. */
static dif_status sort_queue(function_cursor *cursor) {
    dif_ctx *ctx = &owner(cursor)->conn->ctx;
    if (cursor->queued < 2) return DIF_OK;
    DIF_SCRATCH(scratch);
    sorted_row *rows = dif_take_zeroed(ctx, &scratch, cursor->queued, sizeof *rows);
    DIF_TRY(scratch.status);
    for (size_t i = 0; i < cursor->queued; i++) {
        rows[i].row = cursor->queue[i];
        for (int t = 0; cursor->order && cursor->order[t]; t++)
            DIF_TRY(
                result_peek(cursor->rows, rows[i].row, cursor->order[t] - '0', &rows[i].terms[t]));
    }
    qsort(rows, cursor->queued, sizeof *rows, in_sql_order);
    for (size_t i = 0; i < cursor->queued; i++) cursor->queue[i] = rows[i].row;
    return dif_poll(ctx);
}

/* Gives the next wanted row of the scan, or NO_ROW. */
static dif_status scan(function_cursor *cursor, size_t *out) {
    *out = NO_ROW;
    for (bool matches = false; !matches && cursor->next_scan != NO_ROW;) {
        size_t row = cursor->next_scan++;
        DIF_TRY(result_reach(cursor->rows, row));
        if (row >= cursor->rows->running.rows) {
            cursor->next_scan = NO_ROW;
            break;
        }
        DIF_TRY(is_wanted(cursor, row, 0, &matches));
        if (matches) *out = row;
        if (!matches) DIF_TRY(dif_poll_sometimes(&owner(cursor)->conn->ctx, row));
    }
    return DIF_OK;
}

/* Queues the rows that may have to change places: those that tie in the order's first column, or
 * all of them if that is a key. */
static dif_status queue_next_run(function_cursor *cursor) {
    int column = *cursor->order - '0';
    bool leads_with_key = owner(cursor)->spec->key_columns.keys >> column & 1;
    key first = {0};
    cursor->queued = cursor->dequeued = 0;
    for (;;) {
        size_t row = NO_ROW;
        key own;
        DIF_TRY(scan(cursor, &row));
        if (row == NO_ROW) break;
        DIF_TRY(result_peek(cursor->rows, row, column, &own));
        if (cursor->queued == 0) first = own;
        if (!leads_with_key && key_compare(own, first) != 0) {
            cursor->next_scan = row;
            break;
        }
        DIF_TRY(enqueue(cursor, row));
    }
    return sort_queue(cursor);
}

static dif_status advance(function_cursor *cursor) {
    if (cursor->dequeued == cursor->queued && cursor->order) DIF_TRY(queue_next_run(cursor));
    if (cursor->dequeued == cursor->queued) return scan(cursor, &cursor->row);
    cursor->row = cursor->queue[cursor->dequeued++];
    return DIF_OK;
}

static dif_status look_up(function_cursor *cursor, const key_index *index) {
    const keyset *keys = &cursor->wanted.conditions[0].keys;
    cursor->next_scan = NO_ROW;
    for (size_t k = 0; k < keys->count; k++) {
        key wanted = keyset_at(keys, k);
        wanted.spelling = SPELLED_INTEGER; /* A text spelling has its own entry in `keys`. */
        int32_t number = keyset_find(&index->keys, wanted);
        for (size_t row = number < 0 ? NO_ROW : index->first_row[number]; row != NO_ROW;
             row = index->next_row[row]) {
            bool matches = false;
            DIF_TRY(is_wanted(cursor, row, 1, &matches));
            if (matches) DIF_TRY(enqueue(cursor, row));
        }
    }
    return keys->count > 1 || cursor->order ? sort_queue(cursor) : DIF_OK;
}

static dif_status start(function_cursor *cursor, int plan, const char *conditions,
                        sqlite3_value **argv) {
    function_table *self = owner(cursor);
    const wanted_rows *wanted = &cursor->wanted;
    request asked = {self->conn, self->spec,
                     .repeats_arguments = cursor->has_asked && plan & PLAN_HAS_CONSTANTS};
    DIF_TRY(connection_enter(self->conn));
    for (int a = 0; a < MOST_ARGUMENTS; a++) asked.arguments[a] = plan >> a & 1 ? *argv++ : NULL;
    asked.limits = plan_read_limits(plan, &argv);
    DIF_TRY(
        wanted_read(self->conn, conditions, argv, self->spec->key_columns, false, &cursor->wanted));
    for (int c = wanted->count; c-- > 0;)
        if (self->spec->limits.id >> wanted->conditions[c].column & 1)
            asked.limits.ids = &wanted->conditions[c].keys;
    cursor->has_asked = true;
    DIF_TRY(result_get(&self->results, &asked, &cursor->rows));

    const key_index *index = NULL;
    cursor->next_scan = cursor->queued = cursor->dequeued = 0;
    cursor->order =
        cursor->rows->running.has_text_numbers ? plan_key_order(self->spec, plan) : NULL;
    if (wanted->count > 0)
        DIF_TRY(result_index(cursor->rows, wanted->conditions[0].column, &index));
    if (index) DIF_TRY(look_up(cursor, index));
    cursor->rows->keeps_rows |= cursor->order != NULL;
    return advance(cursor);
}

static int filter(sqlite3_vtab_cursor *base, int plan, const char *conditions, int argc,
                  sqlite3_value **argv) {
    function_cursor *cursor = (function_cursor *)base;
    (void)argc;
    owner(cursor)->just_opened = NULL;
    return leave(cursor, start(cursor, plan, conditions, argv));
}

static int next(sqlite3_vtab_cursor *base) {
    function_cursor *cursor = (function_cursor *)base;
    /* Most rows are ready, have no condition to pass, and leave no progress bar to clear. */
    if (cursor->next_scan < cursor->rows->running.rows && cursor->wanted.count == 0 &&
        !cursor->order && !owner(cursor)->conn->progress_due) {
        cursor->row = cursor->next_scan++;
        return SQLITE_OK;
    }
    return leave(cursor, advance(cursor));
}

static int eof(sqlite3_vtab_cursor *cursor) {
    return ((function_cursor *)cursor)->row == NO_ROW;
}

static int column(sqlite3_vtab_cursor *base, sqlite3_context *value, int number) {
    function_cursor *cursor = (function_cursor *)base;
    call *running = &cursor->rows->running;
    int argument = number - owner(cursor)->columns;
    if (argument >= 0) {
        if (cursor->rows->arguments[argument])
            sqlite3_result_value(value, cursor->rows->arguments[argument]);
        return SQLITE_OK;
    }
    running->result = value;
    dif_status status = running->function->column(running, cursor->row, number);
    return status == DIF_OK ? SQLITE_OK : leave(cursor, status);
}

static int rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *out) {
    function_cursor *cursor = (function_cursor *)base;
    const function *spec = owner(cursor)->spec;
    *out =
        spec->rowid ? spec->rowid(&cursor->rows->running, cursor->row) : (int64_t)cursor->row + 1;
    return SQLITE_OK;
}

int function_register_table_valued(connection *conn, const function *spec) {
    static const sqlite3_module module = {.xConnect = connect_table,
                                          .xBestIndex = best_index,
                                          .xDisconnect = disconnect_table,
                                          .xOpen = open_cursor,
                                          .xClose = close_cursor,
                                          .xFilter = filter,
                                          .xNext = next,
                                          .xEof = eof,
                                          .xColumn = column,
                                          .xRowid = rowid};
    registration *source = registration_new(conn, spec);
    return source
               ? sqlite3_create_module_v2(conn->db, spec->name, &module, source, registration_free)
               : SQLITE_NOMEM;
}
