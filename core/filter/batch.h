/* batch.h: applies a filter to many vectors, in panels, on all threads, within the budget. */
#ifndef DIF_BATCH_H
#define DIF_BATCH_H

#include "core/base/parallel.h"
#include "core/filter/filter.h"

/* Vectors `first` to `first + count - 1` of a batch, in the leading lanes of `panel`. */
typedef struct {
    dif_panel panel;
    size_t first;
    int count;
    dif_worker *worker; /* `state` is the callbacks' own. */
} dif_slice;

typedef struct {
    dif_filter *filter;
    size_t rows, count;
    dif_accuracy accuracy;
    dif_status (*fill)(dif_ctx *ctx, void *job, const dif_slice *slice);  /* Writes every lane. */
    dif_status (*drain)(dif_ctx *ctx, void *job, const dif_slice *slice); /* Reads the result. */
    void *job;
    /* What the callbacks add for each vector; all optional. */
    dif_work extra_work;
    double extra_bytes, extra_solves;
    bool finds_rows; /* The vectors are unit vectors, and Hᵀ is applied: the results are rows of H.
                      */
    bool needs_host; /* Keeps the callbacks on the calling thread. */
} dif_batch;

/* Announces a batch that `finds_rows`, for which a factor pays sooner than for others. */
[[nodiscard]] dif_status dif_batch_expect_rows(dif_ctx *ctx, dif_filter *filter, size_t count);
[[nodiscard]] dif_status dif_batch_run(dif_ctx *ctx, const dif_batch *batch);

#endif
