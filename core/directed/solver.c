#include "core/directed/solver.h"

#include "core/directed/lu.h"
#include "core/simd/operations.h"

/* Large blocks with no more than this between them are factored at once, in a few milliseconds. */
enum { FEW_NODES = 1024, FEW_EDGES = 8192 };
enum { DISSECTION_WORTH = 4, ROWS_BETWEEN_POLLS = 16384 };
static constexpr double LARGEST_ALPHA = 1e200;
static constexpr double MOST_EXPECTED_SWEEPS = 200;

struct dif_directed_solver {
    dif_pool pool;
    dif_directed_system system;
    dif_method method;
    dif_strong_components strong;
    size_t small_nodes, large_nodes, large_edges, largest; /* Of the blocks. */
    _Atomic(dif_equations *) equations[2];                 /* Of M and Mᵀ. */
    _Atomic(dif_lu *) small_lu;
    _Atomic(dif_lu *) large_lu;
    /* One solve of a single vector at a time may use this workspace. Fresh memory would cost a
     * fifth of its time in page faults. */
    atomic_bool is_workspace_taken;
    dif_pool *workspace_pool;
    double *workspace;
    atomic_uint_fast64_t work_so_far; /* Of iteration. */
    atomic_bool busy;                 /* Held while building anything; guards the rest. */
    dif_graph_size pattern_size;      /* Of the large blocks; 0 until it is needed. */
    dif_ordering ordering;
    bool has_dissected;
    size_t refused_limit; /* The budget that last proved too small for their factor. */
};

dif_status dif_directed_solver_new(dif_ctx *ctx, dif_pool *pool, const dif_directed_system *system,
                                   dif_method method, dif_directed_solver **out) {
    const dif_graph *graph = system->graph;
    if (!(system->alpha <= LARGEST_ALPHA))
        return dif_fail(ctx, DIF_INVALID,
                        "alpha is %g, over the limit of 1e200 on a directed graph; use a smaller "
                        "alpha, or a restart of at least 1e-199",
                        system->alpha);
    DIF_NEW(ctx, dif_directed_solver, solver);
    solver->system = *system;
    solver->method = method;
    DIF_TRY(dif_subpool_new(ctx, &solver->pool, &solver->workspace_pool));
    DIF_TRY(dif_strong_components_init(ctx, &solver->pool, graph, &solver->strong));
    for (size_t node = 0; node < graph->nodes; node++) {
        size_t size = dif_strong_size(&solver->strong, (size_t)solver->strong.component[node]);
        solver->largest = DIF_MAX(solver->largest, size);
        solver->small_nodes += size > 1 && size <= DIF_SMALL_BLOCK;
        if (size <= DIF_SMALL_BLOCK) continue;
        solver->large_nodes++;
        solver->large_edges += (size_t)(graph->start[node + 1] - graph->start[node]);
    }
    *out = dif_adopt(pool, &solver);
    return DIF_OK;
}

static bool starts_direct(const dif_directed_solver *solver) {
    bool is_quick = solver->large_nodes <= FEW_NODES && solver->large_edges <= FEW_EDGES;
    return solver->method == DIF_DIRECT || (solver->method == DIF_AUTO && is_quick);
}

static dif_work iterative_work(const dif_directed_solver *solver, int width) {
    double sweeps = fmin(6 + 5 * sqrt(solver->system.alpha), MOST_EXPECTED_SWEEPS);
    return sweeps *
           dif_bicgstab_sweep_work((double)solver->large_nodes, (double)solver->large_edges, width);
}

static dif_status factor_small_blocks(dif_ctx *ctx, dif_directed_solver *solver) {
    dif_block_pattern pattern = {0};
    dif_ordering ordering;
    dif_lu *lu = NULL;
    DIF_SCRATCH(scratch);
    DIF_TRY(dif_block_pattern_init(ctx, &scratch, solver->system.graph, &solver->strong, false,
                                   &pattern));
    DIF_TRY(dif_order(ctx, &scratch, pattern.graph, DIF_MINIMUM_DEGREE, &ordering));
    DIF_TRY(
        dif_lu_new(ctx, &solver->pool, &solver->system, &solver->strong, &pattern, &ordering, &lu));
    solver->small_lu = lu;
    return DIF_OK;
}

/* The expected size of the large blocks' factor, and the work of the ordering that it still needs.
 */
typedef struct {
    dif_factor_size size;
    dif_work ordering;
} forecast;

/* On the low side: as if every edge had a reverse. */
static dif_graph_size guess_pattern(const dif_directed_solver *solver) {
    double nodes = (double)solver->large_nodes;
    double edges = (double)solver->large_edges / 2;
    return (dif_graph_size){nodes, edges, fmax(edges - nodes, 0), (double)solver->strong.breadth};
}

static forecast foresee(const dif_directed_solver *solver) {
    dif_graph_size pattern =
        solver->pattern_size.nodes > 0 ? solver->pattern_size : guess_pattern(solver);
    dif_factor_size size = solver->ordering.size;
    if (!solver->ordering.node_at)
        return (forecast){dif_guess_factor(pattern), dif_cost_minimum_degree(pattern)};
    dif_work dissection = dif_cost_dissection(pattern);
    if (solver->has_dissected || 2 * dif_cost_factor(size) < DISSECTION_WORTH * dissection)
        return (forecast){size, 0};
    return (forecast){dif_guess_dissected(size), dissection};
}

/* Whether a factor, which has two triangles, would have cost less than this much iteration. */
static bool would_pay(const dif_directed_solver *solver, forecast way, dif_work iterating,
                      int width) {
    double solves = iterating / iterative_work(solver, width);
    return way.ordering + 2 * dif_cost_factor(way.size) +
               solves * dif_cost_substitution(way.size, width) <=
           iterating;
}

/* Each step gives a better forecast, until the last one factors. */
static dif_status step_towards_factor(dif_ctx *ctx, dif_directed_solver *solver,
                                      const dif_block_pattern *pattern) {
    forecast way = foresee(solver);
    dif_routes *routes = solver->system.graph->routes;
    dif_ordering dissected;
    dif_lu *lu = NULL;
    if (solver->pattern_size.nodes == 0) {
        solver->pattern_size = dif_size_of(pattern->graph);
        return DIF_OK;
    }
    if (!solver->ordering.node_at)
        return dif_order(ctx, &solver->pool, pattern->graph, DIF_MINIMUM_DEGREE, &solver->ordering);
    DIF_TRY(dif_require_memory(ctx, 2 * way.size.entries * sizeof(double)));
    if (way.ordering > 0) {
        DIF_TRY(dif_order(ctx, &solver->pool, pattern->graph, DIF_NESTED_DISSECTION, &dissected));
        if (dissected.size.flops < solver->ordering.size.flops) solver->ordering = dissected;
        solver->has_dissected = true;
        return DIF_OK;
    }
    DIF_TRY(dif_lu_new(ctx, &solver->pool, &solver->system, &solver->strong, pattern,
                       &solver->ordering, &lu));
    solver->large_lu = lu;
    if (!routes) return DIF_OK;
    routes->factorizations++;
    routes->factor_entries = 2 * lu->entries;
    routes->ordering =
        solver->ordering.method == DIF_MINIMUM_DEGREE ? "minimum_degree" : "nested_dissection";
    return DIF_OK;
}

/* Factors the large blocks if that `is_needed`, or would have cost less than `iterating`. */
static dif_status consider_factoring(dif_ctx *ctx, dif_directed_solver *solver, bool is_needed,
                                     dif_work iterating, int width) {
    dif_block_pattern pattern = {0};
    DIF_SCRATCH(scratch);
    while (!solver->large_lu &&
           (is_needed || would_pay(solver, foresee(solver), iterating, width))) {
        if (!pattern.graph)
            DIF_TRY(dif_block_pattern_init(ctx, &scratch, solver->system.graph, &solver->strong,
                                           true, &pattern));
        DIF_TRY(step_towards_factor(ctx, solver, &pattern));
    }
    return DIF_OK;
}

static dif_status build_while_busy(dif_ctx *ctx, dif_directed_solver *solver, bool is_transposed,
                                   bool is_needed, double panels, int width) {
    if (!solver->equations[is_transposed]) {
        dif_equations *equations = NULL;
        DIF_TRY(dif_equations_new(ctx, &solver->pool, &solver->system, &solver->strong,
                                  is_transposed, &equations));
        solver->equations[is_transposed] = equations;
    }
    if (solver->small_nodes > 0 && !solver->small_lu) DIF_TRY(factor_small_blocks(ctx, solver));
    is_needed |= solver->method == DIF_DIRECT;
    if (dif_directed_has_factor(solver) || solver->method == DIF_ITERATIVE ||
        (!is_needed && solver->refused_limit == ctx->budget->limit))
        return DIF_OK;
    dif_work iterating = (double)solver->work_so_far + panels * iterative_work(solver, width);
    if (width > 1)
        iterating /= ctx->threads; /* Panels use all threads, but an ordering only one. */
    dif_status status =
        consider_factoring(ctx, solver, is_needed || starts_direct(solver), iterating, width);
    if (status != DIF_BUDGET || is_needed) return status;
    solver->refused_limit = ctx->budget->limit;
    return DIF_OK;
}

/* Builds what a solve needs. While another thread factors, this one may go on to iterate. */
static dif_status build(dif_ctx *ctx, dif_directed_solver *solver, bool is_transposed,
                        bool is_needed, double panels, int width) {
    for (;;) {
        bool is_ready =
            solver->equations[is_transposed] && (solver->small_nodes == 0 || solver->small_lu);
        if (is_ready && dif_directed_has_factor(solver)) return DIF_OK;
        if (!atomic_exchange(&solver->busy, true)) break;
        if (is_ready && !is_needed && solver->method != DIF_DIRECT) return DIF_OK;
        DIF_TRY(dif_poll(ctx));
        dif_os_sleep_briefly();
    }
    dif_status status = build_while_busy(ctx, solver, is_transposed, is_needed, panels, width);
    solver->busy = false;
    return status;
}

dif_status dif_directed_expect(dif_ctx *ctx, dif_directed_solver *solver, bool is_transposed,
                               double panels, int width) {
    DIF_TRY(build(ctx, solver, is_transposed, false, panels, width));
    ctx->has_iterated |= !dif_directed_has_factor(solver);
    return DIF_OK;
}

typedef struct {
    dif_directed_solver *solver;
    dif_block_solve block;
} substitution;

/* Adds up the work of iteration, and ends it once that has led to a factor. */
static dif_status count_work(dif_ctx *ctx, void *watcher, dif_work work) {
    const substitution *run = watcher;
    run->solver->work_so_far += (uint64_t)work;
    DIF_TRY(
        build(ctx, run->solver, run->block.equations->is_transposed, false, 0, run->block.x.width));
    return run->solver->large_lu ? DIF_NUMERIC : DIF_OK;
}

static dif_status solve_block(dif_ctx *ctx, const substitution *run) {
    dif_directed_solver *solver = run->solver;
    const dif_block_solve *solve = &run->block;
    bool is_large = solve->block.rows > DIF_SMALL_BLOCK;
    if (is_large && (!solver->large_lu || !solve->watch)) {
        dif_status status = dif_bicgstab_solve(ctx, solve);
        if (status != DIF_NUMERIC || solver->method == DIF_ITERATIVE) return status;
        status = build(ctx, solver, solve->equations->is_transposed, true, 1, solve->x.width);
        if (status == DIF_BUDGET)
            dif_prefix(ctx, "iteration does not reach the tolerance; use a smaller alpha or a "
                            "larger restart, or allow a factor: ");
        DIF_TRY(status);
    }
    return dif_lu_solve(ctx, is_large ? solver->large_lu : solver->small_lu, solve->equations,
                        solve->block, solve->x, solve->work);
}

/* Adds to rows `first` to `end` - 1 what earlier blocks give them. */
static dif_status substitute(dif_ctx *ctx, const dif_equations *equations, dif_panel x,
                             size_t first, size_t end) {
    while (first < end) {
        size_t count = DIF_MIN(end - first, ROWS_BETWEEN_POLLS - first % ROWS_BETWEEN_POLLS);
        double *rows = x.values + first * (size_t)x.width;
        DIF_SHAPED_LOOPS(ctx, coupling, dif_shape(x.width))
            ->pull(&equations->outer, equations->gain, first, count, x.values, rows, rows);
        first += count;
        if (first % ROWS_BETWEEN_POLLS == 0) DIF_TRY(dif_poll(ctx));
    }
    return DIF_OK;
}

/* The errors of the large blocks add up. The bound for M is on the largest error, which is at least
 * the 2-norm over √nodes; that for Mᵀ is on their sum, which is at least the 2-norm. */
static void share_accuracy(const dif_ctx *ctx, dif_accuracy accuracy, dif_panel input,
                           dif_block_solve *solve) {
    double shares = (double)solve->equations->large_blocks;
    if (!solve->equations->is_transposed) shares *= sqrt((double)input.rows);
    if (accuracy.relative == 0) accuracy.absolute = DIF_MAX(accuracy.absolute, DIF_ROUNDING);
    dif_panel_norms(ctx, input, input.width, 2, solve->absolute);
    for (int l = 0; l < input.width; l++) solve->absolute[l] *= accuracy.absolute / shares;
    solve->relative = accuracy.relative / shares;
    solve->reduction = DIF_MIN(DIF_MAX(accuracy.relative, accuracy.absolute), 0.1);
}

/* `*workspace` grows in `pool`. */
static dif_status solve_in_order(dif_ctx *ctx, dif_directed_solver *solver,
                                 const dif_equations *equations, const dif_solve *solve,
                                 dif_pool *pool, double **workspace) {
    size_t n = solver->system.graph->nodes;
    dif_panel input = {solve->panel.values, n, solve->panel.width};
    const dif_panel_loops *panels = dif_panels(ctx, input.width);
    bool iterates =
        !dif_directed_has_factor(solver) || (ctx->keeps_iterating && solver->method != DIF_DIRECT);
    size_t work_cells = (iterates ? DIF_BICGSTAB_PANELS : 1) * (size_t)input.width *
                        dif_padded_block_rows((dif_block){.rows = solver->largest});
    DIF_TRY(dif_reserve(ctx, pool, workspace, work_cells + n * (size_t)input.width));
    dif_panel x = {*workspace + work_cells, n, input.width};
    substitution run = {solver, .block = {equations, .x = x, .work = *workspace}};
    run.block.watcher = &run;
    if (!iterates || !ctx->keeps_iterating) run.block.watch = count_work;
    if (equations->large_blocks > 0) share_accuracy(ctx, solve->accuracy, input, &run.block);
    if (solve->in) panels->gather(n, input.values, NULL, solve->in, input.values);
    panels->gather(n, input.values, equations->node_at, equations->inverse_diagonal, x.values);
    size_t done = 0;
    for (size_t b = 0; b < equations->block_count; b++) {
        dif_block block = run.block.block = equations->blocks[b];
        DIF_TRY(substitute(ctx, equations, x, done, block.first + block.rows));
        DIF_TRY(solve_block(ctx, &run));
        done = block.first + block.rows;
    }
    DIF_TRY(substitute(ctx, equations, x, done, n));
    panels->gather(n, x.values, equations->row_of_node, solve->out, input.values);
    return DIF_OK;
}

dif_status dif_directed_solve(dif_ctx *ctx, dif_directed_solver *solver, bool is_transposed,
                              const dif_solve *solve) {
    DIF_TRY(dif_directed_expect(ctx, solver, is_transposed, 1, solve->panel.width));
    const dif_equations *equations = solver->equations[is_transposed];
    if (solve->panel.width > 1 || atomic_exchange(&solver->is_workspace_taken, true)) {
        double *workspace = NULL;
        DIF_SCRATCH(scratch);
        return solve_in_order(ctx, solver, equations, solve, &scratch, &workspace);
    }
    dif_status status =
        solve_in_order(ctx, solver, equations, solve, solver->workspace_pool, &solver->workspace);
    solver->is_workspace_taken = false;
    return status;
}

bool dif_directed_has_factor(const dif_directed_solver *solver) {
    return solver->large_nodes == 0 || solver->large_lu;
}

bool dif_directed_is_direct(const dif_directed_solver *solver) {
    return dif_directed_has_factor(solver) || (starts_direct(solver) && solver->refused_limit == 0);
}

dif_work dif_directed_work(const dif_directed_solver *solver, int width) {
    const dif_lu *lu = solver->large_lu;
    dif_factor_size size = {.nodes = (double)solver->large_nodes};
    if (lu) size.entries = (double)lu->entries;
    return 2 * dif_cost_product(dif_size_of(solver->system.graph), width) +
           (lu ? dif_cost_substitution(size, width) : iterative_work(solver, width));
}
