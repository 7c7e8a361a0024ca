#include "core/learn/affinity.h"

#include "core/base/parallel.h"

#include <math.h>
#include <stdlib.h>

enum { SAMPLES_PER_TASK = 256 };

typedef struct {
    const dif_affinity *request;
    dif_edge *edges; /* Sample a's pairs with later samples begin at start[a]. */
    size_t *start, *end;
} pair_lists;

/* A counting sort by the earlier sample. Mutual neighbours appear twice, and `weight` is still the
 * distance. */
static dif_status list_pairs(dif_ctx *ctx, const pair_lists *lists) {
    const dif_affinity *request = lists->request;
    size_t total = request->samples * request->k;
    for (size_t i = 0; i < total; i++) {
        DIF_TRY(dif_poll_sometimes(ctx, i));
        lists->start[DIF_MIN(i / request->k, (size_t)request->nearest[i].item) + 1]++;
    }
    for (size_t a = 0; a < request->samples; a++) {
        lists->start[a + 1] += lists->start[a];
        lists->end[a] = lists->start[a];
    }
    for (size_t i = 0; i < total; i++) {
        DIF_TRY(dif_poll_sometimes(ctx, i));
        int32_t own = (int32_t)(i / request->k);
        dif_keyed other = request->nearest[i];
        dif_edge pair = {DIF_MIN(own, other.item), DIF_MAX(own, other.item), other.key};
        lists->edges[lists->end[pair.a]++] = pair;
    }
    return DIF_OK;
}

/* A pair's two distances can differ by rounding. The smaller comes first. */
static int by_later_sample(const void *left, const void *right) {
    const dif_edge *x = left;
    const dif_edge *y = right;
    return x->b != y->b ? DIF_COMPARE(x->b, y->b) : DIF_COMPARE(x->weight, y->weight);
}

static double gaussian(const dif_affinity *request, dif_edge pair) {
    if (pair.weight == 0) return 1;
    double first = request->nearest[((size_t)pair.a + 1) * request->k - 1].key;
    double second = request->nearest[((size_t)pair.b + 1) * request->k - 1].key;
    double larger = DIF_MAX(first, second); /* In this unit no square overflows. */
    double distance = pair.weight / larger;
    double smaller = DIF_MIN(first, second) / larger;
    return exp(-2 * distance * distance / (1 + smaller * smaller));
}

/* Sorts each sample's pairs, drops the repeats, and turns distances into weights. */
static dif_status weigh_pairs(dif_ctx *ctx, void *job, size_t first, size_t end) {
    const pair_lists *lists = job;
    for (size_t a = first; a < end; a++) {
        dif_edge *pairs = lists->edges + lists->start[a];
        size_t count = lists->end[a] - lists->start[a];
        size_t kept = 0;
        if (count > SAMPLES_PER_TASK) DIF_TRY(dif_poll(ctx));
        qsort(pairs, count, sizeof *pairs, by_later_sample);
        for (size_t i = 0; i < count; i++)
            if (kept == 0 || pairs[i].b != pairs[kept - 1].b)
                pairs[kept++] =
                    (dif_edge){pairs[i].a, pairs[i].b, gaussian(lists->request, pairs[i])};
        lists->end[a] = lists->start[a] + kept;
    }
    return DIF_OK;
}

static dif_status divide_by_degrees(dif_ctx *ctx, const dif_affinity *request, dif_edge *edges,
                                    size_t count) {
    DIF_SCRATCH(scratch);
    double *scale = dif_take_zeroed(ctx, &scratch, request->samples, sizeof *scale);
    DIF_TRY(scratch.status);
    for (size_t e = 0; e < count; e++) {
        DIF_TRY(dif_poll_sometimes(ctx, e));
        scale[edges[e].a] += edges[e].weight;
        scale[edges[e].b] += edges[e].weight;
    }
    for (size_t a = 0; a < request->samples; a++) scale[a] = pow(scale[a], -request->density);
    for (size_t e = 0; e < count; e++) edges[e].weight *= scale[edges[e].a] * scale[edges[e].b];
    return DIF_OK;
}

dif_status dif_affinity_edges(dif_ctx *ctx, dif_pool *pool, const dif_affinity *request,
                              dif_edge **edges, size_t *count) {
    size_t n = request->samples;
    DIF_SCRATCH(scratch);
    *edges = dif_take(ctx, pool, n, request->k * sizeof(dif_edge));
    pair_lists lists = {request, .edges = *edges};
    DIF_TRY(pool->status);
    lists.start = dif_take_zeroed(ctx, &scratch, n + 1, sizeof(size_t));
    lists.end = dif_take(ctx, &scratch, n, sizeof(size_t));
    DIF_TRY(scratch.status);
    DIF_TRY(list_pairs(ctx, &lists));
    DIF_TRY(dif_parallel_ranges(ctx, n, SAMPLES_PER_TASK,
                                (double)n * dif_cost_sort((double)request->k), weigh_pairs,
                                &lists));
    *count = 0;
    for (size_t a = 0; a < n; a++) {
        DIF_TRY(dif_poll_sometimes(ctx, a));
        for (size_t e = lists.start[a]; e < lists.end[a]; e++)
            lists.edges[(*count)++] = lists.edges[e];
    }
    return request->density > 0 ? divide_by_degrees(ctx, request, lists.edges, *count) : DIF_OK;
}
