/* spread.h: a label for every node, from those of a few. A label's score is H times its indicator.
 */
#ifndef DIF_SPREAD_H
#define DIF_SPREAD_H

#include "core/filter/filter.h"

typedef struct {
    int32_t label; /* -1 where no label reaches. */
    double share;  /* Its score over the sum of all labels' scores at the node. */
} dif_spread_label;

/* `given` has each node's label, from 0 to `labels` - 1, or -1. Given labels stay. Any other node
 * gets the label with the highest score, however small, or in a tie the lowest label. H must be
 * positive. */
[[nodiscard]] dif_status dif_spread(dif_ctx *ctx, dif_filter *filter, const int32_t *given,
                                    size_t labels, double tolerance, dif_spread_label *out);

#endif
