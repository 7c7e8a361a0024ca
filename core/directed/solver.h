/* solver.h: solves a directed system, or its transpose, block by block.
 *
 * Small blocks are factored. Large ones start with BiCGSTAB, and are factored once the solves so
 * far and those announced cost more than factoring would have. Threads may share a solver. */
#ifndef DIF_DIRECTED_SOLVER_H
#define DIF_DIRECTED_SOLVER_H

#include "core/directed/bicgstab.h"
#include "core/solve/solver.h"

typedef struct dif_directed_solver dif_directed_solver;

enum { DIF_DIRECTED_PANELS = 1 + DIF_BICGSTAB_PANELS }; /* Of workspace, at most. */

/* Finds the strong components. Borrows what `system` borrows. */
[[nodiscard]] dif_status dif_directed_solver_new(dif_ctx *ctx, dif_pool *pool,
                                                 const dif_directed_system *system,
                                                 dif_method method, dif_directed_solver **out);

/* As dif_solver_expect. It also takes the lasting memory that those solves need. */
[[nodiscard]] dif_status dif_directed_expect(dif_ctx *ctx, dif_directed_solver *solver,
                                             bool is_transposed, double panels, int width);
/* For M, `in` may be the masses; for Mᵀ, `out` may. The others must be NULL. A node's result is
 * exactly 0 unless a path joins it to an entry of the input that is not. */
[[nodiscard]] dif_status dif_directed_solve(dif_ctx *ctx, dif_directed_solver *solver,
                                            bool is_transposed, const dif_solve *solve);

bool dif_directed_has_factor(const dif_directed_solver *solver); /* Or needs none. */
bool dif_directed_is_direct(const dif_directed_solver *solver);  /* Will the next solve be? */
dif_work dif_directed_work(const dif_directed_solver *solver, int width); /* For one panel. */

#endif
