/* cycle.h: the steps of conjugate gradients on one level, and their preconditioner.
 *
 * The preconditioner is symmetric Gauss-Seidel. Write M / diagonal = I - F - B, where F has the
 * entries that a forward sweep has passed and B the others. We iterate on
 * (I - F)⁻¹ (I - F - B) (I - B)⁻¹, which by Eisenstat's trick (1981) costs one product: for
 * t = (I - B)⁻¹p it gives t + (I - F)⁻¹(p - t).
 *
 * With a coarser level, a correction c from there comes between the two sweeps. The forward sweep
 * z leaves the residual diagonal · B z, and the backward sweep then starts from z + F c. The coarse
 * system is solved roughly, by one or two steps of the same method: a K-cycle (Notay and
 * Vassilevski, 2008). On large meshes, k-NN graphs and graphs with long tails this makes a badly
 * conditioned solve 2 to 15 times faster. */
#ifndef DIF_CYCLE_H
#define DIF_CYCLE_H

#include "core/simd/dispatch.h"
#include "core/solve/level.h"

/* The state of one solve on one level. */
typedef struct dif_cycle {
    const dif_level *level;
    int width;
    const struct dif_pcg_loops *loops; /* Those in single precision allow no coarser level. */
    struct dif_cycle *finer, *coarser;
    double *residual;
    double *solution, *correction; /* Only on the finest level. */
    double *previous_residual;     /* Only on the others. */
    void *x, *z, *p, *t;           /* In the loops' precision. */
    double scale[DIF_LANES], step[DIF_LANES], beta[DIF_LANES];
    double energy[DIF_LANES]; /* The residual times the preconditioned residual. */
} dif_cycle;

/* For each lane, a product with the current residual and one with the residual before it. */
typedef struct {
    double current[DIF_LANES], previous[DIF_LANES];
} dif_sums;

/* Works on rows `first` to `end` - 1, and may set some of the sums. */
typedef void dif_pcg_loop(const dif_cycle *cycle, size_t first, size_t end, dif_sums *sums);
typedef struct dif_pcg_loops {
    dif_pcg_loop *start; /* x = p = 0; z = (I - F)⁻¹ scale residual / diagonal; Σ diagonal z² */
    dif_pcg_loop *update_direction; /* Last row first: p = z + F c + beta p; t; tᵀMt */
    dif_pcg_loop *update_solution;  /* x += step t; z -= step · the product with p; Σ diagonal z² */
    dif_pcg_loop *finish;           /* correction = scale x; solution += correction */
    /* The rest are only for doubles. */
    dif_pcg_loop *residual;          /* residual -= M correction */
    dif_pcg_loop *residual_of_sweep; /* t = diagonal B z */
    dif_pcg_loop *restrict_residual; /* residual = the finer t, summed over each aggregate */
    dif_pcg_loop *last_step;         /* x += step t; x · residual */
    dif_pcg_loop *interpolate;       /* t = c, the coarser x on each aggregate */
} dif_pcg_loops;
DIF_DECLARE_LOOPS(pcg);

/* Runs a loop over all rows, in the order of a forward sweep. `sums` may be NULL. */
[[nodiscard]] dif_status dif_cycle_sweep(dif_ctx *ctx, const dif_cycle *cycle, dif_pcg_loop *loop,
                                         dif_sums *sums);

/* Adds the levels from `coarser` on, with workspace in `pool`. The cycle must then start anew. */
[[nodiscard]] dif_status dif_cycle_attach(dif_ctx *ctx, dif_pool *pool, dif_cycle *cycle,
                                          const dif_level *coarser);

/* Starts to solve M x = scale · residual, from x = 0. */
[[nodiscard]] dif_status dif_cycle_start(dif_ctx *ctx, dif_cycle *cycle);
/* One iteration, in the lanes whose energy is above their goal. */
[[nodiscard]] dif_status dif_cycle_iterate(dif_ctx *ctx, dif_cycle *cycle, const double *goal);

#endif
