/* On each connected set U of doubtful nodes, (D - A - λD) ψ = 0 given ψ around U. That system may
 * be indefinite, so it is solved by GMRES, preconditioned with a factor of M = D - A + λD. What is
 * left, I - 2λM⁻¹D, has rows of size 1 whatever the degrees, and few eigenvalues far from 1 if λ is
 * small.
 */
#include "core/nodes/light.h"

#include "core/simd/operations.h"
#include "core/solve/solver.h"

#include <math.h>

enum { OUTSIDE = -1, MOST_STEPS = 1000 };
static constexpr double RESIDUAL_GAIN = 1e-13;
/* Below this pivot U has the eigenvalue itself, and the equation leaves that part of ψ free. */
static constexpr double RESONANCE = 1e-9;

typedef struct {
    const dif_graph *graph;
    double eigenvalue;
    int32_t *nodes, *place;
    size_t count;
    dif_solver *solver;
} light_set;

typedef struct {
    double cosine, sine, projected;
} rotation;

static dif_status precondition(dif_ctx *ctx, const light_set *set, double *x) {
    return dif_solver_solve(ctx, set->solver, &(dif_solve){.panel = {x, set->count, 1}});
}

/* Adds vector k + 1 to the basis, and writes column k of the Hessenberg matrix. */
static dif_status extend_basis(dif_ctx *ctx, const light_set *set, double *basis, size_t k,
                               double *column) {
    size_t n = set->count;
    double *next = basis + (k + 1) * n;
    for (size_t i = 0; i < n; i++)
        next[i] = -2 * set->eigenvalue * set->graph->degree[set->nodes[i]] * basis[k * n + i];
    DIF_TRY(precondition(ctx, set, next));
    dif_add(ctx, basis + k * n, 1, next, n);
    memset(column, 0, (k + 2) * sizeof *column);
    for (size_t j = 0; j < 2 * (k + 1); j++) {
        double share = dif_dot(ctx, basis + j % (k + 1) * n, next, n);
        dif_add(ctx, basis + j % (k + 1) * n, -share, next, n);
        column[j % (k + 1)] += share;
    }
    column[k + 1] = dif_norm(ctx, next, NULL, n, 2);
    for (size_t i = 0; column[k + 1] > 0 && i < n; i++) next[i] /= column[k + 1];
    return dif_poll(ctx);
}

/* x holds the preconditioned right-hand side, and gets the solution. */
static dif_status minimize_residual(dif_ctx *ctx, const light_set *set, double *x) {
    size_t n = set->count;
    size_t most = DIF_MIN(n, (size_t)MOST_STEPS);
    double length = dif_norm(ctx, x, NULL, n, 2);
    double left = 1;
    double *basis = NULL;
    size_t k = 0;
    if (length == 0) return DIF_OK;
    DIF_SCRATCH(scratch);
    double *triangle = dif_take(ctx, &scratch, most * (most + 1), sizeof *triangle);
    rotation *turns = dif_take(ctx, &scratch, most, sizeof *turns);
    DIF_TRY(scratch.status);
    DIF_TRY(dif_reserve(ctx, &scratch, &basis, n));
    for (size_t i = 0; i < n; i++) basis[i] = x[i] / length;
    for (; k < n && fabs(left) > RESIDUAL_GAIN; k++) {
        double *column = triangle + k * (most + 1);
        if (k == most)
            return dif_fail(
                ctx, DIF_NUMERIC,
                "%zu light nodes together keep an eigenvector of the walk from reaching "
                "the tolerance; use laplacian=normalized, or ask for fewer",
                n);
        DIF_TRY(dif_reserve(ctx, &scratch, &basis, (k + 2) * n));
        DIF_TRY(extend_basis(ctx, set, basis, k, column));
        for (size_t j = 0; j < k; j++) {
            double upper = turns[j].cosine * column[j] + turns[j].sine * column[j + 1];
            column[j + 1] = turns[j].cosine * column[j + 1] - turns[j].sine * column[j];
            column[j] = upper;
        }
        double pivot = hypot(column[k], column[k + 1]);
        if (pivot < RESONANCE) break;
        turns[k] = (rotation){column[k] / pivot, column[k + 1] / pivot, left * column[k] / pivot};
        column[k] = pivot;
        left *= -turns[k].sine;
    }
    memset(x, 0, n * sizeof *x);
    while (k-- > 0) {
        const double *column = triangle + k * (most + 1);
        double share = turns[k].projected / column[k];
        for (size_t j = 0; j < k; j++) turns[j].projected -= share * column[j];
        dif_add(ctx, basis + k * n, length * share, x, n);
    }
    return DIF_OK;
}

static dif_status solve_set(dif_ctx *ctx, light_set *set, double *psi) {
    const dif_graph *graph = set->graph;
    DIF_SCRATCH(scratch);
    double *mass = dif_take(ctx, &scratch, set->count, sizeof *mass);
    double *x = dif_take_zeroed(ctx, &scratch, set->count, sizeof *x);
    DIF_TRY(scratch.status);
    for (size_t i = 0; i < set->count; i++) {
        int32_t node = set->nodes[i];
        mass[i] = set->eigenvalue * graph->degree[node];
        for (int64_t e = graph->start[node]; e < graph->start[node + 1]; e++) {
            if (set->place[graph->neighbor[e]] != OUTSIDE) continue;
            mass[i] += dif_edge_weight(graph, e);
            x[i] += dif_edge_weight(graph, e) * psi[graph->neighbor[e]];
        }
    }
    dif_graph *part = NULL;
    DIF_TRY(dif_graph_induced(ctx, &scratch, graph, set->nodes, set->count, set->place, &part));
    DIF_TRY(dif_solver_new(ctx, &scratch, &(dif_system){part, mass, 1}, DIF_DIRECT, &set->solver));
    DIF_TRY(precondition(ctx, set, x));
    DIF_TRY(minimize_residual(ctx, set, x));
    for (size_t i = 0; i < set->count; i++) psi[set->nodes[i]] = x[i];
    return DIF_OK;
}

/* Where a vector lives on light nodes, u is large there and has kept its digits. */
static bool is_doubtful(const dif_graph *graph, const double *psi, size_t node) {
    return dif_is_light(graph, node) &&
           fabs(psi[node]) * sqrt(graph->degree[node]) <
               sqrt(DIF_LIGHT_SHARE * graph->total_degree / (double)graph->nodes);
}

dif_status dif_recover_light_nodes(dif_ctx *ctx, const dif_graph *graph, double eigenvalue,
                                   double *psi) {
    size_t n = graph->nodes;
    if (!graph->has_wide_weights) return DIF_OK;
    DIF_SCRATCH(scratch);
    light_set set = {graph, eigenvalue, .nodes = dif_take(ctx, &scratch, n, sizeof(int32_t))};
    set.place = dif_take(ctx, &scratch, n, sizeof(int32_t));
    bool *is_waiting = dif_take(ctx, &scratch, n, sizeof *is_waiting);
    DIF_TRY(scratch.status);
    memset(set.place, OUTSIDE, n * sizeof *set.place);
    for (size_t node = 0; node < n; node++) is_waiting[node] = is_doubtful(graph, psi, node);
    for (size_t first = 0; first < n; first++) {
        if (!is_waiting[first]) continue;
        is_waiting[first] = false;
        set.nodes[0] = (int32_t)first;
        set.count = 1;
        for (size_t i = 0; i < set.count; i++) {
            int32_t node = set.nodes[i];
            set.place[node] = (int32_t)i;
            for (int64_t e = graph->start[node]; e < graph->start[node + 1]; e++) {
                if (is_waiting[graph->neighbor[e]]) set.nodes[set.count++] = graph->neighbor[e];
                is_waiting[graph->neighbor[e]] = false;
            }
        }
        DIF_TRY(dif_poll(ctx));
        DIF_TRY(solve_set(ctx, &set, psi));
        for (size_t i = 0; i < set.count; i++) set.place[set.nodes[i]] = OUTSIDE;
    }
    return DIF_OK;
}

double dif_walk_average(const dif_graph *graph, const double *psi, size_t node) {
    double sum = graph->loop[node] / graph->degree[node] * psi[node];
    for (int64_t e = graph->start[node]; e < graph->start[node + 1]; e++)
        sum += dif_edge_weight(graph, e) / graph->degree[node] * psi[graph->neighbor[e]];
    return sum;
}
