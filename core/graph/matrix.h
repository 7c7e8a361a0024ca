/* matrix.h: a graph's weights between distinct nodes, renumbered for repeated products. Row i is
 * node graph->by_component[i], so neighbours lie close in memory and components are contiguous.
 *
 * Vector registers hold one row of a panel, or a slice of DIF_LANES rows of a single vector. Each
 * use has its own layout, made when first needed. */
#ifndef DIF_MATRIX_H
#define DIF_MATRIX_H

#include "core/graph/sell.h"

/* Compressed rows, for panels. */
typedef struct {
    int64_t *start;
    int64_t *middle; /* Where each row's entries left of the diagonal end. */
    int32_t *column;
    double *weight;        /* NULL when every weight is 1. */
    float *weight_float32; /* The same, rounded. */
} dif_csr;

typedef struct {
    atomic_bool busy, ready[2];
    dif_csr csr;
    dif_sell sell;
} dif_layouts;

typedef struct {
    const dif_graph *graph;
    dif_pool *pool;
    size_t rows;
    dif_stripes stripes; /* There are none unless it is made for sweeps. */
    int32_t *row_of_node;
    dif_layouts *layouts;
} dif_matrix;

/* Borrows the graph and `pool`, in which the arrays live. */
[[nodiscard]] dif_status dif_matrix_init(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph,
                                         bool for_sweeps, dif_matrix *matrix);
/* Makes the layout for panels of this width, if there is none. Threads may share `matrix`. */
[[nodiscard]] dif_status dif_matrix_prepare(dif_ctx *ctx, const dif_matrix *matrix, int width);

/* The rows of an array that loops work on, with at least one slice of padding. */
static inline size_t dif_padded_rows(const dif_matrix *matrix) {
    return (size_t)dif_gap_row(matrix->rows) + DIF_LANES;
}

/* Sets the padding rows to 0. The inner loops rely on that, and leave them 0. */
static inline void dif_clear_padding(const dif_matrix *matrix, double *values, int width) {
    dif_panel_clear((dif_panel){values + matrix->rows * (size_t)width,
                                dif_padded_rows(matrix) - matrix->rows, width});
}

#endif
