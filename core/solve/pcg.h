/* pcg.h: preconditioned conjugate gradients on a panel of right-hand sides. */
#ifndef DIF_PCG_H
#define DIF_PCG_H

#include "core/graph/spanning.h"
#include "core/solve/round.h"

typedef struct {
    dif_pool pool;
    dif_level level;
    dif_coarse_levels *coarse;
    double *inverse_root; /* By row: mass^(-1/2); without masses, of the diagonal. */
    double *component_mass;
    dif_spanning_forest forest; /* Only without masses. */
    double least_mass, most_mass;
    double least_response; /* Of mass / diagonal. */
    double float32_gain;   /* What one round in single precision can achieve, or 1. */
} dif_pcg;

/* Borrows what `system` borrows. */
[[nodiscard]] dif_status dif_pcg_new(dif_ctx *ctx, dif_pool *pool, const dif_system *system,
                                     dif_pcg **out);

/* Changes the panel only on success; DIF_NUMERIC unless it can prove the accuracy. Threads may
 * share `pcg`. */
[[nodiscard]] dif_status dif_pcg_solve(dif_ctx *ctx, const dif_pcg *pcg, const dif_solve *solve,
                                       dif_pcg_watcher *watch, void *watcher);

/* Predictions for one panel. */
dif_work dif_pcg_work(const dif_ctx *ctx, const dif_system *system, int width);
enum { DIF_PCG_PANELS = 10 }; /* Of workspace, with room for coarse levels. */

#endif
