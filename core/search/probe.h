/* probe.h: one query in progress. It collects candidates with bounds on their distances, keeps a
 * limit beyond which no row can matter, and in the end measures as exactly as the tie rule needs.
 *
 * A Euclidean distance comes from one dot product with the raw row. Where that loses too many
 * digits, and for other norms, ‖H(q - s)‖ is solved for. */
#ifndef DIF_PROBE_H
#define DIF_PROBE_H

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
    dif_vector query;
    int32_t self; /* The row to leave out, or -1. */
    dif_lengths lengths;
    double weight;  /* See dif_index_weight. */
    double noise;   /* How far the filter's error can move any distance. */
    double *pulled; /* weight · HᵀHq, for Euclidean norms; see dif_probes_unpack. */
    double limit;
    dif_heap uppers; /* The k smallest upper bounds, negated. */
    dif_candidate *candidates;
    size_t count, capacity;
} dif_probe;

/* The probes of one panel of queries. */
typedef struct {
    int count;
    dif_probe probe[DIF_LANES];
    dif_panel diffused, pulled; /* Weighted Hq and HᵀHq. */
    double *zeros;              /* One for each coordinate, once needed. */
    dif_pool *pool;             /* Lasts as long as these arrays, which anyone may grow and use: */
    unsigned char *scratch[2];
} dif_probes;

/* Sets the raw lengths of the first `count` lanes. */
void dif_measure_raw(const dif_ctx *ctx, dif_panel raw, int count, dif_lengths *lengths);
/* Sets their diffused lengths, and multiplies each lane by its dif_index_weight. */
void dif_weigh_panel(const dif_ctx *ctx, const dif_index *index, dif_panel diffused, int count,
                     dif_lengths *lengths);

/* Gives each probe its own `pulled`, which dif_probe_measure needs. */
DIF_NODISCARD dif_status dif_probes_unpack(dif_ctx *ctx, dif_probes *probes);

/* Starts a query whose `query`, `self` and `lengths` are set. */
DIF_NODISCARD dif_status dif_probe_start(dif_ctx *ctx, dif_probe *probe);

static inline bool dif_probe_allows(const dif_probe *probe, int32_t row) {
    const dif_search *search = probe->search;
    return row != probe->self && (size_t)row < search->row_limit &&
           dif_set_has(search->allowed, (size_t)row);
}

/* Takes an allowed row as a candidate, unless it is beyond the limit. */
DIF_NODISCARD dif_status dif_probe_offer(dif_ctx *ctx, dif_probe *probe, dif_candidate candidate);

/* Narrows the bounds, given the row's dot product with `pulled`. False if it is beyond the limit.
 */
static inline bool dif_probe_narrow(const dif_probe *probe, double dot, dif_candidate *candidate) {
    dif_lengths row = probe->index->lengths[candidate->row];
    double weight = dif_index_weight(probe->index, row);
    dif_lengths own = {probe->weight * probe->lengths.diffused, probe->weight * probe->lengths.raw};
    double squared = 0;
    double error = 0;
    candidate->measured = true;
    if (weight == 0 || probe->weight == 0) {
        candidate->lower = candidate->upper = M_SQRT2; /* The chord of a cosine distance of 1. */
    } else if (dif_squared_by_dot(own, (dif_lengths){weight * row.diffused, weight * row.raw},
                                  weight * dot, &squared, &error)) {
        if (squared - error > probe->limit * probe->limit) return false;
        double lower = sqrt(DIF_MAX(squared - error, 0));
        double upper = sqrt(DIF_MAX(squared + error, 0));
        /* Keep the middle of a tight interval where it is, whatever the screen said. */
        candidate->lower = upper - lower < 1e-6 * lower ? lower : DIF_MAX(lower, candidate->lower);
        candidate->upper = upper;
    }
    return candidate->lower <= probe->limit;
}

/* Narrows the bounds by the dot product; a row beyond the limit gets an infinite lower bound. */
DIF_NODISCARD dif_status dif_probe_measure(dif_ctx *ctx, const dif_probe *probe,
                                           dif_candidate *candidate);

/* Decides among the candidates; see dif_search for `matches`. */
DIF_NODISCARD dif_status dif_probe_settle(dif_ctx *ctx, dif_probes *probes, dif_probe *probe,
                                          dif_keyed *matches, size_t *found);

#endif
