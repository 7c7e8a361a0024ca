/* spectral.h: clusters of a graph's nodes, by Ng, Jordan and Weiss (2002): k-means on the rows of
 * the normalized Laplacian's first k eigenvectors, each row scaled to length 1. */
#ifndef DIF_SPECTRAL_H
#define DIF_SPECTRAL_H

#include "core/learn/kmeans.h"

typedef struct {
    const dif_graph *graph;
    dif_method method;
    double tolerance;
    bool largest_only; /* Leaves out all other components. */
} dif_node_set;

/* One result for each node. A node without a neighbour is left out, and gets no cluster. */
[[nodiscard]] dif_status dif_cluster_nodes(dif_ctx *ctx, const dif_node_set *nodes,
                                           dif_kmeans_request request, dif_membership *out);

#endif
