/* eigen.h: the eigenpairs at either end of the spectrum of S^(-1/2) (D - A) S^(-1/2), to which
 * every Laplacian of laplacian.h is similar. Null vectors follow from the components and are left
 * out. */
#ifndef DIF_EIGEN_H
#define DIF_EIGEN_H

#include "core/solve/solver.h"

typedef struct {
    const dif_graph *graph;
    const double *mass; /* S */
    dif_solver *solver; /* Of D - A; asked for its factor where that saves time. */
    size_t count;       /* At most nodes - components. */
    bool largest;
    double tolerance;
} dif_eigenproblem;

typedef struct {
    size_t count;
    double *values;    /* From the chosen end inwards. */
    double *vectors;   /* Orthonormal, one after another, in node order. */
    double resolution; /* Smaller eigenvalues may have lost digits. */
} dif_eigenpairs;

/* Repeats are included. The basis of a repeated eigenvalue depends on neither the threads nor the
 * solver's state. The arrays live in `pool`. */
DIF_NODISCARD dif_status dif_eigen(dif_ctx *ctx, dif_pool *pool, const dif_eigenproblem *problem,
                                   dif_eigenpairs *out);

/* The parts of dif_eigen. The routes go on to the end of a repeated eigenvalue, where they can. */

DIF_NODISCARD dif_status dif_eigen_dense(dif_ctx *ctx, dif_pool *pool,
                                         const dif_eigenproblem *problem, dif_eigenpairs *out);
/* Iterates on `width` vectors: whole panels, and more than problem->count. */
DIF_NODISCARD dif_status dif_eigen_iterate(dif_ctx *ctx, dif_pool *pool,
                                           const dif_eigenproblem *problem, size_t width,
                                           dif_eigenpairs *out);

#define DIF_LOOSEST_EIGEN_TOLERANCE 1e-5
#define DIF_SPECTRUM_TOO_WIDE                                                                      \
    "the eigenvalues lie too many orders of magnitude apart; leave out the smallest weights"

/* Where the run of values equal to values[at] ends, among `count` sorted ones. */
size_t dif_eigen_repeats_end(const double *values, size_t count, size_t at);

/* Replaces a small positive semidefinite matrix, of which the upper triangle is read, with its
 * eigenvectors, by falling eigenvalue. If it is nearly diagonal, small eigenvalues keep their
 * digits beside large ones. */
DIF_NODISCARD dif_status dif_eigen_small(dif_ctx *ctx, double *matrix, size_t order,
                                         double *values);

#endif
