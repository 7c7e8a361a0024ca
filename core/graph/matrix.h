/* matrix.h: a graph's weights between distinct nodes, renumbered for repeated products. Row i is
 * node graph->by_component[i], so neighbours lie close in memory and components are contiguous.
 *
 * Vector registers hold one row of a panel, or a slice of DIF_LANES rows of a single vector. Each
 * use has its own layout, made when first needed. */
#ifndef DIF_MATRIX_H
#define DIF_MATRIX_H

#include "core/base/vector.h"
#include "core/graph/graph.h"

enum { DIF_LEFT, DIF_RIGHT, DIF_SIDES }; /* Of the diagonal. */

/* For panels. */
typedef struct {
    int64_t *start;
    int64_t *middle; /* Where each row's entries left of the diagonal end. */
    int32_t *column;
    double *weight;        /* NULL when every weight is 1. */
    float *weight_float32; /* The same, rounded. */
} dif_csr;

/* An edge between two rows of one slice. A sweep must take those one at a time. */
typedef struct {
    int32_t row, earlier_row;
    double weight;
} dif_inner_edge;

/* For single vectors. A layer is DIF_LANES entries, usually one from each row of a slice. Gaps
 * have weight 0 and point to the first row of padding. */
typedef struct {
    int64_t *start; /* The first layer of each side of each slice. */
    /* Of each layer: its first column if the others follow it, as they mostly do on a grid; or
     * DIF_SCATTERED; or, for more entries of the one long row r, DIF_LONG_ROW - r. */
    int32_t *form;
    int32_t *column;
    double *weight;
    int64_t *inner_start;
    dif_inner_edge *inner; /* For sweeps only, in order of row. Layers leave them out. */
} dif_sell;
enum { DIF_SCATTERED = -1, DIF_LONG_ROW = -2 };

typedef struct {
    atomic_bool busy, ready[2];
    dif_csr csr;
    dif_sell sell;
} dif_layouts;

typedef struct {
    const dif_graph *graph;
    dif_pool *pool;
    size_t rows;
    bool for_sweeps; /* Otherwise slices count all their entries as left, which packs tighter. */
    int32_t *row_of_node;
    dif_layouts *layouts;
} dif_matrix;

/* Borrows the graph and `pool`, in which the arrays live. */
DIF_NODISCARD dif_status dif_matrix_init(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph,
                                         bool for_sweeps, dif_matrix *matrix);
/* Makes the layout for panels of this width, if there is none. Threads may share `matrix`. */
DIF_NODISCARD dif_status dif_matrix_prepare(dif_ctx *ctx, const dif_matrix *matrix, int width);

/* The rows of an array that loops work on, with at least one row of padding. */
static inline size_t dif_padded_rows(const dif_matrix *matrix) {
    return (matrix->rows / DIF_LANES + 1) * DIF_LANES;
}

/* Sets the padding of a vector to 0, as loops need and keep it. */
static inline void dif_clear_padding(const dif_matrix *matrix, double *values, int width) {
    dif_panel_clear((dif_panel){values + matrix->rows * (size_t)width,
                                dif_padded_rows(matrix) - matrix->rows, width});
}

DIF_NODISCARD dif_status dif_lay_out_sell(dif_ctx *ctx, const dif_matrix *matrix);

#endif
