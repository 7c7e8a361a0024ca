/* solver.h: solves a system by factor or by conjugate gradients, whichever costs less.
 *
 * It rents before it buys: it iterates until the work done, plus the work announced, would have
 * paid for an ordering, and then again for the factor that the ordering predicts. Threads may share
 * it. */
#ifndef DIF_SOLVER_H
#define DIF_SOLVER_H

#include "core/graph/matrix.h"
#include "core/solve/factor.h"

typedef enum { DIF_AUTO, DIF_DIRECT, DIF_ITERATIVE } dif_method;
typedef struct dif_solver dif_solver;

/* Does no real work yet. Borrows what `system` borrows, and `factorizations`, a counter or NULL. */
DIF_NODISCARD dif_status dif_solver_new(dif_ctx *ctx, const dif_system *system, dif_method method,
                                        atomic_size_t *factorizations, dif_solver **out);
void dif_solver_free(dif_solver *solver);

/* Announces that `panels` panels of this width are about to be solved. Only a hint. */
DIF_NODISCARD dif_status dif_solver_expect(dif_ctx *ctx, dif_solver *solver, double panels,
                                           int width);
DIF_NODISCARD dif_status dif_solver_solve(dif_ctx *ctx, dif_solver *solver, const dif_solve *solve);

const dif_system *dif_solver_system(const dif_solver *solver);
const dif_factor *dif_solver_factor(const dif_solver *solver);  /* NULL until there is one. */
const dif_matrix *dif_solver_matrix(const dif_solver *solver);  /* NULL unless it iterates. */
bool dif_solver_is_direct(const dif_solver *solver);            /* Will the next solve be? */
double dif_solver_seconds(const dif_solver *solver, int width); /* A guess for one panel. */
size_t dif_solver_bytes(const dif_solver *solver);

#endif
