/* ranking.h: what is to be ranked, and where the outcome goes. */
#ifndef DIF_RANKING_H
#define DIF_RANKING_H

#include "core/learn/shuffles.h"
#include "core/learn/top.h"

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

/* The scores that a filter's rounding could swap, for a signal of this norm. */
static inline dif_ties dif_score_ties(double norm) {
    return (dif_ties){DIF_ROUNDING, 2 * DIF_ROUNDING * norm, 0};
}

#endif
