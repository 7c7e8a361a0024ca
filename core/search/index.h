/* index.h: what exact search knows about the rows under one filter and norm.
 *
 * H is linear, so this is plain search among diffused rows. The index gives cheap lower bounds on
 * their distances, which leave a few candidates; query.c then measures those exactly. The kind of
 * bound is chosen from a sample and affects only speed. Cosine is searched as the Euclidean
 * distance (the chord) between diffused rows scaled to length 1. */
#ifndef DIF_INDEX_H
#define DIF_INDEX_H

#include "core/filter/batch.h"
#include "core/filter/distance.h"
#include "core/search/rows.h"

typedef struct {
    dif_pool pool;
    dif_filter *filter;
    dif_rows *rows;
    double norm;
    size_t covered;    /* Rows indexed so far. */
    size_t trained_on; /* The row count when the bounds were chosen. */
    /* Where rows share a large offset, a typical row is subtracted from every row and query before
     * it is diffused. That changes no distance, and keeps dot products from losing their digits. */
    double *center;
    size_t center_length; /* 0 if there is none. */
    dif_lengths *lengths; /* By row. */
    double noise;         /* See DIF_RELATIVE_NOISE. */
    const struct dif_bounds *bounds;
    dif_pool *bounds_pool; /* Emptied when the bounds are dropped. */
    void *state;           /* The bounds' own, in `bounds_pool`. */
} dif_index;

#define DIF_SEARCH_ACCURACY ((dif_accuracy){0, DIF_ROUNDING})
/* The filter's error moves a diffused row by at most this share of its length, plus the index's
 * `noise`. Counted so, a few huge rows do not loosen the bounds on all the others. */
#define DIF_RELATIVE_NOISE (1000 * DIF_ROUNDING)

static inline bool dif_index_is_euclidean(const dif_index *index) {
    return index->norm == 2 || index->norm == DIF_COSINE;
}

/* Starts loading what measuring the row reads. */
static inline void dif_index_prefetch(const dif_index *index, int32_t row) {
    __builtin_prefetch(&index->lengths[row]);
    dif_rows_prefetch(index->rows, row);
}

/* What a diffused vector is multiplied by before it is compared. For cosine, 0 marks a vector that
 * the filter reduces to nothing. */
static inline double dif_index_weight(const dif_index *index, dif_lengths lengths) {
    if (index->norm != DIF_COSINE) return 1;
    return dif_vanishes(lengths) ? 0 : 1 / lengths.diffused;
}

/* A row less the center. `room` holds rows->dimension values, and is needed only with a center. */
[[nodiscard]] dif_status dif_index_row(dif_ctx *ctx, const dif_index *index, int32_t row,
                                       double *room, dif_vector *out);

/* Before diffusing the first `count` lanes: subtracts the center, and sets their raw lengths. */
void dif_center_panel(const dif_ctx *ctx, const dif_index *index, dif_panel raw, int count,
                      dif_lengths *lengths);
/* Afterwards: sets their diffused lengths, and multiplies each by its dif_index_weight. */
void dif_weigh_panel(const dif_ctx *ctx, const dif_index *index, dif_panel diffused, int count,
                     dif_lengths *lengths);

/* Stored rows to be diffused and weighted. */
typedef struct {
    const int32_t *list; /* Or NULL, for the rows from index->covered on. */
    size_t count;
    dif_lengths *lengths;                                                /* Gets one for each. */
    dif_status (*take)(dif_ctx *ctx, void *job, const dif_slice *slice); /* Optional. */
    void *job;
} dif_row_batch;
[[nodiscard]] dif_status dif_index_diffuse(dif_ctx *ctx, const dif_index *index,
                                           dif_row_batch batch);

#endif
