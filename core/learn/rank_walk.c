/* The local walk is that of the normalized Laplacian, N. The others are H = diag(a) N diag(a)⁻¹. */
#include "core/learn/rank_walk.h"

#include "core/base/index_set.h"
#include "core/base/parallel.h"
#include "core/nodes/local_walk.h"

#include <math.h>

enum { LEAST_NODES_PER_SEED = 16, USUAL_REACH = 1000, BYTES_PER_NODE = 42 };
/* Values beyond this, or its inverse, could overflow or vanish when scaled by a. */
static constexpr double LARGEST_VALUE = 1e100;

typedef struct {
    const dif_ranking *ranking;
    bool *is_done;
} walking_job;

typedef struct {
    dif_local_walk walk;
    dif_index_set set;
    int32_t *nodes; /* Those that could be in the top, in rising order. */
    double *scores; /* Theirs. */
    dif_keyed *top;
} walker;

static dif_status start_walker(dif_ctx *ctx, dif_worker *worker, const dif_ranking *ranking) {
    const dif_graph *graph = ranking->filter->graph;
    walker *own = worker->state = dif_take(ctx, &worker->pool, 1, sizeof *own);
    DIF_TRY(worker->pool.status);
    own->nodes = dif_take(ctx, &worker->pool, graph->nodes, sizeof *own->nodes);
    own->scores = dif_take(ctx, &worker->pool, graph->nodes, sizeof *own->scores);
    own->top = dif_take(ctx, &worker->pool, ranking->k, sizeof *own->top);
    DIF_TRY(dif_index_set_init(ctx, &worker->pool, graph->nodes, &own->set));
    return dif_local_walk_init(ctx, &worker->pool, graph, &own->walk);
}

static double scale_at(dif_laplacian laplacian, int32_t node) {
    return (laplacian.left ? laplacian.left[node] : 1) / sqrt(laplacian.mass[node]);
}

/* Sets `*norm` to the signal's. False if the filter had better be used. */
static bool walk_from(const dif_ranking *ranking, dif_vector s, dif_local_walk *walk,
                      double *norm) {
    const dif_filter *filter = ranking->filter;
    double squares = 0;
    dif_local_walk_clear(walk);
    for (int32_t i = 0; i < s.count; i++) {
        int32_t node = s.index ? s.index[i] : i;
        double value = dif_value_at(s.values, s.type, (size_t)i);
        if (value == 0) continue;
        if (fabs(value) > LARGEST_VALUE || fabs(value) < 1 / LARGEST_VALUE) return false;
        if (walk->count >= filter->graph->nodes / LEAST_NODES_PER_SEED) return false;
        squares += value * value;
        dif_local_walk_add(walk, node, value / scale_at(filter->laplacian, node));
    }
    size_t seeds = walk->count;
    if (!dif_local_walk_run(walk, filter->spec.lazy, filter->spec.t)) return false;
    for (size_t i = 0; i < walk->count; i++) {
        double *score = &walk->value[walk->reached[i]];
        *score *= scale_at(filter->laplacian, walk->reached[i]);
        if (!isfinite(*score)) return false;
        if (i < seeds && ranking->excludes_seeds) *score = NAN;
    }
    *norm = sqrt(squares);
    return true;
}

static dif_status rank_one(dif_ctx *ctx, dif_worker *worker, void *argument, size_t number) {
    const walking_job *job = argument;
    const dif_ranking *ranking = job->ranking;
    size_t n = ranking->coordinates.count;
    dif_vector s = ranking->signals[number];
    double norm = 0;
    if (!worker->state) DIF_TRY(start_walker(ctx, worker, ranking));
    walker *own = worker->state;
    dif_local_walk *walk = &own->walk;
    if (!walk_from(ranking, s, walk, &norm)) return DIF_OK;

    /* The nodes not reached all score 0, so only the first k of them can be in the top. */
    size_t enough = DIF_MIN(walk->count + ranking->k, n);
    for (int32_t node = 0; walk->count < enough; node++) dif_local_walk_add(walk, node, 0);
    for (size_t i = 0; i < walk->count; i++) dif_index_set_add(own->set, (size_t)walk->reached[i]);
    size_t count = dif_index_set_empty(own->set, own->nodes);
    dif_ties ties = dif_score_ties(norm);
    for (size_t i = 0; i < count; i++) {
        double score = walk->value[own->nodes[i]];
        own->scores[i] = fabs(score) <= ties.absolute ? 0 : score;
    }
    DIF_TRY(dif_top(ctx, own->scores, count, ranking->k, ties, own->top, &ranking->found[number]));
    for (size_t r = 0; r < ranking->found[number]; r++)
        ranking->ranked[number * ranking->k + r] =
            (dif_ranked){own->nodes[own->top[r].item], own->top[r].key, -INFINITY};
    job->is_done[number] = true;
    return DIF_OK;
}

dif_status dif_rank_by_walking(dif_ctx *ctx, const dif_ranking *ranking, bool *is_done) {
    const dif_filter *filter = ranking->filter;
    size_t n = filter->graph->nodes;
    if (filter->spec.kernel != DIF_WALK || filter->is_scalar || filter->graph->reverse ||
        ranking->shuffles || ranking->coordinates.count > n)
        return DIF_OK;
    dif_work each = dif_cost_scattered(USUAL_REACH) + dif_cost_sort((double)ranking->k);
    return dif_parallel_on(ctx, dif_threads_within_budget(ctx, BYTES_PER_NODE * (double)n),
                           ranking->count, (double)ranking->count * each, rank_one,
                           &(walking_job){ranking, is_done});
}
