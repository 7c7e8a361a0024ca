/* pcg.h: preconditioned conjugate gradients on a panel of right-hand sides. */
#ifndef DIF_PCG_H
#define DIF_PCG_H

#include "core/graph/spanning.h"
#include "core/simd/dispatch.h"
#include "core/solve/system.h"

/* The system in the matrix's numbering. */
typedef struct {
    dif_pool pool;
    dif_system system;
    dif_matrix matrix;
    /* These are padded. */
    double *mass, *diagonal;
    double *gain;         /* alpha / diagonal */
    double *inverse_root; /* mass^(-1/2); without masses, of the diagonal. */
    double *component_mass;
    dif_spanning_forest forest; /* Only without masses. */
    double least_mass, most_mass;
    double least_response; /* Of mass / diagonal. */
    double float32_gain;   /* What one round in single precision can achieve, or 1. */
} dif_pcg;

/* Borrows what `system` borrows. */
DIF_NODISCARD dif_status dif_pcg_new(dif_ctx *ctx, dif_pool *pool, const dif_system *system,
                                     dif_pcg **out);

/* An optional callback that gets the work done every few iterations, and may end the solve. */
typedef dif_status dif_pcg_watcher(dif_ctx *ctx, void *watcher, dif_work work);

/* Changes the panel only on success; DIF_NUMERIC unless it can prove the accuracy. Threads may
 * share `pcg`. */
DIF_NODISCARD dif_status dif_pcg_solve(dif_ctx *ctx, const dif_pcg *pcg, const dif_solve *solve,
                                       dif_pcg_watcher *watch, void *watcher);

/* Predictions for one panel. */
dif_work dif_pcg_work(const dif_ctx *ctx, const dif_system *system, int width);
enum { DIF_PCG_PANELS = 7 }; /* Of workspace. */

/* What the loops work on. Write M / diagonal = I - F - B, with F left of the diagonal and B right
 * of it. Symmetric Gauss-Seidel iterates on (I - F)⁻¹ (I - F - B) (I - B)⁻¹, which by Eisenstat's
 * trick (1981) costs one product: for t = (I - B)⁻¹p it gives t + (I - F)⁻¹(p - t). */
typedef struct {
    const dif_pcg *pcg;
    double *solution, *residual, *correction;
    void *x, *z, *p, *t; /* In the loops' precision. */
    double scale[DIF_LANES], step[DIF_LANES], beta[DIF_LANES];
} dif_pcg_state;

/* Works on rows `first` to `end` - 1, and may leave one sum per lane. */
typedef void dif_pcg_loop(const dif_pcg_state *state, size_t first, size_t end, double *sums);
typedef struct dif_pcg_loops {
    dif_pcg_loop *residual; /* residual -= M correction; doubles only */
    dif_pcg_loop *start;    /* x = p = 0; z = (I - F)⁻¹ scale residual / diagonal; Σ diagonal z² */
    dif_pcg_loop *update_direction; /* Last row first: p = z + beta p; t; tᵀMt */
    dif_pcg_loop *update_solution;  /* x += step t; z -= step · the product with p; Σ diagonal z² */
    dif_pcg_loop *finish;           /* correction = scale x; solution += correction */
} dif_pcg_loops;
DIF_DECLARE_LOOPS(pcg);

#endif
