/* What macOS and Windows do alike. */
#include "core/base/os.h"

#ifndef __linux__
#include <stdlib.h>

/* Neither can change the pages of memory that is already allocated. */
void dif_os_advise_huge_pages(void *start, size_t bytes) {
    (void)start;
    (void)bytes;
}

typedef struct {
    int (*compare)(const void *a, const void *b, void *argument);
    void *argument;
} comparison;

static int compare_argument_first(void *by, const void *a, const void *b) {
    return ((comparison *)by)->compare(a, b, ((comparison *)by)->argument);
}

void dif_os_sort(void *items, size_t count, size_t size,
                 int (*compare)(const void *a, const void *b, void *argument), void *argument) {
    if (count < 2) return; /* qsort_s ends the process if `items` is NULL. */
#ifdef _WIN32
    qsort_s(items, count, size, compare_argument_first, &(comparison){compare, argument});
#else
    qsort_r(items, count, size, &(comparison){compare, argument}, compare_argument_first);
#endif
}
#endif
