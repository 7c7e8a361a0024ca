/* wanted.h: the keys that `WHERE key = ...` or `key IN (...)` asks for. */
#ifndef EXT_WANTED_H
#define EXT_WANTED_H

#include "ext/values/keyset.h"

typedef struct {
    keyset keys;
    /* SQLite applies the column's affinity to an IN list before we see it, so a number there may
     * have been written as text like '007'. Such keys match too. Newer versions of SQLite miss
     * them, so we answer IN ourselves. */
    bool may_mean_numeric_text;
} wanted_keys;

/* Whether this constraint is such a look-up that we may use. */
bool wanted_is_usable(sqlite3_index_info *info, int constraint);

/* `is_list` if the constraint was taken with sqlite3_vtab_in. Values that are no key match nothing.
 */
DIF_NODISCARD dif_status wanted_read(connection *conn, dif_pool *pool, sqlite3_value *value,
                                     bool is_list, wanted_keys *out);

bool wanted_matches(const wanted_keys *wanted, key candidate);

#endif
