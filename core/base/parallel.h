/* parallel.h: loops on several threads, which end before the loop returns. */
#ifndef DIF_PARALLEL_H
#define DIF_PARALLEL_H

#include "core/base/cost.h"
#include "core/base/pool.h"

/* What one thread keeps from one item to the next. */
typedef struct {
    dif_pool pool; /* Freed when the loop ends. */
    void *state;   /* NULL until the task sets it. */
} dif_worker;

typedef dif_status dif_task(dif_ctx *ctx, dif_worker *worker, void *job, size_t item);

/* Runs `task` for items 0 to count - 1, which are started in order, polling between them, and
 * returns the first failure. `work` is the whole loop's cost: short loops start no threads, and
 * long ones report progress. A loop inside a threaded loop stays on its thread. */
[[nodiscard]] dif_status dif_parallel(dif_ctx *ctx, size_t count, dif_work work, dif_task *task,
                                      void *job);

/* The same on at most `threads` threads, for tasks that need much memory or the host. */
[[nodiscard]] dif_status dif_parallel_on(dif_ctx *ctx, int threads, size_t count, dif_work work,
                                         dif_task *task, void *job);

/* The same for items `first` to `end` - 1 at a time, `chunk` of them or the rest. It reports no
 * progress. */
typedef dif_status dif_range_task(dif_ctx *ctx, void *job, size_t first, size_t end);
[[nodiscard]] dif_status dif_parallel_ranges(dif_ctx *ctx, size_t count, size_t chunk,
                                             dif_work work, dif_range_task *task, void *job);

/* Runs `stage` for 0 to count - 1 in turn. The loops within one report their progress as an equal
 * share of the whole. */
typedef dif_status dif_stage(dif_ctx *ctx, void *job, size_t number);
[[nodiscard]] dif_status dif_in_stages(dif_ctx *ctx, size_t count, dif_stage *stage, void *job);

/* The `work` for a loop that is only one step of a call, so that it reports no progress. */
static inline dif_work dif_without_progress(dif_work work) {
    return DIF_MIN(work, DIF_NOTICEABLE_WORK / 2);
}

/* For a task: waits until an earlier item of its loop has raised `counter` to `value`. */
[[nodiscard]] dif_status dif_wait_for(dif_ctx *ctx, const atomic_size_t *counter, size_t value);

/* How many threads, at least one, can each have `bytes` within the budget. */
int dif_threads_within_budget(dif_ctx *ctx, double bytes);

/* A call into a library that cannot poll. If it is long, it runs on a thread while the caller
 * polls, and an interrupt leaves it to finish there. So `data` must borrow nothing. On failure it
 * is no longer the caller's, and is passed to `discard`. */
typedef struct {
    void (*run)(void *data);
    void (*discard)(void *data);
    void *data;
    dif_work work;
    size_t blas_order; /* If not 0, the call gets a BLAS workspace for matrices of this order. */
} dif_library_call;
[[nodiscard]] dif_status dif_call_library(dif_ctx *ctx, dif_library_call call);

static inline size_t dif_chunks(size_t count, size_t chunk) {
    return (count + chunk - 1) / chunk;
}

#endif
