/* What os_posix.c leaves to Linux: chiefly, reading the limits of control groups. */
#include "core/base/os.h"

#ifdef __linux__
#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define CGROUP_MOUNT "/sys/fs/cgroup"

typedef struct {
    double bytes, cores;
} limits;

/* Number `position`, from 0, in one of a control group's files. INFINITY where there is no limit:
 * the file is missing, or says "max" or -1. */
static double read_limit(const char *folder, const char *name, int position) {
    char path[PATH_MAX];
    char line[64] = "";
    if (snprintf(path, sizeof path, "%s/%s", folder, name) >= (int)sizeof path) return INFINITY;
    FILE *file = fopen(path, "re");
    if (!file) return INFINITY;
    char *rest = fgets(line, sizeof line, file);
    (void)fclose(file);
    long long number = 0;
    for (int p = 0; rest && p <= position; p++) number = strtoll(rest, &rest, 10);
    return number > 0 ? (double)number : INFINITY;
}

/* Each has a version 2 name, then that of version 1. */
static void apply_folder(const char *folder, bool is_unified, limits *least) {
    double bytes = read_limit(folder, is_unified ? "memory.max" : "memory.limit_in_bytes", 0);
    double quota = read_limit(folder, is_unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
    least->bytes = fmin(least->bytes, bytes);
    if (isinf(quota)) return;
    double period = read_limit(folder, is_unified ? "cpu.max" : "cpu.cfs_period_us", is_unified);
    /* NOLINTNEXTLINE(clang-analyzer-optin.taint.TaintedDiv): read_limit never gives 0. */
    if (isfinite(period)) least->cores = fmin(least->cores, ceil(quota / period));
}

/* Takes a line "number:controllers:path". A group is also bound by its ancestors, and a container
 * sees its own group at the top of the mount, so every folder on the way up counts. */
static void apply_group(char *line, limits *least) {
    char folder[PATH_MAX];
    (void)strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    const char *path = strsep(&line, "\n");
    if (!path) return;
    bool is_unified = !*controllers;
    if (!is_unified && !strstr(controllers, "memory") && !strstr(controllers, "cpu")) return;
    size_t top = strlen(CGROUP_MOUNT) + !is_unified + strlen(controllers);
    (void)snprintf(folder, sizeof folder, CGROUP_MOUNT "%s%s%s", is_unified ? "" : "/", controllers,
                   strcmp(path, "/") == 0 ? "" : path);
    for (;;) {
        apply_folder(folder, is_unified, least);
        char *last = strrchr(folder, '/');
        if ((size_t)(last - folder) < top) return;
        *last = 0;
    }
}

static void apply_control_groups(limits *least) {
    char line[PATH_MAX];
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups) return;
    while (fgets(line, sizeof line, groups)) apply_group(line, least);
    (void)fclose(groups);
}

dif_os_limits dif_os_read_limits(void) {
    limits least = {(double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE), 1};
    struct rlimit limit;
    cpu_set_t cores;
    if (getrlimit(RLIMIT_AS, &limit) == 0) least.bytes = fmin(least.bytes, (double)limit.rlim_cur);
    if (getrlimit(RLIMIT_DATA, &limit) == 0)
        least.bytes = fmin(least.bytes, (double)limit.rlim_cur);
    if (sched_getaffinity(0, sizeof cores, &cores) == 0)
        least.cores = fmin(CPU_COUNT(&cores), DIF_MAX_THREADS);
    apply_control_groups(&least);
    return (dif_os_limits){(size_t)least.bytes, (int)least.cores};
}

void dif_os_advise_huge_pages(void *start, size_t bytes) {
    (void)madvise(start, bytes, MADV_HUGEPAGE);
}

void dif_os_sort(void *items, size_t count, size_t size,
                 int (*compare)(const void *a, const void *b, void *argument), void *argument) {
    qsort_r(items, count, size, compare, argument);
}
#endif
