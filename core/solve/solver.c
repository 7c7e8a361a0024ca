#include "core/solve/solver.h"

#include "core/simd/operations.h"
#include "core/solve/pcg.h"

/* Graphs this small are factored at once: no choice could save more than a few milliseconds. */
enum { SMALL_GRAPH_NODES = 1024, SMALL_GRAPH_EDGES = 16384 };
/* Nested dissection is tried if factoring in minimum degree's order would cost this many times as
 * much as dissecting. On 3-D meshes and k-NN graphs it makes the first solve 1.6 to 3 times faster.
 */
enum { DISSECTION_WORTH = 4 };
enum { PAST_AND_FUTURE = 2 }; /* As many jobs are expected as there have been. */

struct dif_solver {
    dif_pool pool;
    dif_system system;
    dif_method method;
    dif_work iterative_work[2]; /* For one vector, and for a panel. */
    _Atomic(dif_factor *) factor;
    _Atomic(dif_pcg *) pcg;
    /* The work of iteration in finished jobs, and in the current one. A job is one solve, or all
     * those announced together. */
    atomic_uint_fast64_t earlier_work, current_work;
    atomic_int_fast64_t solves_left;       /* Of the current job, if positive. */
    atomic_bool busy;                      /* Held while building either method; guards the rest. */
    dif_ordering by_degree, by_dissection; /* Each is found when first needed. */
    size_t refused_limit;                  /* The budget that last proved too small for a factor. */
};

dif_status dif_solver_new(dif_ctx *ctx, dif_pool *pool, const dif_system *system, dif_method method,
                          dif_solver **out) {
    if (!(system->alpha * system->graph->total_degree < 1e290))
        return dif_fail(ctx, DIF_INVALID,
                        "alpha (%g) times the total weight (%g) is too large; scale either down",
                        system->alpha, system->graph->total_degree);
    DIF_NEW(ctx, dif_solver, solver);
    solver->system = *system;
    solver->method = method;
    solver->iterative_work[0] = dif_pcg_work(ctx, system, 1);
    solver->iterative_work[1] = dif_pcg_work(ctx, system, DIF_LANES);
    *out = dif_adopt(pool, &solver);
    return DIF_OK;
}

static bool starts_direct(const dif_solver *solver) {
    const dif_graph *graph = solver->system.graph;
    bool small = graph->nodes <= SMALL_GRAPH_NODES && graph->edges <= SMALL_GRAPH_EDGES;
    return solver->method == DIF_DIRECT || (solver->method == DIF_AUTO && small);
}

/* The expected size of a factor, and the work of the ordering that it still needs. */
typedef struct {
    dif_factor_size size;
    dif_work ordering;
} forecast;

static forecast before_ordering(const dif_graph *graph) {
    return (forecast){dif_guess_factor(dif_size_of(graph)),
                      dif_cost_minimum_degree(dif_size_of(graph))};
}

/* The forecast once minimum degree has run. `ordering` is 0 unless dissection is worth trying. */
static forecast after_ordering(const dif_solver *solver) {
    dif_factor_size size = solver->by_degree.size;
    dif_work dissection = dif_cost_dissection(dif_size_of(solver->system.graph));
    if (dif_cost_factor(size) < DISSECTION_WORTH * dissection) return (forecast){size, 0};
    return (forecast){dif_guess_dissected(size), dissection};
}

static dif_status order_by_degree(dif_ctx *ctx, dif_solver *solver) {
    if (solver->by_degree.node_at) return DIF_OK;
    return dif_order(ctx, &solver->pool, solver->system.graph, DIF_MINIMUM_DEGREE,
                     &solver->by_degree);
}

/* Whether the factor would have cost less than this much iteration, with its solves. */
static bool would_pay(const dif_solver *solver, forecast way, dif_work iterating, int width) {
    double solves = iterating / solver->iterative_work[width > 1];
    return way.ordering + dif_cost_factor(way.size) +
               solves * dif_cost_substitution(way.size, width) <=
           iterating;
}

/* Factors if `needed`, or if the iteration in earlier jobs and `panels` more would cost more. Each
 * ordering gives a better forecast, so the question is asked again after it. */
static dif_status consider_factoring(dif_ctx *ctx, dif_solver *solver, bool needed, double panels,
                                     int width) {
    const dif_graph *graph = solver->system.graph;
    dif_work iterating =
        PAST_AND_FUTURE * (double)solver->earlier_work + panels * solver->iterative_work[width > 1];
    if (width > 1)
        iterating /= ctx->threads; /* Panels use all threads, but an ordering only one. */
    if (!needed && !solver->by_degree.node_at &&
        !would_pay(solver, before_ordering(graph), iterating, width))
        return DIF_OK;
    DIF_TRY(order_by_degree(ctx, solver));
    forecast next = after_ordering(solver);
    if (next.ordering > 0 && !solver->by_dissection.node_at) {
        if (!needed && !would_pay(solver, next, iterating, width)) return DIF_OK;
        DIF_TRY(dif_require_memory(ctx, dif_factor_bytes(next.size)));
        DIF_TRY(
            dif_order(ctx, &solver->pool, graph, DIF_NESTED_DISSECTION, &solver->by_dissection));
    }
    const dif_ordering *best = &solver->by_degree;
    if (next.ordering > 0 && solver->by_dissection.size.flops < best->size.flops)
        best = &solver->by_dissection;
    if (!needed && !would_pay(solver, (forecast){best->size, 0}, iterating, width)) return DIF_OK;
    dif_factor *factor = NULL;
    DIF_TRY(dif_factor_new(ctx, &solver->pool, &solver->system, best, &factor));
    solver->factor = factor;
    if (!graph->routes) return DIF_OK;
    graph->routes->factorizations++;
    graph->routes->factor_entries = factor->entries;
    graph->routes->ordering =
        best->method == DIF_MINIMUM_DEGREE ? "minimum_degree" : "nested_dissection";
    return DIF_OK;
}

static dif_status choose_while_busy(dif_ctx *ctx, dif_solver *solver, bool needed, double panels,
                                    int width) {
    if (solver->factor) return DIF_OK;
    bool optional = solver->method == DIF_AUTO && !needed;
    if (needed || solver->method == DIF_DIRECT ||
        (optional && solver->refused_limit != ctx->budget->limit)) {
        dif_status status =
            consider_factoring(ctx, solver, needed || starts_direct(solver), panels, width);
        if (status != DIF_BUDGET || !optional) DIF_TRY(status);
        if (status == DIF_BUDGET) solver->refused_limit = ctx->budget->limit;
    }
    if (solver->factor || solver->pcg) return DIF_OK;
    dif_pcg *pcg = NULL;
    DIF_TRY(dif_pcg_new(ctx, &solver->pool, &solver->system, &pcg));
    solver->pcg = pcg;
    return DIF_OK;
}

/* Builds a factor or sets up PCG. While another thread factors, this one goes on iterating. */
static dif_status choose(dif_ctx *ctx, dif_solver *solver, bool needed, double panels, int width) {
    while (!solver->factor) {
        if (!atomic_exchange(&solver->busy, true)) {
            dif_status status = choose_while_busy(ctx, solver, needed, panels, width);
            solver->busy = false;
            return status;
        }
        if (solver->pcg && !needed) break;
        DIF_TRY(dif_poll(ctx));
        dif_os_sleep_briefly();
    }
    return DIF_OK;
}

static void end_job(dif_solver *solver) {
    solver->earlier_work += atomic_exchange(&solver->current_work, 0);
}

dif_status dif_solver_expect(dif_ctx *ctx, dif_solver *solver, double panels, int width) {
    if (!solver->factor && panels > (double)solver->solves_left) {
        end_job(solver);
        solver->solves_left = (int64_t)DIF_MIN(panels, INT32_MAX);
    }
    DIF_TRY(choose(ctx, solver, false, panels, width));
    ctx->has_iterated |= !solver->factor;
    return DIF_OK;
}

static dif_work direct_work(forecast way, double panels) {
    return way.ordering + dif_cost_factor(way.size) +
           panels * dif_cost_substitution(way.size, DIF_LANES);
}

dif_status dif_solver_factor_if_cheaper(dif_ctx *ctx, dif_solver *solver, double panels,
                                        dif_work rival, bool *has_factored) {
    forecast first = before_ordering(solver->system.graph);
    *has_factored = false;
    if (solver->method == DIF_ITERATIVE || direct_work(first, panels) > rival) return DIF_OK;
    dif_status status = order_by_degree(ctx, solver);
    if (status == DIF_OK && direct_work(after_ordering(solver), panels) > rival) return DIF_OK;
    if (status == DIF_OK) status = choose(ctx, solver, true, 0, DIF_LANES);
    *has_factored = status == DIF_OK;
    return status == DIF_BUDGET ? DIF_OK : status;
}

typedef struct {
    dif_solver *solver;
    int width;
    dif_work work;
} watched_solve;

/* Adds up PCG's work, and ends the solve once that has led to a factor. Only what is left of the
 * job counts: a factor made near its end would take longer than finishing it. */
static dif_status count_work(dif_ctx *ctx, void *watcher, dif_work work) {
    watched_solve *solve = watcher;
    solve->work += work;
    int64_t left = solve->solver->solves_left;
    double panels =
        (double)DIF_MAX(left, 1) * solve->work / solve->solver->iterative_work[solve->width > 1];
    DIF_TRY(choose(ctx, solve->solver, false, panels, solve->width));
    return solve->solver->factor ? DIF_NUMERIC : DIF_OK;
}

dif_status dif_solver_solve(dif_ctx *ctx, dif_solver *solver, const dif_solve *solve) {
    dif_panel x = solve->panel;
    size_t n = solver->system.graph->nodes;
    if (ctx->keeps_iterating && solver->pcg)
        return dif_pcg_solve(ctx, solver->pcg, solve, NULL, NULL);
    DIF_TRY(dif_solver_expect(ctx, solver, 1, x.width));
    if (!solver->factor) {
        watched_solve watched = {solver, x.width, 0};
        dif_status status = dif_pcg_solve(ctx, solver->pcg, solve, count_work, &watched);
        solver->current_work += (uint64_t)watched.work;
        if (--solver->solves_left <= 0) end_job(solver);
        if (status != DIF_NUMERIC || solver->method == DIF_ITERATIVE) return status;
        DIF_TRY(choose(ctx, solver, true, 1, x.width));
    }
    const dif_panel_loops *panels = dif_panels(ctx, x.width);
    if (solve->in) panels->gather(n, x.values, NULL, solve->in, x.values);
    DIF_TRY(dif_factor_solve(ctx, solver->factor, x));
    if (solve->out) panels->gather(n, x.values, NULL, solve->out, x.values);
    return DIF_OK;
}

const dif_system *dif_solver_system(const dif_solver *solver) {
    return &solver->system;
}

const dif_factor *dif_solver_factor(const dif_solver *solver) {
    return solver->factor;
}

const dif_matrix *dif_solver_matrix(const dif_solver *solver) {
    const dif_pcg *pcg = solver->pcg;
    return pcg && !solver->factor ? &pcg->level.matrix : NULL;
}

bool dif_solver_is_direct(const dif_solver *solver) {
    return solver->factor || (!solver->pcg && starts_direct(solver));
}

dif_work dif_solver_work(const dif_solver *solver, int width) {
    const dif_factor *factor = solver->factor;
    if (!factor) return solver->iterative_work[width > 1];
    return dif_cost_substitution(
        (dif_factor_size){(double)solver->system.graph->nodes, (double)factor->entries, 0}, width);
}
