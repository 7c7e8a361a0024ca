/* stream.h: one query's neighbours in order, without knowing how many will be wanted.
 *
 * They come from one search after another, each larger, and among the rows not yet given. */
#ifndef DIF_STREAM_H
#define DIF_STREAM_H

#include "core/search/request.h"

typedef struct {
    dif_search *search;
    uint64_t *allowed; /* The search's candidates. */
    size_t k;          /* For the next search. */
    /* The rows given before the last search: those that it left out, and those it found again. */
    size_t excluded, repeated;
    double radius; /* The caller's; a search may stop short of it. */
    bool is_unbounded, is_finished;
} dif_stream;

/* `k` is SIZE_MAX for all rows within the search's radius; any other takes a single search. */
dif_stream dif_stream_start(dif_search *search, uint64_t *allowed, size_t k);
/* Sets up the next search, for the caller to run with `k`. False if there are no more rows. */
bool dif_stream_plan(dif_stream *stream);
/* How many new rows that search found. They follow the first `repeated` of its matches. */
size_t dif_stream_collect(dif_stream *stream);

#endif
