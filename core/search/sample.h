/* sample.h: a sample of the rows, from which an index is planned. */
#ifndef DIF_SAMPLE_H
#define DIF_SAMPLE_H

#include "core/search/index.h"

/* Diffused, weighted rows spread evenly over the table, without outliers. */
typedef struct {
    size_t count, dimension;
    double *values; /* Row by row. */
    double *mean;
    /* The first rows serve as trial queries, with their distances to each row and to the nearest.
     */
    size_t queries;
    double (*distances)[DIF_LANES];
    double nearest[DIF_LANES];
} dif_sample;

/* The arrays live in `pool`. */
[[nodiscard]] dif_status dif_sample_init(dif_ctx *ctx, dif_pool *pool, const dif_index *index,
                                         dif_sample *sample);

/* How many rows of the sample a typical query has within `stretch` times its nearest, plus
 * `margin`. */
size_t dif_sample_crowd(const dif_sample *sample, double stretch, double margin);

/* Sets the index's center if its rows share a large offset, and otherwise clears it. */
[[nodiscard]] dif_status dif_choose_center(dif_ctx *ctx, dif_index *index);

#endif
