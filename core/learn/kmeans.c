#include "core/learn/kmeans.h"

#include "core/base/parallel.h"
#include "core/learn/centres.h"
#include "core/learn/lloyd.h"
#include "core/learn/seeding.h"

#include <stdlib.h>

/* Starts are compared once a round lowers their inertia by less than this share. Only the best is
 * run to the end. */
static constexpr double LEAST_GAIN = 1e-4;
/* What a start typically takes: rounds, and passes over all points once bounds have spared most. */
static constexpr double ROUNDS = 30;
static constexpr double PASSES = 10;

enum { DIFFUSING, SEEDING, COMPARING, FINISHING, STAGES };

typedef struct {
    dif_pool *pool;
    const dif_signal_set *signals;
    dif_kmeans_request request;
    double panels; /* Of centres, over all starts. */
    dif_points points;
    int32_t *seeds;
    double *inertia; /* By start. */
    dif_partition best;
} kmeans;

static dif_status try_start(dif_ctx *ctx, dif_worker *, void *job, size_t start) {
    const kmeans *run = job;
    size_t k = run->request.k;
    dif_partition partition;
    DIF_SCRATCH(scratch);
    DIF_TRY(
        dif_lloyd(ctx, &scratch, &run->points, run->seeds + start * k, k, LEAST_GAIN, &partition));
    run->inertia[start] = partition.inertia;
    return DIF_OK;
}

/* A thread takes a whole start, unless starts are too few or too large: then they run in turn, and
 * the threads share the points. */
static dif_status compare_starts(dif_ctx *ctx, kmeans *run) {
    const dif_points *points = &run->points;
    size_t starts = run->request.starts;
    if (starts == 1) return DIF_OK;
    int threads = points->threads;
    double bytes = 2 * dif_lloyd_bytes(points, run->request.k);
    if (starts < (size_t)threads || !dif_affordable(ctx, threads * bytes)) threads = 1;
    dif_work update = dif_cost_streamed(dif_centres_bytes(points) / sizeof(double));
    dif_work work = run->panels * (PASSES * dif_points_pass_work(points) + ROUNDS * update);
    return dif_parallel_on(ctx, threads, starts, work, try_start, run);
}

static dif_status finish_best_start(dif_ctx *ctx, kmeans *run) {
    size_t k = run->request.k;
    size_t best = 0;
    for (size_t start = 1; start < run->request.starts; start++)
        if (run->inertia[start] < run->inertia[best] * (1 - DIF_CLUSTER_TIE)) best = start;
    return dif_lloyd(ctx, run->pool, &run->points, run->seeds + best * k, k, 0, &run->best);
}

static dif_status run_stage(dif_ctx *ctx, void *job, size_t stage) {
    kmeans *run = job;
    dif_kmeans_request request = run->request;
    double seeding =
        (double)dif_chunks(request.starts, DIF_STARTS_SEEDED_TOGETHER) * (double)request.k;
    switch (stage) {
    case DIFFUSING:
        return dif_points_init(ctx, run->pool, run->signals, seeding + PASSES * run->panels,
                               seeding + ROUNDS * run->panels, &run->points);
    case SEEDING:
        if (request.k > run->points.count)
            return dif_too_few_rows(ctx, request.k, run->points.count);
        return dif_choose_seeds(ctx, &run->points, request.k, request.starts, request.seed,
                                run->seeds);
    case COMPARING: return compare_starts(ctx, run);
    default: return finish_best_start(ctx, run);
    }
}

typedef struct {
    double size;
    size_t first_point, cluster;
} cluster_summary;

static int larger_first(const void *left, const void *right) {
    const cluster_summary *a = left;
    const cluster_summary *b = right;
    if (a->size != b->size) return DIF_COMPARE(b->size, a->size);
    return DIF_COMPARE(a->first_point, b->first_point);
}

static dif_status report(dif_ctx *ctx, const kmeans *run, dif_membership *out) {
    const dif_points *points = &run->points;
    size_t k = run->request.k;
    cluster_summary *clusters = dif_take(ctx, run->pool, k, sizeof *clusters);
    int32_t *number = dif_take(ctx, run->pool, k, sizeof *number);
    DIF_TRY(run->pool->status);
    for (size_t c = 0; c < k; c++) clusters[c] = (cluster_summary){.cluster = c};
    for (size_t i = points->count; i-- > 0;) {
        clusters[run->best.cluster[i]].size += points->mass[i];
        clusters[run->best.cluster[i]].first_point = i;
    }
    qsort(clusters, k, sizeof *clusters, larger_first);
    for (size_t c = 0; c < k; c++) number[clusters[c].cluster] = (int32_t)c;
    for (size_t s = 0; s < run->signals->count; s++) {
        int32_t i = points->point_of_signal[s];
        double own = run->best.distance[i];
        double next = run->best.next_distance[i];
        double silhouette = k == 1 ? NAN : next > own ? 1 - own / next : 0;
        out[s] = (dif_membership){number[run->best.cluster[i]], own / points->scale, silhouette};
    }
    return DIF_OK;
}

dif_status dif_cluster_signals(dif_ctx *ctx, const dif_signal_set *signals,
                               dif_kmeans_request request, dif_membership *out) {
    if (request.k > signals->count) return dif_too_few_rows(ctx, request.k, signals->count);
    DIF_SCRATCH(scratch);
    kmeans run = {.pool = &scratch, .signals = signals, .request = request};
    run.panels = (double)request.starts * (double)dif_chunks(request.k, DIF_LANES);
    run.seeds = dif_take(ctx, &scratch, request.starts, request.k * sizeof *run.seeds);
    run.inertia = dif_take(ctx, &scratch, request.starts, sizeof *run.inertia);
    DIF_TRY(scratch.status);
    DIF_TRY(dif_in_stages(ctx, STAGES, run_stage, &run));
    return report(ctx, &run, out);
}
