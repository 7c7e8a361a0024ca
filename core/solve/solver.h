/* solver.h: solves a system by a factor or by conjugate gradients, whichever costs less.
 *
 * It starts with conjugate gradients, and factors once the solves so far and those expected cost
 * more than factoring would have. It expects those announced, and as many as it has done. Threads
 * may share it. */
#ifndef DIF_SOLVER_H
#define DIF_SOLVER_H

#include "core/graph/matrix.h"
#include "core/solve/factor.h"

typedef enum { DIF_AUTO, DIF_DIRECT, DIF_ITERATIVE } dif_method;
typedef struct dif_solver dif_solver;

/* Does no real work yet. Borrows what `system` borrows. */
[[nodiscard]] dif_status dif_solver_new(dif_ctx *ctx, dif_pool *pool, const dif_system *system,
                                        dif_method method, dif_solver **out);

/* Announces that `panels` panels of this width are about to be solved. Only a hint. */
[[nodiscard]] dif_status dif_solver_expect(dif_ctx *ctx, dif_solver *solver, double panels,
                                           int width);
[[nodiscard]] dif_status dif_solver_solve(dif_ctx *ctx, dif_solver *solver, const dif_solve *solve);

/* Whether factoring and then solving `panels` full panels would be less work than `rival`, whatever
 * the solver has done so far. If so, it factors. Only for the host's thread. */
[[nodiscard]] dif_status dif_solver_factor_if_cheaper(dif_ctx *ctx, dif_solver *solver,
                                                      double panels, dif_work rival,
                                                      bool *has_factored);

const dif_system *dif_solver_system(const dif_solver *solver);
const dif_factor *dif_solver_factor(const dif_solver *solver); /* NULL until there is one. */
const dif_matrix *dif_solver_matrix(const dif_solver *solver); /* NULL unless it iterates. */
bool dif_solver_is_direct(const dif_solver *solver);           /* Will the next solve be? */
dif_work dif_solver_work(const dif_solver *solver, int width); /* For one panel. */

#endif
