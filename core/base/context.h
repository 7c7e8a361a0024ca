/* context.h: what every fallible call needs: error text, memory budget, threads and the host.
 * The core never prints or aborts, and keeps no global state between calls. */
#ifndef DIF_CONTEXT_H
#define DIF_CONTEXT_H

#include "core/base/os.h"

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#define DIF_PRINTF(text, first) __attribute__((format(printf, text, first)))
#define DIF_MIN(a, b) ((a) < (b) ? (a) : (b))
#define DIF_MAX(a, b) ((a) > (b) ? (a) : (b))
#define DIF_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define DIF_COUNT(array) (sizeof(array) / sizeof *(array))

typedef enum {
    DIF_OK,
    DIF_INVALID,     /* Bad input. */
    DIF_NOMEM,       /* The system refused memory. */
    DIF_BUDGET,      /* The work does not fit the memory budget. */
    DIF_NUMERIC,     /* The accuracy asked for was not reached. */
    DIF_INTERRUPTED, /* The host asked us to stop. */
    DIF_HOST,        /* A host callback failed; the host knows why. */
} dif_status;

/* Returns from the calling function unless `call` succeeds. */
#define DIF_TRY(call)                                                                              \
    do {                                                                                           \
        dif_status tried_ = (call);                                                                \
        if (tried_ != DIF_OK) return tried_;                                                       \
    } while (0)

typedef struct {
    atomic_size_t used;
    atomic_size_t limit;
} dif_budget;

/* Callbacks into the embedding program, made only on the thread that called the core. */
typedef struct dif_host {
    bool (*interrupted)(struct dif_host *host);
    void (*progress)(struct dif_host *host, double fraction);
    bool (*evict)(struct dif_host *host); /* Frees one idle cache entry; false if there is none. */
} dif_host;

typedef struct {
    dif_budget *budget;
    int instruction_set; /* See core/simd/dispatch.h. */
    dif_host *host;      /* NULL on worker threads. */
    atomic_bool *stop;   /* Set inside a parallel loop. */
    int threads;
    bool keeps_iterating; /* A solver that began by iterating goes on, even once factored. */
    bool has_iterated;    /* Set once a solver has been used without a factor. */
    double earlier_stages, later_stages; /* Their shares of the progress; see dif_in_stages. */
    double next_poll;
    char message[640];
} dif_ctx;

void dif_describe(dif_ctx *ctx, const char *format, ...) DIF_PRINTF(2, 3);
/* Puts text in front of the current message. */
void dif_prefix(dif_ctx *ctx, const char *format, ...) DIF_PRINTF(2, 3);
/* Records the message and yields `status`. A macro, so that static analysis sees the value. */
#define dif_fail(ctx, status, ...) (dif_describe(ctx, __VA_ARGS__), (status))

/* DIF_INTERRUPTED once work should stop. Costs a clock reading; call it in every long loop. */
[[nodiscard]] dif_status dif_poll(dif_ctx *ctx);
/* The same, for loops whose steps take nanoseconds. */
[[nodiscard]] static inline dif_status dif_poll_sometimes(dif_ctx *ctx, size_t step) {
    return step % 4096 == 4095 ? dif_poll(ctx) : DIF_OK;
}

#endif
