/* serialize.h: a graph as bytes, which load much faster than its edges can be listed again. */
#ifndef DIF_SERIALIZE_H
#define DIF_SERIALIZE_H

#include "core/base/archive.h"
#include "core/graph/graph.h"

/* The same edges in the same order always give the same bytes. Of a directed graph only the
 * outgoing lists are saved. */
[[nodiscard]] dif_status dif_graph_save(dif_ctx *ctx, dif_graph *graph, dif_archive *archive);

/* Gives DIF_INVALID unless the bytes are a graph of this kind with its true components. The two
 * `secrets` are random keys for the hash that checks symmetry. O(nodes + edges). */
[[nodiscard]] dif_status dif_graph_load(dif_ctx *ctx, dif_pool *pool, dif_archive *archive,
                                        bool is_directed, const uint64_t secrets[2],
                                        dif_graph **out);

#endif
