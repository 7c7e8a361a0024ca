/* finder.h: what the search functions share: a snapshot of a signals table, and searches in it. */
#ifndef EXT_FINDER_H
#define EXT_FINDER_H

#include "core/learn/vote.h"
#include "core/search/search.h"
#include "ext/calls/function.h"

/* Lives in the call's state. Later writes to the table do not change what it finds. */
typedef struct {
    call *owner;
    table *source;
    graph_model *model;
    corpus *rows;
    dif_index *index;
    dif_vector query;
    size_t query_extras; /* Its nodes that neither the graph nor the rows have; they come last. */
    uint64_t *allowed;
    dif_search search; /* Holds the candidates, and the last results. */
    double *tally;
} finder;

/* The signals table is argument 0. */
[[nodiscard]] dif_status finder_open(call *owner, int options_argument, int among_argument,
                                     bool only_labelled, finder *self);
/* The same once `owner`, `source` and `model` are set. `among` may be NULL. */
[[nodiscard]] dif_status finder_open_model(finder *self, sqlite3_value *among, bool only_labelled);
[[nodiscard]] dif_status finder_read_query(finder *self, int argument);

/* Finds up to k neighbours of the query, or else of each listed row. */
[[nodiscard]] dif_status finder_search(finder *self, const int32_t *query_rows, size_t count,
                                       size_t k);

/* The most rows to search for at once, so that their matches take little memory. */
size_t finder_largest_batch(const finder *self, size_t k);

/* The vote of the k nearest matches of the last search's query number `query`. */
[[nodiscard]] dif_status finder_vote_of_nearest(finder *self, size_t query, size_t k,
                                                dif_verdict *out);
/* The same of all its matches. */
[[nodiscard]] static inline dif_status finder_vote(finder *self, size_t query, dif_verdict *out) {
    return finder_vote_of_nearest(self, query, SIZE_MAX, out);
}

/* The live rows in key order of id; only those that the call's limits ask for. */
[[nodiscard]] dif_status finder_list_rows(finder *self, int32_t **rows, size_t *count);
/* For a table-valued function: its k, or SIZE_MAX, within the call's limits on rank and distance.
 */
[[nodiscard]] dif_status finder_apply_limits(finder *self, int k_argument, size_t *k);

#endif
