/* bottlenecks.h: rough sizes of the smallest eigenvalues, where weights lie far apart.
 *
 * A cluster that hangs on the rest by light edges gives an eigenvalue of about their weight over
 * its mass. Single linkage, from the heaviest edge down, finds such clusters at every scale. */
#ifndef DIF_EIGEN_BOTTLENECKS_H
#define DIF_EIGEN_BOTTLENECKS_H

#include "core/eigen/problem.h"

/* Writes `count` estimates, rising; there must be that many positive eigenvalues. They are rarely
 * too small, but can be far too large. O(edges + nodes). */
[[nodiscard]] dif_status dif_estimate_eigenvalues(dif_ctx *ctx, const dif_eigenproblem *problem,
                                                  size_t count, double *estimates);

#endif
