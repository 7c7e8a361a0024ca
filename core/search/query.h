/* query.h: one query in progress. It collects candidates with bounds on their distances, keeps a
 * limit beyond which no row can matter, and in the end measures as exactly as the tie rule needs.
 *
 * A Euclidean distance comes from one dot product with the raw row. Where that loses too many
 * digits, and for other norms, ‖H(q - s)‖ is solved for. */
#ifndef DIF_QUERY_H
#define DIF_QUERY_H

#include "core/search/index.h"
#include "core/search/request.h"

enum { DIF_LOADING = 8 }; /* Rows that are prefetched ahead of being measured. */

typedef struct {
    double lower, upper;
    int32_t row;
    bool measured; /* By the dot product, or better. */
} dif_candidate;

typedef struct {
    const dif_index *index;
    const dif_search *search;
    dif_pool *pool;
    dif_vector vector;
    int32_t self; /* The row to leave out, or -1. */
    dif_lengths lengths;
    double weight; /* See dif_index_weight. */
    double unit;   /* A power of two that keeps the squares of lengths in range; usually 1. */
    double noise;  /* The filter's error moves a distance by at most this, */
    double relative_noise; /* plus this share of it. */
    double *adjoint;       /* unit · weight · HᵀHq, for Euclidean norms; see dif_queries_unpack. */
    double *room;          /* For dif_index_row. */
    double limit;
    size_t loose; /* Candidates taken with bounds far apart, since dif_query_narrow last acted. */
    dif_heap uppers; /* The k smallest upper bounds, negated. */
    dif_candidate *candidates;
    size_t count, capacity;
} dif_query;

/* The queries that are diffused together. */
typedef struct {
    int count;
    dif_query lane[DIF_LANES];
    dif_panel diffused, adjoint; /* Weighted Hq and HᵀHq. */
    double *zeros;               /* One for each coordinate, once needed. */
    dif_pool *pool;              /* Holds the arrays, which are grown as needed and reused: */
    unsigned char *scratch[2];   /* by the bounds, */
    unsigned char *workspace[2]; /* and by query.c. */
} dif_query_panel;

/* Gives each query its own `adjoint`, which dif_query_measure needs. */
[[nodiscard]] dif_status dif_queries_unpack(dif_ctx *ctx, dif_query_panel *queries);

/* Starts a query whose `vector`, `self` and `lengths` are set. */
[[nodiscard]] dif_status dif_query_start(dif_ctx *ctx, dif_query *query);

static inline bool dif_query_allows(const dif_query *query, int32_t row) {
    const dif_search *search = query->search;
    return row != query->self && (size_t)row < search->row_limit &&
           dif_set_has(search->allowed, (size_t)row);
}

/* Takes an allowed row as a candidate, unless it is beyond the limit. */
[[nodiscard]] dif_status dif_query_offer(dif_ctx *ctx, dif_query *query, dif_candidate candidate);

/* Narrows the bounds, given the row's dot product with `adjoint`. False if it is beyond the limit.
 */
static inline bool dif_query_tighten(const dif_query *query, double dot, dif_candidate *candidate) {
    dif_lengths row = query->index->lengths[candidate->row];
    double unit = query->unit;
    double weight = unit * dif_index_weight(query->index, row);
    double own_weight = unit * query->weight;
    dif_lengths own = {own_weight * query->lengths.diffused, own_weight * query->lengths.raw};
    double squared = 0;
    double error = 0;
    candidate->measured = true;
    if (weight == 0 || query->weight == 0) {
        candidate->lower = candidate->upper = M_SQRT2; /* The chord of a cosine distance of 1. */
    } else if (dif_squared_by_dot(own, (dif_lengths){weight * row.diffused, weight * row.raw},
                                  weight * dot, &squared, &error)) {
        if (squared - error > (unit * query->limit) * (unit * query->limit)) return false;
        double lower = sqrt(DIF_MAX(squared - error, 0)) / unit;
        double upper = sqrt(DIF_MAX(squared + error, 0)) / unit;
        /* The middle of a tight interval is the result, so it must not depend on the index. */
        candidate->lower = upper - lower < 1e-6 * lower ? lower : DIF_MAX(lower, candidate->lower);
        candidate->upper = upper;
    }
    return candidate->lower <= query->limit;
}

/* Narrows the bounds by the dot product; a row beyond the limit gets an infinite lower bound. */
[[nodiscard]] dif_status dif_query_measure(dif_ctx *ctx, const dif_query *query,
                                           dif_candidate *candidate);

/* Where dot products lose their digits, candidates pile up under a limit that is too wide. This
 * then solves for the nearest ones, which narrows it. */
[[nodiscard]] dif_status dif_query_narrow(dif_ctx *ctx, dif_query_panel *queries, dif_query *query);

/* Decides among the candidates; see dif_search for `matches`. */
[[nodiscard]] dif_status dif_query_settle(dif_ctx *ctx, dif_query_panel *queries, dif_query *query,
                                          dif_keyed *matches, size_t *found);

#endif
