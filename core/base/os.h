/* os.h: all that we ask of the operating system. Only the os_*.c files know which one it is. */
#ifndef DIF_OS_H
#define DIF_OS_H

#include <stddef.h>
#include <stdint.h>

enum { DIF_MAX_THREADS = 256 };

/* How much of the machine this process may use: the least of the hardware, resource limits,
 * processor affinity and control groups. */
typedef struct {
    size_t bytes;
    int cores; /* From 1 to DIF_MAX_THREADS. */
} dif_os_limits;
dif_os_limits dif_os_read_limits(void);

double dif_os_seconds(void);   /* A monotonic clock. */
uint64_t dif_os_entropy(void); /* Differs between processes, also after fork(). */
bool dif_os_stderr_is_terminal(void);
void dif_os_advise_huge_pages(void *start, size_t bytes);

/* A new thread takes no signals, so that the host's handlers keep running on its own threads. */
typedef struct dif_os_thread *dif_os_thread;
enum { DIF_STACK_BYTES = 8 << 20, DIF_JOIN_MILLISECONDS = 20 };
bool dif_os_start_thread(dif_os_thread *thread, void *(*run)(void *), void *argument);
bool dif_os_join_soon(dif_os_thread thread); /* False if it runs on for DIF_JOIN_MILLISECONDS. */
void dif_os_detach(dif_os_thread thread);
void dif_os_yield(void);
void dif_os_sleep_briefly(void);

/* One pointer for each thread, at first NULL. It carries our state through a library that calls
 * back into our allocators. Whoever sets it restores it. */
void *dif_os_thread_pointer(void);
bool dif_os_set_thread_pointer(void *pointer); /* False if there is no memory for it. */

/* Makes this thread read and print numbers with decimal points, until the result is restored. */
void *dif_os_use_c_locale(void);
void dif_os_restore_locale(void *before);

/* qsort, with an argument for the comparison. Like qsort, it is stable only on some systems. */
void dif_os_sort(void *items, size_t count, size_t size,
                 int (*compare)(const void *a, const void *b, void *argument), void *argument);

#endif
