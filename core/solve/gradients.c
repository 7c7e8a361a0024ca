/* A solve is a few rounds of refinement. Each round takes the true residual in double precision,
 * settles each component's total in closed form (the one mode that a large alpha does not damp),
 * and runs conjugate gradients on the rest: in single precision if the system allows.
 *
 * Since M ≥ diag(mass), the residual bounds the error. Where rounding keeps that bound from getting
 * small enough, or M is singular, a round whose correction is negligible ends the solve. */
#include "core/solve/gradients.h"

#include "core/base/parallel.h"
#include "core/simd/kernels.h"

#include <math.h>

enum { CHUNK_ROWS = 2048, MOST_ROUNDS = 16, ITERATIONS_PER_REPORT = 4 };
static const double WIDE_GAIN = 1e-14;   /* The most that one round in double precision tries. */
static const double LEAST_GAIN = 0.05;   /* The least that any round tries. */
static const double TRUSTED_GAIN = 1e-3; /* A correction made so well tells the error before it. */
static const double BEST_NARROW_GAIN = 3e-7;

static double iteration_seconds(const dif_graph *graph, int width) {
    return (width == 1 ? 0.35e-9 : 2e-9) * (double)(2 * graph->edges + 4 * graph->nodes);
}

/* A typical, not the worst, condition number after diagonal scaling. */
static double typical_condition(const dif_ctx *ctx, const dif_system *system) {
    const dif_graph *graph = system->graph;
    double mass = 0;
    if (system->mass)
        ctx->kernels->panel[DIF_SINGLE]->totals(graph->nodes, system->mass, NULL, &mass);
    double without_mass = 4 * (double)graph->depth * (double)graph->depth;
    return mass > 0 ? DIF_MIN(1 + 2 * system->alpha * graph->total_degree / mass, without_mass)
                    : without_mass;
}

double dif_gradients_seconds(const dif_ctx *ctx, const dif_system *system, int width) {
    return (4 + 5 * sqrt(typical_condition(ctx, system))) * iteration_seconds(system->graph, width);
}

static const double *shares(const dif_gradients *gradients) {
    return gradients->system.mass ? gradients->mass : gradients->diagonal;
}

static dif_status renumber(dif_ctx *ctx, dif_gradients *gradients) {
    const dif_system *system = &gradients->system;
    const dif_graph *graph = system->graph;
    size_t n = graph->nodes;
    DIF_TRY(dif_matrix_init(ctx, &gradients->pool, graph, true, &gradients->matrix));
    size_t rows = dif_padded_rows(&gradients->matrix);
    /* One block, since a large one gets cheaper pages. */
    gradients->mass = dif_take(ctx, &gradients->pool, rows, 4 * sizeof(double));
    gradients->component_share = dif_take(ctx, &gradients->pool, graph->components, sizeof(double));
    DIF_TRY(gradients->pool.status);
    gradients->diagonal = gradients->mass + rows;
    gradients->gain = gradients->diagonal + rows;
    gradients->misfit_unit = gradients->gain + rows;
    bool fits_float = system->mass && system->alpha > 1e-9 && system->alpha < 1e9;
    double largest_unit = 0;
    double least_response = INFINITY;
    for (size_t i = 0; i < n; i++) {
        size_t node = (size_t)graph->by_component[i];
        double mass = dif_system_mass(system, node);
        double diagonal = mass + system->alpha * graph->link[node];
        if (diagonal == 0) diagonal = 1;
        double gain = system->alpha / diagonal;
        double unit = mass == 1 ? 1 : 1 / sqrt(system->mass ? mass : diagonal);
        gradients->mass[i] = mass;
        gradients->diagonal[i] = diagonal;
        gradients->gain[i] = gain;
        gradients->misfit_unit[i] = unit;
        largest_unit = DIF_MAX(largest_unit, unit);
        least_response = DIF_MIN(least_response, mass / diagonal);
        fits_float &= mass > 1e-9 && diagonal < 1e9;
    }
    for (size_t i = n; i < rows; i++) {
        gradients->mass[i] = gradients->gain[i] = 0;
        gradients->diagonal[i] = 1;
    }
    for (size_t c = 0; c < graph->components; c++)
        ctx->kernels->panel[DIF_SINGLE]->totals(dif_component_size(graph, c),
                                                shares(gradients) + graph->component_start[c], NULL,
                                                &gradients->component_share[c]);
    gradients->largest_unit = largest_unit;
    gradients->least_response = least_response;
    double gain = DIF_MAX(BEST_NARROW_GAIN, 3e-8 * typical_condition(ctx, system));
    fits_float &= least_response > 1e-6;
    gradients->narrow_gain = fits_float && gain < TRUSTED_GAIN / 10 ? gain : 1;
    return DIF_OK;
}

dif_status dif_gradients_new(dif_ctx *ctx, const dif_system *system, dif_gradients **out) {
    DIF_TRY(dif_object_new(ctx, sizeof **out, out));
    (*out)->system = *system;
    dif_status status = renumber(ctx, *out);
    if (status != DIF_OK) {
        dif_gradients_free(*out);
        *out = NULL;
    }
    return status;
}

void dif_gradients_free(dif_gradients *gradients) {
    if (gradients) dif_pool_free(&gradients->pool);
}

typedef struct {
    dif_gradient_state state;
    size_t rows;
    int width;
    const double *out; /* The solve's scaling, renumbered, or NULL. */
    size_t iterations_left;
    dif_gradients_watcher *watch;
    void *watcher;
} iteration;

/* A sweep is sequential: threads take a panel each. Sums are gathered by chunk, in double
 * precision. */
static dif_status sweep(dif_ctx *ctx, const iteration *run, dif_gradient_kernel *kernel,
                        bool backwards, double *sums) {
    size_t chunks = dif_chunks(run->rows, CHUNK_ROWS);
    if (sums) memset(sums, 0, DIF_LANES * sizeof *sums);
    for (size_t turn = 0; turn < chunks; turn++) {
        size_t first = (backwards ? chunks - 1 - turn : turn) * CHUNK_ROWS;
        double partial[DIF_LANES] = {0};
        if (turn % 16 == 15) DIF_TRY(dif_poll(ctx));
        kernel(&run->state, first, DIF_MIN(run->rows, first + CHUNK_ROWS), partial);
        for (int l = 0; sums && l < run->width; l++) sums[l] += partial[l];
    }
    return DIF_OK;
}

static void measure(const dif_ctx *ctx, const iteration *run, const double *panel,
                    const double *weight, double *norms) {
    ctx->kernels->panel[dif_shape(run->width)]->squares(run->rows, panel, weight, norms);
    for (int l = 0; l < run->width; l++) norms[l] = sqrt(norms[l]);
}

static void settle_totals(const dif_ctx *ctx, const iteration *run) {
    const dif_gradients *gradients = run->state.gradients;
    const dif_graph *graph = gradients->system.graph;
    const dif_panel_kernels *panels = ctx->kernels->panel[dif_shape(run->width)];
    for (size_t c = 0; c < graph->components; c++) {
        size_t first = (size_t)graph->component_start[c];
        size_t rows = dif_component_size(graph, c);
        double *residual = run->state.residual + first * (size_t)run->width;
        double level[DIF_LANES];
        panels->totals(rows, residual, NULL, level);
        for (int l = 0; l < run->width; l++) level[l] /= gradients->component_share[c];
        if (gradients->system.mass)
            panels->raise_by(rows, level, NULL, run->state.solution + first * (size_t)run->width);
        for (int l = 0; l < run->width; l++) level[l] = -level[l];
        panels->raise_by(rows, level, shares(gradients) + first, residual);
    }
}

/* Shrinks each lane's residual, of size `misfit`, by `gain`; leaves the correction in its place. */
static dif_status run_round(dif_ctx *ctx, iteration *run, const dif_gradient_kernels *kernels,
                            const double *misfit, const double *gain) {
    dif_gradient_state *state = &run->state;
    double seconds = iteration_seconds(state->gradients->system.graph, run->width);
    double energy[DIF_LANES] = {0};
    double goal[DIF_LANES] = {0};
    double sums[DIF_LANES] = {0};
    for (int l = 0; l < run->width; l++) state->scale[l] = misfit[l] > 1e-300 ? 1 / misfit[l] : 0;
    DIF_TRY(sweep(ctx, run, kernels->start, false, energy));
    for (int l = 0; l < run->width; l++) goal[l] = energy[l] * gain[l] * gain[l];
    for (bool active = true; active && run->iterations_left > 0;) {
        DIF_TRY(sweep(ctx, run, kernels->aim, true, sums));
        for (int l = 0; l < run->width; l++)
            state->step[l] = energy[l] > goal[l] && sums[l] > 0 ? energy[l] / sums[l] : 0;
        DIF_TRY(sweep(ctx, run, kernels->descend, false, sums));
        active = false;
        for (int l = 0; l < run->width; l++) {
            state->turn[l] = state->step[l] > 0 ? sums[l] / energy[l] : 0;
            energy[l] = sums[l];
            active |= energy[l] > goal[l];
        }

        if (--run->iterations_left % ITERATIONS_PER_REPORT != 0) continue;
        DIF_TRY(dif_poll(ctx));
        DIF_TRY(run->watch(ctx, run->watcher, ITERATIONS_PER_REPORT * seconds));
    }
    memcpy(state->scale, misfit, sizeof state->scale);
    return sweep(ctx, run, kernels->finish, false, NULL);
}

/* Splits the gain that is needed evenly over as few rounds as can achieve it. */
static double gain_for_round(double needed, double best) {
    if (!(needed > 1e-100)) return best;
    needed = DIF_MIN(needed, LEAST_GAIN);
    return pow(needed, 1 / ceil(log(needed) / log(best)));
}

static dif_status refine(dif_ctx *ctx, iteration *run, dif_accuracy accuracy, const double *input) {
    const dif_gradients *gradients = run->state.gradients;
    const dif_gradient_kernels *wide = ctx->kernels->gradients[dif_shape(run->width)];
    bool singular = !gradients->system.mass;
    bool narrow = run->width > 1 && gradients->narrow_gain < 1;
    double least_response = gradients->least_response;
    double amplification = run->out ? 0 : gradients->largest_unit;
    for (size_t i = 0; run->out && i < run->rows; i++)
        amplification = DIF_MAX(amplification, run->out[i] * gradients->misfit_unit[i]);
    bool settled[DIF_LANES] = {false};
    double before[DIF_LANES] = {0};
    for (int round = 0; round < MOST_ROUNDS && run->iterations_left > 0; round++) {
        double misfit[DIF_LANES] = {0};
        double size[DIF_LANES] = {0};
        double gain[DIF_LANES] = {0};
        double needed[DIF_LANES] = {0};
        if (round > 0) DIF_TRY(sweep(ctx, run, wide->residual, false, NULL));
        settle_totals(ctx, run);
        measure(ctx, run, run->state.residual, gradients->misfit_unit, misfit);
        measure(ctx, run, run->state.solution, run->out, size);
        bool all_settled = true;
        for (int l = 0; l < run->width; l++) {
            double bound = amplification * misfit[l];
            double guess = round == 0 ? DIF_MAX(size[l], least_response * bound) : size[l];
            double allowed = accuracy.relative * size[l] + accuracy.absolute * input[l];
            settled[l] |= bound <= (singular ? 0 : allowed);
            if (!settled[l] && round > 0 && misfit[l] > 0.5 * before[l]) narrow = false;
            needed[l] = (accuracy.relative * guess + accuracy.absolute * input[l]) / bound / 2;
            if (singular) needed[l] = round == 0 ? accuracy.relative / 100 : TRUSTED_GAIN;
            all_settled &= settled[l];
        }
        if (all_settled) return DIF_OK;
        for (int l = 0; l < run->width; l++) {
            double best = narrow ? gradients->narrow_gain : WIDE_GAIN;
            gain[l] = settled[l] ? 1 : gain_for_round(needed[l], best);
            if (!settled[l] && round > 2) gain[l] = DIF_MIN(gain[l], TRUSTED_GAIN);
        }
        memcpy(before, misfit, sizeof before);
        DIF_TRY(
            run_round(ctx, run, narrow ? ctx->kernels->gradients[DIF_NARROW] : wide, misfit, gain));
        double correction[DIF_LANES] = {0};
        measure(ctx, run, run->state.residual, run->out, correction);
        all_settled = run->iterations_left > 0;
        for (int l = 0; l < run->width; l++) {
            double allowed = accuracy.relative * size[l] + accuracy.absolute * input[l];
            bool trusted = gain[l] <= TRUSTED_GAIN && (round > 0 || gain[l] <= needed[l]);
            settled[l] |= trusted && correction[l] <= allowed;
            all_settled &= settled[l];
        }
        if (all_settled) return DIF_OK;
    }
    return dif_fail(ctx, DIF_NUMERIC,
                    "the iterative solver cannot reach the tolerance with these weights; use "
                    "solver=direct or a larger tolerance");
}

static const double *renumbered(const dif_ctx *ctx, const dif_graph *graph, const double *scaling,
                                double *out) {
    if (!scaling) return NULL;
    ctx->kernels->panel[DIF_SINGLE]->gather(graph->nodes, scaling, graph->by_component, NULL, out);
    return out;
}

dif_status dif_gradients_solve(dif_ctx *ctx, const dif_gradients *gradients, const dif_solve *solve,
                               dif_gradients_watcher *watch, void *watcher) {
    const dif_graph *graph = gradients->system.graph;
    const dif_panel_kernels *panels = ctx->kernels->panel[dif_shape(solve->panel.width)];
    const dif_matrix *matrix = &gradients->matrix;
    size_t n = graph->nodes;
    size_t cells = dif_padded_rows(matrix) * (size_t)solve->panel.width;
    iteration run = {.rows = n, .width = solve->panel.width, .watch = watch, .watcher = watcher};
    dif_gradient_state *state = &run.state;
    DIF_SCRATCH(scratch);
    dif_spare *spare = ctx->spare ? ctx->spare : &(dif_spare){&scratch, NULL};
    DIF_TRY(dif_matrix_prepare(ctx, matrix, run.width));
    DIF_TRY(dif_reserve(ctx, spare->pool, &spare->values, DIF_GRADIENTS_PANELS * cells + n));
    double *work = spare->values;
    double *scaling = work + DIF_GRADIENTS_PANELS * cells;
    run.iterations_left = 20000 + 10 * n;
    *state = (dif_gradient_state){.gradients = gradients,
                                  .rhs = work,
                                  .solution = work + cells,
                                  .residual = work + 2 * cells,
                                  .x = work + 3 * cells,
                                  .z = work + 4 * cells,
                                  .p = work + 5 * cells,
                                  .t = work + 6 * cells};

    double input[DIF_LANES] = {0};
    measure(ctx, &run, solve->panel.values, NULL, input);
    panels->gather(n, solve->panel.values, graph->by_component,
                   renumbered(ctx, graph, solve->in, scaling), state->rhs);
    dif_clear_padding(matrix, state->rhs, run.width);
    dif_clear_padding(matrix, state->z, run.width);
    dif_clear_padding(matrix, state->t, run.width);
    run.out = renumbered(ctx, graph, solve->out, scaling);
    memcpy(state->residual, state->rhs, cells * sizeof(double));
    memset(state->solution, 0, cells * sizeof(double));
    DIF_TRY(refine(ctx, &run, solve->accuracy, input));
    panels->gather(n, state->solution, gradients->matrix.row_of_node, solve->out,
                   solve->panel.values);
    return DIF_OK;
}
