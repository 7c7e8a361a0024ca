/* problem.h: the input and output of every eigensolver. If the last eigenvalue wanted is repeated,
 * a solver also returns the further copies that it has found. */
#ifndef DIF_EIGEN_PROBLEM_H
#define DIF_EIGEN_PROBLEM_H

#include "core/solve/solver.h"

#include <math.h>

typedef struct {
    const dif_graph *graph;
    const double *mass; /* S */
    dif_solver *solver; /* Of D - A; asked for its factor where that saves time. */
    size_t count;       /* At most nodes - components. */
    bool largest;
    double tolerance;
    bool needs_digits; /* Of tiny eigenvalues, which rules out products. */
    double shift;      /* Usually 0. Otherwise the solver is of S + (D - A) / shift. */
} dif_eigenproblem;

typedef struct {
    size_t count;
    double *values;     /* From the chosen end inwards. */
    double *vectors;    /* Orthonormal, one after another, in node order. */
    double resolution;  /* Smaller eigenvalues may have lost digits. */
    bool is_shifted;    /* Then a smaller shift would give those digits. */
    const char *method; /* For diff_info. */
} dif_eigenpairs;

static constexpr double DIF_LOOSEST_EIGEN_TOLERANCE = 1e-5;
#define DIF_SPECTRUM_TOO_WIDE                                                                      \
    "the eigenvalues lie too many orders of magnitude apart; leave out the smallest weights"

/* The index after the last of the sorted values that equals values[at] up to rounding.
 */
static inline size_t dif_eigen_repeats_end(const double *values, size_t count, size_t at) {
    size_t end = at + 1;
    while (end < count && fabs(values[end] - values[at]) <= 1e-9 * values[at]) end++;
    return end;
}

#endif
