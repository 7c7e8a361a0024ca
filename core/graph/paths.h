/* paths.h: the largest product of weights along a path, for every pair where it reaches a
 * threshold. */
#ifndef DIF_PATHS_H
#define DIF_PATHS_H

#include "core/graph/graph.h"

/* Lists the pairs a < b for a from `first` to `end` - 1, in order. Weights must be at most 1. Costs
 * the edges of the nodes reached. `*pairs` grows in `pool`. */
[[nodiscard]] dif_status dif_best_paths(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph,
                                        double threshold, size_t first, size_t end,
                                        dif_edge **pairs, size_t *count);

#endif
