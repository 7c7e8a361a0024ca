/* Resistance and hitting time are both the voltage from a to b while current drains at b: for
 * resistance a unit enters at a, and for hitting time every node's degree enters there.
 *
 * With a factor that voltage is a sum along two paths of the elimination tree; without one it takes
 * a solve. Both subtract, and both bound what that costs. Where it costs too much, the graph is
 * factored again with b tied to the ground, which needs no subtraction whatever the weights. */
#include "core/nodes/circuit.h"

#include "core/nodes/fringe.h"
#include "core/simd/operations.h"

#include <float.h>
#include <math.h>

enum { NONE = INT32_MAX };

struct dif_circuit {
    dif_pool pool;
    const dif_graph *graph; /* Lifted. */
    double lift;
    bool was_repeatable;
    dif_solver *solver;
    dif_fringe *fringe;      /* Made for the first iteration on wide weights. */
    double *volume;          /* The total degree of each component. */
    double *from_a, *from_b; /* All 0 between calls. */
    double *from_degrees;    /* (I - N)⁻¹ degree, once needed. */
    /* The last solve for hitting times, which serves every start for its target. */
    double *times;
    double times_error;
    int32_t target;
};

typedef struct {
    int32_t a, b;
    bool by_degree; /* Where the current enters. */
    double total;   /* How much of it. */
    double tolerance;
} flow;

typedef struct {
    double value, error;
} estimate;

dif_status dif_circuit_new(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph, dif_method method,
                           dif_circuit **out) {
    DIF_NEW(ctx, dif_circuit, circuit);
    circuit->lift = graph->lift;
    circuit->graph = graph = dif_graph_lifted(graph);
    circuit->target = NONE;
    circuit->volume = dif_take_zeroed(ctx, &circuit->pool, graph->components, sizeof(double));
    circuit->from_a = dif_take_zeroed(ctx, &circuit->pool, graph->nodes, sizeof(double));
    circuit->from_b = dif_take_zeroed(ctx, &circuit->pool, graph->nodes, sizeof(double));
    DIF_TRY(circuit->pool.status);
    for (size_t i = 0; i < graph->nodes; i++)
        circuit->volume[graph->component[i]] += graph->degree[i];
    dif_system system = {graph, NULL, 1};
    DIF_TRY(dif_solver_new(ctx, &circuit->pool, &system, method, &circuit->solver));
    *out = dif_adopt(pool, &circuit);
    return DIF_OK;
}

static bool is_accurate(estimate voltage, const flow *current) {
    return voltage.error <= current->tolerance * voltage.value && isfinite(voltage.value);
}

/* Pushes `x` through one supernode, and returns the next on the way to the root. */
static int32_t climb(const dif_ctx *ctx, const dif_factor *factor, int32_t at, double *x) {
    const dif_supernode *supernode = &factor->supernodes[at];
    DIF_SHAPED_LOOPS(ctx, supernode, DIF_SINGLE)->forward(supernode, 1, x);
    return supernode->below > 0 ? factor->supernode_of_node[supernode->nodes[supernode->width]]
                                : NONE;
}

/* Σ (entering - total v)(u - v) / pivot, where u, v and `entering` are (I - N)⁻¹ times e_a, e_b and
 * the currents. Each of the three has full relative accuracy. */
static estimate sum_along_paths(const dif_ctx *ctx, dif_circuit *circuit, const flow *current) {
    const dif_factor *factor = dif_solver_factor(circuit->solver);
    double *u = circuit->from_a;
    double *v = circuit->from_b;
    const double *entering = current->by_degree ? circuit->from_degrees : u;
    double sum = 0;
    double first_order = 0;
    double second_order = 0;
    double steps = 0;
    int32_t next_a = factor->supernode_of_node[current->a];
    int32_t next_b = factor->supernode_of_node[current->b];
    u[current->a] = v[current->b] = 1;
    for (int32_t at = DIF_MIN(next_a, next_b); at != NONE; at = DIF_MIN(next_a, next_b)) {
        const dif_supernode *supernode = &factor->supernodes[at];
        if (next_a == at) next_a = climb(ctx, factor, at, u);
        if (next_b == at) next_b = climb(ctx, factor, at, v);
        for (int c = 0; c < supernode->width; c++) {
            int32_t k = supernode->nodes[c];
            double inverse_pivot = supernode->values[c * supernode->width + c];
            double net = (entering[k] - current->total * v[k]) * inverse_pivot;
            double gross = (entering[k] + current->total * v[k]) * inverse_pivot;
            sum += net * (u[k] - v[k]);
            first_order += fabs(net) * (u[k] + v[k]) + gross * fabs(u[k] - v[k]);
            second_order += gross * (u[k] + v[k]);
            u[k] = v[k] = 0;
        }
        steps += supernode->width;
    }
    double rounding = DBL_EPSILON * (2 + sqrt(steps));
    return (estimate){sum, rounding * (first_order + rounding * second_order)};
}

static dif_status voltage_by_factor(dif_ctx *ctx, dif_circuit *circuit, const flow *current,
                                    estimate *voltage) {
    if (current->by_degree && !circuit->from_degrees) {
        const dif_factor *factor = dif_solver_factor(circuit->solver);
        size_t n = circuit->graph->nodes;
        DIF_TRY(dif_reserve(ctx, &circuit->pool, &circuit->from_degrees, n));
        memcpy(circuit->from_degrees, circuit->graph->degree, n * sizeof(double));
        DIF_SHAPED_LOOPS(ctx, supernode, DIF_SINGLE)
            ->forward(factor->supernodes, factor->count, circuit->from_degrees);
    }
    *voltage = sum_along_paths(ctx, circuit, current);
    return DIF_OK;
}

/* Solves for all the potentials, each difference within `error`. Hitting times are kept for reuse.
 */
static dif_status voltage_by_solve(dif_ctx *ctx, dif_circuit *circuit, dif_solver *solver,
                                   const flow *current, bool grounded, double error,
                                   estimate *voltage) {
    const dif_graph *graph = circuit->graph;
    size_t n = graph->nodes;
    DIF_SCRATCH(scratch);
    double *x = dif_take_zeroed(ctx, &scratch, n, sizeof *x);
    DIF_TRY(scratch.status);
    double others = 0;
    for (size_t i = 0; i < n; i++) {
        if (graph->component[i] != graph->component[current->b] || i == (size_t)current->b)
            continue;
        x[i] = current->by_degree ? graph->degree[i] : i == (size_t)current->a;
        others += x[i];
    }
    if (!grounded) x[current->b] = -others;
    dif_solve solve = {.panel = {x, n, 1},
                       .accuracy = {0, error * sqrt((double)n) / dif_norm(ctx, x, NULL, n, 2)},
                       .for_resistance = !current->by_degree};
    if (!current->by_degree) solve.accuracy.relative = current->tolerance / 2;
    if (!grounded && graph->has_wide_weights && !circuit->fringe)
        DIF_TRY(dif_fringe_new(ctx, &circuit->pool, graph, &circuit->fringe));
    if (!grounded && circuit->fringe && dif_fringe_serves(circuit->fringe, current->b)) {
        DIF_TRY(dif_fringe_solve(ctx, circuit->fringe, solver, x, current->b, &error));
    } else {
        DIF_TRY(dif_solver_solve(ctx, solver, &solve));
        if (!grounded)
            error += solve.accuracy.relative * fabs(x[current->a] - x[current->b]) +
                     8 * DBL_EPSILON * dif_norm(ctx, x, NULL, n, INFINITY);
    }
    *voltage = (estimate){x[current->a] - x[current->b], error};
    if (!current->by_degree) return DIF_OK;
    DIF_TRY(dif_reserve(ctx, &circuit->pool, &circuit->times, n));
    memcpy(circuit->times, x, n * sizeof *x);
    circuit->times_error = voltage->error;
    circuit->target = current->b;
    return DIF_OK;
}

/* A resistance is at least that of either end's edges in parallel. The same guess at a time can be
 * too high, and then a second solve follows. */
static dif_status voltage_by_iteration(dif_ctx *ctx, dif_circuit *circuit, const flow *current,
                                       estimate *voltage) {
    const double *link = circuit->graph->link;
    double least = current->by_degree ? current->total / link[current->b] / 8
                                      : 1 / DIF_MIN(link[current->a], link[current->b]);
    for (int solves = 0; solves < 2; solves++) {
        dif_status status = voltage_by_solve(ctx, circuit, circuit->solver, current, false,
                                             current->tolerance * least / 4, voltage);
        if (status == DIF_NUMERIC) *voltage = (estimate){0, INFINITY};
        if (status != DIF_OK) return status == DIF_NUMERIC ? DIF_OK : status;
        if (dif_solver_factor(circuit->solver))
            circuit->target = NONE; /* A direct solve gives no error bound. */
        if (dif_solver_factor(circuit->solver) || is_accurate(*voltage, current) ||
            !current->by_degree)
            break;
        least = DIF_MAX(voltage->value - voltage->error, 1);
    }
    return DIF_OK;
}

/* Joins b to the ground by a conductance so large that b's potential stays below the voltage. */
static dif_status voltage_when_grounded(dif_ctx *ctx, dif_circuit *circuit, const flow *current,
                                        estimate *voltage) {
    const dif_graph *graph = circuit->graph;
    DIF_SCRATCH(scratch);
    double *tie = dif_take_zeroed(ctx, &scratch, graph->nodes, sizeof *tie);
    DIF_TRY(scratch.status);
    tie[current->b] = circuit->volume[graph->component[current->b]];
    dif_system system = {graph, tie, 1};
    dif_solver *solver = NULL;
    DIF_TRY(dif_solver_new(ctx, &scratch, &system, DIF_DIRECT, &solver));
    return voltage_by_solve(ctx, circuit, solver, current, true, 0, voltage);
}

static dif_status find_voltage(dif_ctx *ctx, dif_circuit *circuit, const flow *current,
                               estimate *voltage) {
    bool has_times = current->by_degree && circuit->target == current->b;
    estimate kept = {0, INFINITY};
    if (has_times)
        kept = (estimate){circuit->times[current->a] - circuit->times[current->b],
                          circuit->times_error};
    if (!is_accurate(kept, current)) {
        DIF_TRY(dif_solver_expect(ctx, circuit->solver, 1, 1));
        if (!dif_solver_factor(circuit->solver))
            DIF_TRY(voltage_by_iteration(ctx, circuit, current, &kept));
    }
    if (dif_solver_factor(circuit->solver)) {
        DIF_TRY(voltage_by_factor(ctx, circuit, current, voltage));
        circuit->was_repeatable = is_accurate(*voltage, current);
        if (circuit->was_repeatable) return DIF_OK;
        if (!has_times || circuit->target == NONE) kept.error = INFINITY;
    }
    *voltage = kept;
    return is_accurate(kept, current) ? DIF_OK
                                      : voltage_when_grounded(ctx, circuit, current, voltage);
}

dif_status dif_circuit_measure(dif_ctx *ctx, dif_circuit *circuit, dif_circuit_quantity quantity,
                               int32_t a, int32_t b, double tolerance, double *out) {
    const int32_t *component = circuit->graph->component;
    *out = a == b ? 0 : INFINITY;
    circuit->was_repeatable = a == b || component[a] != component[b];
    if (circuit->was_repeatable) return DIF_OK;
    double volume = circuit->volume[component[a]];
    flow current = {DIF_MIN(a, b), DIF_MAX(a, b), false, 1, tolerance};
    if (quantity == DIF_HITTING_TIME) current = (flow){a, b, true, volume, tolerance};
    estimate voltage = {0};
    DIF_TRY(find_voltage(ctx, circuit, &current, &voltage));
    *out = quantity == DIF_COMMUTE_TIME ? voltage.value * volume : voltage.value;
    if (quantity == DIF_RESISTANCE) *out *= circuit->lift;
    if (isfinite(*out)) return DIF_OK;
    return dif_fail(ctx, DIF_NUMERIC,
                    "the answer is above 1e308; raise the smallest weights or leave them out");
}

bool dif_circuit_was_repeatable(const dif_circuit *circuit) {
    return circuit->was_repeatable;
}

dif_solver *dif_circuit_solver(const dif_circuit *circuit) {
    return circuit->solver;
}
