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

#include "core/simd/operations.h"

#include <float.h>
#include <math.h>

enum { MOST_ROUNDS = 16, MOST_PASSES = 4, FINEST_PANELS = 7 };
static constexpr double FLOAT64_GAIN = 1e-14; /* The most that one round of doubles tries. */
/* The same once the system has proved badly conditioned: asked for more, a round may diverge. */
static constexpr double ILL_CONDITIONED_GAIN = 1e-8;
static constexpr double LEAST_GAIN = 0.05; /* The least that any round tries. */
static constexpr double BEST_FLOAT32_GAIN = 3e-7;
static constexpr double WORST_FLOAT32_GAIN = 1e-4;
/* Without masses, a solution is typically this much smaller than its bound. */
static constexpr double TYPICAL_SLACK = 1e-5;
static constexpr double FINEST_PROVEN_ROUNDING = 1e-9;
static constexpr double HARMLESS_GROWTH = 1e3;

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

static dif_status survey_masses(dif_ctx *ctx, dif_pcg *pcg) {
    const dif_level *level = &pcg->level;
    const dif_system *system = &level->system;
    const dif_graph *graph = system->graph;
    pcg->inverse_root = dif_take(ctx, &pcg->pool, graph->nodes, sizeof(double));
    pcg->component_mass = dif_take(ctx, &pcg->pool, graph->components, sizeof(double));
    DIF_TRY(pcg->pool.status);
    bool fits_float = system->mass && system->alpha > 1e-9 && system->alpha < 1e9;
    double least_mass = INFINITY;
    double most_mass = 0;
    double least_response = INFINITY;
    for (size_t i = 0; i < graph->nodes; i++) {
        double mass = level->mass[i];
        double diagonal = level->diagonal[i];
        pcg->inverse_root[i] = mass == 1 ? 1 : 1 / sqrt(system->mass ? mass : diagonal);
        least_mass = DIF_MIN(least_mass, mass);
        most_mass = DIF_MAX(most_mass, mass);
        least_response = DIF_MIN(least_response, mass / diagonal);
        fits_float &= mass > 1e-9 && diagonal < 1e9;
    }
    for (size_t c = 0; c < graph->components; c++)
        dif_panels(ctx, 1)->totals(dif_component_size(graph, c),
                                   level->mass + graph->component_start[c], NULL,
                                   &pcg->component_mass[c]);
    pcg->least_mass = least_mass;
    pcg->most_mass = most_mass;
    pcg->least_response = least_response;
    double gain = DIF_MAX(BEST_FLOAT32_GAIN, 3e-8 * typical_condition(ctx, system));
    fits_float &= least_response > 1e-6;
    pcg->float32_gain = fits_float && gain < WORST_FLOAT32_GAIN ? gain : 1;
    return DIF_OK;
}

dif_status dif_pcg_new(dif_ctx *ctx, dif_pool *pool, const dif_system *system, dif_pcg **out) {
    DIF_NEW(ctx, dif_pcg, pcg);
    DIF_TRY(dif_level_init(ctx, &pcg->pool, system, &pcg->level));
    DIF_TRY(survey_masses(ctx, pcg));
    pcg->coarse = dif_take_zeroed(ctx, &pcg->pool, 1, sizeof *pcg->coarse);
    DIF_TRY(pcg->pool.status);
    DIF_TRY(dif_subpool_new(ctx, &pcg->pool, &pcg->coarse->pool));
    if (!system->mass)
        DIF_TRY(dif_spanning_forest_init(ctx, &pcg->pool, &pcg->level.matrix, &pcg->forest));
    *out = dif_adopt(pool, &pcg);
    return DIF_OK;
}

typedef struct {
    const dif_pcg *pcg;
    dif_cycle state;
    dif_rounds rounds;
    const double *current; /* The right-hand side, renumbered, if the solve is for a resistance. */
    size_t rows;
    int width;
    const double *out; /* The solve's scaling, renumbered, or NULL. */
    /* The error is at most `amplification` times the norm of the residual weighted by `unit`;
     * without masses, times the bound on its voltages. */
    const double *unit;
    double amplification;
    bool is_resumed; /* From a solution that had drifted from its residual. */
} iteration;

static dif_status update_residual(dif_ctx *ctx, const iteration *run) {
    return dif_cycle_sweep(ctx, &run->state,
                           DIF_SHAPED_LOOPS(ctx, pcg, dif_shape(run->width))->residual, NULL);
}

static void measure(const dif_ctx *ctx, const iteration *run, const double *panel,
                    const double *weight, double *norms) {
    dif_panels(ctx, run->width)->squares(run->rows, panel, weight, norms);
    for (int l = 0; l < run->width; l++) norms[l] = sqrt(norms[l]);
}

static void settle_totals(const dif_ctx *ctx, const iteration *run) {
    const dif_pcg *pcg = run->pcg;
    const dif_graph *graph = pcg->level.system.graph;
    const dif_panel_loops *panels = dif_panels(ctx, run->width);
    for (size_t c = 0; c < graph->components; c++) {
        size_t first = (size_t)graph->component_start[c];
        size_t rows = dif_component_size(graph, c);
        double *residual = run->state.residual + first * (size_t)run->width;
        double level[DIF_LANES];
        panels->totals(rows, residual, NULL, level);
        if (!pcg->level.system.mass) { /* The total is rounding error: remove it at the root. */
            double *root = run->state.residual + (size_t)pcg->forest.rows[first] * run->width;
            for (int l = 0; l < run->width; l++) root[l] -= level[l];
            continue;
        }
        for (int l = 0; l < run->width; l++) level[l] /= pcg->component_mass[c];
        panels->raise_by(rows, level, NULL, run->state.solution + first * (size_t)run->width);
        for (int l = 0; l < run->width; l++) level[l] = -level[l];
        panels->raise_by(rows, level, pcg->level.mass + first, residual);
    }
}

/* With masses S, the inverse of M is not negative and M·1 = S. So a residual r has an error e with
 *
 *     ‖√S e‖₂ ≤ ‖r / √S‖₂        ‖e‖∞ ≤ ‖r / S‖∞        ‖S e‖₁ ≤ ‖r‖₁
 *
 * This picks the one that is sharpest for the solve's scalings. `room` takes a value for each row.
 */
static void choose_bound(const dif_ctx *ctx, iteration *run, const dif_solve *solve, double *room) {
    const dif_pcg *pcg = run->pcg;
    const double *mass = pcg->level.system.mass;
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
        for (size_t i = 0; i < run->rows; i++) room[i] = 1 / pcg->level.mass[i];
        run->unit = room;
        run->amplification = root_n;
    }
}

static void bound_error(const iteration *run, const double *residual_norm, double *bound) {
    const dif_pcg *pcg = run->pcg;
    dif_panel spare = {run->state.x, run->rows, run->width};
    memcpy(bound, residual_norm, (size_t)run->width * sizeof *bound);
    if (!pcg->level.system.mass) {
        memcpy(spare.values, run->state.residual, run->rows * (size_t)run->width * sizeof(double));
        dif_spanning_voltage(&pcg->forest, spare, run->current != NULL, bound);
        for (int l = 0; l < run->width; l++) bound[l] /= pcg->level.system.alpha;
    }
    for (int l = 0; l < run->width; l++) bound[l] *= run->amplification;
}

/* Adding up a node's flows leaves a rounding error in its residual. Without masses that is a stray
 * current, and a light edge on its way to the root turns it into a large voltage. */
static dif_status bound_stray_currents(dif_ctx *ctx, const iteration *run, double *bound) {
    const dif_pcg *pcg = run->pcg;
    const dif_graph *graph = pcg->level.system.graph;
    size_t width = (size_t)run->width;
    dif_panel stray = {run->state.x, run->rows, run->width};
    dif_panel_clear(stray);
    for (size_t node = 0; node < graph->nodes; node++) {
        size_t row = (size_t)pcg->level.matrix.row_of_node[node];
        const double *own = run->state.solution + row * width;
        DIF_TRY(dif_poll_sometimes(ctx, node));
        for (int64_t e = graph->start[node]; e < graph->start[node + 1]; e++) {
            const double *other = run->state.solution +
                                  (size_t)pcg->level.matrix.row_of_node[graph->neighbor[e]] * width;
            for (size_t l = 0; l < width; l++)
                stray.values[row * width + l] +=
                    dif_edge_weight(graph, e) *
                    (fabs(own[l] - other[l]) + DBL_EPSILON * fabs(own[l]));
        }
    }
    dif_spanning_voltage(&pcg->forest, stray, false, bound);
    for (size_t l = 0; l < width; l++) bound[l] *= DBL_EPSILON * run->amplification;
    return DIF_OK;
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
    const dif_pcg *pcg = run->pcg;
    double loss = DBL_EPSILON;
    if (pcg->level.system.mass) loss *= 1 + DBL_EPSILON / pcg->least_response;
    for (int l = 0; l < run->width; l++)
        if (!(loss * past->moved[l] <= DIF_MAX(allowed[l], DIF_ROUNDING * size[l])) ||
            past->worst[l] > DIF_MAX(HARMLESS_GROWTH * past->first[l], allowed[l] / DBL_EPSILON))
            return true;
    return false;
}

static dif_status check_stray_currents(dif_ctx *ctx, const iteration *run, const double *size,
                                       const double *allowed, bool is_relative) {
    const dif_system *system = &run->pcg->level.system;
    double stray[DIF_LANES] = {0};
    if (system->mass || !system->graph->has_wide_weights) return DIF_OK;
    DIF_TRY(bound_stray_currents(ctx, run, stray));
    for (int l = 0; l < run->width; l++)
        if (!(stray[l] <= DIF_MAX(allowed[l], is_relative * FINEST_PROVEN_ROUNDING * size[l])))
            return refuse(ctx);
    return DIF_OK;
}

/* The resistance is bᵀM⁺b = bᵀx + xᵀr + rᵀM⁺r. This leaves out the last term, which is bounded. */
static double resistance_so_far(const dif_ctx *ctx, const iteration *run) {
    return dif_dot(ctx, run->current, run->state.solution, run->rows) +
           dif_dot(ctx, run->state.residual, run->state.solution, run->rows);
}

static dif_status refine(dif_ctx *ctx, iteration *run, dif_accuracy accuracy, const double *input,
                         bool *is_proven) {
    const dif_pcg *pcg = run->pcg;
    bool singular = !pcg->level.system.mass;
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
        if (run->current) *size = run->amplification * DIF_MAX(resistance_so_far(ctx, run), 0);
        bound_error(run, residual_norm, bound);
        bool all_settled = true;
        uses_float32 &= !run->state.coarser;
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
            return *is_proven ? check_stray_currents(ctx, run, size, allowed,
                                                     accuracy.relative > 0 && !run->current)
                              : DIF_OK;
        }
        if (run->rounds.iterations_left == 0) break;
        double best = run->rounds.has_tried_multigrid ? ILL_CONDITIONED_GAIN : FLOAT64_GAIN;
        if (uses_float32) best = pcg->float32_gain;
        for (int l = 0; l < run->width; l++) {
            double needed = allowed[l] / bound[l] / 2;
            if (run->current) needed = sqrt(needed) / 2;
            /* The solution's size is not known yet, and a residual's bound grows as it spreads. */
            if (round == 0 && singular && !run->current)
                needed = needed / sqrt((double)run->rows) + accuracy.relative * TYPICAL_SLACK;
            if (round == 0 && !singular)
                needed = DIF_MAX(needed, accuracy.relative * pcg->least_response / 2);
            /* No progress: the error is at nodes of small degree, which PCG reaches last. */
            if (round > 2 && bound[l] > before[l] / 2) needed = 0;
            gain[l] = bound[l] <= allowed[l] ? 1 : gain_for_round(needed, best);
        }
        memcpy(before, bound, sizeof before);
        DIF_TRY(dif_run_round(ctx, &run->rounds, &run->state,
                              uses_float32 ? DIF_FLOAT32_PANEL : dif_shape(run->width),
                              residual_norm, gain));
        DIF_TRY(update_residual(ctx, run));
        measure(ctx, run, run->state.correction, run->out, size);
        for (int l = 0; l < run->width; l++) past.moved[l] += size[l];
    }
    return refuse(ctx);
}

static dif_status run_rough_round(dif_ctx *ctx, iteration *run, double gain) {
    double residual_norm[DIF_LANES] = {0};
    double gains[DIF_LANES];
    for (int l = 0; l < DIF_LANES; l++) gains[l] = gain;
    for (;;) { /* Again if the round stopped short. */
        bool had_tried = run->rounds.has_tried_multigrid;
        settle_totals(ctx, run);
        measure(ctx, run, run->state.residual, run->unit, residual_norm);
        DIF_TRY(dif_run_round(ctx, &run->rounds, &run->state, dif_shape(run->width), residual_norm,
                              gains));
        if (run->rounds.has_tried_multigrid == had_tried) return DIF_OK;
        DIF_TRY(update_residual(ctx, run));
    }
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
    const dif_cycle *state = &run->state;
    const dif_matrix *matrix = &run->pcg->level.matrix;
    const dif_graph *graph = run->pcg->level.system.graph;
    dif_panels(ctx, run->width)
        ->gather(run->rows, solve->panel.values, graph->by_component,
                 renumbered(ctx, graph, solve->in, scaling), state->residual);
    dif_clear_padding(matrix, state->residual, run->width);
    dif_clear_padding(matrix, state->correction, run->width);
    dif_clear_padding(matrix, state->z, run->width);
    dif_clear_padding(matrix, state->t, run->width);
    run->out = renumbered(ctx, graph, solve->out, scaling);
    if (solve->for_resistance) run->current = renumbered(ctx, graph, solve->panel.values, scaling);
    choose_bound(ctx, run, solve, scaling + run->rows);
}

/* Scales x so that its voltage bᵀx is the resistance. */
static void rescale(const dif_ctx *ctx, const iteration *run) {
    double factor =
        resistance_so_far(ctx, run) / dif_dot(ctx, run->current, run->state.solution, run->rows);
    if (isfinite(factor)) dif_panels(ctx, 1)->scale_lanes(run->rows, &factor, run->state.solution);
}

static dif_status solve_and_prove(dif_ctx *ctx, iteration *run, const dif_solve *solve,
                                  double *scaling) {
    const dif_cycle *state = &run->state;
    size_t cells = dif_padded_rows(&run->pcg->level.matrix) * (size_t)run->width;
    double input[DIF_LANES] = {0};
    bool is_proven = false;
    measure(ctx, run, solve->panel.values, NULL, input);
    DIF_TRY(refine(ctx, run, solve->accuracy, input, &is_proven));
    for (int pass = 1; !is_proven && pass < MOST_PASSES; pass++) {
        run->is_resumed = true;
        load_input(ctx, run, solve, scaling);
        memcpy(state->correction, state->solution, cells * sizeof(double));
        DIF_TRY(update_residual(ctx, run));
        DIF_TRY(refine(ctx, run, solve->accuracy, input, &is_proven));
    }
    if (is_proven && run->current) rescale(ctx, run);
    return is_proven ? DIF_OK : refuse(ctx);
}

dif_status dif_pcg_solve(dif_ctx *ctx, const dif_pcg *pcg, const dif_solve *solve,
                         dif_pcg_watcher *watch, void *watcher) {
    const dif_graph *graph = pcg->level.system.graph;
    const dif_panel_loops *panels = dif_panels(ctx, solve->panel.width);
    const dif_matrix *matrix = &pcg->level.matrix;
    size_t n = graph->nodes;
    size_t cells = dif_padded_rows(matrix) * (size_t)solve->panel.width;
    DIF_SCRATCH(scratch);
    iteration run = {.pcg = pcg, .rows = n, .width = solve->panel.width};
    dif_cycle *state = &run.state;
    DIF_TRY(dif_matrix_prepare(ctx, matrix, run.width));
    double *work = dif_take(ctx, &scratch, FINEST_PANELS * cells + 2 * n, sizeof *work);
    DIF_TRY(scratch.status);
    double *scaling = work + FINEST_PANELS * cells;
    run.rounds = (dif_rounds){pcg->coarse, &scratch, .iterations_left = 20000 + 10 * n,
                              .watch = watch, .watcher = watcher};
    *state = (dif_cycle){.level = &pcg->level,
                         .width = run.width,
                         .loops = DIF_SHAPED_LOOPS(ctx, pcg, dif_shape(run.width)),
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
    if (graph->routes)
        graph->routes->preconditioner = state->coarser ? "multigrid" : "gauss_seidel";
    panels->gather(n, state->solution, pcg->level.matrix.row_of_node, solve->out,
                   solve->panel.values);
    return DIF_OK;
}
