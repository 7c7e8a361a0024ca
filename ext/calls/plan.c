#include "ext/calls/plan.h"

#include <math.h>

/* High, so that the planner makes the function the outer loop where it can. */
static constexpr double RUN_COST = 1e9;
enum { RUN_ROWS = 1000, LIST_ROWS = 25, LOOK_UPS_PER_RUN = 32 };

typedef struct {
    bool are_constant;
    bool may_be_null; /* An optional argument may be NULL, which still gives rows. */
} arguments;

int plan_columns(const function *spec) {
    int columns = 1;
    for (const char *c = spec->columns; *c; c++) columns += *c == ',';
    return columns;
}

/* The first usable condition on one of the columns with one of the operators, or -1. */
static int find_condition(const sqlite3_index_info *info, unsigned columns, const char *operators) {
    for (int i = 0; i < info->nConstraint; i++) {
        const struct sqlite3_index_constraint *condition = &info->aConstraint[i];
        if (condition->usable && condition->iColumn >= 0 && columns >> condition->iColumn & 1 &&
            strchr(operators, (char)condition->op))
            return i;
    }
    return -1;
}

static const char EQUAL[] = {SQLITE_INDEX_CONSTRAINT_EQ, 0};
static const char BELOW[] = {SQLITE_INDEX_CONSTRAINT_LT, SQLITE_INDEX_CONSTRAINT_LE, 0};
static const char IS_NULL[] = {SQLITE_INDEX_CONSTRAINT_ISNULL, 0};

static int take_arguments(const function *spec, sqlite3_index_info *info, int *passed,
                          arguments *found) {
    int columns = plan_columns(spec);
    *found = (arguments){.are_constant = true};
    for (int a = 0; a < function_arguments(spec, false); a++) {
        int i = find_condition(info, COLUMN_BIT(columns + a), EQUAL);
        /* Reject a join order that cannot supply an argument, or it would count as omitted. */
        if (i < 0 && info->colUsed >> (columns + a) & 1) return SQLITE_CONSTRAINT;
        if (i < 0) continue;
        sqlite3_value *value = NULL;
        bool is_constant = sqlite3_vtab_rhs_value(info, i, &value) == SQLITE_OK;
        found->are_constant &= is_constant;
        found->may_be_null |= a >= function_arguments(spec, true) &&
                              (!is_constant || sqlite3_value_type(value) == SQLITE_NULL);
        info->idxNum |= 1 << a;
        info->aConstraintUsage[i] = (struct sqlite3_index_constraint_usage){++*passed, true};
    }
    return SQLITE_OK;
}

/* SQLite still tests these conditions, so the function may give more rows than they allow. */
static void take_limits(const function *spec, sqlite3_index_info *info, int *passed) {
    int distance = find_condition(info, spec->limits.distance, BELOW);
    int rank = find_condition(info, spec->limits.rank, BELOW);
    if (rank < 0) rank = find_condition(info, spec->limits.rank, EQUAL);
    if (distance >= 0) info->aConstraintUsage[distance].argvIndex = ++*passed;
    if (rank >= 0) info->aConstraintUsage[rank].argvIndex = ++*passed;
    info->idxNum |= (distance >= 0 ? PLAN_BOUNDS_DISTANCE : 0) | (rank >= 0 ? PLAN_BOUNDS_RANK : 0);
    if (find_condition(info, spec->limits.label, IS_NULL) >= 0)
        info->idxNum |= PLAN_ONLY_UNLABELLED;
}

static double read_bound(sqlite3_value *bound) {
    int type = sqlite3_value_numeric_type(bound);
    return type == SQLITE_INTEGER || type == SQLITE_FLOAT ? sqlite3_value_double(bound) : INFINITY;
}

row_limits plan_read_limits(int plan, sqlite3_value ***argv) {
    double distance = plan & PLAN_BOUNDS_DISTANCE ? read_bound(*(*argv)++) : INFINITY;
    double rank = plan & PLAN_BOUNDS_RANK ? read_bound(*(*argv)++) : INFINITY;
    return (row_limits){NULL, distance, rank < INT32_MAX ? (size_t)fmax(rank, 0) : SIZE_MAX,
                        plan & PLAN_ONLY_UNLABELLED};
}

/* Key order is by the bytes of UTF-8, and SQL's by those of the database's encoding. */
static dif_status take_order(connection *conn, const function *spec, sqlite3_index_info *info) {
    for (int o = 0; o < (int)DIF_COUNT(spec->orders) && spec->orders[o]; o++) {
        const char *order = spec->orders[o];
        unsigned columns = 0;
        int term = 0;
        for (; term < info->nOrderBy && order[term] && !info->aOrderBy[term].desc &&
               order[term] - '0' == info->aOrderBy[term].iColumn;
             term++)
            columns |= COLUMN_BIT(order[term] - '0');
        if (term < info->nOrderBy) continue;
        bool has_key = columns & spec->key_columns.keys;
        bool agrees = true;
        if (has_key) DIF_TRY(sql_is_utf8(conn, &agrees));
        if (has_key && agrees) info->idxNum += (o + 1) * PLAN_FIRST_ORDER;
        info->orderByConsumed = agrees;
        break;
    }
    return DIF_OK;
}

/* A look-up by key is cheap if the arguments do not change, which is certain only for literals.
 *
 * If SQLite runs the sides of an OR as two look-ups, it tests the arguments with = again, which a
 * NULL one fails. Where that could happen, two look-ups must cost more than one run over all. */
static void price(const function *spec, sqlite3_index_info *info, arguments given,
                  const wanted_keys *first) {
    info->estimatedRows = RUN_ROWS;
    info->estimatedCost = RUN_COST;
    if (first->column < 0 || !(spec->key_columns.keys >> first->column & 1)) return;
    if (given.may_be_null) {
        info->estimatedCost *= 0.6;
        return;
    }
    info->estimatedRows = first->is_list ? LIST_ROWS : 1;
    bool is_cheap = given.are_constant || spec->limits.id >> first->column & 1;
    info->estimatedCost =
        is_cheap ? 100 * (double)info->estimatedRows : RUN_COST / LOOK_UPS_PER_RUN;
    /* A search can stop early only if it is the outer loop. */
    if (spec->limits.rank && !spec->limits.id) info->estimatedCost = RUN_COST / LOOK_UPS_PER_RUN;
}

int plan_choose(connection *conn, const function *spec, sqlite3_index_info *info) {
    int passed = 0;
    arguments given;
    wanted_keys first;
    int code = take_arguments(spec, info, &passed, &given);
    if (code != SQLITE_OK) return code;
    if (given.are_constant) info->idxNum |= PLAN_HAS_CONSTANTS;
    take_limits(spec, info, &passed);
    code = connection_code(conn, take_order(conn, spec, info));
    if (code == SQLITE_OK) code = wanted_plan(info, spec->key_columns, passed, &first);
    if (code == SQLITE_OK) price(spec, info, given, &first);
    return code;
}
