/* gradients.h: preconditioned conjugate gradients on a panel of right-hand sides. */
#ifndef DIF_GRADIENTS_H
#define DIF_GRADIENTS_H

#include "core/graph/spanning.h"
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
    double narrow_gain;    /* What one round in single precision can achieve, or 1. */
} dif_gradients;

/* Borrows what `system` borrows. */
DIF_NODISCARD dif_status dif_gradients_new(dif_ctx *ctx, dif_pool *pool, const dif_system *system,
                                           dif_gradients **out);

/* Optional. Is told of the work done every few iterations, and may end the solve. */
typedef dif_status dif_gradients_watcher(dif_ctx *ctx, void *watcher, dif_work work);

/* Changes the panel only on success; DIF_NUMERIC unless it can prove the accuracy. Threads may
 * share `gradients`. */
DIF_NODISCARD dif_status dif_gradients_solve(dif_ctx *ctx, const dif_gradients *gradients,
                                             const dif_solve *solve, dif_gradients_watcher *watch,
                                             void *watcher);

/* Predictions for one panel. */
dif_work dif_gradients_work(const dif_ctx *ctx, const dif_system *system, int width);
enum { DIF_GRADIENTS_PANELS = 7 }; /* Of workspace. */

/* What the kernels work on. Write M / diagonal = I - F - B, with F left of the diagonal and B right
 * of it. Symmetric Gauss-Seidel iterates on (I - F)⁻¹ (I - F - B) (I - B)⁻¹, which by Eisenstat's
 * trick (1981) costs one product: for t = (I - B)⁻¹p it gives t + (I - F)⁻¹(p - t). */
typedef struct {
    const dif_gradients *gradients;
    double *solution, *residual, *correction;
    void *x, *z, *p, *t; /* In the kernels' precision. */
    double scale[DIF_LANES], step[DIF_LANES], turn[DIF_LANES];
} dif_gradient_state;

/* Works on rows `first` to `end` - 1, and may leave one sum per lane. */
typedef void dif_gradient_kernel(const dif_gradient_state *state, size_t first, size_t end,
                                 double *sums);
typedef struct dif_gradient_kernels {
    dif_gradient_kernel *residual; /* residual -= M correction; doubles only */
    dif_gradient_kernel
        *start; /* x = p = 0; z = (I - F)⁻¹ scale residual / diagonal; Σ diagonal z² */
    dif_gradient_kernel *aim;     /* Last row first: p = z + turn p; t; tᵀMt */
    dif_gradient_kernel *descend; /* x += step t; z -= step · the product with p; Σ diagonal z² */
    dif_gradient_kernel *finish;  /* correction = scale x; solution += correction */
} dif_gradient_kernels;

#endif
