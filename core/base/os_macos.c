/* What os_posix.c leaves to macOS. */
#include "core/base/os.h"

#ifdef __APPLE__
#include <unistd.h>

/* macOS enforces no limit on a process's memory or processors. */
dif_os_limits dif_os_read_limits(void) {
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    if (cores > DIF_MAX_THREADS) cores = DIF_MAX_THREADS;
    return (dif_os_limits){(size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE),
                           cores > 1 ? (int)cores : 1};
}
#endif
