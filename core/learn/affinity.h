/* affinity.h: a weighted graph of samples, from each one's k nearest neighbours.
 *
 * Two samples are joined if either lists the other. The weight is exp(-2d² / (σ₁² + σ₂²)), where σ
 * is a sample's distance to its k-th neighbour, so it adapts to the local density. */
#ifndef DIF_AFFINITY_H
#define DIF_AFFINITY_H

#include "core/base/heap.h"
#include "core/graph/graph.h"

typedef struct {
    size_t samples, k;
    const dif_keyed *nearest; /* (distance, other sample): k for each sample, nearest first. */
    /* Each weight is then divided by the product of its ends' degrees to this power (Coifman and
     * Lafon, 2006). */
    double density;
} dif_affinity;

/* Each pair once, with a < b, sorted by a and then b. They live in `pool`. O(samples · k log k). */
[[nodiscard]] dif_status dif_affinity_edges(dif_ctx *ctx, dif_pool *pool,
                                            const dif_affinity *request, dif_edge **edges,
                                            size_t *count);

#endif
