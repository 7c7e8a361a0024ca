/* fringe.h: potentials on a graph whose outliers hang on a heavy core by very light edges.
 *
 * A tight group of outliers has a potential of its own that iteration cannot see, and that may be
 * too large to hold beside the core's. So the nodes outside the core, the fringe, are factored, and
 * iteration only has to get the core right. */
#ifndef DIF_FRINGE_H
#define DIF_FRINGE_H

#include "core/solve/solver.h"

typedef struct dif_fringe dif_fringe;

/* Borrows the graph. */
[[nodiscard]] dif_status dif_fringe_new(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph,
                                        dif_fringe **out);

/* Whether the node's component is a core with a small fringe. */
bool dif_fringe_serves(const dif_fringe *fringe, int32_t node);

/* Replaces the currents `x`, which drain at `sink` alone, with potentials, using `solver` of D - A.
 * `*error` is the goal for any voltage to the sink, and becomes the bound that was proven. */
[[nodiscard]] dif_status dif_fringe_solve(dif_ctx *ctx, dif_fringe *fringe, dif_solver *solver,
                                          double *x, int32_t sink, double *error);

#endif
