/* parallel.h: threads. They last for one call, or else fork() and exit() wait for them. */
#ifndef DIF_PARALLEL_H
#define DIF_PARALLEL_H

#include "core/base/pool.h"

enum { DIF_MAX_THREADS = 256 };

/* What one thread keeps from one item to the next. */
typedef struct {
    dif_pool pool; /* Freed when the loop ends. */
    void *state;   /* NULL until the task sets it. */
} dif_worker;

typedef dif_status dif_task(dif_ctx *ctx, dif_worker *worker, void *job, size_t item);

/* Runs `task` for items 0 to count - 1 in any order, polling between items, and returns the first
 * failure. `seconds` is a rough guess at the whole loop's cost on one thread: short loops start no
 * threads, and long ones report progress. A loop inside a threaded loop runs on its own thread. */
DIF_NODISCARD dif_status dif_parallel(dif_ctx *ctx, size_t count, double seconds, dif_task *task,
                                      void *job);

/* The same on at most `threads` threads, for tasks that need much memory or the host. */
DIF_NODISCARD dif_status dif_parallel_on(dif_ctx *ctx, int threads, size_t count, double seconds,
                                         dif_task *task, void *job);

/* The `seconds` for a loop that is only one step of a call: too few to report progress. */
static inline double dif_quiet_seconds(double seconds) {
    return DIF_MIN(seconds, 0.05);
}

/* How many threads, at least one, can each have `bytes` within the budget. */
int dif_threads_within_budget(dif_ctx *ctx, double bytes);

/* For a library call that cannot poll: runs it on a thread and polls meanwhile. On failure `work`
 * is no longer the caller's: `discard` gets it when the call ends, so it must borrow nothing.
 * Unless `blas_order` is 0, the call has a BLAS workspace for matrices of that order. */
DIF_NODISCARD dif_status dif_run_abandonable(dif_ctx *ctx, void (*run)(void *work),
                                             void (*discard)(void *work), void *work,
                                             size_t blas_order);

/* Short work that goes on after the call that started it. */
typedef struct {
    void (*run)(void *work);
    void *work;
    atomic_bool is_running;
} dif_errand;

/* Does not run it if no thread can be had. */
void dif_errand_start(dif_errand *errand);
void dif_errand_await(const dif_errand *errand);

static inline size_t dif_chunks(size_t count, size_t chunk) {
    return (count + chunk - 1) / chunk;
}

#endif
