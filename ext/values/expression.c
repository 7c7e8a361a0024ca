/* An expression runs on a private, empty connection. With no subquery and no table it has no loop,
 * and none of the functions allowed makes a long value, so its length bounds its time and memory.
 */
#include "ext/values/expression.h"

#include "ext/values/enclosure.h"

#include <math.h>

static const char *const FUNCTIONS[] = {
    "abs",    "acos",    "acosh",    "asin", "asinh", "atan",    "atan2", "atanh",
    "ceil",   "ceiling", "coalesce", "cos",  "cosh",  "degrees", "exp",   "floor",
    "ifnull", "iif",     "ln",       "log",  "log10", "log2",    "max",   "min",
    "mod",    "nullif",  "pi",       "pow",  "power", "radians", "round", "sign",
    "sin",    "sinh",    "sqrt",     "tan",  "tanh",  "trunc"};

typedef struct {
    const char *text;
    sqlite3 *db;
    sqlite3_stmt *statement;
} expression;

static int authorize(void *, int action, const char *table, const char *name, const char *schema,
                     const char *trigger) {
    (void)table;
    (void)schema;
    (void)trigger;
    for (size_t f = 0; action == SQLITE_FUNCTION && f < DIF_COUNT(FUNCTIONS); f++)
        if (sqlite3_stricmp(name, FUNCTIONS[f]) == 0) return SQLITE_OK;
    return action == SQLITE_SELECT ? SQLITE_OK : SQLITE_DENY;
}

static shown show_expression(const expression *f) {
    return show_text((span){f->text, strlen(f->text)});
}

static dif_status refuse(connection *conn, const expression *f, const char *reason) {
    return fail(conn,
                "option f is %s (%.200s); use one expression of x and mathematical functions, such "
                "as exp(-pow(x, 2))",
                show_expression(f).text, reason);
}

static dif_status status_of(connection *conn, const expression *f, int code) {
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return DIF_OK;
    if ((code & 0xff) == SQLITE_NOMEM) return fail_no_memory(conn);
    return refuse(conn, f, sqlite3_errmsg(f->db));
}

static void discard(expression *f) {
    sqlite3_finalize(f->statement);
    sqlite3_close(f->db);
    *f = (expression){.text = f->text};
}

static dif_status compile(connection *conn, expression *f) {
    discard(f);
    /* The authorizer would see a subquery only after expanding it, which can take any time. */
    if (sqlite3_strlike("%select%", f->text, 0) == 0 ||
        sqlite3_strlike("%values%", f->text, 0) == 0)
        return refuse(conn, f, "subqueries are not allowed");
    DIF_TRY(status_of(conn, f, sqlite3_open_v2(":memory:", &f->db, SQLITE_OPEN_READONLY, NULL)));
    sqlite3_set_authorizer(f->db, authorize, NULL);
    char *sql = sqlite3_mprintf("SELECT (%s\n) FROM (SELECT ? AS x)", f->text);
    if (!sql) return fail_no_memory(conn);
    const char *rest = NULL;
    int code = sqlite3_prepare_v2(f->db, sql, -1, &f->statement, &rest);
    bool is_single = code == SQLITE_OK && *rest == 0 && sqlite3_column_count(f->statement) == 1 &&
                     sqlite3_bind_parameter_count(f->statement) == 1;
    sqlite3_free(sql);
    DIF_TRY(status_of(conn, f, code));
    if (is_single) return DIF_OK;
    discard(f);
    return refuse(conn, f, "it has a parameter or several parts");
}

static dif_status evaluate(dif_ctx *ctx, void *state, double x, double *value) {
    connection *conn = connection_of(ctx);
    expression *f = state;
    if (!f->statement) DIF_TRY(compile(conn, f));
    SQL_BORROWED(statement);
    statement = f->statement;
    DIF_TRY(status_of(conn, f, sqlite3_bind_double(statement, 1, x)));
    DIF_TRY(status_of(conn, f, sqlite3_step(statement)));
    int type = sqlite3_column_type(statement, 0);
    bool is_number = type == SQLITE_INTEGER || type == SQLITE_FLOAT;
    *value = is_number ? sqlite3_column_double(statement, 0) : NAN;
    if (isfinite(*value)) return DIF_OK;
    return fail(
        conn,
        "option f is %s, which gives %s at the eigenvalue %s; make it a finite number there, "
        "for instance with CASE",
        show_expression(f).text, show_value(sqlite3_column_value(statement, 0)).text,
        show_number(x).text);
}

static bool is_tame(void *state, double low, double high) {
    return enclosure_is_tame(((const expression *)state)->text, low, high);
}

dif_status expression_open(connection *conn, dif_pool *pool, const char *text, dif_response *out) {
    expression *f = dif_take(&conn->ctx, pool, 1, sizeof *f);
    DIF_TRY(pool->status);
    *f = (expression){.text = text};
    *out = (dif_response){evaluate, f, is_tame};
    return DIF_OK;
}

void expression_close(const dif_response *response) {
    if (response->state) discard(response->state);
}

dif_status expression_check(connection *conn, const char *text) {
    expression f = {.text = text};
    dif_status status = compile(conn, &f);
    discard(&f);
    return status;
}
