/* bounds.h: what a kind of lower bound provides: tree.c, quantized.c and scan.c are the three. */
#ifndef DIF_BOUNDS_H
#define DIF_BOUNDS_H

#include "core/base/archive.h"
#include "core/search/query.h"
#include "core/search/sample.h"

/* Only `propose` is required. */
typedef struct dif_bounds {
    const char *name;
    /* Sets index->state from the sample, or leaves it NULL if these bounds would prune too little.
     */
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

#endif
