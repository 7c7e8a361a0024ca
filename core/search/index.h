/* index.h: what exact search knows about the rows under one filter and norm.
 *
 * H is linear, so search is plain search among diffused rows. A *screen* gives cheap bounds on
 * their distances and so proposes a few candidates; query.c then decides among those exactly. The
 * screen is chosen from a sample and affects only speed. Cosine is searched as the Euclidean
 * distance (the chord) between diffused rows scaled to length 1. */
#ifndef DIF_INDEX_H
#define DIF_INDEX_H

#include "core/base/archive.h"
#include "core/filter/distance.h"
#include "core/search/rows.h"

typedef struct {
    dif_pool pool;
    dif_filter *filter;
    dif_rows *rows;
    double norm;
    size_t covered;       /* Rows indexed so far. */
    size_t trained_on;    /* The row count when the screen was chosen. */
    dif_lengths *lengths; /* By row. */
    double noise;         /* The most that the filter's error can have moved any row. */
    const struct dif_bounds *bounds;
    dif_pool *bounds_pool; /* Emptied when the screen is dropped. */
    void *state;           /* The screen's, in `bounds_pool`. */
} dif_index;

/* Borrows `filter` and `rows`, and covers no row yet. */
DIF_NODISCARD dif_status dif_index_new(dif_ctx *ctx, dif_pool *pool, dif_filter *filter,
                                       double norm, dif_rows *rows, dif_index **out);

/* Covers the rows appended since the last call, at about one solve each. */
DIF_NODISCARD dif_status dif_index_extend(dif_ctx *ctx, dif_index *index);

/* Saves an index that covers all its rows, or loads one into a new index over the same rows.
 * DIF_INVALID if what was loaded makes no sense; the index must then be freed. */
DIF_NODISCARD dif_status dif_index_serialize(dif_ctx *ctx, dif_index *index, dif_archive *archive);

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

#endif
