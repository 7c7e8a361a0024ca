/* ordering.h: a fill-reducing order of elimination, and what a factor would cost with it. */
#ifndef DIF_ORDERING_H
#define DIF_ORDERING_H

#include "core/solve/system.h"

/* Steps that follow each other, and whose columns of the factor are stored with the same rows. */
typedef struct {
    int32_t first, columns;
    int32_t below; /* Rows after its own. */
} dif_supernode;

typedef struct {
    size_t nodes;
    int32_t *node_at; /* The node eliminated at each step. */
    double entries, flops;
    size_t count;
    dif_supernode *supernodes; /* In order of steps. */
} dif_ordering;

/* The arrays live in `pool`. */
DIF_NODISCARD dif_status dif_ordering_init(dif_ctx *ctx, dif_pool *pool, const dif_system *system,
                                           dif_ordering *out);

/* A guess at how long that takes. */
double dif_ordering_seconds(const dif_graph *graph);

/* Writes the nodes of the rows below each supernode s, in order of steps, from lists[s] on. */
DIF_NODISCARD dif_status dif_list_rows(dif_ctx *ctx, const dif_graph *graph,
                                       const dif_ordering *ordering, int32_t **lists);

#endif
