/* modes.h: the eigenpairs of a Laplacian as users see them: null vectors first, scaled for the
 * kind of Laplacian, and with a fixed sign. */
#ifndef DIF_MODES_H
#define DIF_MODES_H

#include "core/eigen/eigen.h"
#include "core/graph/laplacian.h"

typedef struct {
    const dif_graph *graph;
    dif_solver *solver; /* Of the lifted graph's D - A. */
    dif_laplacian_kind kind;
    double tolerance;
} dif_modes;

static inline bool dif_is_walk(dif_laplacian_kind kind) {
    return kind == DIF_FORWARD || kind == DIF_BACKWARD;
}

double dif_modes_bound(const dif_modes *modes); /* No eigenvalue is larger. */

/* The first `count` null vectors: u₀, contrasts between components, and for the degree-scaled
 * Laplacians last those of the nodes of degree 0. A walk has no scale for these, so the caller must
 * not ask for them. */
[[nodiscard]] dif_status dif_null_modes(dif_ctx *ctx, dif_pool *pool, const dif_modes *modes,
                                        size_t count, dif_eigenpairs *out);

/* The `count` smallest or largest pairs that are not null, or as many as there are. */
[[nodiscard]] dif_status dif_end_modes(dif_ctx *ctx, dif_pool *pool, const dif_modes *modes,
                                       size_t count, bool largest, dif_eigenpairs *out);

#endif
