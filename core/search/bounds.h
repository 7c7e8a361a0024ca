/* bounds.h: the ways of proposing candidates; see index.h. */
#ifndef DIF_BOUNDS_H
#define DIF_BOUNDS_H

#include "core/search/query.h"

/* Diffused, weighted rows spread evenly over the table, without outliers. */
typedef struct {
    size_t count, dimension;
    double *values; /* Row by row. */
    double *mean;
    /* The first rows stand in for queries: their distances to each row, and to their nearest
     * others. */
    size_t queries;
    double (*distances)[DIF_LANES];
    double nearest[DIF_LANES];
} dif_sample;

/* The arrays live in `pool`. */
DIF_NODISCARD dif_status dif_sample_init(dif_ctx *ctx, dif_pool *pool, const dif_index *index,
                                         dif_sample *sample);

/* How many rows of the sample a typical query has within `stretch` times its nearest, plus
 * `margin`. */
size_t dif_sample_crowd(const dif_sample *sample, double stretch, double margin);

/* Only `propose` is required. */
typedef struct dif_bounds {
    /* Sets index->state from the sample, or leaves it NULL if this screen would not pay. */
    dif_status (*train)(dif_ctx *ctx, dif_index *index, const dif_sample *sample);
    /* Makes room for all rows. */
    dif_status (*reserve)(dif_ctx *ctx, dif_index *index);
    /* Takes in `count` diffused, weighted rows from `first` on. Runs on several threads. */
    dif_status (*add)(dif_ctx *ctx, dif_index *index, size_t first, int count, dif_panel diffused);
    /* Called once the rows from index->covered on are added. */
    dif_status (*finish)(dif_ctx *ctx, dif_index *index);
    /* Offers each query every row that could lie within its limit. */
    dif_status (*propose)(dif_ctx *ctx, const dif_index *index, dif_query_panel *queries);
    dif_status (*serialize)(dif_ctx *ctx, dif_index *index, dif_archive *archive);
    /* All rows, similar ones together. */
    const int32_t *(*rows_in_order)(const dif_index *index);
} dif_bounds;

extern const dif_bounds dif_tree_bounds; /* Euclidean rows that a few coordinates describe well. */
extern const dif_bounds dif_quantized_bounds; /* Any norm: coarse copies of the diffused rows. */
extern const dif_bounds
    dif_scan_bounds; /* Stores nothing: sparse rows, small tables, tight memory. */

#endif
