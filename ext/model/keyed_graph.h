/* keyed_graph.h: one version of a diff_edges table in memory. */
#ifndef EXT_KEYED_GRAPH_H
#define EXT_KEYED_GRAPH_H

#include "ext/tables/chunks.h"
#include "ext/values/keyset.h"

typedef struct {
    cached entry; /* Its first parent is the table's home. */
    int64_t token;
    keyset nodes; /* In key order, which is the graph's numbering. */
    dif_graph *graph;
    bool has_zero_weights; /* Edges that the graph leaves out; known only from
                              keyed_graph_from_rows. */
} keyed_graph;

/* For a signals table, gives the edgeless graph on 0 to dense_length - 1. The table must be
 * refreshed. The caller releases `*out`. */
[[nodiscard]] dif_status keyed_graph_get(table *source, keyed_graph **out);

/* Fills a zeroed keyed_graph that no cache holds, and fails on any damaged row. Free its entry's
 * pool afterwards, even if this fails. */
[[nodiscard]] dif_status keyed_graph_from_rows(table *source, keyed_graph *built);

/* Chunk 0 of a stored graph. */
typedef struct {
    int64_t layout, token;
    int64_t has_gaps, first_node; /* The nodes are stored only if they are not a run of integers. */
} keyed_graph_header;

[[nodiscard]] dif_status keyed_graph_save(keyed_graph *self, chunk_stream *out);
/* `*is_current` is false unless a graph is stored in this layout and under this token. */
[[nodiscard]] dif_status keyed_graph_read_header(chunk_stream *in, int64_t token,
                                                 keyed_graph_header *header, bool *is_current);

#endif
