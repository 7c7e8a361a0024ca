/* factor.h: M = (I - N) diag(pivot) (I - N)ᵀ, in a layout made for solving many right-hand sides.
 *
 * M has no positive entry off its diagonal, so N ≥ 0 and solves only ever add. Given accurate
 * entries, a solve is then good to rounding error times M⁻¹|b| however ill-conditioned M is, and
 * needs no refinement.
 *
 * The values come from eliminate.c rather than a Cholesky library, since those subtract, cannot be
 * interrupted, and call a threaded BLAS on tiny blocks. */
#ifndef DIF_FACTOR_H
#define DIF_FACTOR_H

#include "core/solve/ordering.h"

enum { DIF_STRIP_WIDTH = 8 };

/* Up to DIF_STRIP_WIDTH consecutive columns of N with the same rows below them. */
typedef struct {
    int32_t width, below;
    /* The nodes of its columns, then of the rows below, in elimination order. */
    const int32_t *nodes;
    /* (width + below) × width, row by row. The diagonal holds 1 / pivot, or 0 for the last node of
     * a singular component. */
    double *values;
} dif_strip;

typedef struct {
    dif_pool pool;
    size_t count, entries;
    dif_strip *strips; /* In elimination order. */
    int32_t *strip_of_node;
} dif_factor;

/* Borrows `system` and `ordering` for this call only. */
DIF_NODISCARD dif_status dif_factor_new(dif_ctx *ctx, const dif_system *system,
                                        const dif_ordering *ordering, dif_factor **out);
void dif_factor_free(dif_factor *factor);

/* x := M⁻¹x in O(entries). Threads may share a factor. */
DIF_NODISCARD dif_status dif_factor_solve(dif_ctx *ctx, const dif_factor *factor, dif_panel x);

/* Predictions, from the ordering alone. */
double dif_factor_seconds(const dif_ordering *ordering);
double dif_factor_bytes(const dif_ordering *ordering);

/* Fills in the values of a factor that has only its structure; see eliminate.c. */
DIF_NODISCARD dif_status dif_eliminate(dif_ctx *ctx, const dif_system *system, dif_factor *factor);

typedef struct dif_strip_kernels {
    void (*forward)(const dif_strip *strips, size_t count, double *x);  /* x := (I - N)⁻¹ x */
    void (*backward)(const dif_strip *strips, size_t count, double *x); /* The rest of M⁻¹. */
    /* x[row[r]] += Σ_c values[r * width + c] * source[c], for r below `count`. */
    void (*spread)(const double *values, int width, const double *source, const int32_t *row,
                   int32_t count, double *x);
} dif_strip_kernels;

#endif
