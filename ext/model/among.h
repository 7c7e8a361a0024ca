/* among.h: the rows that an `among` argument lists. */
#ifndef EXT_AMONG_H
#define EXT_AMONG_H

#include "ext/model/corpus.h"

/* Puts the live rows whose ids are in the JSON array into an empty set, and counts them. */
[[nodiscard]] dif_status among_mark(corpus *rows, sqlite3_value *among, uint64_t *set,
                                    size_t *count);

#endif
