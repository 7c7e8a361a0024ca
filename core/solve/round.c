#include "core/solve/round.h"

#include <math.h>

enum { ITERATIONS_PER_REPORT = 4, ITERATIONS_PER_CHECK = 12 };
/* Multigrid needs a few dozen iterations, unless rounding errors keep it from converging at all. */
enum { MOST_CYCLES_IN_A_ROUND = 120, MOST_CYCLES = 600 };
static constexpr double FLOAT32_SPEEDUP = 1.8; /* Over double precision. */
/* Conjugate gradients tend to speed up as they go. */
static constexpr double SWITCHING_MARGIN = 1.3;

static dif_status need_coarse_levels(dif_ctx *ctx, const dif_level *finest,
                                     dif_coarse_levels *coarse) {
    while (!coarse->ready) {
        if (atomic_exchange(&coarse->busy, true)) {
            DIF_TRY(dif_poll(ctx));
            dif_os_sleep_briefly();
            continue;
        }
        dif_status status =
            coarse->ready ? DIF_OK : dif_coarsen(ctx, coarse->pool, finest, &coarse->first);
        if (status != DIF_OK) dif_pool_free(coarse->pool);
        coarse->ready = status == DIF_OK;
        coarse->busy = false;
        DIF_TRY(status);
    }
    return DIF_OK;
}

/* If the coarse levels do not fit the budget, Gauss-Seidel goes on alone. */
static dif_status switch_to_multigrid(dif_ctx *ctx, dif_rounds *rounds, dif_cycle *cycle) {
    rounds->has_tried_multigrid = true;
    if (!rounds->coarse->ready)
        rounds->unreported += dif_cost_coarsening(dif_size_of(cycle->level->system.graph));
    dif_status status = need_coarse_levels(ctx, cycle->level, rounds->coarse);
    if (status == DIF_OK)
        status = dif_cycle_attach(ctx, rounds->scratch, cycle, rounds->coarse->first);
    if (cycle->coarser) rounds->iterations_left = MOST_CYCLES;
    return status == DIF_BUDGET ? DIF_OK : status;
}

/* Whether Gauss-Seidel, at the rate at which it has brought the energies down from `before`, would
 * take longer than multigrid to reach the goals. */
static bool is_too_slow(const dif_cycle *cycle, dif_work step, const double *before,
                        const double *goal) {
    const double *energy = cycle->energy;
    dif_graph_size size = dif_size_of(cycle->level->system.graph);
    for (int l = 0; l < cycle->width; l++) {
        if (!(energy[l] > goal[l])) continue;
        double digits = log10(energy[l] / goal[l]) / 2;
        double rate = log10(before[l] / energy[l]) / 2 / ITERATIONS_PER_CHECK;
        if (digits * step >
            SWITCHING_MARGIN * rate * dif_cost_multigrid(size, digits, cycle->width))
            return true;
    }
    return false;
}

dif_status dif_run_round(dif_ctx *ctx, dif_rounds *rounds, dif_cycle *cycle, int shape,
                         const double *residual_norm, const double *gain) {
    dif_graph_size size = dif_size_of(cycle->level->system.graph);
    dif_work step = cycle->coarser ? dif_cost_multigrid_step(size, cycle->width)
                                   : dif_cost_pcg_step(size, cycle->width);
    if (shape == DIF_FLOAT32_PANEL) step /= FLOAT32_SPEEDUP;
    double goal[DIF_LANES] = {0};
    double checked[DIF_LANES];
    bool switches = false;
    cycle->loops = DIF_SHAPED_LOOPS(ctx, pcg, shape);
    for (int l = 0; l < cycle->width; l++)
        cycle->scale[l] = residual_norm[l] > 1e-300 ? 1 / residual_norm[l] : 0;
    DIF_TRY(dif_cycle_start(ctx, cycle));
    memcpy(checked, cycle->energy, sizeof checked);
    for (int l = 0; l < cycle->width; l++) goal[l] = cycle->energy[l] * gain[l] * gain[l];
    rounds->unreported += dif_cost_pcg_round(size, cycle->width);
    size_t done = 0;
    for (bool active = true; active && !switches && rounds->iterations_left > 0;
         rounds->iterations_left--) {
        DIF_TRY(dif_cycle_iterate(ctx, cycle, goal));
        active = false;
        for (int l = 0; l < cycle->width; l++) active |= cycle->energy[l] > goal[l];
        rounds->unreported += step;
        if (++done % ITERATIONS_PER_CHECK == 0 && !rounds->has_tried_multigrid) {
            switches = is_too_slow(cycle, step, checked, goal);
            memcpy(checked, cycle->energy, sizeof checked);
        }
        active &= !cycle->coarser || done < MOST_CYCLES_IN_A_ROUND;
        if (active && done % ITERATIONS_PER_REPORT != 0) continue;
        DIF_TRY(dif_poll(ctx));
        if (rounds->watch) DIF_TRY(rounds->watch(ctx, rounds->watcher, rounds->unreported));
        rounds->unreported = 0;
    }
    memcpy(cycle->scale, residual_norm, sizeof cycle->scale);
    DIF_TRY(dif_cycle_sweep(ctx, cycle, cycle->loops->finish, NULL));
    return switches ? switch_to_multigrid(ctx, rounds, cycle) : DIF_OK;
}
