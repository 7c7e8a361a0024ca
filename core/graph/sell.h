/* sell.h: a graph's weights in sliced ELLPACK form (Monakov, Lokhmotov and Avetisyan, 2010), so
 * that a product with one vector fills vector registers. For one vector it was measured 1.8 to 3
 * times faster than compressed rows.
 *
 * A slice is DIF_LANES consecutive rows. A layer is DIF_LANES entries, usually one from each row of
 * a slice. Unused entries have weight 0 and point to a row of padding. */
#ifndef DIF_SELL_H
#define DIF_SELL_H

#include "core/base/vector.h"
#include "core/graph/stripes.h"

enum { DIF_LEFT, DIF_RIGHT, DIF_SIDES }; /* The two sides of the diagonal. */

/* An edge between two rows of one slice. A Gauss-Seidel sweep must take these one at a time. */
typedef struct {
    int32_t row, earlier_row;
    double weight;
} dif_inner_edge;

typedef struct {
    int64_t *start; /* The first layer of each side of each slice. */
    /* For each layer: its first column if the columns are consecutive, as they mostly are on a
     * grid; DIF_SCATTERED if not; or DIF_LONG_ROW - r if all its entries belong to row r of the
     * slice. */
    int32_t *form;
    int32_t *column;
    double *weight;
    int64_t *inner_start;
    dif_inner_edge *inner; /* For sweeps only, in order of row. Layers leave them out. */
} dif_sell;
enum { DIF_SCATTERED = -1, DIF_LONG_ROW = -2 };

/* The row that unused entries point to. It lies past the last slice, so no loop writes to it. */
static inline int32_t dif_gap_row(size_t rows) {
    return (int32_t)((rows + DIF_LANES - 1) / DIF_LANES * DIF_LANES);
}

/* Row i is node graph->by_component[i], and `row_of_node` is the inverse. An entry is left of the
 * diagonal if a forward sweep by `stripes` reaches its column first. With NULL for those all
 * entries count as left, which needs fewer layers. `out` starts zeroed, and its arrays live in
 * `pool`. */
[[nodiscard]] dif_status dif_sell_init(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph,
                                       const int32_t *row_of_node, const dif_stripes *stripes,
                                       dif_sell *out);

#endif
