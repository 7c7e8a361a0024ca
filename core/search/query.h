/* query.h: one query in progress. It collects candidates with bounds on their distances, keeps a
 * limit beyond which no row can matter, and in the end measures as exactly as the tie rule needs.
 *
 * A Euclidean distance comes from one dot product with the raw row. Where that loses too many
 * digits, and for other norms, ‖H(q - s)‖ is solved for. */
#ifndef DIF_QUERY_H
#define DIF_QUERY_H

#include "core/search/search.h"

#define DIF_SEARCH_ACCURACY ((dif_accuracy){0, DIF_ROUNDING})

enum { DIF_LOADING = 8 }; /* Rows whose values load ahead of being measured. */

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
    double weight;   /* See dif_index_weight. */
    double noise;    /* How far the filter's error can move any distance. */
    double *adjoint; /* weight · HᵀHq, for Euclidean norms; see dif_queries_unpack. */
    double limit;
    dif_heap uppers; /* The k smallest upper bounds, negated. */
    dif_candidate *candidates;
    size_t count, capacity;
} dif_query;

/* The queries of one panel of queries. */
typedef struct {
    int count;
    dif_query lane[DIF_LANES];
    dif_panel diffused, adjoint; /* Weighted Hq and HᵀHq. */
    double *zeros;               /* One for each coordinate, once needed. */
    dif_pool *pool;              /* Lasts as long as these arrays, which anyone may grow and use: */
    unsigned char *scratch[2];
} dif_query_panel;

/* Sets the raw lengths of the first `count` lanes. */
void dif_measure_raw(const dif_ctx *ctx, dif_panel raw, int count, dif_lengths *lengths);
/* Sets their diffused lengths, and multiplies each lane by its dif_index_weight. */
void dif_weigh_panel(const dif_ctx *ctx, const dif_index *index, dif_panel diffused, int count,
                     dif_lengths *lengths);

/* Gives each query its own `adjoint`, which dif_query_measure needs. */
DIF_NODISCARD dif_status dif_queries_unpack(dif_ctx *ctx, dif_query_panel *queries);

/* Starts a query whose `query`, `self` and `lengths` are set. */
DIF_NODISCARD dif_status dif_query_start(dif_ctx *ctx, dif_query *query);

static inline bool dif_query_allows(const dif_query *query, int32_t row) {
    const dif_search *search = query->search;
    return row != query->self && (size_t)row < search->row_limit &&
           dif_set_has(search->allowed, (size_t)row);
}

/* Takes an allowed row as a candidate, unless it is beyond the limit. */
DIF_NODISCARD dif_status dif_query_offer(dif_ctx *ctx, dif_query *query, dif_candidate candidate);

/* Narrows the bounds, given the row's dot product with `adjoint`. False if it is beyond the limit.
 */
static inline bool dif_query_tighten(const dif_query *query, double dot, dif_candidate *candidate) {
    dif_lengths row = query->index->lengths[candidate->row];
    double weight = dif_index_weight(query->index, row);
    dif_lengths own = {query->weight * query->lengths.diffused, query->weight * query->lengths.raw};
    double squared = 0;
    double error = 0;
    candidate->measured = true;
    if (weight == 0 || query->weight == 0) {
        candidate->lower = candidate->upper = M_SQRT2; /* The chord of a cosine distance of 1. */
    } else if (dif_squared_by_dot(own, (dif_lengths){weight * row.diffused, weight * row.raw},
                                  weight * dot, &squared, &error)) {
        if (squared - error > query->limit * query->limit) return false;
        double lower = sqrt(DIF_MAX(squared - error, 0));
        double upper = sqrt(DIF_MAX(squared + error, 0));
        /* Keep the middle of a tight interval where it is, whatever the screen said. */
        candidate->lower = upper - lower < 1e-6 * lower ? lower : DIF_MAX(lower, candidate->lower);
        candidate->upper = upper;
    }
    return candidate->lower <= query->limit;
}

/* Narrows the bounds by the dot product; a row beyond the limit gets an infinite lower bound. */
DIF_NODISCARD dif_status dif_query_measure(dif_ctx *ctx, const dif_query *query,
                                           dif_candidate *candidate);

/* Decides among the candidates; see dif_search for `matches`. */
DIF_NODISCARD dif_status dif_query_settle(dif_ctx *ctx, dif_query_panel *queries, dif_query *query,
                                          dif_keyed *matches, size_t *found);

#endif
