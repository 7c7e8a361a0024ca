/* The driver of table-valued functions: one eponymous module for all. Arguments are hidden columns.
 */
#include "ext/calls/function.h"
#include "ext/values/wanted.h"

/* A plan has one bit for each argument given, then two for each filter: used, and taken as a list.
 * Then it has one for each key column that we test against an IN list. */
#define USES_FILTER(f) (1 << (MOST_ARGUMENTS + 2 * (f)))
#define FILTER_IS_LIST(f) (2 << (MOST_ARGUMENTS + 2 * (f)))

#define SIFTS_COLUMN(c) (1 << (MOST_ARGUMENTS + 2 * MOST_FILTERS + (c)))
enum { MOST_COLUMNS = 8 };

typedef struct {
    sqlite3_vtab base;
    connection *conn;
    const function *spec;
    int columns;
    bool is_key[MOST_COLUMNS];
} function_table;

typedef struct {
    sqlite3_vtab_cursor base;
    call running;
    sqlite3_value *copies[MOST_ARGUMENTS];
    int plan;
    wanted_keys lists[MOST_COLUMNS];
    size_t row;
    sqlite3_int64 rowid;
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
    *self = (function_table){
        .conn = connection_retain(((registration *)source)->conn), .spec = spec, .columns = 1};
    for (const char *c = spec->columns; *c; c++) {
        self->columns += *c == ',';
        self->is_key[self->columns - 1] |= strncmp(c, " NUMERIC", strlen(" NUMERIC")) == 0;
    }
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

static int find_constraint(sqlite3_index_info *info, int column, int op, bool is_key) {
    for (int i = 0; i < info->nConstraint; i++) {
        int found = info->aConstraint[i].op == SQLITE_INDEX_CONSTRAINT_LT
                        ? SQLITE_INDEX_CONSTRAINT_LE
                        : info->aConstraint[i].op;
        if (info->aConstraint[i].iColumn == column && found == op && info->aConstraint[i].usable &&
            (!is_key || wanted_is_usable(info, i)))
            return i;
    }
    return -1;
}

static bool is_already_ordered(const function *spec, const sqlite3_index_info *info) {
    for (size_t o = 0; o < DIF_COUNT(spec->orders) && spec->orders[o]; o++) {
        int term = 0;
        while (term < info->nOrderBy && spec->orders[o][term] && !info->aOrderBy[term].desc &&
               spec->orders[o][term] - '0' == info->aOrderBy[term].iColumn)
            term++;
        if (term == info->nOrderBy) return true;
    }
    return false;
}

static bool may_be_null(sqlite3_index_info *info, int constraint) {
    sqlite3_value *value = NULL;
    return sqlite3_vtab_rhs_value(info, constraint, &value) != SQLITE_OK ||
           sqlite3_value_type(value) == SQLITE_NULL;
}

/* If SQLite runs the sides of an OR as two look-ups, it tests the arguments with = again, which a
 * NULL one fails. Where that could happen, two look-ups must cost more than one run over all. */
static void price_look_up(sqlite3_index_info *info, bool is_list, bool may_have_null) {
    if (may_have_null) {
        info->estimatedCost *= 0.6;
        return;
    }
    info->estimatedCost = is_list ? 1e4 : 100;
    info->estimatedRows = is_list ? 100 : 1;
}

static int best_index(sqlite3_vtab *vtab, sqlite3_index_info *info) {
    const function_table *self = (function_table *)vtab;
    const function *spec = self->spec;
    int passed = 0;
    bool may_have_null = false;
    for (int a = 0; a < function_arguments(spec, false); a++) {
        int i = find_constraint(info, self->columns + a, SQLITE_INDEX_CONSTRAINT_EQ, false);
        /* An argument that this join order cannot supply must not pass for one left out. */
        if (i < 0 && info->colUsed >> (self->columns + a) & 1) return SQLITE_CONSTRAINT;
        if (i < 0) continue;
        info->idxNum |= 1 << a;
        may_have_null |= may_be_null(info, i);
        info->aConstraintUsage[i] = (struct sqlite3_index_constraint_usage){++passed, true};
    }
    /* Dear enough that the planner runs it once, as the outer loop, where it can. */
    info->estimatedCost = 1e9;
    info->estimatedRows = 1000;
    for (int f = 0; f < MOST_FILTERS && spec->filters[f].op; f++) {
        bool is_key = spec->filters[f].op == SQLITE_INDEX_CONSTRAINT_EQ;
        int i = find_constraint(info, spec->filters[f].column, spec->filters[f].op, is_key);
        if (i < 0) continue;
        info->aConstraintUsage[i].argvIndex = ++passed;
        info->idxNum |=
            USES_FILTER(f) | (is_key && sqlite3_vtab_in(info, i, 1) ? FILTER_IS_LIST(f) : 0);
        info->aConstraintUsage[i].omit = (info->idxNum & FILTER_IS_LIST(f)) != 0;
        if (is_key) price_look_up(info, info->idxNum & FILTER_IS_LIST(f), may_have_null);
    }
    for (int c = 0; c < self->columns; c++) {
        for (int i = 0;
             self->is_key[c] && i < info->nConstraint && !(info->idxNum & SIFTS_COLUMN(c)); i++) {
            if (info->aConstraint[i].iColumn != c || info->aConstraintUsage[i].argvIndex ||
                !wanted_is_usable(info, i) || !sqlite3_vtab_in(info, i, 1))
                continue;
            info->aConstraintUsage[i] = (struct sqlite3_index_constraint_usage){++passed, true};
            info->idxNum |= SIFTS_COLUMN(c);
        }
    }
    info->orderByConsumed = is_already_ordered(spec, info);
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *vtab, sqlite3_vtab_cursor **out) {
    function_cursor *cursor = sqlite3_malloc(sizeof *cursor);
    (void)vtab;
    if (!cursor) return SQLITE_NOMEM;
    *cursor = (function_cursor){0};
    *out = &cursor->base;
    return SQLITE_OK;
}

static void clear(function_cursor *cursor) {
    call_end(&cursor->running);
    for (int a = 0; a < MOST_ARGUMENTS; a++) {
        sqlite3_value_free(cursor->copies[a]);
        cursor->copies[a] = NULL;
    }
    cursor->row = 0;
    cursor->rowid = 1;
}

static int close_cursor(sqlite3_vtab_cursor *cursor) {
    clear((function_cursor *)cursor);
    sqlite3_free(cursor);
    return SQLITE_OK;
}

static int leave(function_cursor *cursor, dif_status status) {
    call *running = &cursor->running;
    if (status != DIF_OK) running->rows = 0;
    return connection_leave_vtab(running->conn, status, running->subject,
                                 &cursor->base.pVtab->zErrMsg);
}

/* Moves on to a row that is ready and that the IN lists admit, or to the end. */
static dif_status find_row(function_cursor *cursor) {
    call *running = &cursor->running;
    for (;; cursor->row++) {
        if (cursor->row >= running->rows && running->function->more) {
            cursor->row = running->rows = 0;
            DIF_TRY(running->function->more(running));
        }
        if (cursor->row >= running->rows || cursor->plan < SIFTS_COLUMN(0)) return DIF_OK;
        bool is_wanted = true;
        running->result = NULL;
        for (int c = 0; is_wanted && c < MOST_COLUMNS; c++) {
            if (!(cursor->plan & SIFTS_COLUMN(c))) continue;
            running->peeked.kind = KEY_NONE;
            DIF_TRY(running->function->column(running, cursor->row, c));
            is_wanted = wanted_matches(&cursor->lists[c], running->peeked);
        }
        if (is_wanted) return DIF_OK;
        DIF_TRY(dif_poll_sometimes(running->ctx, cursor->row));
    }
}

static dif_status start(function_cursor *cursor, int plan, sqlite3_value **argv) {
    const function_table *self = (function_table *)cursor->base.pVtab;
    call *running = &cursor->running;
    DIF_TRY(call_begin(running, self->conn, self->spec));
    for (int a = 0; a < MOST_ARGUMENTS; a++) {
        if (plan >> a & 1) {
            running->arg[a] = cursor->copies[a] = sqlite3_value_dup(*argv++);
            if (!cursor->copies[a]) return fail_no_memory(self->conn);
        } else if (a < function_arguments(self->spec, true)) {
            span name = function_argument_name(self->spec, a);
            return fail(self->conn, "argument %d, %.*s, is missing; give it", a + 1,
                        (int)name.count, name.bytes);
        }
    }
    for (int f = 0; f < MOST_FILTERS; f++) {
        running->filter[f] = plan & USES_FILTER(f) ? *argv++ : NULL;
        running->filter_is_list[f] = plan & FILTER_IS_LIST(f);
    }
    cursor->plan = plan;
    for (int c = 0; c < MOST_COLUMNS; c++)
        if (plan & SIFTS_COLUMN(c))
            DIF_TRY(wanted_read(self->conn, &running->pool, *argv++, true, &cursor->lists[c]));
    bool ran = false;
    DIF_TRY(call_run(running, &ran));
    return ran ? find_row(cursor) : DIF_OK;
}

static int filter(sqlite3_vtab_cursor *cursor, int plan, const char *unused, int argc,
                  sqlite3_value **argv) {
    (void)unused;
    (void)argc;
    clear((function_cursor *)cursor);
    return leave((function_cursor *)cursor, start((function_cursor *)cursor, plan, argv));
}

static int next(sqlite3_vtab_cursor *base) {
    function_cursor *cursor = (function_cursor *)base;
    cursor->rowid++;
    cursor->row++;
    /* Most rows are ready, have no IN list to pass, and leave no progress bar to clear. */
    if (cursor->row < cursor->running.rows && cursor->plan < SIFTS_COLUMN(0) &&
        !cursor->running.conn->progress_due)
        return SQLITE_OK;
    return leave(cursor, find_row(cursor));
}

static int eof(sqlite3_vtab_cursor *cursor) {
    return ((function_cursor *)cursor)->row >= ((function_cursor *)cursor)->running.rows;
}

static int column(sqlite3_vtab_cursor *base, sqlite3_context *result, int number) {
    function_cursor *cursor = (function_cursor *)base;
    int argument = number - ((function_table *)base->pVtab)->columns;
    if (argument >= 0) {
        if (cursor->copies[argument]) sqlite3_result_value(result, cursor->copies[argument]);
        return SQLITE_OK;
    }
    cursor->running.result = result;
    dif_status status = cursor->running.function->column(&cursor->running, cursor->row, number);
    return status == DIF_OK ? SQLITE_OK : leave(cursor, status);
}

static int rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *out) {
    function_cursor *cursor = (function_cursor *)base;
    const function *spec = cursor->running.function;
    *out = spec->rowid ? spec->rowid(&cursor->running, cursor->row) : cursor->rowid;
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
