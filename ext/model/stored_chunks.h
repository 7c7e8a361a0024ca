/* stored_chunks.h: what the chunks of a stored index hold. */
#ifndef EXT_STORED_CHUNKS_H
#define EXT_STORED_CHUNKS_H

#include "ext/model/corpus_index.h"

typedef struct {
    uint64_t layout, graph_token, filter, ignores_unknown;
    double norm;
} stored_stamp;

/* Chunk 0. */
typedef struct {
    stored_stamp built_for;
    table_version version;
    uint64_t rows, entries;
} stored_header;

/* These give DIF_INVALID for what is missing, damaged or built for another model. */
[[nodiscard]] dif_status stored_serialize(corpus *self, graph_model *model, bool loading);
[[nodiscard]] dif_status stored_read_header(table *signals, stored_header *header);

bool stored_is_built_for(const stored_header *header, const graph_model *model);

#endif
