/* corpus_index.h: the search indexes that are cached under a corpus. */
#ifndef EXT_CORPUS_INDEX_H
#define EXT_CORPUS_INDEX_H

#include "core/search/index.h"
#include "ext/model/corpus.h"

typedef struct {
    cached entry;
    dif_index *index;
} cached_index;

/* The index of these rows for the model's filter and norm, perhaps still empty. The caller releases
 * `*out`. */
DIF_NODISCARD dif_status corpus_index(corpus *self, model *with, cached_index **out);

#endif
