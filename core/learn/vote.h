/* vote.h: the label that a list of neighbours elects. */
#ifndef DIF_VOTE_H
#define DIF_VOTE_H

#include "core/base/heap.h"

typedef struct {
    int32_t label; /* -1 if there were no voters. */
    double share;
} dif_verdict;

/* `voters` are (distance, row), nearest first; a tied vote goes to the label that comes first.
 * `tally` has one zero for each label, and is left so. */
dif_verdict dif_vote(const dif_keyed *voters, size_t count, const int32_t *label_of_row,
                     bool by_distance, double *tally);

#endif
