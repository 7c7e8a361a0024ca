#include "core/base/cost.h"

#include <math.h>

/* A sparse product with a panel costs as much as this many with single vectors. */
static constexpr double PANEL_ENTRY = 6;
static constexpr double USUAL_DIGITS = 10;     /* That a solve must gain. */
static constexpr double LIBRARY_START = 15000; /* Scattered accesses of the smallest analysis. */

dif_work dif_cost_sort(double items) {
    return dif_cost_scattered(items * log2(items + 1));
}

dif_work dif_cost_query(double candidates) {
    return dif_cost_scattered(1000) + dif_cost_scalar(candidates);
}

dif_work dif_cost_product(dif_graph_size graph, int width) {
    return (width == 1 ? 1 : PANEL_ENTRY) * (2 * graph.edges + 2 * graph.nodes);
}

dif_work dif_cost_pcg_step(dif_graph_size graph, int width) {
    graph.nodes *= 2; /* A step also updates several vectors. */
    return 1.1 * dif_cost_product(graph, width);
}

dif_work dif_cost_pcg_round(dif_graph_size graph, int width) {
    return dif_cost_product((dif_graph_size){.nodes = 30 * graph.nodes, .edges = graph.edges},
                            width);
}

dif_work dif_cost_coarsening(dif_graph_size graph) {
    return dif_cost_scattered(8 * graph.nodes + 4 * graph.edges);
}

dif_work dif_cost_multigrid_step(dif_graph_size graph, int width) {
    graph.nodes *= 2; /* For moving vectors between the levels. */
    return 2.5 * dif_cost_pcg_step(graph, width);
}

dif_work dif_cost_multigrid(dif_graph_size graph, double digits, int width) {
    return dif_cost_coarsening(graph) + 3 * digits * dif_cost_multigrid_step(graph, width);
}

dif_work dif_cost_pcg(dif_graph_size graph, double condition_number, int width) {
    dif_work gauss_seidel = 5 * sqrt(condition_number) * dif_cost_pcg_step(graph, width);
    return dif_cost_pcg_round(graph, width) +
           fmin(gauss_seidel, dif_cost_multigrid(graph, USUAL_DIGITS, width));
}

/* About linear on meshes, and cheaper the narrower they are. On expanders, whose levels are wide,
 * it builds huge cliques. */
dif_work dif_cost_minimum_degree(dif_graph_size graph) {
    double visits = 2 * log2(graph.breadth + 2) * (graph.nodes + graph.cycles);
    return dif_cost_scattered(LIBRARY_START + visits) + graph.cycles * graph.breadth / 15;
}

dif_work dif_cost_dissection(dif_graph_size graph) {
    return dif_cost_scattered((36 * graph.nodes + 4 * graph.edges) * log2(graph.nodes + 1));
}

/* A breadth-first level separates the graph. The first terms are those of nested dissection on a
 * plane with such separators, and the second those of one dense block a third of that size. */
dif_factor_size dif_guess_factor(dif_graph_size graph) {
    double separator = fmin(graph.breadth, graph.cycles);
    double dense = separator / 3;
    return (dif_factor_size){graph.nodes, 4 * graph.nodes * log2(separator + 1) + dense * dense / 2,
                             20 * graph.nodes * separator + dense * dense * dense / 3};
}

dif_factor_size dif_guess_dissected(dif_factor_size by_degree) {
    return (dif_factor_size){by_degree.nodes, by_degree.entries / 2, by_degree.flops / 4};
}

dif_work dif_cost_factor(dif_factor_size factor) {
    return dif_cost_flops(factor.flops) + dif_cost_scattered(factor.entries + 30 * factor.nodes);
}

dif_work dif_cost_substitution(dif_factor_size factor, int width) {
    return (width == 1 ? 2 : 4.5) * (factor.entries + 12 * factor.nodes);
}

dif_work dif_cost_full_spectrum(double nodes) {
    return dif_cost_flops(7 * nodes * nodes * nodes) + dif_cost_scattered(22 * nodes * nodes);
}

dif_work dif_cost_jacobi(double nodes) {
    return dif_cost_streamed(10 * nodes * nodes * nodes);
}
