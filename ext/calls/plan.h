/* plan.h: how SQLite is to run a table-valued function, whose arguments are hidden columns. */
#ifndef EXT_PLAN_H
#define EXT_PLAN_H

#include "ext/calls/function.h"

/* A plan's number has a bit for each argument given, then these. Its values come in this order too,
 * followed by those of wanted.h. */
enum {
    PLAN_BOUNDS_DISTANCE = 1 << MOST_ARGUMENTS,
    PLAN_BOUNDS_RANK = 2 << MOST_ARGUMENTS,
    PLAN_ONLY_UNLABELLED = 4 << MOST_ARGUMENTS,
    PLAN_HAS_CONSTANTS = 8 << MOST_ARGUMENTS, /* Every argument is a literal. */
    PLAN_FIRST_ORDER = 16 << MOST_ARGUMENTS,  /* Times one more than the order of keys promised. */
};

int plan_columns(const function *spec); /* How many there are, before the hidden ones. */
int plan_choose(connection *conn, const function *spec, sqlite3_index_info *info); /* xBestIndex */

/* The function's order that the plan promised, if that involves a key; otherwise NULL. */
static inline const char *plan_key_order(const function *spec, int plan) {
    return plan >= PLAN_FIRST_ORDER ? spec->orders[plan / PLAN_FIRST_ORDER - 1] : NULL;
}

/* Takes the plan's bounds off `*argv`, which has passed the arguments. */
row_limits plan_read_limits(int plan, sqlite3_value ***argv);

#endif
