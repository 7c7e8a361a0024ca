/* corpus_index.h: the search indexes that are cached under a corpus. */
#ifndef EXT_CORPUS_INDEX_H
#define EXT_CORPUS_INDEX_H

#include "core/search/build.h"
#include "ext/model/corpus.h"

/* The cache entry of the dif_index of these rows for the model's filter and norm, perhaps still
 * empty. The caller releases `*out`. */
[[nodiscard]] dif_status corpus_index(corpus *self, graph_model *model, cached **out);

#endif
