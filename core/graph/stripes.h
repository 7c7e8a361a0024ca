/* stripes.h: an order of rows in which threads can share a Gauss-Seidel sweep.
 *
 * Rows in breadth-first order are cut into stripes, each with edges only to the two beside it. A
 * forward sweep takes the even stripes, all at once, and then the odd ones. The stripes depend on
 * the graph alone, so the result is the same on any number of threads. */
#ifndef DIF_STRIPES_H
#define DIF_STRIPES_H

#include "core/graph/graph.h"

enum { DIF_MOST_STRIPES = 16, DIF_STRIPE_UNIT = 1024 /* Stripes start at multiples of this. */ };

typedef struct {
    int count;
    int32_t start[DIF_MOST_STRIPES + 1];
} dif_stripes;

/* Row i is node graph->by_component[i], and `row_of_node` is the inverse. */
[[nodiscard]] dif_status dif_stripes_init(dif_ctx *ctx, const dif_graph *graph,
                                          const int32_t *row_of_node, dif_stripes *out);

/* A sweep reaches neighbour j before `row` exactly if j - origin < row - origin, in unsigned
 * arithmetic. The origin is the start of an even stripe, and the end of an odd one. */
static inline uint32_t dif_sweep_origin(const dif_stripes *stripes, int32_t row) {
    int stripe = 0;
    for (int s = 1; s < stripes->count; s++) stripe += stripes->start[s] <= row;
    return (uint32_t)stripes->start[stripe + stripe % 2];
}

#endif
