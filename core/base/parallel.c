#include "core/base/parallel.h"

#include "core/base/lapack.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const double SECONDS_WORTH_A_THREAD = 1.5e-4;
static const double SECONDS_WORTH_PROGRESS = 0.1;
enum { WAIT_NANOSECONDS = 20000000, NAP_NANOSECONDS = 50000 };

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

static dif_status run_items(loop *shared, dif_ctx *ctx) {
    dif_worker worker = {0};
    dif_status status = DIF_OK;
    while (status == DIF_OK) {
        size_t item = atomic_fetch_add(&shared->next, 1);
        if (item >= shared->count) break;
        if (ctx->host && shared->reports_progress)
            ctx->host->progress(ctx->host, (double)item / (double)shared->count);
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

static bool start_thread(pthread_t *thread, void *(*run)(void *), void *argument) {
    /* The host's signal handlers must keep running on its own threads. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    /* Left alone, a new thread often waits behind us for longer than the work takes. So it starts
     * on another core, and is then free to move. */
    pthread_attr_t elsewhere;
    cpu_set_t usual;
    bool is_steered = sched_getaffinity(0, sizeof usual, &usual) == 0 && CPU_COUNT(&usual) > 1 &&
                      pthread_attr_init(&elsewhere) == 0;
    bool started = false;
    if (is_steered) {
        cpu_set_t others = usual;
        CPU_CLR(sched_getcpu(), &others);
        started = pthread_attr_setaffinity_np(&elsewhere, sizeof others, &others) == 0 &&
                  pthread_create(thread, &elsewhere, run, argument) == 0;
        if (started) (void)pthread_setaffinity_np(*thread, sizeof usual, &usual);
        pthread_attr_destroy(&elsewhere);
    }
    if (!started) started = pthread_create(thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

static bool join_soon(pthread_t thread) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += WAIT_NANOSECONDS;
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    return pthread_timedjoin_np(thread, NULL, &until) == 0;
}

dif_status dif_parallel_on(dif_ctx *ctx, int threads, size_t count, double seconds, dif_task *task,
                           void *job) {
    loop shared = {.caller = ctx, .task = task, .job = job, .count = count};
    shared.reports_progress = !ctx->stop && count > 1 && seconds > SECONDS_WORTH_PROGRESS;
    double worthwhile = DIF_MIN((double)count, seconds / SECONDS_WORTH_A_THREAD);
    threads = (int)DIF_MIN((double)DIF_MIN(threads, ctx->threads), worthwhile);
    if (threads <= 1) return run_items(&shared, ctx);

    dif_ctx own = *ctx;
    own.threads = 1;
    own.stop = &shared.stop;
    shared.template = own;
    shared.template.host = NULL;
    pthread_t thread[DIF_MAX_THREADS];
    int started = 0;
    while (started < threads - 1 && start_thread(&thread[started], run_thread, &shared)) started++;
    dif_status status = run_items(&shared, &own);
    if (status != DIF_OK) stop_loop(&shared, &own, status);
    for (int t = 0; t < started; t++)
        while (!join_soon(thread[t]))
            if (dif_poll(&own) != DIF_OK) stop_loop(&shared, &own, DIF_INTERRUPTED);
    return shared.status;
}

dif_status dif_parallel(dif_ctx *ctx, size_t count, double seconds, dif_task *task, void *job) {
    return dif_parallel_on(ctx, ctx->threads, count, seconds, task, job);
}

int dif_threads_within_budget(dif_ctx *ctx, double bytes) {
    int threads = ctx->threads;
    while (threads > 1 && !dif_affordable(ctx, threads * bytes)) threads--;
    return threads;
}

/* fork() and exit() wait for the threads that no call waits for: a child would inherit their work
 * half done. No errand starts meanwhile. */
static atomic_int unattended_threads, waiting_hosts;

static void nap(void) {
    nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
}

static void await_unattended(void) {
    waiting_hosts++;
    while (unattended_threads > 0) nap();
}

static void resume_parent(void) {
    waiting_hosts--;
}

static void resume_child(void) {
    waiting_hosts = unattended_threads = 0;
}

/* A destructor could run after that of OpenBLAS; an exit handler runs before it. */
__attribute__((constructor)) static void await_unattended_before_forks_and_exit(void) {
    (void)atexit(await_unattended);
    pthread_atfork(await_unattended, resume_parent, resume_child);
}

static void end_errand(dif_errand *errand) {
    errand->is_running = false;
    unattended_threads--;
}

static void *run_errand(void *argument) {
    dif_errand *errand = argument;
    errand->run(errand->work);
    end_errand(errand);
    return NULL;
}

void dif_errand_start(dif_errand *errand) {
    pthread_t thread;
    unattended_threads++;
    errand->is_running = true;
    if (waiting_hosts == 0 && start_thread(&thread, run_errand, errand)) {
        pthread_detach(thread);
    } else {
        end_errand(errand);
    }
}

void dif_errand_await(const dif_errand *errand) {
    while (errand->is_running) nap();
}

typedef struct {
    void (*run)(void *work);
    void (*discard)(void *work);
    void *work;
    size_t blas_order;
    bool has_run;
    atomic_bool half_done; /* Whichever of the thread and the caller leaves second cleans up. */
} library_call;

/* OpenBLAS must not be taken down during a call, so exit() waits for an abandoned one. */
static void leave_call(library_call *task) {
    if (!atomic_exchange(&task->half_done, true)) return;
    task->discard(task->work);
    unattended_threads -= task->blas_order > 0;
    free(task);
}

static void make_call(library_call *task) {
    dif_blas_workspace workspace = {0};
    if (task->blas_order > 0) workspace = dif_blas_open(task->blas_order);
    task->has_run = task->blas_order == 0 || workspace.memory;
    if (task->has_run) task->run(task->work);
    dif_blas_close(&workspace);
}

static void *run_call(void *task) {
    make_call(task);
    leave_call(task);
    return NULL;
}

dif_status dif_run_abandonable(dif_ctx *ctx, void (*run)(void *work), void (*discard)(void *work),
                               void *work, size_t blas_order) {
    pthread_t thread;
    bool has_run = false;
    library_call *task = malloc(sizeof *task);
    if (task) {
        *task = (library_call){run, discard, work, blas_order, false, false};
        bool has_thread = start_thread(&thread, run_call, task);
        if (!has_thread) make_call(task);
        while (has_thread && !join_soon(thread)) {
            if (dif_poll(ctx) == DIF_OK) continue;
            pthread_detach(thread);
            unattended_threads += blas_order > 0;
            leave_call(task);
            return DIF_INTERRUPTED;
        }
        has_run = task->has_run;
    }
    free(task);
    if (has_run) return DIF_OK;
    discard(work);
    return dif_fail(ctx, DIF_NOMEM, "out of memory");
}
