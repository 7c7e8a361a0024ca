/* A solve is a few rounds of refinement. A round solves for each component's mean in closed form
 * (the one mode that a large alpha does not damp), runs conjugate gradients on the rest, and
 * updates the residual in double precision. Panels iterate in single precision if the system
 * allows, which measured 1.8 times faster than double.
 *
 * It ends only when the residual proves the accuracy. A small correction proves nothing: a cluster
 * of light nodes can be wholly wrong and barely show in it. The residual is updated, not taken from
 * the rounded solution, so it has no floor. Where rounding may have parted the two, another pass
 * starts from the solution's own residual. */
#include "core/solve/pcg.h"

#include "core/base/parallel.h"
#include "core/simd/operations.h"

#include <float.h>
#include <math.h>

enum { CHUNK_ROWS = 2048, MOST_ROUNDS = 16, MOST_PASSES = 4, ITERATIONS_PER_REPORT = 4 };
static const double FLOAT64_GAIN = 1e-14; /* The most that one round in double precision tries. */
static const double LEAST_GAIN = 0.05;    /* The least that any round tries. */
static const double BEST_FLOAT32_GAIN = 3e-7, WORST_FLOAT32_GAIN = 1e-4;
/* Without masses, a solution is typically this much smaller than its bound. */
static const double TYPICAL_SLACK = 1e-5;
static const double FINEST_PROVEN_ROUNDING = 1e-9, HARMLESS_GROWTH = 1e3;

/* A typical, not the worst, condition number after diagonal scaling. */
static double typical_condition(const dif_ctx *ctx, const dif_system *system) {
    const dif_graph *graph = system->graph;
    double mass = 0;
    if (system->mass) dif_panels(ctx, 1)->totals(graph->nodes, system->mass, NULL, &mass);
    double without_mass = 4 * (double)graph->depth * (double)graph->depth;
    return mass > 0 ? DIF_MIN(1 + 2 * system->alpha * graph->total_degree / mass, without_mass)
                    : without_mass;
}

dif_work dif_pcg_work(const dif_ctx *ctx, const dif_system *system, int width) {
    return dif_cost_pcg(dif_size_of(system->graph), typical_condition(ctx, system), width);
}

static dif_status renumber(dif_ctx *ctx, dif_pcg *pcg) {
    const dif_system *system = &pcg->system;
    const dif_graph *graph = system->graph;
    size_t n = graph->nodes;
    DIF_TRY(dif_matrix_init(ctx, &pcg->pool, graph, true, &pcg->matrix));
    size_t rows = dif_padded_rows(&pcg->matrix);
    /* One block, since a large one gets cheaper pages. */
    pcg->mass = dif_take(ctx, &pcg->pool, rows, 4 * sizeof(double));
    pcg->component_mass = dif_take(ctx, &pcg->pool, graph->components, sizeof(double));
    DIF_TRY(pcg->pool.status);
    pcg->diagonal = pcg->mass + rows;
    pcg->gain = pcg->diagonal + rows;
    pcg->inverse_root = pcg->gain + rows;
    bool fits_float = system->mass && system->alpha > 1e-9 && system->alpha < 1e9;
    double least_mass = INFINITY;
    double most_mass = 0;
    double least_response = INFINITY;
    for (size_t i = 0; i < n; i++) {
        size_t node = (size_t)graph->by_component[i];
        double mass = dif_system_mass(system, node);
        double diagonal = mass + system->alpha * graph->link[node];
        if (diagonal == 0) diagonal = 1;
        double gain = system->alpha / diagonal;
        double unit = mass == 1 ? 1 : 1 / sqrt(system->mass ? mass : diagonal);
        pcg->mass[i] = mass;
        pcg->diagonal[i] = diagonal;
        pcg->gain[i] = gain;
        pcg->inverse_root[i] = unit;
        least_mass = DIF_MIN(least_mass, mass);
        most_mass = DIF_MAX(most_mass, mass);
        least_response = DIF_MIN(least_response, mass / diagonal);
        fits_float &= mass > 1e-9 && diagonal < 1e9;
    }
    for (size_t i = n; i < rows; i++) {
        pcg->mass[i] = pcg->gain[i] = 0;
        pcg->diagonal[i] = 1;
    }
    for (size_t c = 0; c < graph->components; c++)
        dif_panels(ctx, 1)->totals(dif_component_size(graph, c),
                                   pcg->mass + graph->component_start[c], NULL,
                                   &pcg->component_mass[c]);
    pcg->least_mass = least_mass;
    pcg->most_mass = most_mass;
    pcg->least_response = least_response;
    double gain = DIF_MAX(BEST_FLOAT32_GAIN, 3e-8 * typical_condition(ctx, system));
    fits_float &= least_response > 1e-6;
    pcg->float32_gain = fits_float && gain < WORST_FLOAT32_GAIN ? gain : 1;
    if (system->mass) return DIF_OK;
    return dif_spanning_forest_init(ctx, &pcg->pool, &pcg->matrix, &pcg->forest);
}

dif_status dif_pcg_new(dif_ctx *ctx, dif_pool *pool, const dif_system *system, dif_pcg **out) {
    DIF_NEW(ctx, dif_pcg, pcg);
    pcg->system = *system;
    DIF_TRY(renumber(ctx, pcg));
    *out = dif_adopt(pool, &pcg);
    return DIF_OK;
}

typedef struct {
    dif_pcg_state state;
    size_t rows;
    int width;
    const double *out; /* The solve's scaling, renumbered, or NULL. */
    /* The error is at most `amplification` times the norm of the residual weighted by `unit`;
     * without masses, times the bound on its voltages. */
    const double *unit;
    double amplification;
    size_t iterations_left;
    bool is_resumed; /* From a solution that had drifted from its residual. */
    dif_pcg_watcher *watch;
    void *watcher;
} iteration;

/* A sweep is sequential: threads take a panel each. Sums are gathered by chunk, in double
 * precision. */
static dif_status sweep(dif_ctx *ctx, const iteration *run, dif_pcg_loop *loop, bool backwards,
                        double *sums) {
    size_t chunks = dif_chunks(run->rows, CHUNK_ROWS);
    if (sums) memset(sums, 0, DIF_LANES * sizeof *sums);
    for (size_t visit = 0; visit < chunks; visit++) {
        size_t first = (backwards ? chunks - 1 - visit : visit) * CHUNK_ROWS;
        double partial[DIF_LANES] = {0};
        if (visit % 16 == 15) DIF_TRY(dif_poll(ctx));
        loop(&run->state, first, DIF_MIN(run->rows, first + CHUNK_ROWS), partial);
        for (int l = 0; sums && l < run->width; l++) sums[l] += partial[l];
    }
    return DIF_OK;
}

static void measure(const dif_ctx *ctx, const iteration *run, const double *panel,
                    const double *weight, double *norms) {
    dif_panels(ctx, run->width)->squares(run->rows, panel, weight, norms);
    for (int l = 0; l < run->width; l++) norms[l] = sqrt(norms[l]);
}

static void settle_totals(const dif_ctx *ctx, const iteration *run) {
    const dif_pcg *pcg = run->state.pcg;
    const dif_graph *graph = pcg->system.graph;
    const dif_panel_loops *panels = dif_panels(ctx, run->width);
    for (size_t c = 0; c < graph->components; c++) {
        size_t first = (size_t)graph->component_start[c];
        size_t rows = dif_component_size(graph, c);
        double *residual = run->state.residual + first * (size_t)run->width;
        double level[DIF_LANES];
        panels->totals(rows, residual, NULL, level);
        if (!pcg->system.mass) { /* The total is rounding error: remove it at the root. */
            double *root = run->state.residual + (size_t)pcg->forest.rows[first] * run->width;
            for (int l = 0; l < run->width; l++) root[l] -= level[l];
            continue;
        }
        for (int l = 0; l < run->width; l++) level[l] /= pcg->component_mass[c];
        panels->raise_by(rows, level, NULL, run->state.solution + first * (size_t)run->width);
        for (int l = 0; l < run->width; l++) level[l] = -level[l];
        panels->raise_by(rows, level, pcg->mass + first, residual);
    }
}

/* With masses S, the inverse of M is not negative and M·1 = S. So a residual r has an error e with
 *
 *     ‖√S e‖₂ ≤ ‖r / √S‖₂        ‖e‖∞ ≤ ‖r / S‖∞        ‖S e‖₁ ≤ ‖r‖₁
 *
 * This picks the one that is sharpest for the solve's scalings. `room` takes a value for each row.
 */
static void choose_bound(const dif_ctx *ctx, iteration *run, const dif_solve *solve, double *room) {
    const dif_pcg *pcg = run->state.pcg;
    const double *mass = pcg->system.mass;
    double root_n = sqrt((double)run->rows);
    double out_norm = solve->out ? dif_norm(ctx, solve->out, NULL, run->rows, 2) : root_n;
    run->unit = pcg->inverse_root;
    run->amplification = !mass ? out_norm : solve->out ? 0 : 1 / sqrt(pcg->least_mass);
    if (!mass) return;
    for (size_t i = 0; solve->out && i < run->rows; i++)
        run->amplification = DIF_MAX(run->amplification, run->out[i] * run->unit[i]);
    if (pcg->most_mass < (double)run->rows * pcg->least_mass) return;
    if (solve->out == mass) {
        run->unit = NULL;
        run->amplification = root_n;
    } else if (!solve->out) {
        for (size_t i = 0; i < run->rows; i++) room[i] = 1 / pcg->mass[i];
        run->unit = room;
        run->amplification = root_n;
    }
}

static void bound_error(const iteration *run, const double *residual_norm, double *bound) {
    const dif_pcg *pcg = run->state.pcg;
    dif_panel spare = {run->state.x, run->rows, run->width};
    memcpy(bound, residual_norm, (size_t)run->width * sizeof *bound);
    if (!pcg->system.mass) {
        memcpy(spare.values, run->state.residual, run->rows * (size_t)run->width * sizeof(double));
        dif_spanning_voltage(&pcg->forest, spare, bound);
        for (int l = 0; l < run->width; l++) bound[l] /= pcg->system.alpha;
    }
    for (int l = 0; l < run->width; l++) bound[l] *= run->amplification;
}

/* Adding up a node's flows leaves a rounding error in its residual. Without masses that is a stray
 * current, and a light edge on its way to the root turns it into a large voltage. */
static dif_status bound_stray_currents(dif_ctx *ctx, const iteration *run, double *bound) {
    const dif_pcg *pcg = run->state.pcg;
    const dif_graph *graph = pcg->system.graph;
    size_t width = (size_t)run->width;
    dif_panel stray = {run->state.x, run->rows, run->width};
    dif_panel_clear(stray);
    for (size_t node = 0; node < graph->nodes; node++) {
        size_t row = (size_t)pcg->matrix.row_of_node[node];
        const double *own = run->state.solution + row * width;
        DIF_TRY(dif_poll_sometimes(ctx, node));
        for (int64_t e = graph->start[node]; e < graph->start[node + 1]; e++) {
            const double *other =
                run->state.solution + (size_t)pcg->matrix.row_of_node[graph->neighbor[e]] * width;
            for (size_t l = 0; l < width; l++)
                stray.values[row * width + l] +=
                    dif_edge_weight(graph, e) *
                    (fabs(own[l] - other[l]) + DBL_EPSILON * fabs(own[l]));
        }
    }
    dif_spanning_voltage(&pcg->forest, stray, bound);
    for (size_t l = 0; l < width; l++) bound[l] *= DBL_EPSILON * run->amplification;
    return DIF_OK;
}

/* Shrinks each lane's residual, of size `residual_norm`, by `gain`, with a correction. */
static dif_status run_round(dif_ctx *ctx, iteration *run, const dif_pcg_loops *loops,
                            const double *residual_norm, const double *gain) {
    dif_pcg_state *state = &run->state;
    dif_work step = dif_cost_pcg_step(dif_size_of(state->pcg->system.graph), run->width);
    double energy[DIF_LANES] = {0};
    double goal[DIF_LANES] = {0};
    double sums[DIF_LANES] = {0};
    for (int l = 0; l < run->width; l++)
        state->scale[l] = residual_norm[l] > 1e-300 ? 1 / residual_norm[l] : 0;
    DIF_TRY(sweep(ctx, run, loops->start, false, energy));
    for (int l = 0; l < run->width; l++) goal[l] = energy[l] * gain[l] * gain[l];
    for (bool active = true; active && run->iterations_left > 0;) {
        DIF_TRY(sweep(ctx, run, loops->update_direction, true, sums));
        for (int l = 0; l < run->width; l++)
            state->step[l] = energy[l] > goal[l] && sums[l] > 0 ? energy[l] / sums[l] : 0;
        DIF_TRY(sweep(ctx, run, loops->update_solution, false, sums));
        active = false;
        for (int l = 0; l < run->width; l++) {
            state->beta[l] = state->step[l] > 0 ? sums[l] / energy[l] : 0;
            energy[l] = sums[l];
            active |= energy[l] > goal[l];
        }

        if (--run->iterations_left % ITERATIONS_PER_REPORT != 0) continue;
        DIF_TRY(dif_poll(ctx));
        if (run->watch) DIF_TRY(run->watch(ctx, run->watcher, ITERATIONS_PER_REPORT * step));
    }
    memcpy(state->scale, residual_norm, sizeof state->scale);
    return sweep(ctx, run, loops->finish, false, NULL);
}

/* Splits the gain that is needed evenly over as few rounds as can achieve it. */
static double gain_for_round(double needed, double best) {
    if (!(needed > 1e-100)) return best;
    needed = DIF_MIN(needed, LEAST_GAIN);
    return pow(needed, 1 / ceil(log(needed) / log(best)));
}

static dif_status refuse(dif_ctx *ctx) {
    return dif_fail(ctx, DIF_NUMERIC,
                    "the iterative solver cannot reach the tolerance with these weights; use "
                    "solver=direct or a larger tolerance");
}

typedef struct {
    double first[DIF_LANES], worst[DIF_LANES]; /* Of the bounds, round by round. */
    double moved[DIF_LANES];                   /* The sum of the corrections' norms. */
} history;

/* Whether rounding may have parted the residual from the solution. That happens if the corrections
 * were far larger than their sum, or if a round made the residual far larger than it began. */
static bool has_drifted(const iteration *run, const history *past, const double *size,
                        const double *allowed) {
    const dif_pcg *pcg = run->state.pcg;
    double loss = DBL_EPSILON;
    if (pcg->system.mass) loss *= 1 + DBL_EPSILON / pcg->least_response;
    for (int l = 0; l < run->width; l++)
        if (!(loss * past->moved[l] <= DIF_MAX(allowed[l], DIF_ROUNDING * size[l])) ||
            past->worst[l] > DIF_MAX(HARMLESS_GROWTH * past->first[l], allowed[l] / DBL_EPSILON))
            return true;
    return false;
}

static dif_status check_stray_currents(dif_ctx *ctx, const iteration *run, const double *size,
                                       const double *allowed, bool is_relative) {
    const dif_system *system = &run->state.pcg->system;
    double stray[DIF_LANES] = {0};
    if (system->mass || !system->graph->has_wide_weights) return DIF_OK;
    DIF_TRY(bound_stray_currents(ctx, run, stray));
    for (int l = 0; l < run->width; l++)
        if (!(stray[l] <= DIF_MAX(allowed[l], is_relative * FINEST_PROVEN_ROUNDING * size[l])))
            return refuse(ctx);
    return DIF_OK;
}

static dif_status refine(dif_ctx *ctx, iteration *run, dif_accuracy accuracy, const double *input,
                         bool *is_proven) {
    const dif_pcg *pcg = run->state.pcg;
    const dif_pcg_loops *float64 = DIF_SHAPED_LOOPS(ctx, pcg, dif_shape(run->width));
    bool singular = !pcg->system.mass;
    bool uses_float32 = run->width > 1 && pcg->float32_gain < 1;
    double before[DIF_LANES] = {0};
    history past = {0};
    if (run->is_resumed) measure(ctx, run, run->state.solution, run->out, past.moved);
    for (int round = 0; round < MOST_ROUNDS; round++) {
        double residual_norm[DIF_LANES] = {0};
        double bound[DIF_LANES] = {0};
        double size[DIF_LANES] = {0};
        double allowed[DIF_LANES] = {0};
        double gain[DIF_LANES] = {0};
        settle_totals(ctx, run);
        measure(ctx, run, run->state.residual, run->unit, residual_norm);
        measure(ctx, run, run->state.solution, run->out, size);
        bound_error(run, residual_norm, bound);
        bool all_settled = true;
        for (int l = 0; l < run->width; l++) {
            if (!isfinite(residual_norm[l] + size[l])) return refuse(ctx);
            allowed[l] = accuracy.relative * size[l] + accuracy.absolute * input[l];
            all_settled &= bound[l] <= allowed[l];
            if (round == 0) past.first[l] = bound[l];
            past.worst[l] = DIF_MAX(past.worst[l], bound[l]);
            uses_float32 &= bound[l] <= allowed[l] || round == 0 || bound[l] < before[l] / 2;
        }
        if (all_settled) {
            *is_proven = !has_drifted(run, &past, size, allowed);
            return *is_proven ? check_stray_currents(ctx, run, size, allowed, accuracy.relative > 0)
                              : DIF_OK;
        }
        if (run->iterations_left == 0) break;
        for (int l = 0; l < run->width; l++) {
            double needed = allowed[l] / bound[l] / 2;
            /* The solution's size is not known yet, and a residual's bound grows as it spreads. */
            if (round == 0 && singular)
                needed = needed / sqrt((double)run->rows) + accuracy.relative * TYPICAL_SLACK;
            if (round == 0 && !singular)
                needed = DIF_MAX(needed, accuracy.relative * pcg->least_response / 2);
            /* No progress: the error is at nodes of small degree, which PCG reaches last. */
            if (round > 2 && bound[l] > before[l] / 2) needed = 0;
            double best = uses_float32 ? pcg->float32_gain : FLOAT64_GAIN;
            gain[l] = bound[l] <= allowed[l] ? 1 : gain_for_round(needed, best);
        }
        memcpy(before, bound, sizeof before);
        DIF_TRY(run_round(ctx, run,
                          uses_float32 ? DIF_SHAPED_LOOPS(ctx, pcg, DIF_FLOAT32_PANEL) : float64,
                          residual_norm, gain));
        DIF_TRY(sweep(ctx, run, float64->residual, false, NULL));
        measure(ctx, run, run->state.correction, run->out, size);
        for (int l = 0; l < run->width; l++) past.moved[l] += size[l];
    }
    return refuse(ctx);
}

static dif_status run_rough_round(dif_ctx *ctx, iteration *run, double gain) {
    double residual_norm[DIF_LANES] = {0};
    double gains[DIF_LANES];
    for (int l = 0; l < DIF_LANES; l++) gains[l] = gain;
    settle_totals(ctx, run);
    measure(ctx, run, run->state.residual, run->unit, residual_norm);
    return run_round(ctx, run, DIF_SHAPED_LOOPS(ctx, pcg, dif_shape(run->width)), residual_norm,
                     gains);
}

static const double *renumbered(const dif_ctx *ctx, const dif_graph *graph, const double *scaling,
                                double *out) {
    if (!scaling) return NULL;
    dif_panels(ctx, 1)->gather(graph->nodes, scaling, graph->by_component, NULL, out);
    return out;
}

/* Puts the right-hand side in the residual. `scaling` takes two values for each node. */
static void load_input(const dif_ctx *ctx, iteration *run, const dif_solve *solve,
                       double *scaling) {
    const dif_pcg_state *state = &run->state;
    const dif_matrix *matrix = &state->pcg->matrix;
    const dif_graph *graph = state->pcg->system.graph;
    dif_panels(ctx, run->width)
        ->gather(run->rows, solve->panel.values, graph->by_component,
                 renumbered(ctx, graph, solve->in, scaling), state->residual);
    dif_clear_padding(matrix, state->residual, run->width);
    dif_clear_padding(matrix, state->correction, run->width);
    dif_clear_padding(matrix, state->z, run->width);
    dif_clear_padding(matrix, state->t, run->width);
    run->out = renumbered(ctx, graph, solve->out, scaling);
    choose_bound(ctx, run, solve, scaling + run->rows);
}

static dif_status solve_and_prove(dif_ctx *ctx, iteration *run, const dif_solve *solve,
                                  double *scaling) {
    const dif_pcg_state *state = &run->state;
    size_t cells = dif_padded_rows(&state->pcg->matrix) * (size_t)run->width;
    double input[DIF_LANES] = {0};
    bool is_proven = false;
    measure(ctx, run, solve->panel.values, NULL, input);
    DIF_TRY(refine(ctx, run, solve->accuracy, input, &is_proven));
    for (int pass = 1; !is_proven && pass < MOST_PASSES; pass++) {
        run->is_resumed = true;
        load_input(ctx, run, solve, scaling);
        memcpy(state->correction, state->solution, cells * sizeof(double));
        DIF_TRY(sweep(ctx, run, DIF_SHAPED_LOOPS(ctx, pcg, dif_shape(run->width))->residual, false,
                      NULL));
        DIF_TRY(refine(ctx, run, solve->accuracy, input, &is_proven));
    }
    return is_proven ? DIF_OK : refuse(ctx);
}

dif_status dif_pcg_solve(dif_ctx *ctx, const dif_pcg *pcg, const dif_solve *solve,
                         dif_pcg_watcher *watch, void *watcher) {
    const dif_graph *graph = pcg->system.graph;
    const dif_panel_loops *panels = dif_panels(ctx, solve->panel.width);
    const dif_matrix *matrix = &pcg->matrix;
    size_t n = graph->nodes;
    size_t cells = dif_padded_rows(matrix) * (size_t)solve->panel.width;
    iteration run = {.rows = n, .width = solve->panel.width, .watch = watch, .watcher = watcher};
    dif_pcg_state *state = &run.state;
    DIF_SCRATCH(scratch);
    DIF_TRY(dif_matrix_prepare(ctx, matrix, run.width));
    double *work = dif_take(ctx, &scratch, DIF_PCG_PANELS * cells + 2 * n, sizeof *work);
    DIF_TRY(scratch.status);
    double *scaling = work + DIF_PCG_PANELS * cells;
    run.iterations_left = 20000 + 10 * n;
    *state = (dif_pcg_state){.pcg = pcg,
                             .correction = work,
                             .solution = work + cells,
                             .residual = work + 2 * cells,
                             .x = work + 3 * cells,
                             .z = work + 4 * cells,
                             .p = work + 5 * cells,
                             .t = work + 6 * cells};

    memset(state->solution, 0, cells * sizeof(double));
    load_input(ctx, &run, solve, scaling);
    DIF_TRY(solve->rough_gain > 0 ? run_rough_round(ctx, &run, solve->rough_gain)
                                  : solve_and_prove(ctx, &run, solve, scaling));
    panels->gather(n, state->solution, pcg->matrix.row_of_node, solve->out, solve->panel.values);
    return DIF_OK;
}
