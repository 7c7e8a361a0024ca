/* kmeans.h: clusters of diffused signals, as the best of several runs of k-means. The
 * result depends on the order of the signals and on the seed, but not on the threads. */
#ifndef DIF_KMEANS_H
#define DIF_KMEANS_H

#include "core/learn/points.h"

typedef struct {
    size_t k, starts;
    uint64_t seed;
} dif_kmeans_request;

typedef struct {
    int32_t cluster;   /* Numbered by falling size, then by first member; -1 for none. */
    double distance;   /* To its own centre. */
    double silhouette; /* 1 - distance / the distance to the next centre; NaN if k = 1. */
} dif_membership;

/* One result for each signal. DIF_INVALID if fewer than k differ by more than rounding error. */
[[nodiscard]] dif_status dif_cluster_signals(dif_ctx *ctx, const dif_signal_set *signals,
                                             dif_kmeans_request request, dif_membership *out);

#endif
