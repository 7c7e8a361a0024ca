/* corpus_sync.h: the cached corpus of a table, kept up to date from the table's log. */
#ifndef EXT_CORPUS_SYNC_H
#define EXT_CORPUS_SYNC_H

#include "ext/model/corpus_read.h"

/* Fills an empty corpus from the stored index. If not `*usable`, the corpus is dropped. */
typedef dif_status corpus_loader(corpus *empty, graph_model *model, bool *usable);

/* The table's rows as of now; `source` must be refreshed. A connection that has not got them tries
 * `load` first, unless it is NULL. The caller releases `*out`. */
[[nodiscard]] dif_status corpus_get(table *source, graph_model *model, corpus_loader *load,
                                    corpus **out);
/* An empty one that corpus_get never finds. The caller drops and releases `*out`. */
[[nodiscard]] dif_status corpus_new_private(table *source, graph_model *model, corpus **out);
/* Undoes what the log no longer has, then applies what is new; unless starting over is cheaper. */
[[nodiscard]] dif_status corpus_catch_up(corpus *self, bool *is_current);
/* Call before the row with this id changes, so that open cursors still see it as it was. */
[[nodiscard]] dif_status corpus_keep_for_readers(table *source, key id);

#endif
