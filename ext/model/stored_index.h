/* stored_index.h: a search index kept in the file, so that a new process need not build one.
 *
 * It is stamped with the graph, the options and the log entry it was built at. Rows written since
 * are caught up from the log; with any other mismatch, or damage, it is simply not used. */
#ifndef EXT_STORED_INDEX_H
#define EXT_STORED_INDEX_H

#include "ext/model/corpus_sync.h"

enum { FEWEST_CHANGES = 1000 }; /* Between two stores at commit; also 1/16 of the rows. */

/* Fills an empty corpus, and its index for the model. If not `*usable`, drop the corpus. */
[[nodiscard]] dif_status stored_index_load(corpus *empty, graph_model *model, bool *usable);

/* Builds the index for the table's own options from its rows, and stores it. */
[[nodiscard]] dif_status stored_index_rebuild(table *signals);

/* Whether a good share of the rows has changed since it was stored. */
bool stored_index_is_due(const table *signals, int64_t changes);
/* Makes it due, since the options are changing. */
[[nodiscard]] dif_status stored_index_outdate(table *signals);
/* Stores the index, unless the table is small or that would take minutes, and trims the log. */
[[nodiscard]] dif_status stored_index_after_changes(table *signals, int64_t changes);

/* Fails as corrupt unless every chunk matches its checksum and, with `against_rows`, an index that
 * a search would use describes the rows. */
[[nodiscard]] dif_status stored_index_verify(table *signals, bool against_rows);

#endif
