/* candidates.h: the filters that tuning tries unless it is given others. */
#ifndef DIF_CANDIDATES_H
#define DIF_CANDIDATES_H

#include "core/graph/laplacian.h"

/* The low-pass filter 1 / (1 + sx), or the band-pass filter (1 + 4sx) exp(-sx), for the scale s. */
typedef struct {
    bool is_band_pass;
    dif_laplacian_kind laplacian;
    double scale;
} dif_candidate_filter;

enum { DIF_MOST_CANDIDATE_FILTERS = 10 };

/* Low-pass filters come first, and in each family the gentler ones. A directed graph has only
 * those, along its edges and against them. A graph without edges has none.
 */
[[nodiscard]] dif_status dif_candidate_filters(dif_ctx *ctx, const dif_graph *graph,
                                               dif_candidate_filter *out, size_t *count);

#endif
