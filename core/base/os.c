/* For Linux. The limits are read in os_limits.c. */
#include "core/base/os.h"

#include <locale.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { JOIN_NANOSECONDS = 20000000, SLEEP_NANOSECONDS = 100000, BILLION = 1000000000 };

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

void dif_os_advise_huge_pages(void *start, size_t bytes) {
    (void)madvise(start, bytes, MADV_HUGEPAGE);
}

bool dif_os_start_thread(dif_os_thread *thread, void *(*run)(void *), void *argument) {
    sigset_t all;
    sigset_t before;
    pthread_t created = 0;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(&created, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    *thread = created;
    return started;
}

bool dif_os_join_soon(dif_os_thread thread) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += JOIN_NANOSECONDS;
    until.tv_sec += until.tv_nsec / BILLION;
    until.tv_nsec %= BILLION;
    return pthread_timedjoin_np(thread, NULL, &until) == 0;
}

void dif_os_detach(dif_os_thread thread) {
    pthread_detach(thread);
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

void dif_os_sort(void *items, size_t count, size_t size,
                 int (*compare)(const void *a, const void *b, void *argument), void *argument) {
    qsort_r(items, count, size, compare, argument);
}
