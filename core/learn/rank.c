/* The order must not depend on the solver. So scores are computed as accurately as any solver can,
 * and those that its error could swap are ties. */
#include "core/learn/rank.h"

#include "core/filter/batch.h"
#include "core/filter/small_rows.h"
#include "core/learn/rank_walk.h"
#include "core/learn/zscores.h"
#include "core/simd/operations.h"

#include <math.h>

static const dif_ties Z_TIES = {1e-9, 1e-9, 0};
/* Where tiny scores keep their digits, they tie only if they agree to this share of themselves. */
static constexpr double TINY_SCORE_TIE = 1e-6;
static constexpr double NEGLIGIBLE_ERROR = 1e-200;
static constexpr double FIRST_STRIDE = 1e-4;
/* Scores above it have lost no digits to underflow. */
static constexpr double LEAST_CUTOFF = 1e-280;

typedef struct {
    const dif_ranking *ranking;
    double error;  /* Of a score, for a signal of norm 1. */
    size_t *queue; /* The numbers of the signals to rank. */
    /* In the first pass, marks the signals whose top has scores too small to trust. NULL in the
     * second, which refines them. */
    bool *is_deferred;
} ranking_job;

/* One signal's place in a panel, and its number. */
typedef struct {
    const dif_slice *slice;
    int lane;
    size_t number;
} query;

/* What a thread keeps from one panel to the next. */
typedef struct {
    double *values; /* One signal's scores or z-scores, in the order that breaks ties. */
    dif_keyed *top;
    dif_zscores *zscores;
} workspace;

static dif_status fill(dif_ctx *ctx, void *argument, const dif_slice *slice) {
    const ranking_job *job = argument;
    const dif_ranking *ranking = job->ranking;
    dif_pool *pool = &slice->worker->pool;
    workspace *work = slice->worker->state;
    if (!work) {
        workspace made = {.values =
                              dif_take(ctx, pool, ranking->coordinates.count, sizeof(double))};
        made.top = dif_take(ctx, pool, ranking->k, sizeof(dif_keyed));
        slice->worker->state = work = dif_take(ctx, pool, 1, sizeof *work);
        DIF_TRY(pool->status);
        *work = made;
        if (ranking->shuffles)
            DIF_TRY(
                dif_zscores_new(ctx, pool, ranking->shuffles, slice->panel.width, &work->zscores));
    }
    dif_vector signals[DIF_LANES];
    for (int l = 0; l < slice->count; l++)
        signals[l] = ranking->signals[job->queue[slice->first + l]];
    dif_vectors(ctx)->pack(signals, slice->count, slice->panel);
    if (work->zscores)
        dif_zscores_standardize(ctx, work->zscores, signals, slice->count, slice->panel);
    return DIF_OK;
}

static double *entry(dif_panel panel, size_t row, int lane) {
    return &panel.values[row * (size_t)panel.width + (size_t)lane];
}

/* Finds the top of one lane of `keys`, which are scores or z-scores. Keys of at most `zero` in
 * magnitude count as 0. */
static dif_status choose(dif_ctx *ctx, const dif_ranking *ranking, query q, dif_panel keys,
                         dif_ties ties, double zero) {
    const workspace *work = q.slice->worker->state;
    dif_coordinates all = ranking->coordinates;
    size_t nodes = ranking->filter->graph->nodes;
    dif_vector s = ranking->signals[q.number];
    for (size_t i = 0; i < nodes; i++) {
        double key = *entry(keys, i, q.lane);
        work->values[dif_place_of(all, i)] = fabs(key) <= zero ? 0 : key;
    }
    for (size_t i = nodes; i < ranking->coordinates.count; i++)
        work->values[dif_place_of(all, i)] = NAN;
    for (size_t i = 0; i < (size_t)s.count; i++) {
        size_t node = s.index ? (size_t)s.index[i] : i;
        if ((node < nodes && !ranking->excludes_seeds) || dif_value_at(s.values, s.type, i) == 0)
            continue;
        work->values[dif_place_of(all, node)] = ranking->excludes_seeds ? NAN
                                                : node < keys.rows      ? *entry(keys, node, q.lane)
                                                                        : -INFINITY;
    }
    return dif_top(ctx, work->values, ranking->coordinates.count, ranking->k, ties, work->top,
                   &ranking->found[q.number]);
}

/* Works out again the scores under `least`, each to its own relative accuracy. It may leave those
 * under `*cutoff` at 0; see dif_solve_small_rows. */
static dif_status refine(dif_ctx *ctx, const dif_ranking *ranking, query q, double least,
                         double *cutoff) {
    size_t nodes = ranking->filter->graph->nodes;
    dif_scaled_rows input;
    dif_scaled_rows output;
    DIF_SCRATCH(scratch);
    bool *is_small = dif_take(ctx, &scratch, nodes, sizeof *is_small);
    DIF_TRY(dif_scaled_rows_init(ctx, &scratch, ranking->coordinates.count, 1, &input));
    DIF_TRY(dif_scaled_rows_init(ctx, &scratch, nodes, 1, &output));
    dif_vectors(ctx)->add(&ranking->signals[q.number], 1,
                          (dif_panel){input.values, ranking->coordinates.count, 1}, 0);
    for (size_t i = 0; i < nodes; i++) {
        is_small[i] = *entry(q.slice->panel, i, q.lane) < least;
        if (!is_small[i]) output.values[i] = *entry(q.slice->panel, i, q.lane);
    }
    DIF_TRY(dif_solve_small_rows(ctx, ranking->filter, input, output, is_small, TINY_SCORE_TIE / 10,
                                 cutoff));
    for (size_t i = 0; i < nodes; i++)
        *entry(q.slice->panel, i, q.lane) =
            ldexp(output.values[i], (int)DIF_MAX(output.exponent[i], INT16_MIN));
    return DIF_OK;
}

static dif_status choose_by_score(dif_ctx *ctx, const ranking_job *job, query q) {
    const dif_ranking *ranking = job->ranking;
    const dif_filter *filter = ranking->filter;
    const workspace *work = q.slice->worker->state;
    const dif_vector *s = &ranking->signals[q.number];
    bool is_positive = filter->kernel->is_positive;
    dif_vectors(ctx)->convert(s, DIF_FLOAT64, work->values);
    for (int32_t i = 0; i < s->count; i++) is_positive &= work->values[i] >= 0;
    if (!filter->kernel->is_positive) dif_panel_get(q.slice->panel, q.lane, work->values);
    size_t length = filter->kernel->is_positive ? (size_t)s->count : ranking->coordinates.count;
    double norm = DIF_MIN(dif_norm(ctx, work->values, NULL, length, 2), 1e308);

    dif_ties ties = dif_score_ties(filter->is_scalar ? 0 : norm);
    bool is_exact = job->error < NEGLIGIBLE_ERROR;
    if (!is_positive || !(is_exact || dif_filter_is_resolvent(filter)))
        return choose(ctx, ranking, q, q.slice->panel, ties, ties.absolute);
    ties.most_relative = TINY_SCORE_TIE;
    DIF_TRY(choose(ctx, ranking, q, q.slice->panel, ties, 0));
    size_t found = ranking->found[q.number];
    double least = 10 * job->error * norm / TINY_SCORE_TIE;
    if (is_exact || found == 0 || work->top[found - 1].key >= least) return DIF_OK;
    if (job->is_deferred) {
        job->is_deferred[q.number] = true;
        return DIF_OK;
    }
    /* Goes down in growing strides, until the top and its ties are clear of what is left. */
    for (double stride = FIRST_STRIDE; least > 0 && work->top[found - 1].key < 2 * least;
         stride *= stride) {
        double cutoff = least * stride > LEAST_CUTOFF ? least * stride : 0;
        DIF_TRY(refine(ctx, ranking, q, least, &cutoff));
        DIF_TRY(choose(ctx, ranking, q, q.slice->panel, ties, 0));
        least = cutoff;
    }
    return DIF_OK;
}

static dif_status record(dif_ctx *ctx, const dif_ranking *ranking, query q) {
    const workspace *work = q.slice->worker->state;
    dif_ranked *out = ranking->ranked + q.number * ranking->k;
    for (size_t r = 0; r < ranking->found[q.number]; r++) {
        dif_keyed top = work->top[r];
        size_t node =
            (size_t)(ranking->coordinates.order ? ranking->coordinates.order[top.item] : top.item);
        out[r] = (dif_ranked){(int32_t)node, top.key, -INFINITY};
        if (work->zscores) {
            out[r].z = top.key;
            out[r].score = *entry(q.slice->panel, node, q.lane);
            if (node < ranking->shuffles->nodes)
                out[r].score = dif_zscores_restore(work->zscores, q.lane, node, out[r].score);
        }
        if (!isfinite(out[r].score))
            return dif_fail(ctx, DIF_INVALID, "a score exceeds 1e308; scale the signal down");
    }
    return DIF_OK;
}

static dif_status drain(dif_ctx *ctx, void *argument, const dif_slice *slice) {
    const ranking_job *job = argument;
    const dif_ranking *ranking = job->ranking;
    const workspace *work = slice->worker->state;
    dif_panel z = {0};
    if (work->zscores) z = dif_zscores_of(ctx, work->zscores, slice->panel, job->error);
    for (int l = 0; l < slice->count; l++) {
        query q = {slice, l, job->queue[slice->first + l]};
        DIF_TRY(work->zscores ? choose(ctx, ranking, q, z, Z_TIES, 0)
                              : choose_by_score(ctx, job, q));
        DIF_TRY(record(ctx, ranking, q));
        DIF_TRY(dif_poll(ctx));
    }
    return DIF_OK;
}

dif_status dif_rank_expect(dif_ctx *ctx, const dif_ranking *ranking, size_t count) {
    int width = dif_panel_width(count);
    return dif_filter_expect(ctx, ranking->filter, ceil((double)count / width), width);
}

static dif_status rank_queue(dif_ctx *ctx, ranking_job *job, size_t count) {
    const dif_ranking *ranking = job->ranking;
    double rows = (double)ranking->coordinates.count;
    double bins = ranking->shuffles ? (double)ranking->shuffles->bins : 0;
    dif_batch batch = {.filter = ranking->filter,
                       .rows = ranking->coordinates.count,
                       .count = count,
                       .fill = fill,
                       .drain = drain,
                       .job = job,
                       .extra_work = dif_cost_scalar(2 * rows) +
                                     dif_cost_streamed(rows * bins / 2) +
                                     dif_cost_sort((double)ranking->k),
                       .extra_bytes = 2 * rows * sizeof(double)};
    DIF_TRY(
        dif_filter_entry_error(ctx, ranking->filter, count, &batch.accuracy.absolute, &job->error));
    return dif_batch_run(ctx, &batch);
}

dif_status dif_rank(dif_ctx *ctx, const dif_ranking *ranking) {
    DIF_SCRATCH(scratch);
    ranking_job job = {ranking, .queue = dif_take(ctx, &scratch, ranking->count, sizeof(size_t))};
    job.is_deferred = dif_take_zeroed(ctx, &scratch, ranking->count, sizeof(bool));
    bool *is_walked = dif_take_zeroed(ctx, &scratch, ranking->count, sizeof *is_walked);
    DIF_TRY(scratch.status);
    DIF_TRY(dif_rank_by_walking(ctx, ranking, is_walked));
    size_t left = 0;
    for (size_t i = 0; i < ranking->count; i++)
        if (!is_walked[i]) job.queue[left++] = i;
    if (left == 0) return DIF_OK;
    DIF_TRY(rank_queue(ctx, &job, left));
    size_t deferred = 0;
    for (size_t i = 0; i < ranking->count; i++)
        if (job.is_deferred[i]) job.queue[deferred++] = i;
    if (deferred == 0) return DIF_OK;
    job.is_deferred = nullptr;
    DIF_TRY(dif_expect_refining(ctx, ranking->filter, deferred));
    return rank_queue(ctx, &job, deferred);
}
