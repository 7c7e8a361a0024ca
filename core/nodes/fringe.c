#include "core/nodes/fringe.h"

#include "core/simd/operations.h"

#include <float.h>
#include <math.h>

enum { NOT_IN_FRINGE = -1, MOST_ROUNDS = 12, RELAXATIONS = 2, LEAST_NODES_PER_OUTLIER = 8 };
/* Shares of the mean weight below which an edge is light. The first to leave a small fringe serves.
 */
static const double LIGHT_SHARES[] = {1e-3, 1e-5, 1e-7};
static constexpr double GAIN_PER_ROUND = 1e-5;

struct dif_fringe {
    dif_pool pool;
    const dif_graph *graph;
    int32_t *core, *outliers, *place; /* `place` is a node's position among the outliers. */
    size_t core_size, size;
    /* The length of a path from core[0], an edge's being 1 / weight. A unit current between any two
     * nodes puts no more voltage on that path. */
    double *reach;
    double *tie; /* Each outlier's weights to the core. */
    dif_graph *part;
    dif_solver *solver; /* Of the fringe, with the core as its ground. */
};

/* Lists the nodes that heavy edges join to `start`, which must have no reach yet. */
static size_t flood(dif_fringe *fringe, int32_t start, double heavy) {
    const dif_graph *graph = fringe->graph;
    size_t count = 0;
    fringe->core[count++] = start;
    fringe->reach[start] = 0;
    for (size_t next = 0; next < count; next++) {
        int32_t node = fringe->core[next];
        for (int64_t e = graph->start[node]; e < graph->start[node + 1]; e++) {
            int32_t other = graph->neighbor[e];
            if (dif_edge_weight(graph, e) < heavy || isfinite(fringe->reach[other])) continue;
            fringe->reach[other] = fringe->reach[node] + 1 / dif_edge_weight(graph, e);
            fringe->core[count++] = other;
        }
    }
    return count;
}

static void forget_reach(dif_fringe *fringe) {
    for (size_t i = 0; i < fringe->graph->nodes; i++) fringe->reach[i] = INFINITY;
}

/* The core is the largest piece that heavy edges hold together. */
static dif_status find_core(dif_ctx *ctx, dif_fringe *fringe, double light_share) {
    const dif_graph *graph = fringe->graph;
    double heavy = light_share * graph->total_degree / (2 * (double)graph->edges);
    int32_t root = 0;
    fringe->core_size = 0;
    forget_reach(fringe);
    for (int32_t node = 0; (size_t)node < graph->nodes; node++) {
        size_t count = isinf(fringe->reach[node]) ? flood(fringe, node, heavy) : 0;
        if (count <= fringe->core_size) continue;
        fringe->core_size = count;
        root = node;
        for (size_t i = 0; i < count; i++)
            if (graph->link[fringe->core[i]] > graph->link[root]) root = fringe->core[i];
    }
    forget_reach(fringe);
    flood(fringe, root, heavy);
    for (size_t step = 0; step < RELAXATIONS * fringe->core_size; step++) {
        int32_t node = fringe->core[step % fringe->core_size];
        DIF_TRY(dif_poll_sometimes(ctx, step));
        for (int64_t e = graph->start[node]; e < graph->start[node + 1]; e++)
            fringe->reach[node] = DIF_MIN(fringe->reach[node], fringe->reach[graph->neighbor[e]] +
                                                                   1 / dif_edge_weight(graph, e));
    }
    return DIF_OK;
}

static dif_status prepare(dif_ctx *ctx, dif_fringe *fringe) {
    const dif_graph *graph = fringe->graph;
    size_t n = graph->nodes;
    fringe->core = dif_take(ctx, &fringe->pool, n, sizeof(int32_t));
    fringe->place = dif_take(ctx, &fringe->pool, n, sizeof(int32_t));
    fringe->reach = dif_take(ctx, &fringe->pool, n, sizeof(double));
    DIF_TRY(fringe->pool.status);
    bool is_small = false;
    for (size_t s = 0; !is_small && s < sizeof LIGHT_SHARES / sizeof *LIGHT_SHARES; s++) {
        DIF_TRY(find_core(ctx, fringe, LIGHT_SHARES[s]));
        size_t all = dif_component_size(graph, (size_t)graph->component[fringe->core[0]]);
        is_small = (all - fringe->core_size) * LEAST_NODES_PER_OUTLIER <= all;
    }
    fringe->outliers = fringe->core + fringe->core_size;
    for (int32_t node = 0; (size_t)node < n; node++) {
        bool is_outlier = isinf(fringe->reach[node]) &&
                          graph->component[node] == graph->component[fringe->core[0]];
        fringe->place[node] = is_outlier ? (int32_t)fringe->size : NOT_IN_FRINGE;
        if (is_outlier) fringe->outliers[fringe->size++] = node;
    }
    if (fringe->size == 0 || !is_small) return DIF_OK;
    fringe->tie = dif_take_zeroed(ctx, &fringe->pool, fringe->size, sizeof(double));
    DIF_TRY(fringe->pool.status);
    for (size_t k = 0; k < fringe->size; k++)
        for (int64_t e = graph->start[fringe->outliers[k]];
             e < graph->start[fringe->outliers[k] + 1]; e++)
            if (fringe->place[graph->neighbor[e]] == NOT_IN_FRINGE)
                fringe->tie[k] += dif_edge_weight(graph, e);
    DIF_TRY(dif_graph_induced(ctx, &fringe->pool, graph, fringe->outliers, fringe->size,
                              fringe->place, &fringe->part));
    return dif_solver_new(ctx, &fringe->pool, &(dif_system){fringe->part, fringe->tie, 1},
                          DIF_DIRECT, &fringe->solver);
}

dif_status dif_fringe_new(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph, dif_fringe **out) {
    DIF_NEW(ctx, dif_fringe, fringe);
    fringe->graph = graph;
    DIF_TRY(prepare(ctx, fringe));
    *out = dif_adopt(pool, &fringe);
    return DIF_OK;
}

bool dif_fringe_serves(const dif_fringe *fringe, int32_t node) {
    const int32_t *component = fringe->graph->component;
    return fringe->solver && component[node] == component[fringe->core[0]];
}

static dif_status solve_fringe(dif_ctx *ctx, dif_fringe *fringe, double *values) {
    return dif_solver_solve(ctx, fringe->solver, &(dif_solve){.panel = {values, fringe->size, 1}});
}

/* Turns the outliers' currents, all of one sign, into their potentials over a core at 0, and hands
 * those currents on to the core. */
static dif_status pass_currents_on(dif_ctx *ctx, dif_fringe *fringe, double *own, double *current) {
    const dif_graph *graph = fringe->graph;
    DIF_TRY(solve_fringe(ctx, fringe, own));
    for (size_t k = 0; k < fringe->size; k++)
        for (int64_t e = graph->start[fringe->outliers[k]];
             e < graph->start[fringe->outliers[k] + 1]; e++)
            if (fringe->place[graph->neighbor[e]] == NOT_IN_FRINGE)
                current[graph->neighbor[e]] += dif_edge_weight(graph, e) * own[k];
    return DIF_OK;
}

/* Gives the outliers the potentials that those of the core imply. */
static dif_status extend(dif_ctx *ctx, dif_fringe *fringe, double *potential, double *spare) {
    const dif_graph *graph = fringe->graph;
    for (size_t k = 0; k < fringe->size; k++) {
        int32_t node = fringe->outliers[k];
        spare[k] = 0;
        for (int64_t e = graph->start[node]; e < graph->start[node + 1]; e++)
            if (fringe->place[graph->neighbor[e]] == NOT_IN_FRINGE)
                spare[k] += dif_edge_weight(graph, e) * potential[graph->neighbor[e]];
    }
    DIF_TRY(solve_fringe(ctx, fringe, spare));
    for (size_t k = 0; k < fringe->size; k++) potential[fringe->outliers[k]] = spare[k];
    return DIF_OK;
}

/* Takes a correction's flows off the core's residual. Returns the most voltage that the rest can
 * cause, and adds to `*rounding` the most that rounding can hide. */
static double update_residual(const dif_fringe *fringe, const double *correction, double *residual,
                              double *rounding) {
    const dif_graph *graph = fringe->graph;
    double bound = 0;
    for (size_t i = 0; i < fringe->core_size; i++) {
        int32_t node = fringe->core[i];
        double gross = fabs(residual[node]);
        for (int64_t e = graph->start[node]; e < graph->start[node + 1]; e++) {
            double flow =
                dif_edge_weight(graph, e) * (correction[node] - correction[graph->neighbor[e]]);
            residual[node] -= flow;
            gross += fabs(flow);
        }
        bound += fabs(residual[node]) * fringe->reach[node];
        *rounding += 2 * DBL_EPSILON * gross * fringe->reach[node];
    }
    return bound;
}

dif_status dif_fringe_solve(dif_ctx *ctx, dif_fringe *fringe, dif_solver *solver, double *x,
                            int32_t sink, double *error) {
    size_t n = fringe->graph->nodes;
    DIF_SCRATCH(scratch);
    double *residual = dif_take(ctx, &scratch, n, sizeof(double));
    double *correction = dif_take(ctx, &scratch, n, sizeof(double));
    double *raised = dif_take(ctx, &scratch, fringe->size, sizeof(double));
    double *lowered = dif_take(ctx, &scratch, fringe->size, sizeof(double));
    double *spare = dif_take(ctx, &scratch, fringe->size, sizeof(double));
    DIF_TRY(scratch.status);
    memcpy(residual, x, n * sizeof *x);
    memset(x, 0, n * sizeof *x);
    for (size_t k = 0; k < fringe->size; k++) {
        raised[k] = DIF_MAX(residual[fringe->outliers[k]], 0);
        lowered[k] = DIF_MIN(residual[fringe->outliers[k]], 0);
        residual[fringe->outliers[k]] = 0;
    }
    DIF_TRY(pass_currents_on(ctx, fringe, raised, residual));
    DIF_TRY(pass_currents_on(ctx, fringe, lowered, residual));

    int32_t at = fringe->place[sink];
    double rounding = at == NOT_IN_FRINGE ? 0 : 2 * DIF_ROUNDING * (raised[at] - lowered[at]);
    double bound = INFINITY;
    for (int round = 0; round < MOST_ROUNDS && bound > DIF_MAX(*error, rounding); round++) {
        memcpy(correction, residual, n * sizeof *correction);
        DIF_TRY(dif_solver_solve(ctx, solver,
                                 &(dif_solve){{correction, n, 1}, .rough_gain = GAIN_PER_ROUND}));
        if (dif_solver_factor(solver))
            return DIF_NUMERIC; /* The caller should now use the factor. */
        double level = correction[fringe->core[0]];
        for (size_t i = 0; i < n; i++) correction[i] -= level;
        DIF_TRY(extend(ctx, fringe, correction, spare));
        bound = update_residual(fringe, correction, residual, &rounding);
        rounding += DIF_ROUNDING * dif_norm(ctx, correction, NULL, n, INFINITY);
        for (size_t i = 0; i < n; i++) x[i] += correction[i];
    }
    for (size_t k = 0; k < fringe->size; k++) x[fringe->outliers[k]] += raised[k] + lowered[k];
    *error = bound + rounding;
    return DIF_OK;
}
