/* cost.h: the cost model. Every choice between methods, and of how many threads to use, compares
 * numbers from here, so no choice depends on a clock.
 *
 * One unit of work is one double handled in a vectorized pass over an array. Only the ratios
 * between the estimates matter, and only to within a factor of two or so. */
#ifndef DIF_COST_H
#define DIF_COST_H

typedef double dif_work;

/* Less than this does not repay starting a thread. */
static constexpr double DIF_WORK_FOR_A_THREAD = 5e5;
/* More than this is long enough for a user to notice: it shows progress, and can be interrupted. */
static constexpr double DIF_NOTICEABLE_WORK = 3e8;

/* The basic steps: values in a vectorized pass; values converted or tested one by one; reads or
 * writes at unpredictable places; and floating-point operations of a dense matrix product. */
static inline dif_work dif_cost_streamed(double values) {
    return values;
}
static inline dif_work dif_cost_scalar(double values) {
    return 3 * values;
}
static inline dif_work dif_cost_scattered(double accesses) {
    return 15 * accesses;
}
static inline dif_work dif_cost_flops(double flops) {
    return flops / 20;
}

dif_work dif_cost_sort(double items);
dif_work dif_cost_query(double candidates); /* One search, besides diffusing its query. */

/* What the estimates below need to know of a graph. */
typedef struct {
    double nodes, edges;
    double cycles;  /* The edges beyond a spanning forest. */
    double breadth; /* The largest level of a breadth-first search. */
} dif_graph_size;

/* What they need to know of a Cholesky factor. */
typedef struct {
    double nodes, entries, flops;
} dif_factor_size;

/* `width` is the number of vectors that are worked on together. */
dif_work dif_cost_product(dif_graph_size graph, int width);
dif_work dif_cost_pcg_step(dif_graph_size graph, int width);
dif_work dif_cost_pcg_round(dif_graph_size graph, int width); /* Besides its steps. */
dif_work dif_cost_coarsening(dif_graph_size graph);
dif_work dif_cost_multigrid_step(dif_graph_size graph, int width);
/* To gain so many digits, coarsening included. */
dif_work dif_cost_multigrid(dif_graph_size graph, double digits, int width);
/* One solve, with the better of Gauss-Seidel and multigrid. */
dif_work dif_cost_pcg(dif_graph_size graph, double condition_number, int width);

dif_work dif_cost_minimum_degree(dif_graph_size graph);
dif_work dif_cost_dissection(dif_graph_size graph);
/* For a graph that has not been ordered yet. It errs on the small side. */
dif_factor_size dif_guess_factor(dif_graph_size graph);
dif_factor_size dif_guess_dissected(dif_factor_size by_degree); /* Where dissection helps. */
dif_work dif_cost_factor(dif_factor_size factor);
dif_work dif_cost_substitution(dif_factor_size factor, int width); /* One solve with it. */

dif_work dif_cost_full_spectrum(double nodes);
dif_work dif_cost_jacobi(double nodes); /* The same by Jacobi rotations. */

#endif
