/* points.h: diffused signals as the points that k-means clusters. Identical signals are one point,
 * whose mass is their number.
 *
 * The points are stored as a dense matrix where that is quicker and fits the budget. Otherwise they
 * stay implicit: H is linear, so centres.c can work from the raw signals, which may be sparse. */
#ifndef DIF_POINTS_H
#define DIF_POINTS_H

#include "core/filter/distance.h"
#include "core/search/rows.h"

/* The signals to cluster: the listed rows, diffused, and for DIF_COSINE scaled to length 1. */
typedef struct {
    dif_filter *filter;
    dif_rows *rows;
    const int32_t *list;
    size_t count;
    double norm; /* 2 or DIF_COSINE */
    double tolerance;
} dif_signal_set;

typedef struct {
    dif_signal_set signals;
    int32_t *point_of_signal;
    size_t count, dimension;
    double entries; /* Values held by the points' rows together. */
    /* By point, in order of first appearance. Point i is weight[i] · H · (row[i] - origin). */
    int32_t *row;
    double *mass, *weight;
    dif_lengths *lengths; /* Times the weight. */
    double *origin;       /* NULL for 0. Set if the signals share a large offset. */
    double scale;         /* A factor in every weight, which keeps squares within range. */
    double *dense;        /* Point by point; NULL if they are implicit. */
    int threads;          /* The most that may read them. */
} dif_points;

/* `passes` is how often all points are expected to be measured against a panel of centres, and
 * `updates` how often such a panel is moved. The arrays live in `pool`. */
[[nodiscard]] dif_status dif_points_init(dif_ctx *ctx, dif_pool *pool,
                                         const dif_signal_set *signals, double passes,
                                         double updates, dif_points *out);

static inline dif_status dif_too_few_rows(dif_ctx *ctx, size_t k, size_t distinct) {
    return dif_fail(ctx, DIF_INVALID,
                    "k is %zu, but there are at most %zu distinct rows to cluster; use a smaller k",
                    k, distinct);
}

/* The cost of measuring every point against one panel of centres. */
dif_work dif_points_pass_work(const dif_points *points);

#endif
