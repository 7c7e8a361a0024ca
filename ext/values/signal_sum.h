/* signal_sum.h: a running sum of signals in any form, matched by node key. */
#ifndef EXT_SIGNAL_SUM_H
#define EXT_SIGNAL_SUM_H

#include "ext/values/signal_input.h"

/* Starts zeroed. Its arrays live in the pool passed in, which must always be the same one. */
typedef struct {
    /* The nodes from `first` up. They come from the first signal that is not a list, and are added
     * on vector instructions. */
    double *range;
    int32_t first, length;
    bool has_text_numbers;
    signal_builder listed; /* All other nodes. One may also be in a range that grew over it. */
    bool has_dense, has_keyed;
    int32_t dense_length;
} signal_sum;

[[nodiscard]] dif_status signal_sum_add(connection *conn, dif_pool *pool, signal_sum *sum,
                                        const signal_view *signal, double factor);
double signal_sum_at(const signal_sum *sum, key node);
/* The sum over `divisor`; dense if every term was. It uses the sum up, and may have overflowed. */
[[nodiscard]] dif_status signal_sum_finish(connection *conn, dif_pool *pool, signal_sum *sum,
                                           double divisor, signal_view *out);

/* With no graph to say otherwise, a dense signal of `length` values has the nodes 0 to length - 1.
 * These refuse any other node, and a dense signal of another length. */
[[nodiscard]] dif_status dense_require_node(connection *conn, int32_t length, key node);
[[nodiscard]] dif_status dense_require_nodes(connection *conn, int32_t length,
                                             const signal_view *other);

#endif
