/* The solve goes in rounds of iterative refinement. Each round iterates for a step that would
 * cancel the residual, and then finds the true residual. BiCGSTAB can stall or break down; the
 * round after that takes plain Gauss-Seidel sweeps, which converge for any graph, if slowly at a
 * large α. */
#include "core/directed/bicgstab.h"

#include "core/base/parallel.h"
#include "core/simd/operations.h"

#include <float.h>

/* A round ends after this many sweeps without progress. Each failed round doubles the number. */
enum { FIRST_PATIENCE = 64, MOST_PATIENCE = 8192 };
static constexpr double BEST_ROUND_GAIN = 1e-14;
static constexpr double NEGLIGIBLE_RESIDUAL = 1e-295;
static constexpr double LEAST_COSINE = 0.7; /* Keeps ω from 0 (Sleijpen and van der Vorst, 1995). */

typedef enum { SWEEP, FIRST_SWEEP, ADVANCE, ADVANCE_AND_TURN, RESIDUAL } pass_kind;

typedef struct {
    const dif_block_solve *solve;
    const dif_equations *equations;
    dif_block block;
    size_t width, cells, chunks;
    dif_work sweep_work;
    bool needs_long_sums;
    dif_bicgstab_vectors vectors;
    double *solution, *residual;
    double size[DIF_LANES], goal[DIF_LANES]; /* Of the true residual. */
    size_t patience;

    /* One pass over the chunks, and its sums: the dots, or the sizes alone. */
    pass_kind kind;
    double *v;
    atomic_size_t finished;
    double (*partial)[DIF_DOTS][DIF_LANES];
    double sums[DIF_DOTS][DIF_LANES];
} iteration;

dif_work dif_bicgstab_sweep_work(double rows, double entries, int width) {
    return 2 * dif_cost_pcg_step((dif_graph_size){.nodes = rows, .edges = entries / 2}, width);
}

static dif_panel panel_of(const iteration *run, double *values) {
    return (dif_panel){values, run->block.rows, (int)run->width};
}

/* out += (α (Σ_j a_ij x_j - outflow_i x_i) - mass_i x_i) / diagonal_i. At a large α the inner
 * difference is far smaller than its terms. `pair` holds x twice. */
static void subtract_with_long_sums(const iteration *run, const double *pair, size_t first,
                                    size_t end, double *out) {
    const dif_equations *equations = run->equations;
    const dif_couplings *inner = &equations->inner;
    size_t width = run->width;
    for (size_t i = first, row = run->block.first + first; i < end; i++, row++) {
        const double *own = pair + i * width;
        dif_long_sum net[DIF_LANES];
        for (size_t l = 0; l < width; l++) {
            net[l] = (dif_long_sum){0, -equations->outflow[row].low * own[l]};
            dif_add_product_exactly(&net[l], -equations->outflow[row].high, own[l]);
        }
        for (int64_t e = inner->start[row]; e < inner->start[row + 1]; e++) {
            const double *other = pair + inner->column[e] * width;
            for (size_t l = 0; l < width && !inner->weight; l++) dif_add_exactly(&net[l], other[l]);
            for (size_t l = 0; l < width && inner->weight; l++)
                dif_add_product_exactly(&net[l], inner->weight[e], other[l]);
        }
        double kept =
            equations->system->mass[equations->node_at[row]] * equations->inverse_diagonal[row];
        for (size_t l = 0; l < width; l++)
            out[i * width + l] += equations->gain[row] * (net[l].high + net[l].low) - kept * own[l];
    }
}

static void pull(const dif_ctx *ctx, const iteration *run, size_t first, size_t end,
                 const double *base, double *out) {
    size_t at = first * run->width;
    DIF_SHAPED_LOOPS(ctx, coupling, dif_shape((int)run->width))
        ->pull(&run->equations->inner, run->equations->gain, run->block.first + first,
               DIF_MIN(end, run->block.rows) - first, run->v - run->cells, base ? base + at : NULL,
               out + at);
}

/* Writes to p the residual after the step that both v and the array before it hold. */
static void find_residual(const dif_ctx *ctx, const iteration *run, size_t first, size_t end) {
    size_t at = first * run->width;
    size_t cells = (end - first) * run->width;
    double *out = run->vectors.p;
    double *base = run->needs_long_sums ? out : out - run->cells;
    memcpy(base + at, run->residual + at, cells * sizeof *out);
    if (run->needs_long_sums) {
        subtract_with_long_sums(run, run->v - run->cells, first, DIF_MIN(end, run->block.rows),
                                out);
    } else {
        dif_add(ctx, run->v + at, -1, base + at, cells);
        pull(ctx, run, first, end, base, out);
    }
}

static dif_status run_chunk(dif_ctx *ctx, dif_worker *, void *job, size_t chunk) {
    iteration *run = job;
    const dif_bicgstab_loops *loops = DIF_SHAPED_LOOPS(ctx, bicgstab, dif_shape((int)run->width));
    const dif_bicgstab_vectors *vectors = &run->vectors;
    size_t first = chunk * DIF_CHUNK_ROWS;
    size_t end = DIF_MIN(first + DIF_CHUNK_ROWS, vectors->rows);
    if (run->kind == SWEEP || run->kind == FIRST_SWEEP) {
        DIF_TRY(dif_wait_for(ctx, &run->finished, chunk - chunk % dif_chunks_per_wave(run->block)));
        pull(ctx, run, first, end, run->kind == FIRST_SWEEP ? vectors->step : NULL,
             run->v - run->cells);
        atomic_fetch_add(&run->finished, 1);
        loops->dots(vectors, run->v, first, end, run->partial[chunk]);
    } else if (run->kind == RESIDUAL) {
        find_residual(ctx, run, first, end);
        loops->measure(vectors, vectors->p, first, end, run->partial[chunk][0]);
    } else {
        loops->advance(vectors, run->v, run->kind == ADVANCE_AND_TURN, first, end);
        loops->measure(vectors, vectors->s, first, end, run->partial[chunk][0]);
    }
    return DIF_OK;
}

static dif_status run_pass(dif_ctx *ctx, iteration *run, pass_kind kind, double *v) {
    bool sweeps = kind == SWEEP || kind == FIRST_SWEEP;
    size_t threads = DIF_MIN(sweeps ? dif_chunks_per_wave(run->block) : run->chunks, 1024);
    dif_work work =
        sweeps || kind == RESIDUAL ? run->sweep_work : dif_cost_streamed(6 * (double)run->cells);
    run->kind = kind;
    run->v = v;
    run->finished = 0;
    DIF_TRY(dif_poll(ctx));
    DIF_TRY(dif_parallel_on(ctx, (int)threads, run->chunks, dif_without_progress(work), run_chunk,
                            run));
    memset(run->sums, 0, sizeof run->sums);
    for (size_t chunk = 0; chunk < run->chunks; chunk++)
        for (int d = 0; d < (sweeps ? DIF_DOTS : 1); d++)
            for (size_t l = 0; l < run->width; l++) {
                double part = run->partial[chunk][d][l];
                double *sum = &run->sums[d][l];
                bool adds = sweeps || run->vectors.sums_sizes || isnan(part);
                *sum = adds ? *sum + part : DIF_MAX(part, *sum);
            }
    const dif_block_solve *solve = run->solve;
    return sweeps && solve->watch ? solve->watch(ctx, solve->watcher, run->sweep_work) : DIF_OK;
}

/* One round's view of each lane, with its residual scaled to length 1. */
typedef struct {
    double scale[DIF_LANES], goal[DIF_LANES], best[DIF_LANES];
    bool is_active[DIF_LANES];
    size_t idle_sweeps;
} round_state;

/* Reads the sizes that an advance has left. False once the round is over. */
static bool goes_on(const iteration *run, round_state *round) {
    bool any = false;
    round->idle_sweeps++;
    for (size_t l = 0; l < run->width; l++) {
        double size = run->sums[0][l];
        round->is_active[l] &= size > round->goal[l] && isfinite(size);
        if (!round->is_active[l]) continue;
        any = true;
        if (size > round->best[l] / 2) continue;
        round->best[l] = size;
        round->idle_sweeps = 0;
    }
    return any && round->idle_sweeps < run->patience;
}

/* A breakdown ends the lane's round. */
static double quotient(round_state *round, size_t lane, double above, double below) {
    round->is_active[lane] &= isfinite(above / below);
    return round->is_active[lane] ? above / below : 0;
}

static dif_status take_bicgstab_steps(dif_ctx *ctx, iteration *run, round_state *round) {
    dif_bicgstab_vectors *vectors = &run->vectors;
    double (*dot)[DIF_LANES] = run->sums;
    double rho[DIF_LANES] = {};
    double shadow_w[DIF_LANES] = {};
    for (bool is_first = true;; is_first = false) {
        DIF_TRY(run_pass(ctx, run, SWEEP, vectors->p));
        for (size_t l = 0; l < run->width; l++) {
            if (is_first) rho[l] = dot[DIF_SHADOW_V][l];
            shadow_w[l] = dot[DIF_SHADOW_W][l];
            vectors->length[l] = quotient(round, l, rho[l], shadow_w[l]);
        }
        DIF_TRY(run_pass(ctx, run, ADVANCE, vectors->p));
        if (!goes_on(run, round)) return DIF_OK;
        DIF_TRY(run_pass(ctx, run, SWEEP, vectors->s));
        for (size_t l = 0; l < run->width; l++) {
            double least = LEAST_COSINE * sqrt(dot[DIF_V_V][l]) * sqrt(dot[DIF_W_W][l]);
            double along = copysign(fmax(fabs(dot[DIF_V_W][l]), least), dot[DIF_V_W][l]);
            double omega = vectors->length[l] = quotient(round, l, along, dot[DIF_W_W][l]);
            rho[l] = dot[DIF_SHADOW_V][l] - omega * dot[DIF_SHADOW_W][l];
            vectors->beta[l] = quotient(round, l, rho[l], omega * shadow_w[l]);
        }
        DIF_TRY(run_pass(ctx, run, ADVANCE_AND_TURN, vectors->s));
        if (!goes_on(run, round)) return DIF_OK;
    }
}

static dif_status take_plain_sweeps(dif_ctx *ctx, iteration *run, round_state *round) {
    do {
        DIF_TRY(run_pass(ctx, run, SWEEP, run->vectors.s));
        for (size_t l = 0; l < run->width; l++) run->vectors.length[l] = round->is_active[l];
        DIF_TRY(run_pass(ctx, run, ADVANCE, run->vectors.s));
    } while (goes_on(run, round));
    return DIF_OK;
}

/* Sets the goals, and readies a round for the lanes that miss theirs. False if none does. */
static bool plan_round(const dif_ctx *ctx, iteration *run, const double *first_size, bool is_first,
                       round_state *round) {
    const dif_block_solve *solve = run->solve;
    double length[DIF_LANES];
    double solved[DIF_LANES];
    bool any = false;
    dif_panel_norms(ctx, panel_of(run, run->residual), (int)run->width, 2, length);
    if (!is_first) dif_panel_norms(ctx, panel_of(run, run->solution), (int)run->width, 2, solved);
    *round = (round_state){0};
    for (size_t l = 0; l < run->width; l++) {
        /* Until there is a solution, the right-hand side is a guess of its length. */
        double allowed = solve->absolute[l] + solve->relative * (is_first ? length : solved)[l];
        run->goal[l] = DIF_MIN(allowed, solve->reduction * first_size[l]);
        round->is_active[l] =
            (is_first || run->size[l] > run->goal[l]) && length[l] > NEGLIGIBLE_RESIDUAL;
        if (!round->is_active[l]) continue;
        any = true;
        round->scale[l] = 1 / length[l];
        round->goal[l] = DIF_MAX(run->goal[l], BEST_ROUND_GAIN * run->size[l]) / length[l];
        round->best[l] = INFINITY;
    }
    return any;
}

/* Leaves the round's step, unscaled, in vectors.step. */
static dif_status find_step(dif_ctx *ctx, iteration *run, round_state *round, bool is_plain) {
    const dif_bicgstab_vectors *vectors = &run->vectors;
    const dif_panel_loops *panels = dif_panels(ctx, (int)run->width);
    size_t bytes = run->cells * sizeof(double);
    double *swept = vectors->s - run->cells;
    memcpy(vectors->step, run->residual, bytes); /* The first sweep's right-hand side. */
    panels->scale_lanes(vectors->rows, round->scale, vectors->step);
    memset(vectors->s, 0, bytes);
    DIF_TRY(run_pass(ctx, run, FIRST_SWEEP, vectors->s));
    memcpy(vectors->s, swept, bytes);
    memcpy(vectors->p, swept, bytes);
    memset(vectors->step, 0, bytes);
    DIF_TRY((is_plain ? take_plain_sweeps : take_bicgstab_steps)(ctx, run, round));
    dif_add(ctx, vectors->s, 1, vectors->step, run->cells); /* This is a sweep at no cost. */
    for (size_t l = 0; l < run->width; l++)
        if (round->scale[l] > 0) round->scale[l] = 1 / round->scale[l];
    panels->scale_lanes(vectors->rows, round->scale, vectors->step);
    return DIF_OK;
}

/* Takes the step, except in lanes where BiCGSTAB has made things worse. */
static dif_status take_step(dif_ctx *ctx, iteration *run, const round_state *round, bool is_plain,
                            bool *has_gained) {
    const dif_bicgstab_vectors *vectors = &run->vectors;
    size_t bytes = run->cells * sizeof(double);
    memcpy(vectors->s, vectors->step, bytes);
    memcpy(vectors->s - run->cells, vectors->step, bytes);
    DIF_TRY(run_pass(ctx, run, RESIDUAL, vectors->s));
    *has_gained = true;
    for (size_t l = 0; l < run->width; l++) {
        double size = run->sums[0][l];
        *has_gained &= round->scale[l] == 0 || size <= DIF_MAX(run->size[l] / 2, run->goal[l]);
        if (size <= run->size[l] || (is_plain && isfinite(size))) {
            run->size[l] = size;
            continue;
        }
        for (size_t at = l; at < run->cells; at += run->width) {
            vectors->step[at] = 0;
            vectors->p[at] = run->residual[at];
        }
    }
    memcpy(run->residual, vectors->p, bytes);
    dif_add(ctx, vectors->step, 1, run->solution, run->cells);
    return DIF_OK;
}

static dif_status refine(dif_ctx *ctx, iteration *run) {
    double first_size[DIF_LANES];
    round_state round;
    bool is_plain = false;
    DIF_SHAPED_LOOPS(ctx, bicgstab, dif_shape((int)run->width))
        ->measure(&run->vectors, run->residual, 0, run->vectors.rows, run->size);
    memcpy(first_size, run->size, sizeof first_size);
    for (bool is_first = true; plan_round(ctx, run, first_size, is_first, &round);
         is_first = false) {
        bool has_gained = false;
        if (run->patience > MOST_PATIENCE)
            return dif_fail(ctx, DIF_NUMERIC,
                            "iteration does not reach the tolerance on this directed graph; use a "
                            "smaller alpha, a larger restart or solver=direct");
        DIF_TRY(find_step(ctx, run, &round, is_plain));
        DIF_TRY(take_step(ctx, run, &round, is_plain, &has_gained));
        if (!has_gained) run->patience *= 2;
        is_plain = !is_plain && !has_gained;
    }
    return DIF_OK;
}

/* M⁻¹ has no negative entry, so a right-hand side with none gives a solution with none. */
static void keep_signs(const dif_ctx *ctx, const iteration *run, const double *right_side) {
    double floor[DIF_LANES] = {0};
    for (size_t i = 0; i < run->block.rows; i++)
        for (size_t l = 0; l < run->width; l++)
            floor[l] = right_side[i * run->width + l] < 0 ? -INFINITY : floor[l];
    DIF_SHAPED_LOOPS(ctx, bicgstab, dif_shape((int)run->width))
        ->raise_to(floor, 0, run->vectors.rows, run->solution);
}

dif_status dif_bicgstab_solve(dif_ctx *ctx, const dif_block_solve *solve) {
    const dif_equations *equations = solve->equations;
    dif_block block = solve->block;
    const int64_t *start = equations->inner.start + block.first;
    size_t rows = dif_padded_block_rows(block);
    size_t width = (size_t)solve->x.width;
    size_t cells = rows * width;
    size_t bytes = block.rows * width * sizeof(double);
    double *own = solve->x.values + block.first * width;
    iteration run = {solve,
                     equations,
                     block,
                     width,
                     cells,
                     dif_chunks(rows, DIF_CHUNK_ROWS),
                     .patience = FIRST_PATIENCE};
    run.sweep_work = dif_bicgstab_sweep_work((double)rows, (double)(start[block.rows] - start[0]),
                                             solve->x.width);
    /* Rounding in a plain residual acts like an error of this size in the solution. */
    run.needs_long_sums = 4 * DBL_EPSILON * (1 + equations->system->alpha) > solve->reduction;
    DIF_SCRATCH(scratch);
    double *panels = solve->work;
    run.partial = dif_take(ctx, &scratch, run.chunks, sizeof *run.partial);
    DIF_TRY(scratch.status);
    for (size_t k = 0; k < DIF_BICGSTAB_PANELS; k++)
        memset(panels + k * cells + block.rows * width, 0, cells * sizeof *panels - bytes);
    run.vectors = (dif_bicgstab_vectors){rows,
                                         .p = panels + cells,
                                         .s = panels + 3 * cells,
                                         .step = panels + 4 * cells,
                                         .shadow = equations->shadow + block.first,
                                         .norm_weight = equations->norm_weight + block.first,
                                         .sums_sizes = equations->is_transposed};
    run.solution = memset(panels + 5 * cells, 0, bytes);
    run.residual = memcpy(panels + 6 * cells, own, bytes);
    DIF_TRY(refine(ctx, &run));
    keep_signs(ctx, &run, own);
    memcpy(own, run.solution, bytes);
    return DIF_OK;
}
