#include "core/learn/candidates.h"

#include "core/base/heap.h"

/* Scales for a Laplacian whose diagonal is 1. The band-pass filter peaks at x = 0.75 / s. */
static const double LOW_PASS_SCALES[] = {1, 10};
static const double BAND_PASS_SCALES[] = {2.5, 5, 10};

/* The band-pass filter is a polynomial whose degree grows with s times the largest degree. So its
 * scale is taken from no less than this share of the largest degree. */
static constexpr double LEAST_SHARE_OF_LARGEST = 1.0 / 16;

/* Of the nodes that have a neighbour. Self-loops are left out, as they are in D - A. */
static dif_status survey_degrees(dif_ctx *ctx, const dif_graph *graph, double *median,
                                 double *largest) {
    DIF_SCRATCH(scratch);
    dif_heap degrees = {dif_take(ctx, &scratch, graph->nodes, sizeof(dif_keyed)), 0};
    DIF_TRY(scratch.status);
    *largest = 0;
    for (size_t i = 0; i < graph->nodes; i++) {
        if (graph->link[i] > 0) degrees.entries[degrees.count++] = (dif_keyed){graph->link[i], 0};
        *largest = DIF_MAX(*largest, graph->link[i]);
    }
    dif_heap_arrange(&degrees);
    for (size_t below = degrees.count / 2; below > 0; below--) {
        DIF_TRY(dif_poll_sometimes(ctx, below));
        dif_heap_pop(&degrees);
    }
    *median = degrees.entries[0].key;
    return DIF_OK;
}

static size_t add_family(bool is_band_pass, dif_laplacian_kind laplacian, double degree,
                         dif_candidate_filter *out) {
    const double *scales = is_band_pass ? BAND_PASS_SCALES : LOW_PASS_SCALES;
    size_t count = is_band_pass ? DIF_COUNT(BAND_PASS_SCALES) : DIF_COUNT(LOW_PASS_SCALES);
    for (size_t s = 0; s < count; s++)
        out[s] =
            (dif_candidate_filter){is_band_pass, laplacian, scales[s] / DIF_MAX(degree, 1e-300)};
    return count;
}

dif_status dif_candidate_filters(dif_ctx *ctx, const dif_graph *graph, dif_candidate_filter *out,
                                 size_t *count) {
    double median = 0;
    double largest = 0;
    *count = 0;
    if (graph->edges == 0) return DIF_OK;
    if (graph->reverse) {
        *count += add_family(false, DIF_FORWARD, 1, out + *count);
        *count += add_family(false, DIF_BACKWARD, 1, out + *count);
        return DIF_OK;
    }
    DIF_TRY(survey_degrees(ctx, graph, &median, &largest));
    *count += add_family(false, DIF_COMBINATORIAL, median, out + *count);
    *count += add_family(false, DIF_NORMALIZED, 1, out + *count);
    *count += add_family(true, DIF_COMBINATORIAL, DIF_MAX(median, LEAST_SHARE_OF_LARGEST * largest),
                         out + *count);
    *count += add_family(true, DIF_NORMALIZED, 1, out + *count);
    return DIF_OK;
}
