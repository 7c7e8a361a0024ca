/* round.h: one run of conjugate gradients, and the choice of its preconditioner.
 *
 * Every solve starts with Gauss-Seidel alone, and adds the coarse levels of multigrid once that
 * proves slow. So a solve's result does not depend on the solves before it. */
#ifndef DIF_ROUND_H
#define DIF_ROUND_H

#include "core/solve/cycle.h"

/* Made by the first solve that needs them. Threads may share them. */
typedef struct {
    atomic_bool busy, ready;
    dif_pool *pool;
    const dif_level *first;
} dif_coarse_levels;

/* An optional callback that gets the work done every few iterations, and may end the solve. */
typedef dif_status dif_pcg_watcher(dif_ctx *ctx, void *watcher, dif_work work);

/* What the rounds of one solve share. */
typedef struct {
    dif_coarse_levels *coarse;
    dif_pool *scratch;
    size_t iterations_left;
    dif_pcg_watcher *watch;
    void *watcher;
    dif_work unreported;
    bool has_tried_multigrid;
} dif_rounds;

/* Finds a correction that shrinks each lane's residual, of size `residual_norm`, by `gain`, and
 * adds it to the solution. It stops short if it switches to multigrid. `shape` picks the precision
 * of the loops. */
[[nodiscard]] dif_status dif_run_round(dif_ctx *ctx, dif_rounds *rounds, dif_cycle *cycle,
                                       int shape, const double *residual_norm, const double *gain);

#endif
