#include "core/learn/vote.h"

/* Weighted tallies have the distances' rounding errors, so those this close count as equal. */
static constexpr double TIE = 1e-9;

dif_verdict dif_vote(const dif_keyed *voters, size_t count, const int32_t *label_of_row,
                     bool by_distance, double *tally) {
    dif_verdict verdict = {-1, 0};
    double total = 0;
    double most = 0;
    for (size_t i = 0; i < count; i++) {
        /* In proportion to 1/d; and if the nearest is at 0, only those at 0 count. */
        double weight = by_distance && voters[i].key > 0 ? voters[0].key / voters[i].key : 1;
        double *votes = &tally[label_of_row[voters[i].item]];
        total += weight;
        *votes += weight;
        if (*votes > most) most = *votes;
    }
    for (size_t i = 0; i < count; i++) {
        int32_t label = label_of_row[voters[i].item];
        if (verdict.label < 0 && tally[label] >= most * (1 - TIE))
            verdict = (dif_verdict){label, tally[label] / total};
        tally[label] = 0;
    }
    return verdict;
}
