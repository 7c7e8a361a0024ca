#include "core/filter/batch.h"

#include "core/solve/pcg.h"

typedef struct {
    const dif_batch *batch;
    int width;
} sliced_batch;

typedef struct {
    double *values;
    void *callback_state;
} thread_state;

static dif_status run_slice(dif_ctx *ctx, dif_worker *worker, void *job, size_t item) {
    const dif_batch *batch = ((sliced_batch *)job)->batch;
    size_t width = (size_t)((sliced_batch *)job)->width;
    thread_state *own = worker->state;
    if (!own) {
        own = dif_take_zeroed(ctx, &worker->pool, 1, sizeof *own);
        double *values = dif_take(ctx, &worker->pool, batch->rows * width, sizeof *values);
        DIF_TRY(worker->pool.status);
        own->values = values;
    }
    dif_slice slice = {{own->values, batch->rows, (int)width},
                       item * width,
                       (int)DIF_MIN(width, batch->count - item * width),
                       worker};
    worker->state = own->callback_state;
    DIF_TRY(batch->fill(ctx, batch->job, &slice));
    DIF_TRY(dif_filter_apply(ctx, batch->filter, slice.panel, false, batch->accuracy));
    DIF_TRY(batch->drain(ctx, batch->job, &slice));
    own->callback_state = worker->state;
    worker->state = own;
    return DIF_OK;
}

static double bytes_per_lane(const dif_batch *batch) {
    const dif_filter *filter = batch->filter;
    bool iterates = filter->solver && !dif_solver_factor(filter->solver);
    double panels = 1 + filter->work_panels + (iterates ? 1 + DIF_PCG_PANELS : 0);
    return panels * (double)batch->rows * sizeof(double) + batch->extra_bytes;
}

/* A few vectors may be quicker one to a thread than together in a panel. */
static int choose_width(const dif_ctx *ctx, const dif_batch *batch) {
    dif_work single = dif_filter_work(batch->filter, batch->rows, 1);
    size_t threads = batch->needs_host ? 1 : (size_t)ctx->threads;
    dif_work apart = (double)dif_chunks(batch->count, threads) * single;
    if (batch->count < DIF_LANES && single > 2 * DIF_WORK_FOR_A_THREAD &&
        apart < dif_filter_work(batch->filter, batch->rows, DIF_LANES))
        return 1;
    return dif_panel_width(batch->count);
}

dif_status dif_batch_run(dif_ctx *ctx, const dif_batch *batch) {
    if (batch->count == 0) return DIF_OK;
    int width = choose_width(ctx, batch);
    double panels = (double)dif_chunks(batch->count, (size_t)width) * (1 + batch->extra_solves);
    DIF_TRY(dif_filter_expect(ctx, batch->filter, panels, width));
    double lane_bytes = bytes_per_lane(batch);
    if (dif_affordable(ctx, 1.25 * width * lane_bytes))
        DIF_TRY(dif_filter_prepare(ctx, batch->filter, width));
    if (!dif_affordable(ctx, 1.25 * width * lane_bytes)) width = 1;
    DIF_TRY(dif_filter_prepare(ctx, batch->filter, width));
    int threads = batch->needs_host ? 1 : dif_threads_within_budget(ctx, 1.25 * width * lane_bytes);
    size_t slices = dif_chunks(batch->count, (size_t)width);
    dif_work work = (double)slices * (1 + batch->extra_solves) *
                        dif_filter_work(batch->filter, batch->rows, width) +
                    (double)batch->count * batch->extra_work;
    sliced_batch job = {batch, width};
    return dif_parallel_on(ctx, threads, slices, work, run_slice, &job);
}
