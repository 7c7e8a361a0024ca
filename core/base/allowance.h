/* allowance.h: how much of the machine this process may use. */
#ifndef DIF_ALLOWANCE_H
#define DIF_ALLOWANCE_H

#include <stddef.h>

typedef struct {
    size_t bytes;
    int cores; /* At least 1. */
} dif_allowance;

/* The least of the hardware, resource limits, processor affinity and control groups. */
dif_allowance dif_system_allowance(void);

#endif
