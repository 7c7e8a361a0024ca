#include "core/solve/solver.h"

#include "core/simd/kernels.h"
#include "core/solve/gradients.h"

#include <time.h>

/* Graphs this small are factored at once: no choice could save more than a few milliseconds. */
enum { SMALL_GRAPH_NODES = 1024, SMALL_GRAPH_EDGES = 16384 };

struct dif_solver {
    dif_pool pool;
    dif_system system;
    dif_method method;
    atomic_size_t *factorizations;
    double iterative_seconds[2]; /* By shape. */
    _Atomic(dif_factor *) factor;
    _Atomic(dif_gradients *) gradients;
    atomic_uint_fast64_t rent_nanoseconds;
    atomic_bool busy; /* Held while building either method; guards the rest. */
    dif_ordering ordering;
    size_t refused_limit; /* The budget that last proved too small for a factor. */
};

dif_status dif_solver_new(dif_ctx *ctx, const dif_system *system, dif_method method,
                          atomic_size_t *factorizations, dif_solver **out) {
    *out = NULL;
    if (!(system->alpha * system->graph->total_degree < 1e290))
        return dif_fail(ctx, DIF_INVALID,
                        "alpha (%g) times the total weight (%g) is too large; scale either down",
                        system->alpha, system->graph->total_degree);
    DIF_TRY(dif_object_new(ctx, sizeof **out, out));
    dif_solver *solver = *out;
    solver->system = *system;
    solver->method = method;
    solver->factorizations = factorizations;
    solver->iterative_seconds[DIF_SINGLE] = dif_gradients_seconds(ctx, system, 1);
    solver->iterative_seconds[DIF_PANEL] = dif_gradients_seconds(ctx, system, DIF_LANES);
    return DIF_OK;
}

void dif_solver_free(dif_solver *solver) {
    if (!solver) return;
    dif_factor_free(solver->factor);
    dif_gradients_free(solver->gradients);
    dif_pool_free(&solver->pool);
}

static double direct_seconds(double entries, size_t nodes, int width) {
    return (width == 1 ? 0.6e-9 : 1.4e-9) * (entries + 12 * (double)nodes);
}

static bool starts_direct(const dif_solver *solver) {
    const dif_graph *graph = solver->system.graph;
    bool small = graph->nodes <= SMALL_GRAPH_NODES && graph->edges <= SMALL_GRAPH_EDGES;
    return solver->method == DIF_DIRECT || (solver->method == DIF_AUTO && small);
}

/* A factor whose dense block is a third of the widest breadth-first level. */
static dif_ordering guess_ordering(const dif_graph *graph) {
    double dense =
        (double)DIF_MIN(graph->breadth, graph->edges + graph->components - graph->nodes) / 3;
    return (dif_ordering){graph->nodes, .entries = dense * dense / 2,
                          .flops = dense * dense * dense / 3};
}

/* What a factor would gain, after its own cost, on `stake` seconds of iteration. */
static double profit(const dif_solver *solver, const dif_ordering *ordering, double stake,
                     int width) {
    double direct = direct_seconds(ordering->entries, ordering->nodes, width);
    return stake * (1 - direct / solver->iterative_seconds[dif_shape(width)]) -
           dif_factor_seconds(ordering);
}

/* Factors if `needed`, or if the rent so far and `panels` more would pay for it. */
static dif_status buy_factor(dif_ctx *ctx, dif_solver *solver, bool needed, double panels,
                             int width) {
    double iterative = solver->iterative_seconds[dif_shape(width)];
    double rent = 1e-9 * (double)solver->rent_nanoseconds;
    /* Panels are solved on all threads, but an ordering is found on one. */
    double stake = (rent + panels * iterative) / (width > 1 ? ctx->threads : 1);
    if (!solver->ordering.node_at) {
        const dif_graph *graph = solver->system.graph;
        dif_ordering guess = guess_ordering(graph);
        if (!needed && profit(solver, &guess, stake, width) < dif_ordering_seconds(graph))
            return DIF_OK;
        DIF_TRY(dif_ordering_init(ctx, &solver->pool, &solver->system, &solver->ordering));
    }
    if (!needed && profit(solver, &solver->ordering, stake, width) < 0) return DIF_OK;
    dif_factor *factor = NULL;
    DIF_TRY(dif_factor_new(ctx, &solver->system, &solver->ordering, &factor));
    solver->factor = factor;
    if (solver->factorizations) ++*solver->factorizations;
    return DIF_OK;
}

static dif_status choose_while_busy(dif_ctx *ctx, dif_solver *solver, bool needed, double panels,
                                    int width) {
    if (solver->factor) return DIF_OK;
    bool optional = solver->method == DIF_AUTO && !needed;
    if (needed || solver->method == DIF_DIRECT ||
        (optional && solver->refused_limit != ctx->budget->limit)) {
        dif_status status = buy_factor(ctx, solver, needed || starts_direct(solver), panels, width);
        if (status != DIF_BUDGET || !optional) DIF_TRY(status);
        if (status == DIF_BUDGET) solver->refused_limit = ctx->budget->limit;
    }
    if (solver->factor || solver->gradients) return DIF_OK;
    dif_gradients *gradients = NULL;
    DIF_TRY(dif_gradients_new(ctx, &solver->system, &gradients));
    solver->gradients = gradients;
    return DIF_OK;
}

/* Leaves a factor or gradients ready. While another thread factors, this one goes on iterating. */
static dif_status choose(dif_ctx *ctx, dif_solver *solver, bool needed, double panels, int width) {
    while (!solver->factor) {
        if (!atomic_exchange(&solver->busy, true)) {
            dif_status status = choose_while_busy(ctx, solver, needed, panels, width);
            solver->busy = false;
            return status;
        }
        if (solver->gradients && !needed) break;
        DIF_TRY(dif_poll(ctx));
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
    }
    return DIF_OK;
}

dif_status dif_solver_expect(dif_ctx *ctx, dif_solver *solver, double panels, int width) {
    DIF_TRY(choose(ctx, solver, false, panels, width));
    ctx->has_iterated |= !solver->factor;
    return DIF_OK;
}

typedef struct {
    dif_solver *solver;
    int width;
} renter;

static dif_status pay_rent(dif_ctx *ctx, void *watcher, double seconds) {
    const renter *who = watcher;
    who->solver->rent_nanoseconds += (uint64_t)(1e9 * seconds);
    DIF_TRY(choose(ctx, who->solver, false, 0, who->width));
    return who->solver->factor ? DIF_NUMERIC : DIF_OK; /* Ends the iteration. */
}

dif_status dif_solver_solve(dif_ctx *ctx, dif_solver *solver, const dif_solve *solve) {
    dif_panel x = solve->panel;
    size_t n = solver->system.graph->nodes;
    if (ctx->keeps_iterating && solver->gradients)
        return dif_gradients_solve(ctx, solver->gradients, solve, NULL, NULL);
    DIF_TRY(dif_solver_expect(ctx, solver, 1, x.width));
    if (!solver->factor) {
        renter who = {solver, x.width};
        dif_status status = dif_gradients_solve(ctx, solver->gradients, solve, pay_rent, &who);
        if (status != DIF_NUMERIC || solver->method == DIF_ITERATIVE) return status;
        DIF_TRY(choose(ctx, solver, true, 1, x.width));
    }
    const dif_panel_kernels *panels = ctx->kernels->panel[dif_shape(x.width)];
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
    const dif_gradients *gradients = solver->gradients;
    return gradients && !solver->factor ? &gradients->matrix : NULL;
}

bool dif_solver_is_direct(const dif_solver *solver) {
    return solver->factor || (!solver->gradients && starts_direct(solver));
}

double dif_solver_seconds(const dif_solver *solver, int width) {
    const dif_factor *factor = solver->factor;
    return factor ? direct_seconds((double)factor->entries, solver->system.graph->nodes, width)
                  : solver->iterative_seconds[dif_shape(width)];
}

size_t dif_solver_bytes(const dif_solver *solver) {
    const dif_factor *factor = solver->factor;
    const dif_gradients *gradients = solver->gradients;
    return solver->pool.bytes + (factor ? factor->pool.bytes : 0) +
           (gradients ? gradients->pool.bytes : 0);
}
