/* request.h: what a search asks for, and where its results go. */
#ifndef DIF_REQUEST_H
#define DIF_REQUEST_H

#include "core/base/heap.h"
#include "core/base/vector.h"

typedef struct {
    size_t count;
    const dif_vector *queries; /* Or NULL, and then: */
    const int32_t *query_rows; /* each of which leaves itself out. */
    size_t dimension;          /* Of the queries, and at least that of the rows. */
    /* The candidates: rows below `row_limit` that are in the set, `allowed_count` in all. */
    const uint64_t *allowed;
    size_t row_limit, allowed_count;
    size_t k;
    double radius; /* Rows farther than this may be left out. */
    double tolerance;
    /* Query q's neighbours, as (distance, row), go to matches[q * k] on; found[q] says how many.
     * They come nearest first. A tie is the nearest row not yet listed and all within 1e-9 of it,
     * relatively; tied rows share one distance and follow rows->compare. */
    dif_keyed *matches;
    size_t *found;
} dif_search;

#endif
