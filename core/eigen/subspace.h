/* subspace.h: dense algebra on a tall block of vectors, in the inner product weighted by mass.
 *
 * A block is whole panels, one after another, in the row order of matrix.h. The small matrices are
 * width × width. No result depends on the number of threads. */
#ifndef DIF_EIGEN_SUBSPACE_H
#define DIF_EIGEN_SUBSPACE_H

#include "core/base/vector.h"
#include "core/graph/graph.h"
#include "core/simd/dispatch.h"

enum { DIF_TILE_ROWS = 8 };

typedef struct {
    const dif_graph *graph;
    size_t rows;  /* The nodes, then rows of zeros up to a multiple of DIF_TILE_ROWS. */
    size_t width; /* A multiple of DIF_LANES. */
    double *mass; /* By row. */
} dif_subspace;

static inline double *dif_subspace_panel(const dif_subspace *basis, double *block, size_t panel) {
    return block + panel * basis->rows * DIF_LANES;
}

/* out[j * width + i] = Σ mass x_i y_j: XᵀSY as LAPACK stores it. */
[[nodiscard]] dif_status dif_subspace_inner(dif_ctx *ctx, const dif_subspace *basis, double *x,
                                            double *y, double *out);

/* One term X·C of a sum of blocks, with C stored as LAPACK does. */
typedef struct {
    double *block;
    const double *coefficients;
} dif_subspace_term;

/* Replaces the first term's block with the sum of one or two terms. */
[[nodiscard]] dif_status dif_subspace_combine(dif_ctx *ctx, const dif_subspace *basis,
                                              const dif_subspace_term *terms, size_t count);

/* Takes the null vectors out of one panel: its mean on each component. */
void dif_subspace_center(const dif_subspace *basis, double *panel);

/* Makes x orthonormal and free of null vectors, each vector changing only by earlier ones. The same
 * steps are applied to `companion`, unless it is NULL. */
[[nodiscard]] dif_status dif_subspace_orthonormalize(dif_ctx *ctx, const dif_subspace *basis,
                                                     double *x, double *companion);

/* A tile is DIF_LANES square, in rows `stride` apart; `rows` is a multiple of DIF_TILE_ROWS. */
typedef struct dif_tile_loops {
    /* tile += yᵀ diag(weight) x */
    void (*inner)(size_t rows, const double *weight, const double *x, const double *y, double *tile,
                  size_t stride);
    /* y += x tile */
    void (*combine)(size_t rows, const double *x, const double *tile, size_t stride, double *y);
} dif_tile_loops;
DIF_DECLARE_LOOPS(tile);

#endif
