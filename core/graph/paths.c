/* Dijkstra's algorithm from each node, on products instead of sums. */
#include "core/graph/paths.h"

#include "core/base/heap.h"
#include "core/base/parallel.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_TASKS = 64, TYPICAL_REACH = 256 /* Nodes, from one source. */ };
/* A product that equals the threshold on paper must not miss it by rounding. */
static constexpr double ROUNDING = 1e-12;

typedef struct {
    dif_pool pool;
    dif_edge *pairs;
    size_t count;
} task_result;

typedef struct {
    const dif_graph *graph;
    double threshold;
    size_t first, end, tasks;
    task_result results[MOST_TASKS];
} path_search;

typedef struct {
    double *best; /* 0 between searches. */
    int32_t *reached;
    dif_heap queue;
} workspace;

static int ascending(const void *a, const void *b) {
    return DIF_COMPARE(*(const int32_t *)a, *(const int32_t *)b);
}

static dif_status search_from(dif_ctx *ctx, dif_pool *pool, const path_search *job, workspace *work,
                              int32_t source, task_result *result) {
    const dif_graph *graph = job->graph;
    size_t reached = 0;
    work->best[source] = 1;
    for (dif_keyed at = {-1, source};; at = dif_heap_pop(&work->queue)) {
        if (-at.key == work->best[at.item]) {
            int64_t first = graph->start[at.item];
            int64_t end = graph->start[at.item + 1];
            DIF_TRY(dif_poll_sometimes(ctx, reached));
            DIF_TRY(dif_reserve(ctx, pool, &work->queue.entries,
                                work->queue.count + (size_t)(end - first)));
            work->reached[reached++] = at.item;
            for (int64_t e = first; e < end; e++) {
                double product = -at.key * dif_edge_weight(graph, e);
                if (product < job->threshold || product <= work->best[graph->neighbor[e]]) continue;
                work->best[graph->neighbor[e]] = product;
                dif_heap_push(&work->queue, (dif_keyed){-product, graph->neighbor[e]});
            }
        }
        if (work->queue.count == 0) break;
    }
    size_t later = 0;
    for (size_t i = 0; i < reached; i++) {
        if (work->reached[i] > source) {
            work->reached[later++] = work->reached[i];
        } else {
            work->best[work->reached[i]] = 0;
        }
    }
    qsort(work->reached, later, sizeof *work->reached, ascending);
    DIF_TRY(dif_reserve(ctx, &result->pool, &result->pairs, result->count + later));
    for (size_t i = 0; i < later; i++) {
        result->pairs[result->count++] =
            (dif_edge){source, work->reached[i], work->best[work->reached[i]]};
        work->best[work->reached[i]] = 0;
    }
    return dif_poll(ctx);
}

static dif_status run_task(dif_ctx *ctx, dif_worker *worker, void *argument, size_t task) {
    path_search *job = argument;
    workspace *work = worker->state;
    if (!work) {
        work = worker->state = dif_take(ctx, &worker->pool, 1, sizeof *work);
        double *best = dif_take_zeroed(ctx, &worker->pool, job->graph->nodes, sizeof *best);
        int32_t *reached = dif_take(ctx, &worker->pool, job->graph->nodes, sizeof *reached);
        DIF_TRY(worker->pool.status);
        *work = (workspace){best, reached, {NULL, 0}};
    }
    size_t span = job->end - job->first;
    for (size_t i = span * task / job->tasks; i < span * (task + 1) / job->tasks; i++)
        DIF_TRY(search_from(ctx, &worker->pool, job, work, (int32_t)(job->first + i),
                            &job->results[task]));
    return DIF_OK;
}

dif_status dif_best_paths(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph, double threshold,
                          size_t first, size_t end, dif_edge **pairs, size_t *count) {
    path_search job = {graph, threshold * (1 - ROUNDING), first, end,
                       .tasks = DIF_MIN(end - first, MOST_TASKS)};
    dif_status status = dif_parallel(
        ctx, job.tasks, dif_cost_sort(TYPICAL_REACH) * (double)(end - first), run_task, &job);
    *count = 0;
    for (size_t t = 0; t < job.tasks; t++) {
        task_result *result = &job.results[t];
        if (status == DIF_OK) status = dif_reserve(ctx, pool, pairs, *count + result->count);
        if (status == DIF_OK)
            memcpy(*pairs + *count, result->pairs, result->count * sizeof **pairs);
        *count += result->count;
        dif_pool_free(&result->pool);
    }
    return status;
}
