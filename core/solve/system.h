/* system.h: the one kind of linear system we solve, M = diag(mass) + alpha (D - A). */
#ifndef DIF_SYSTEM_H
#define DIF_SYSTEM_H

#include "core/base/vector.h"
#include "core/graph/graph.h"

/* Borrows the graph and the masses. */
typedef struct {
    const dif_graph *graph;
    /* Positive; or NULL for 0, which makes M singular. Right-hand sides must then sum to 0 on each
     * component, and solutions are fixed only up to a constant on each. A factor also takes
     * masses of which only some are 0. */
    const double *mass;
    double alpha; /* Positive. */
} dif_system;

static inline double dif_system_mass(const dif_system *system, size_t node) {
    return system->mass ? system->mass[node] : 0;
}

/* A result y for input x may be off by relative·‖y‖₂ + absolute·‖x‖₂. Where M is singular,
 * the error is spread evenly: a difference of two potentials has at most that over ‖out‖₂. */
typedef struct {
    double relative, absolute;
} dif_accuracy;

/* The least `absolute` error that may be asked for; rounding allows little better. */
static constexpr double DIF_ROUNDING = 1e-13;

/* y = diag(out) M⁻¹ diag(in) x, in place. NULL stands for the identity. */
typedef struct {
    dif_panel panel; /* Rows past the graph's nodes are left alone. */
    const double *in, *out;
    dif_accuracy accuracy;
    /* If positive, iteration shrinks the residual by this factor and proves nothing: for a caller
     * that bounds the error itself. */
    double rough_gain;
    /* For one unit of current between two nodes, without masses or scalings: only the voltage
     * between those two need be accurate, and `relative` refers to it. Its error is quadratic in
     * the residual, which halves the work. */
    bool for_resistance;
} dif_solve;

#endif
