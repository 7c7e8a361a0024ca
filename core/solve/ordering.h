/* ordering.h: a fill-reducing order of elimination, and what a factor would cost with it. */
#ifndef DIF_ORDERING_H
#define DIF_ORDERING_H

#include "core/solve/system.h"

typedef struct {
    size_t nodes;
    int64_t *node_at; /* The node eliminated at each step. */
    double entries, flops;
} dif_ordering;

/* The array lives in `pool`. */
DIF_NODISCARD dif_status dif_ordering_init(dif_ctx *ctx, dif_pool *pool, const dif_system *system,
                                           dif_ordering *out);

/* A guess at how long that takes. */
double dif_ordering_seconds(const dif_graph *graph);

#endif
