/* wanted.h: the conditions `key = ...` and `key IN (...)` that SQLite hands to a table or function.
 *
 * We decide them ourselves, so that 7 finds '7'. */
#ifndef EXT_WANTED_H
#define EXT_WANTED_H

#include "ext/values/keyset.h"

enum { MOST_CONDITIONS = 8 };

/* Sets of columns, as bits. */
typedef struct {
    unsigned keys, labels;
} key_columns;

typedef struct {
    int column;
    bool is_list;
    keyset keys;
} wanted_keys;

/* Starts zeroed, and can be filled again. */
typedef struct {
    dif_pool pool;
    int count;
    wanted_keys conditions[MOST_CONDITIONS]; /* The most selective first. */
} wanted_rows;

/* Takes the usable conditions as the arguments after `passed`, and describes them in info->idxStr.
 * Sets the column and `is_list` of `*first`, with a column of -1 if there is none. Returns an
 * SQLite code. */
int wanted_plan(sqlite3_index_info *info, key_columns columns, int passed, wanted_keys *first);

/* Reads the arguments of such a plan. Values that are no key match nothing. */
[[nodiscard]] dif_status wanted_read(connection *conn, const char *plan, sqlite3_value **argv,
                                     key_columns columns, bool is_format_1, wanted_rows *out);

static inline bool wanted_matches(const wanted_keys *wanted, key candidate) {
    return candidate.kind != KEY_NONE && keyset_find(&wanted->keys, candidate) >= 0;
}

#endif
