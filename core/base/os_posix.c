/* What Linux and macOS do alike. The rest is in os_linux.c and os_macos.c. */
#include "core/base/os.h"

#ifndef _WIN32
#include <locale.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

enum { SLEEP_NANOSECONDS = 100000, MILLION = 1000000, BILLION = 1000000000 };

double dif_os_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / BILLION;
}

uint64_t dif_os_entropy(void) {
    uint64_t bits = 0;
    if (getentropy(&bits, sizeof bits) == 0) return bits;
    return (uint64_t)(dif_os_seconds() * BILLION) ^ (uint64_t)getpid() << 40;
}

bool dif_os_stderr_is_terminal(void) {
    return isatty(STDERR_FILENO);
}

/* A thread announces its end, because macOS cannot join one with a time limit. */
struct dif_os_thread {
    pthread_t id;
    void *(*run)(void *);
    void *argument;
    pthread_mutex_t lock;
    pthread_cond_t ended;
    bool has_ended, is_detached;
};

static void free_thread(dif_os_thread thread) {
    pthread_cond_destroy(&thread->ended);
    pthread_mutex_destroy(&thread->lock);
    free(thread);
}

static void *run_and_announce(void *argument) {
    dif_os_thread thread = argument;
    thread->run(thread->argument);
    pthread_mutex_lock(&thread->lock);
    thread->has_ended = true;
    bool is_detached = thread->is_detached;
    pthread_cond_signal(&thread->ended);
    pthread_mutex_unlock(&thread->lock);
    if (is_detached) free_thread(thread);
    return NULL;
}

static bool create_without_signals(dif_os_thread thread) {
    sigset_t all;
    sigset_t before;
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0) return false;
    pthread_attr_setstacksize(&attributes, DIF_STACK_BYTES);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(&thread->id, &attributes, run_and_announce, thread) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

bool dif_os_start_thread(dif_os_thread *thread, void *(*run)(void *), void *argument) {
    *thread = malloc(sizeof **thread);
    if (!*thread) return false;
    **thread = (struct dif_os_thread){.run = run,
                                      .argument = argument,
                                      .lock = PTHREAD_MUTEX_INITIALIZER,
                                      .ended = PTHREAD_COND_INITIALIZER};
    if (create_without_signals(*thread)) return true;
    free_thread(*thread);
    return false;
}

bool dif_os_join_soon(dif_os_thread thread) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += (long)DIF_JOIN_MILLISECONDS * MILLION;
    until.tv_sec += until.tv_nsec / BILLION;
    until.tv_nsec %= BILLION;
    pthread_mutex_lock(&thread->lock);
    int error = 0;
    while (!thread->has_ended && !error)
        error = pthread_cond_timedwait(&thread->ended, &thread->lock, &until);
    bool has_ended = thread->has_ended;
    pthread_mutex_unlock(&thread->lock);
    if (!has_ended) return false;
    pthread_join(thread->id, NULL);
    free_thread(thread);
    return true;
}

void dif_os_detach(dif_os_thread thread) {
    pthread_detach(thread->id);
    pthread_mutex_lock(&thread->lock);
    thread->is_detached = true;
    bool has_ended = thread->has_ended;
    pthread_mutex_unlock(&thread->lock);
    if (has_ended) free_thread(thread);
}

/* With any other TLS model, glibc allocates on first use, and aborts if it cannot. */
static thread_local __attribute__((tls_model("initial-exec"))) void *thread_pointer;

void *dif_os_thread_pointer(void) {
    return thread_pointer;
}

bool dif_os_set_thread_pointer(void *pointer) {
    thread_pointer = pointer;
    return true;
}

void dif_os_yield(void) {
    sched_yield();
}

void dif_os_sleep_briefly(void) {
    nanosleep(&(struct timespec){.tv_nsec = SLEEP_NANOSECONDS}, NULL);
}

static locale_t c_locale;

static void make_c_locale(void) {
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

void *dif_os_use_c_locale(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_c_locale);
    return uselocale(c_locale);
}

void dif_os_restore_locale(void *before) {
    uselocale(before);
}
#endif
