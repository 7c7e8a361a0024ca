/* network.h: one version of a diff_edges table in memory. */
#ifndef EXT_NETWORK_H
#define EXT_NETWORK_H

#include "ext/tables/table.h"
#include "ext/values/keyset.h"

typedef struct {
    cached entry; /* Its first parent is the table's home. */
    int64_t token;
    keyset nodes; /* In key order, which is the graph's numbering. */
    dif_graph *graph;
} network;

/* For a signals table, gives the edgeless graph on 0 to dense_length - 1. The table must be
 * refreshed. The caller releases `*out`. */
DIF_NODISCARD dif_status network_get(table *source, network **out);

#endif
