/* rank.h: for each of several signals s, the k nodes with the highest score (Hs)(node), or with the
 * highest z-score. */
#ifndef DIF_RANK_H
#define DIF_RANK_H

#include "core/learn/shuffles.h"

typedef struct {
    int32_t node;
    double score, z; /* z is -infinity where there is none. */
} dif_ranked;

typedef struct {
    dif_filter *filter;
    const dif_shuffles *shuffles; /* NULL to rank by score. */
    bool excludes_seeds;          /* Leaves out the nodes where the signal is not 0. */
    /* Coordinates past the graph's nodes are isolated nodes. Each is ranked only for the signals
     * that are not 0 there, and is not shuffled. Their order breaks ties. */
    dif_coordinates coordinates;

    const dif_vector *signals;
    size_t count, k;
    dif_ranked *ranked; /* count × k, best first. */
    size_t *found;      /* How many for each signal. */
} dif_ranking;

/* Announces that this many signals are about to be ranked, in one call or several. */
DIF_NODISCARD dif_status dif_rank_expect(dif_ctx *ctx, const dif_ranking *ranking, size_t count);
DIF_NODISCARD dif_status dif_rank(dif_ctx *ctx, const dif_ranking *ranking);

#endif
