/* matrix.h: a graph's weights between distinct nodes, renumbered for repeated products. Row i is
 * node graph->by_component[i], so neighbours lie close in memory and components are contiguous. */
#ifndef DIF_MATRIX_H
#define DIF_MATRIX_H

#include "core/graph/graph.h"

typedef struct {
    size_t rows;
    int32_t *row_of_node;
    int64_t *start;
    int64_t *middle; /* Where each row's entries left of the diagonal end. */
    int32_t *column;
    double *weight;       /* NULL when every weight is 1. */
    float *narrow_weight; /* The same, rounded. */
} dif_matrix;

/* The arrays live in `pool`. */
DIF_NODISCARD dif_status dif_matrix_init(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph,
                                         dif_matrix *matrix);

#endif
