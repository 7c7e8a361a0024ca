/* ordering.h: an order of elimination that keeps the factor sparse, and the factor's structure. */
#ifndef DIF_ORDERING_H
#define DIF_ORDERING_H

#include "core/graph/graph.h"

typedef enum { DIF_MINIMUM_DEGREE, DIF_NESTED_DISSECTION } dif_ordering_method;

typedef struct {
    dif_ordering_method method;
    int32_t *node_at; /* The node that is eliminated at each step. */
    dif_factor_size size;
} dif_ordering;

/* `node_at` lives in `pool`. A failure leaves `out` as it was. */
[[nodiscard]] dif_status dif_order(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph,
                                   dif_ordering_method method, dif_ordering *out);

/* The factor's supernodes: runs of columns that have the same rows below them. Rows and columns are
 * numbered by step, and every subtree of the elimination tree is one run of steps. */
typedef struct {
    int32_t *node_at;
    size_t supernodes;
    int32_t *first_column, *first_row; /* Of each supernode, and then one more for the end. */
    int32_t *rows;                     /* Of each supernode, rising: its own columns come first. */
} dif_structure;

/* `rows` lives in `pool`, and the other arrays in `scratch`. */
[[nodiscard]] dif_status dif_analyze(dif_ctx *ctx, dif_pool *pool, dif_pool *scratch,
                                     const dif_graph *graph, const dif_ordering *ordering,
                                     dif_structure *out);

#endif
