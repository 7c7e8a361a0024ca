#include "core/solve/eigen_route.h"

#include "core/graph/operator.h"
#include "core/simd/kernels.h"
#include "core/solve/gradients.h"
#include "core/solve/lanczos.h"

#include <math.h>

enum { TYPICAL_SOLVES = 20, ORDERINGS_WORTH_TRYING = 4 };
static const double BLOCK_SHARE = 0.5; /* A step of Lanczos, beside the solve of a panel. */

/* On a mesh with d dimensions, the k-th of n eigenvalues is near (k / n)^(2 / d) of the bound. */
double dif_eigen_expected_degree(const dif_eigen_route *route) {
    const dif_graph *graph = route->problem->graph;
    double n = (double)graph->nodes;
    double dimensions = log(n) / log((double)graph->depth);
    return 10 * pow(n / (double)route->width, 1 / dimensions);
}

static double panels(const dif_eigen_route *route) {
    return (double)route->width / DIF_LANES;
}

static dif_status predict_direct(dif_ctx *ctx, dif_eigen_route *route, const dif_system *system) {
    double n = (double)system->graph->nodes;
    double breadth = (double)system->graph->breadth;
    /* Narrow levels are small separators, which tell the fill well enough to spare an ordering. */
    dif_ordering ordering = {system->graph->nodes, .entries = 4 * n * log2(breadth + 1),
                             .flops = 20 * n * breadth};
    DIF_SCRATCH(scratch);
    dif_status status =
        breadth * breadth > 16 * n ? dif_ordering_init(ctx, &scratch, system, &ordering) : DIF_OK;
    route->direct_seconds = INFINITY;
    if (status != DIF_OK) return status == DIF_BUDGET ? DIF_OK : status;
    double solve = 1.2e-9 * (ordering.entries + 30 * n);
    double solves = dif_lanczos_suits(route->problem)
                        ? BLOCK_SHARE * dif_lanczos_solves(route->problem)
                        : TYPICAL_SOLVES * panels(route);
    route->direct_seconds =
        dif_ordering_seconds(system->graph) + dif_factor_seconds(&ordering) + solves * solve;
    return DIF_OK;
}

dif_status dif_eigen_solves_pay(dif_ctx *ctx, dif_eigen_route *route, double degree, bool *pay) {
    const dif_eigenproblem *problem = route->problem;
    dif_system system = {problem->graph, NULL, 1};
    double products = degree * panels(route) * dif_product_seconds(problem->graph, DIF_PANEL);
    double iterative =
        TYPICAL_SOLVES * panels(route) * dif_gradients_seconds(ctx, &system, DIF_LANES);
    *pay = false;
    if (problem->largest) return DIF_OK;
    if (products < ORDERINGS_WORTH_TRYING * dif_ordering_seconds(problem->graph)) return DIF_OK;
    if (route->direct_seconds == 0) DIF_TRY(predict_direct(ctx, route, &system));
    if (route->direct_seconds < DIF_MIN(products, iterative)) {
        DIF_TRY(dif_solver_expect(ctx, problem->solver, 1e30, DIF_LANES));
        *pay = route->has_factor = dif_solver_factor(problem->solver) != NULL;
    }
    *pay |= iterative < products;
    return DIF_OK;
}
