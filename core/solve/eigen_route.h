/* eigen_route.h: whether the eigensolver should go on multiplying by the Laplacian or invert it. */
#ifndef DIF_EIGEN_ROUTE_H
#define DIF_EIGEN_ROUTE_H

#include "core/solve/eigen.h"

typedef struct {
    const dif_eigenproblem *problem;
    size_t width;
    double direct_seconds; /* 0 until predicted. */
    bool has_factor;       /* Whether the route has asked for one, and got it. */
} dif_eigen_route;

/* A guess, from the graph's shape alone, at the products that each vector will need. */
double dif_eigen_expected_degree(const dif_eigen_route *route);

/* Whether solves would cost less than `degree` more products; if so, readies the solver. */
DIF_NODISCARD dif_status dif_eigen_solves_pay(dif_ctx *ctx, dif_eigen_route *route, double degree,
                                              bool *pay);

#endif
