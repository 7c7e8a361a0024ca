/* laplacian.h: the four Laplacians as one family,
 *
 *     L = S^(a-1) (D - A) S^(-a),
 *
 * with S = I for `combinatorial`, and otherwise S = D (1 where the degree is 0) and a = 1/2 for
 * `normalized`, 1 for `forward` and 0 for `backward`. So (I + αL)⁻¹ = S^a (S + α(D - A))⁻¹ S^(1-a),
 * and transposing L swaps a with 1 - a. */
#ifndef DIF_LAPLACIAN_H
#define DIF_LAPLACIAN_H

#include "core/graph/graph.h"

typedef enum { DIF_COMBINATORIAL, DIF_NORMALIZED, DIF_FORWARD, DIF_BACKWARD } dif_laplacian_kind;

typedef struct {
    const double *mass;  /* S */
    const double *left;  /* S^a, or NULL for I. */
    const double *right; /* S^(1-a), or NULL for I. */
} dif_laplacian;

/* The graph to work on: only D - A depends on the scale of the weights. */
static inline const dif_graph *dif_laplacian_graph(const dif_graph *graph,
                                                   dif_laplacian_kind kind) {
    return kind == DIF_COMBINATORIAL ? graph : dif_graph_lifted(graph);
}

/* The arrays live in `pool`. */
[[nodiscard]] dif_status dif_laplacian_init(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph,
                                            dif_laplacian_kind kind, dif_laplacian *out);

/* The condition number of the scaling that makes L symmetric. */
double dif_laplacian_skew(const dif_graph *graph, dif_laplacian laplacian);

static inline dif_laplacian dif_laplacian_transposed(dif_laplacian laplacian) {
    return (dif_laplacian){laplacian.mass, laplacian.right, laplacian.left};
}

#endif
