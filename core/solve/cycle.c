#include "core/solve/cycle.h"

#include "core/base/parallel.h"

enum { CHUNK_ROWS = 2 * DIF_STRIPE_UNIT, CHUNKS_PER_POLL = 16, COARSE_PANELS = 6 };

typedef struct {
    const dif_cycle *cycle;
    dif_pcg_loop *loop;
    bool backwards;
    dif_sums *sums; /* Of each stripe. */
    atomic_size_t is_finished[DIF_MOST_STRIPES];
} sweeping;

static void add_sums(const dif_sums *part, int width, dif_sums *total) {
    for (int l = 0; l < width; l++) {
        total->current[l] += part->current[l];
        total->previous[l] += part->previous[l];
    }
}

/* Sums are gathered by chunk, in double precision. */
static dif_status sweep_stripe(dif_ctx *ctx, dif_worker *, void *argument, size_t item) {
    sweeping *job = argument;
    const dif_stripes *stripes = &job->cycle->level->matrix.stripes;
    size_t count = (size_t)stripes->count;
    size_t leading = (count + !job->backwards) / 2; /* Those that wait for no other. */
    bool waits = item >= leading;
    size_t stripe = 2 * (waits ? item - leading : item) + (waits != job->backwards);
    if (waits && stripe > 0) DIF_TRY(dif_wait_for(ctx, &job->is_finished[stripe - 1], true));
    if (waits && stripe + 1 < count)
        DIF_TRY(dif_wait_for(ctx, &job->is_finished[stripe + 1], true));
    /* NOLINTBEGIN(clang-analyzer-security.ArrayBound): there is one item for each stripe. */
    size_t start = (size_t)stripes->start[stripe];
    size_t end = (size_t)stripes->start[stripe + 1];
    /* NOLINTEND(clang-analyzer-security.ArrayBound) */
    size_t chunks = dif_chunks(end - start, CHUNK_ROWS);
    dif_sums total = {0};
    for (size_t visit = 0; visit < chunks; visit++) {
        size_t first = start + (job->backwards ? chunks - 1 - visit : visit) * CHUNK_ROWS;
        dif_sums part = {0};
        if (visit % CHUNKS_PER_POLL == CHUNKS_PER_POLL - 1) DIF_TRY(dif_poll(ctx));
        job->loop(job->cycle, first, DIF_MIN(end, first + CHUNK_ROWS), &part);
        add_sums(&part, job->cycle->width, &total);
    }
    job->sums[stripe] = total;
    atomic_store_explicit(&job->is_finished[stripe], true, memory_order_release);
    return DIF_OK;
}

dif_status dif_cycle_sweep(dif_ctx *ctx, const dif_cycle *cycle, dif_pcg_loop *loop,
                           dif_sums *sums) {
    dif_sums of_stripe[DIF_MOST_STRIPES];
    sweeping job = {cycle, loop, loop == cycle->loops->update_direction, .sums = of_stripe};
    int count = cycle->level->matrix.stripes.count;
    dif_work work = dif_cost_pcg_step(dif_size_of(cycle->level->system.graph), cycle->width);
    DIF_TRY(dif_parallel_on(ctx, count / 2, (size_t)count, dif_without_progress(work), sweep_stripe,
                            &job));
    if (sums) *sums = (dif_sums){0};
    for (int s = 0; sums && s < count; s++) add_sums(&of_stripe[s], cycle->width, sums);
    return DIF_OK;
}

dif_status dif_cycle_attach(dif_ctx *ctx, dif_pool *pool, dif_cycle *cycle,
                            const dif_level *coarser) {
    if (!coarser) return DIF_OK;
    size_t cells = dif_padded_rows(&coarser->matrix) * (size_t)cycle->width;
    DIF_TRY(dif_matrix_prepare(ctx, &coarser->matrix, cycle->width));
    double *work = dif_take_zeroed(ctx, pool, COARSE_PANELS * cells, sizeof *work);
    dif_cycle *next = dif_take(ctx, pool, 1, sizeof *next);
    DIF_TRY(pool->status);
    *next = (dif_cycle){.level = coarser,
                        .width = cycle->width,
                        .loops = DIF_SHAPED_LOOPS(ctx, pcg, dif_shape(cycle->width)),
                        .finer = cycle,
                        .residual = work,
                        .previous_residual = work + cells,
                        .x = work + 2 * cells,
                        .z = work + 3 * cells,
                        .p = work + 4 * cells,
                        .t = work + 5 * cells};
    for (int l = 0; l < cycle->width; l++) next->scale[l] = 1;
    DIF_TRY(dif_cycle_attach(ctx, pool, next, coarser->coarser));
    cycle->coarser = next;
    return DIF_OK;
}

static dif_status choose_step(dif_ctx *ctx, dif_cycle *cycle, const double *goal) {
    dif_sums curvature;
    DIF_TRY(dif_cycle_sweep(ctx, cycle, cycle->loops->update_direction, &curvature));
    for (int l = 0; l < cycle->width; l++) {
        bool is_active = cycle->energy[l] > goal[l] && curvature.current[l] > 0;
        cycle->step[l] = is_active ? cycle->energy[l] / curvature.current[l] : 0;
    }
    return DIF_OK;
}

/* Leaves the coarse correction in t, and adds its share to the sums. */
static dif_status correct_coarsely(dif_ctx *ctx, dif_cycle *cycle, dif_sums *sums) {
    static const double NO_GOAL[DIF_LANES];
    dif_cycle *coarse = cycle->coarser;
    if (!coarse) return DIF_OK;
    double *spare = coarse->previous_residual;
    coarse->previous_residual = coarse->residual;
    coarse->residual = spare;
    DIF_TRY(dif_cycle_sweep(ctx, cycle, cycle->loops->residual_of_sweep, NULL));
    DIF_TRY(dif_cycle_sweep(ctx, coarse, coarse->loops->restrict_residual, NULL));
    DIF_TRY(dif_cycle_start(ctx, coarse));
    for (int i = 1; i < coarse->level->iterations; i++)
        DIF_TRY(dif_cycle_iterate(ctx, coarse, NO_GOAL));
    DIF_TRY(choose_step(ctx, coarse, NO_GOAL));
    dif_sums share;
    DIF_TRY(dif_cycle_sweep(ctx, coarse, coarse->loops->last_step, &share));
    add_sums(&share, cycle->width, sums);
    return dif_cycle_sweep(ctx, cycle, cycle->loops->interpolate, NULL);
}

dif_status dif_cycle_start(dif_ctx *ctx, dif_cycle *cycle) {
    dif_sums sums;
    DIF_TRY(dif_cycle_sweep(ctx, cycle, cycle->loops->start, &sums));
    DIF_TRY(correct_coarsely(ctx, cycle, &sums));
    memcpy(cycle->energy, sums.current, sizeof cycle->energy);
    return DIF_OK;
}

/* A K-cycle is not a linear map, so it needs the flexible (Polak-Ribière) form of beta. */
dif_status dif_cycle_iterate(dif_ctx *ctx, dif_cycle *cycle, const double *goal) {
    dif_sums sums;
    DIF_TRY(choose_step(ctx, cycle, goal));
    DIF_TRY(dif_cycle_sweep(ctx, cycle, cycle->loops->update_solution, &sums));
    DIF_TRY(correct_coarsely(ctx, cycle, &sums));
    for (int l = 0; l < cycle->width; l++) {
        double rise = sums.current[l] - sums.previous[l];
        cycle->beta[l] = cycle->step[l] > 0 ? rise / cycle->energy[l] : 0;
        cycle->energy[l] = sums.current[l];
    }
    return DIF_OK;
}
