/* result.h: the rows of one call of a table-valued function. Cursors that ask for the same call
 * share them, so a join computes them once. */
#ifndef EXT_RESULT_H
#define EXT_RESULT_H

#include "ext/calls/function.h"
#include "ext/calls/shared_blob.h"

#define NO_ROW SIZE_MAX

/* The rows that have each key in one column, chained in order. */
typedef struct {
    keyset keys;
    size_t *first_row, *next_row;
    bool is_built;
} key_index;

typedef struct result {
    call running;
    struct result **list, *next;
    int references;
    uint64_t view;
    sqlite3_value *arguments[MOST_ARGUMENTS]; /* Copies; NULL where none was given. */
    shared_blob *shared[MOST_ARGUMENTS];      /* What they were copied from, if that is known. */
    keyset ids;                               /* Of running.limits. */
    size_t look_ups; /* Calls for other ids, with the same arguments, that came before it. */
    bool is_complete, has_failed;
    bool is_pinned;  /* The list itself has a reference. */
    bool keeps_rows; /* Otherwise a long result drops the rows that have been read. */
    dif_pool index_pool;
    key_index *indexes; /* By column; NULL until one is asked for. */
} result;

typedef struct {
    connection *conn;
    const function *spec;
    sqlite3_value *arguments[MOST_ARGUMENTS];
    bool repeats_arguments; /* They are known to equal those of the cursor's last result. */
    row_limits limits;
} request;

/* Replaces `*held`, which may be NULL, with a result from `*list` that has the rows asked for, or
 * with a new one. Even after a failure it must be released. */
[[nodiscard]] dif_status result_get(result **list, const request *asked, result **held);
void result_release(result *self); /* Accepts NULL. */

/* Releases the results that were kept for the statement. Call it when no cursor is left. */
void result_unpin_all(result **list);
/* Computes rows until there is this one, or no more. */
[[nodiscard]] dif_status result_reach(result *self, size_t row);
/* The value of a column that the function lets the driver read. */
[[nodiscard]] dif_status result_peek(result *self, size_t row, int column, key *out);

/* One look-up is quicker as a scan, so `*out` is NULL until the rows are asked for again, and if
 * memory is short. */
[[nodiscard]] dif_status result_index(result *self, int column, const key_index **out);

#endif
