/* lloyd.h: Lloyd's iteration for k-means, from one set of seeds. */
#ifndef DIF_LLOYD_H
#define DIF_LLOYD_H

#include "core/learn/points.h"

typedef struct {
    /* By point. */
    int32_t *cluster;
    double *distance;      /* To its own centre. */
    double *next_distance; /* To the nearest other one; infinite if there is none. */
    double inertia;        /* Σ mass · distance² */
} dif_partition;

double dif_lloyd_bytes(const dif_points *points, size_t k);

/* Starts from centres at the k points `seeds`. It stops once no point changes cluster, once a round
 * lowers the inertia by less than the share `least_gain`, or after 300 rounds. The arrays live in
 * `pool`. */
[[nodiscard]] dif_status dif_lloyd(dif_ctx *ctx, dif_pool *pool, const dif_points *points,
                                   const int32_t *seeds, size_t k, double least_gain,
                                   dif_partition *out);

#endif
