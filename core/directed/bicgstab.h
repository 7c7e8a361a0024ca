/* bicgstab.h: solves one large block by BiCGSTAB (van der Vorst, 1992), preconditioned by a
 * Gauss-Seidel sweep. It stops only when the true residual bounds the error; see norm_weight. */
#ifndef DIF_BICGSTAB_H
#define DIF_BICGSTAB_H

#include "core/directed/equations.h"

enum { DIF_BICGSTAB_PANELS = 7 }; /* Of workspace. */

typedef struct {
    const dif_equations *equations;
    dif_block block;
    dif_panel x;  /* All the rows of the equations. The block's are solved in place. */
    double *work; /* DIF_BICGSTAB_PANELS panels of the block's padded rows. */
    /* The error bound of lane l must come to at most absolute[l] + relative·‖solution‖₂, and to at
     * most `reduction` times that of the solution 0. */
    double absolute[DIF_LANES], relative, reduction;
    /* Optional: hears of each sweep's work, and may end the solve by failing. */
    dif_status (*watch)(dif_ctx *ctx, void *watcher, dif_work work);
    void *watcher;
} dif_block_solve;

/* Gives DIF_NUMERIC if it stops making progress. A failure leaves x as it was. */
[[nodiscard]] dif_status dif_bicgstab_solve(dif_ctx *ctx, const dif_block_solve *solve);
dif_work dif_bicgstab_sweep_work(double rows, double entries, int width);

/* With T for a sweep without a right-hand side, the iteration solves (I - T)·step = s. The arrays
 * have the block's padded rows. T·p lies just before p, and T·s just before s, as sweeps need. */
typedef struct {
    size_t rows;
    double *p, *s, *step;
    const double *shadow, *norm_weight;
    bool sums_sizes; /* Otherwise the size of a vector is its largest weighted entry. */
    double length[DIF_LANES], beta[DIF_LANES];
} dif_bicgstab_vectors;

/* For v and w = (I - T)v. */
enum { DIF_SHADOW_V, DIF_SHADOW_W, DIF_V_V, DIF_V_W, DIF_W_W, DIF_DOTS };

/* Each works on rows `first` to `end` - 1, which are multiples of DIF_LANES. */
typedef struct dif_bicgstab_loops {
    void (*dots)(const dif_bicgstab_vectors *vectors, const double *v, size_t first, size_t end,
                 double (*dots)[DIF_LANES]);
    /* step += length·v and s -= length·(I - T)v, for v = p or s. If `turns`, then also
     * p = s + beta·(p - length·(I - T)p). */
    void (*advance)(const dif_bicgstab_vectors *vectors, const double *v, bool turns, size_t first,
                    size_t end);
    void (*measure)(const dif_bicgstab_vectors *vectors, const double *v, size_t first, size_t end,
                    double *sizes);
    /* x = max(x, floor), for each lane's floor. */
    void (*raise_to)(const double *floor, size_t first, size_t end, double *x);
} dif_bicgstab_loops;
DIF_DECLARE_LOOPS(bicgstab);

#endif
