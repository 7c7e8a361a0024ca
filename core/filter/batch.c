#include "core/filter/batch.h"

#include "core/filter/small_rows.h"
#include "core/simd/operations.h"
#include "core/solve/inverse.h"
#include "core/solve/pcg.h"

typedef struct {
    const dif_batch *batch;
    int width;
    dif_inverse *inverse; /* May be NULL. */
} sliced_batch;

typedef struct {
    double *values;
    void *callback_state;
} thread_state;

static dif_status apply(dif_ctx *ctx, const sliced_batch *job, dif_panel x) {
    dif_filter *filter = job->batch->filter;
    if (!job->inverse)
        return dif_filter_apply(ctx, filter, x, job->batch->finds_rows, job->batch->accuracy);
    const dif_panel_loops *loops = dif_panels(ctx, x.width);
    dif_laplacian scales = filter->laplacian;
    if (scales.left) loops->gather(filter->graph->nodes, x.values, NULL, scales.left, x.values);
    DIF_TRY(dif_inverse_solve(ctx, job->inverse, x));
    if (scales.right) loops->gather(filter->graph->nodes, x.values, NULL, scales.right, x.values);
    return DIF_OK;
}

/* About how many times faster inverse.h makes all the rows of a resolvent on a protein network. */
static constexpr double INVERSE_GAIN = 3;

dif_status dif_batch_expect_rows(dif_ctx *ctx, dif_filter *filter, size_t count) {
    double panels = (double)dif_chunks(count, DIF_LANES);
    if (!filter->solver || !dif_filter_is_resolvent(filter) || dif_solver_factor(filter->solver))
        return DIF_OK;
    return dif_solver_factor_if_cheaper(ctx, filter->solver, panels / INVERSE_GAIN,
                                        panels * dif_solver_work(filter->solver, DIF_LANES),
                                        &(bool){false});
}

static dif_status consider_inverse(dif_ctx *ctx, dif_pool *pool, sliced_batch *job) {
    const dif_filter *filter = job->batch->filter;
    if (!job->batch->finds_rows || job->width == 1 || !filter->solver ||
        !dif_filter_is_resolvent(filter) || !dif_solver_factor(filter->solver))
        return DIF_OK;
    return dif_inverse_new(ctx, pool, dif_solver_factor(filter->solver), job->batch->count,
                           &job->inverse);
}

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
    DIF_TRY(apply(ctx, job, slice.panel));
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
    sliced_batch job = {batch, width, NULL};
    DIF_SCRATCH(scratch);
    DIF_TRY(consider_inverse(ctx, &scratch, &job));
    int threads = batch->needs_host ? 1 : dif_threads_within_budget(ctx, 1.25 * width * lane_bytes);
    size_t slices = dif_chunks(batch->count, (size_t)width);
    dif_work work = (double)slices * (1 + batch->extra_solves) *
                        dif_filter_work(batch->filter, batch->rows, width) +
                    (double)batch->count * batch->extra_work;
    return dif_parallel_on(ctx, threads, slices, work, run_slice, &job);
}
