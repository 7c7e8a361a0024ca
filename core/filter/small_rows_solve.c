/* The small rows of a resolvent obey the same equations, with the known rows as a boundary. Scaled
 * up, those are solved as accurately as any. The largest of the new rows then join the boundary,
 * and so on outwards. Each round solves only within a radius of the boundary, and bounds the
 * error that this causes. */
#include "core/filter/small_rows.h"

#include "core/filter/directed.h"
#include "core/simd/operations.h"

#include <math.h>

enum { OUTSIDE = -1, FIRST_RADIUS = 64, FLUSHED_OCTAVES = 1100 };
/* The rounds' errors add up, so each gets this share of the tolerance. This many rounds span the
 * whole range of a double. */
enum { SHARING_ROUNDS = 64 };

typedef struct {
    const dif_filter *filter;
    const dif_graph *graph; /* See dif_downstream. */
    double alpha, tolerance, underflow;
    double leak; /* Grounding one neighbour lowers a node's potential by at most this factor. */
    dif_scaled_rows output;
    dif_scaled_rows current; /* What enters each small node, from its input and known neighbours. */
    bool *is_small;
    int32_t *sources; /* The small nodes with a current. */
    size_t source_count;
    double expected_rounds;

    int32_t *window, *place;
    size_t size, radius;
    int64_t exponent; /* Of the window's potentials. */
} peeling;

static double diagonal(const peeling *run, int32_t node) {
    return run->filter->laplacian.mass[node] + run->alpha * run->graph->link[node];
}

static void add_current(peeling *run, int32_t node, dif_scaled_rows from, size_t row,
                        double factor) {
    bool is_new = *dif_scaled_row(run->current, (size_t)node) == 0;
    dif_scaled_add(run->current, (size_t)node, from, row, DIF_MAX(factor, 0x1p-1074));
    if (is_new && *dif_scaled_row(run->current, (size_t)node) != 0)
        run->sources[run->source_count++] = node;
}

static void feed_neighbors(peeling *run, int32_t known) {
    const dif_graph *graph = run->graph;
    const double *left = run->filter->laplacian.left;
    for (int64_t e = graph->start[known]; e < graph->start[known + 1]; e++)
        if (run->is_small[graph->neighbor[e]])
            add_current(run, graph->neighbor[e], run->output, (size_t)known,
                        run->alpha * (dif_edge_weight(graph, e) / (left ? left[known] : 1)));
}

/* About the logarithm of the potential that a source gives its own node. */
static int64_t strength(const peeling *run, int32_t node) {
    return run->current.exponent[node] + ilogb(*dif_scaled_row(run->current, (size_t)node)) -
           ilogb(diagonal(run, node));
}

static void enter_window(peeling *run, int32_t node) {
    run->place[node] = (int32_t)run->size;
    run->window[run->size++] = node;
}

static void find_window(peeling *run) {
    const dif_graph *graph = run->graph;
    run->exponent = INT64_MIN;
    for (size_t s = 0; s < run->source_count; s++)
        run->exponent = DIF_MAX(run->exponent, strength(run, run->sources[s]));
    run->size = 0;
    for (size_t s = 0; s < run->source_count; s++)
        if (strength(run, run->sources[s]) > run->exponent - FLUSHED_OCTAVES)
            enter_window(run, run->sources[s]);
    for (size_t hops = 0, next = 0; hops < run->radius && next < run->size; hops++)
        for (size_t end = run->size; next < end; next++)
            for (int64_t e = graph->start[run->window[next]];
                 e < graph->start[run->window[next] + 1]; e++)
                if (run->is_small[graph->neighbor[e]] && run->place[graph->neighbor[e]] == OUTSIDE)
                    enter_window(run, graph->neighbor[e]);
}

/* The rim is where values leave the window for other small rows. */
static void find_rim(const peeling *run, bool *is_on_rim) {
    const dif_graph *graph = run->graph;
    for (size_t i = 0; i < run->size; i++)
        for (int64_t e = graph->start[run->window[i]]; e < graph->start[run->window[i] + 1]; e++)
            is_on_rim[i] |=
                run->place[graph->neighbor[e]] == OUTSIDE && run->is_small[graph->neighbor[e]];
}

/* One of the two is set. */
typedef struct {
    dif_solver *undirected;
    dif_directed_solver *directed;
} window_solver;

/* Edges that leave the window lead to the ground. */
static dif_status ground_window(dif_ctx *ctx, dif_pool *pool, const peeling *run,
                                window_solver *out) {
    const dif_filter *filter = run->filter;
    const dif_transitions *walk = filter->transitions;
    const dif_graph *graph = walk ? &walk->outgoing : filter->graph;
    dif_graph *part = NULL;
    double *mass = dif_take(ctx, pool, run->size, sizeof *mass);
    double *lost = dif_take(ctx, pool, run->size, sizeof *lost);
    DIF_TRY(pool->status);
    for (size_t i = 0; i < run->size; i++) {
        int32_t node = run->window[i];
        lost[i] = walk ? walk->lost[node] : 0;
        for (int64_t e = graph->start[node]; e < graph->start[node + 1]; e++)
            if (run->place[graph->neighbor[e]] == OUTSIDE) lost[i] += dif_edge_weight(graph, e);
        mass[i] = filter->laplacian.mass[node] + (walk ? 0 : run->alpha * lost[i]);
    }
    DIF_TRY(dif_graph_induced(ctx, pool, graph, run->window, run->size, run->place, &part));
    if (walk)
        return dif_directed_solver_new(ctx, pool,
                                       &(dif_directed_system){part, mass, lost, run->alpha},
                                       filter->spec.method, &out->directed);
    return dif_solver_new(ctx, pool, &(dif_system){part, mass, run->alpha}, filter->spec.method,
                          &out->undirected);
}

/* Sets `*error` to the most that any of the potentials is off. */
static dif_status solve_window(dif_ctx *ctx, const peeling *run, window_solver solver,
                               dif_scaled_rows potential, double *error) {
    size_t width = (size_t)dif_panel_width(potential.width);
    DIF_SCRATCH(scratch);
    dif_panel panel = {dif_take(ctx, &scratch, run->size, width * sizeof(double)), run->size,
                       (int)width};
    DIF_TRY(scratch.status);
    double panels = run->expected_rounds * ceil((double)potential.width / (double)width);
    bool is_forward = dif_runs_forward(run->filter->laplacian);
    dif_solve solve = {panel, .accuracy = {DIF_ROUNDING, 0}};
    DIF_TRY(solver.directed
                ? dif_directed_expect(ctx, solver.directed, is_forward, panels, panel.width)
                : dif_solver_expect(ctx, solver.undirected, panels, panel.width));
    bool has_factor = solver.directed ? dif_directed_has_factor(solver.directed)
                                      : dif_solver_factor(solver.undirected) != NULL;
    *error = run->underflow;
    for (size_t first = 0; first < potential.width; first += width) {
        size_t count = DIF_MIN(width, potential.width - first);
        double length = 0;
        dif_panel_clear(panel);
        for (size_t i = 0; i < run->size; i++) {
            const double *current = dif_scaled_row(run->current, (size_t)run->window[i]);
            int64_t shift = run->current.exponent[run->window[i]] - run->exponent;
            for (size_t c = 0; *current != 0 && c < count; c++)
                panel.values[i * width + c] =
                    ldexp(current[first + c], (int)DIF_MAX(shift, INT16_MIN));
        }
        DIF_TRY(solver.directed ? dif_directed_solve(ctx, solver.directed, is_forward, &solve)
                                : dif_solver_solve(ctx, solver.undirected, &solve));
        for (size_t i = 0; i < run->size; i++)
            memcpy(dif_scaled_row(potential, i) + first, panel.values + i * width,
                   count * sizeof(double));
        dif_panel_norms(ctx, panel, 1, 2, &length);
        if (first == 0 && !has_factor) *error = DIF_ROUNDING * length;
    }
    return DIF_OK;
}

static void accept_large_rows(peeling *run, dif_scaled_rows potential, const bool *is_on_rim,
                              double error) {
    const double *left = run->filter->laplacian.left;
    double beyond = 0; /* No potential outside the window is larger. */
    double largest = 0;
    for (size_t i = 0; i < run->size; i++) {
        largest = DIF_MAX(largest, *dif_scaled_row(potential, i));
        double at_rim = is_on_rim[i] ? *dif_scaled_row(potential, i) : 0;
        /* Running forward, all that flows out of a directed graph's rim can gather at one node. */
        beyond = run->graph->reverse ? beyond + diagonal(run, run->window[i]) * at_rim
                                     : DIF_MAX(beyond, run->leak * at_rim);
    }
    if (beyond > error) run->radius *= 2;
    /* Whatever the tolerance, the largest row is as accurate as the solver makes any. */
    double least =
        DIF_MAX(DIF_MIN(error / run->tolerance, largest / 1000), beyond / run->tolerance);
    for (size_t i = 0; i < run->size; i++) {
        int32_t node = run->window[i];
        if (!(*dif_scaled_row(potential, i) >= least)) continue;
        potential.exponent[i] = run->exponent;
        dif_scaled_add(run->output, (size_t)node, potential, i, left ? left[node] : 1);
        run->is_small[node] = false;
    }
    for (size_t i = 0; i < run->size; i++) {
        if (!run->is_small[run->window[i]]) feed_neighbors(run, run->window[i]);
        run->place[run->window[i]] = OUTSIDE;
    }
    size_t kept = 0;
    for (size_t s = 0; s < run->source_count; s++)
        if (run->is_small[run->sources[s]]) run->sources[kept++] = run->sources[s];
    run->source_count = kept;
}

static dif_status peel(dif_ctx *ctx, peeling *run) {
    find_window(run);
    DIF_SCRATCH(scratch);
    dif_scaled_rows potential;
    bool *is_on_rim = dif_take_zeroed(ctx, &scratch, run->size, sizeof *is_on_rim);
    DIF_TRY(dif_scaled_rows_init(ctx, &scratch, run->size, run->output.width, &potential));
    find_rim(run, is_on_rim);
    window_solver solver = {0};
    double error = 0;
    DIF_TRY(ground_window(ctx, &scratch, run, &solver));
    DIF_TRY(solve_window(ctx, run, solver, potential, &error));
    for (size_t i = 0; i < run->size; i++)
        if (!isfinite(*dif_scaled_row(potential, i)))
            return dif_fail(ctx, DIF_NUMERIC,
                            "the weights lie too many orders apart; leave out the lightest edges");
    accept_large_rows(run, potential, is_on_rim, error);
    run->expected_rounds = DIF_MIN(4 * run->expected_rounds, 64);
    return dif_poll(ctx);
}

/* Bounds the logarithm of the sum of the currents. No potential exceeds that sum over the least
 * mass. */
static double octaves_left(const peeling *run) {
    int64_t most = INT64_MIN;
    for (size_t s = 0; s < run->source_count; s++) {
        size_t node = (size_t)run->sources[s];
        most =
            DIF_MAX(most, run->current.exponent[node] + ilogb(*dif_scaled_row(run->current, node)));
    }
    return (double)most + 1 + log2((double)run->source_count);
}

dif_status dif_solve_small_rows(dif_ctx *ctx, const dif_filter *filter, dif_scaled_rows input,
                                dif_scaled_rows output, bool *is_small, double tolerance,
                                double *cutoff) {
    const dif_graph *graph = dif_downstream(filter, filter->laplacian);
    const double *right = filter->laplacian.right;
    size_t n = graph->nodes;
    peeling run = {filter,
                   graph,
                   dif_resolvent_alpha(&filter->spec),
                   tolerance / SHARING_ROUNDS,
                   dif_underflow_error(filter),
                   .output = output,
                   .is_small = is_small,
                   .expected_rounds = 1,
                   .radius = FIRST_RADIUS};
    double least_mass = INFINITY;
    double most_left = 0;
    DIF_SCRATCH(scratch);
    run.sources = dif_take(ctx, &scratch, n, sizeof(int32_t));
    run.window = dif_take(ctx, &scratch, n, sizeof(int32_t));
    run.place = dif_take(ctx, &scratch, n, sizeof(int32_t));
    DIF_TRY(dif_scaled_rows_init(ctx, &scratch, n, output.width, &run.current));
    memset(run.place, OUTSIDE, n * sizeof *run.place);
    for (int32_t node = 0; (size_t)node < n; node++) {
        DIF_TRY(dif_poll_sometimes(ctx, (size_t)node));
        run.leak = DIF_MAX(run.leak, diagonal(&run, node) / filter->laplacian.mass[node]);
        least_mass = DIF_MIN(least_mass, filter->laplacian.mass[node]);
        most_left = DIF_MAX(most_left, filter->laplacian.left ? filter->laplacian.left[node] : 1);
        if (is_small[node]) {
            add_current(&run, node, input, (size_t)node, right ? right[node] : 1);
        } else {
            feed_neighbors(&run, node);
        }
    }
    double enough = log2(*cutoff) + log2(least_mass) - log2(most_left);
    while (run.source_count > 0 && octaves_left(&run) >= enough) DIF_TRY(peel(ctx, &run));
    if (run.source_count == 0) *cutoff = 0;
    return DIF_OK;
}
