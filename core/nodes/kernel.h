/* kernel.h: K(a, b) = Σ wᵢ uᵢ(a) uᵢ(b) over i ≥ 1, and its distance, without any eigenvector. */
#ifndef DIF_NODE_KERNEL_H
#define DIF_NODE_KERNEL_H

#include "core/filter/filter.h"

/* Keeps what one pair of nodes can reuse from the last. One thread at a time. */
typedef struct dif_node_kernel dif_node_kernel;

/* Borrows the graph, and `spec` for this call only. See dif_weights_check for negative weights. */
[[nodiscard]] dif_status dif_node_kernel_new(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph,
                                             const dif_filter_spec *spec, dif_node_kernel **out);

/* With a walk's Laplacian, neither node may have degree 0. */
[[nodiscard]] dif_status dif_node_kernel_at(dif_ctx *ctx, dif_node_kernel *kernel, int32_t a,
                                            int32_t b, double tolerance, double *out);
[[nodiscard]] dif_status dif_node_distance(dif_ctx *ctx, dif_node_kernel *kernel, int32_t a,
                                           int32_t b, double tolerance, double *out);

#endif
