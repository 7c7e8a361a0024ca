#include "core/base/parallel.h"

#include "core/base/lapack.h"

#include <stdlib.h>
#include <string.h>

enum { SPINS_BEFORE_YIELDING = 10000 };

typedef struct {
    dif_ctx *caller;
    dif_ctx template;
    dif_task *task;
    void *job;
    size_t count;
    bool reports_progress;
    atomic_size_t next;
    atomic_bool stop;
    dif_status status; /* Written, like the caller's message, by whoever sets `stop` first. */
} loop;

static void stop_loop(loop *shared, const dif_ctx *ctx, dif_status status) {
    if (atomic_exchange(&shared->stop, true)) return;
    shared->status = status;
    memcpy(shared->caller->message, ctx->message, sizeof ctx->message);
}

static void report(dif_ctx *ctx, double fraction) {
    double share = 1 - ctx->earlier_stages - ctx->later_stages;
    if (ctx->host) ctx->host->progress(ctx->host, ctx->earlier_stages + fraction * share);
}

static dif_status run_items(loop *shared, dif_ctx *ctx) {
    dif_worker worker = {0};
    dif_status status = DIF_OK;
    while (status == DIF_OK) {
        size_t item = atomic_fetch_add(&shared->next, 1);
        if (item >= shared->count) break;
        if (shared->reports_progress) report(ctx, (double)item / (double)shared->count);
        status = item > 0 ? dif_poll(ctx) : DIF_OK;
        if (status == DIF_OK) status = shared->task(ctx, &worker, shared->job, item);
    }
    dif_pool_free(&worker.pool);
    return status;
}

static void *run_thread(void *argument) {
    loop *shared = argument;
    dif_ctx ctx = shared->template;
    dif_status status = run_items(shared, &ctx);
    if (status != DIF_OK) stop_loop(shared, &ctx, status);
    return NULL;
}

dif_status dif_parallel_on(dif_ctx *ctx, int threads, size_t count, dif_work work, dif_task *task,
                           void *job) {
    loop shared = {.caller = ctx, .task = task, .job = job, .count = count};
    shared.reports_progress = !ctx->stop && count > 1 && work > DIF_NOTICEABLE_WORK;
    double worthwhile = DIF_MIN((double)count, work / DIF_WORK_FOR_A_THREAD);
    threads = (int)DIF_MIN((double)DIF_MIN(threads, ctx->threads), worthwhile);
    if (threads <= 1) return run_items(&shared, ctx);

    dif_ctx own = *ctx;
    own.threads = 1;
    own.stop = &shared.stop;
    shared.template = own;
    shared.template.host = NULL;
    dif_os_thread thread[DIF_MAX_THREADS];
    int started = 0;
    while (started < threads - 1 && dif_os_start_thread(&thread[started], run_thread, &shared))
        started++;
    dif_status status = run_items(&shared, &own);
    if (status != DIF_OK) stop_loop(&shared, &own, status);
    for (int t = 0; t < started; t++)
        while (!dif_os_join_soon(thread[t]))
            if (dif_poll(&own) != DIF_OK) stop_loop(&shared, &own, DIF_INTERRUPTED);
    return shared.status;
}

dif_status dif_parallel(dif_ctx *ctx, size_t count, dif_work work, dif_task *task, void *job) {
    return dif_parallel_on(ctx, ctx->threads, count, work, task, job);
}

typedef struct {
    size_t count, chunk;
    dif_range_task *task;
    void *job;
} ranges;

static dif_status run_range(dif_ctx *ctx, dif_worker *, void *job, size_t item) {
    const ranges *all = job;
    return all->task(ctx, all->job, item * all->chunk,
                     DIF_MIN(all->count, (item + 1) * all->chunk));
}

dif_status dif_parallel_ranges(dif_ctx *ctx, size_t count, size_t chunk, dif_work work,
                               dif_range_task *task, void *job) {
    return dif_parallel(ctx, dif_chunks(count, chunk), dif_without_progress(work), run_range,
                        &(ranges){count, chunk, task, job});
}

dif_status dif_in_stages(dif_ctx *ctx, size_t count, dif_stage *stage, void *job) {
    double earlier = ctx->earlier_stages;
    double later = ctx->later_stages;
    dif_status status = DIF_OK;
    for (size_t number = 0; status == DIF_OK && number < count; number++) {
        double share = (1 - earlier - later) / (double)count;
        ctx->earlier_stages = earlier + share * (double)number;
        ctx->later_stages = later + share * (double)(count - 1 - number);
        report(ctx, 0);
        status = dif_poll(ctx);
        if (status == DIF_OK) status = stage(ctx, job, number);
    }
    ctx->earlier_stages = earlier;
    ctx->later_stages = later;
    return status;
}

dif_status dif_wait_for(dif_ctx *ctx, const atomic_size_t *counter, size_t value) {
    for (size_t spins = 0; *counter < value; spins++) {
        if (spins < SPINS_BEFORE_YIELDING) continue;
        DIF_TRY(dif_poll(ctx));
        dif_os_yield();
    }
    return DIF_OK;
}

int dif_threads_within_budget(dif_ctx *ctx, double bytes) {
    int threads = ctx->threads;
    while (threads > 1 && !dif_affordable(ctx, threads * bytes)) threads--;
    return threads;
}

typedef struct {
    dif_library_call call;
    bool has_run;
    atomic_bool one_has_left; /* Whichever of the thread and the caller leaves second cleans up. */
} shared_call;

static void leave(shared_call *shared) {
    if (!atomic_exchange(&shared->one_has_left, true)) return;
    shared->call.discard(shared->call.data);
    free(shared);
}

/* False if there is no memory for the workspace. */
static bool run_with_workspace(dif_library_call call) {
    dif_blas_workspace workspace = {0};
    if (call.blas_order > 0) workspace = dif_blas_open(call.blas_order);
    if (call.blas_order > 0 && !workspace.memory) return false;
    call.run(call.data);
    if (workspace.memory) dif_blas_close(&workspace);
    return true;
}

static void *run_shared_call(void *argument) {
    shared_call *shared = argument;
    shared->has_run = run_with_workspace(shared->call);
    leave(shared);
    return NULL;
}

dif_status dif_call_library(dif_ctx *ctx, dif_library_call call) {
    dif_os_thread thread = 0;
    shared_call *shared = call.work > DIF_NOTICEABLE_WORK / 2 ? malloc(sizeof *shared) : NULL;
    if (shared) *shared = (shared_call){.call = call};
    bool has_thread = shared && dif_os_start_thread(&thread, run_shared_call, shared);
    while (has_thread && !dif_os_join_soon(thread)) {
        if (dif_poll(ctx) == DIF_OK) continue;
        dif_os_detach(thread);
        leave(shared);
        return DIF_INTERRUPTED;
    }
    bool has_run = has_thread ? shared->has_run : run_with_workspace(call);
    free(shared);
    if (has_run) return DIF_OK;
    call.discard(call.data);
    return dif_fail(ctx, DIF_NOMEM, "out of memory");
}
