/* Chebyshev-filtered subspace iteration (Rutishauser, 1970) for the largest eigenvalues θ of a
 * transform T: by products, or by solves where the gaps are so small that those cost less.
 *
 * Each round takes Ritz pairs from the block and then applies the polynomial that stays within ±1
 * below the last of them. */
#include "core/eigen/iterate.h"

#include "core/base/parallel.h"
#include "core/eigen/lanczos.h"
#include "core/eigen/projected.h"
#include "core/eigen/refine.h"
#include "core/simd/operations.h"
#include "core/solve/pcg.h"

#include <float.h>
#include <math.h>

enum {
    TYPICAL_SOLVES = 20,
    MOST_ROUNDS = 60,
    FIRST_DEGREE = 12,
    DEGREE_GROWTH = 3,
    LARGEST_DEGREE = 20000
};
enum { FLOAT32_ROUNDS = 10, LARGEST_FLOAT32_DEGREE = 200, FEWEST_FLOAT32_NODES = 8192 };
static constexpr double FLOAT32_LOG_GROWTH = 15;
static constexpr double LARGEST_LOG_GROWTH = 23; /* Between orthonormalizations: 1e10. */
static constexpr double LEAST_LOG_GAIN = 2;      /* Of the last wanted vector, in one round. */
/* If products cannot resolve the smallest eigenvalues, solves may cost this many times more. */
static constexpr double DIGITS_WORTH = 4;

typedef struct {
    dif_transform transform;
    const dif_subspace *basis; /* The transform's. */
    double tolerance;
    double *root_mass; /* By row. */
    double *x, *y;     /* After project(): the Ritz vectors, and their residuals. */
    double *theta, *eigenvalue, *residual;
    size_t wanted;     /* Up to the end of a repeated eigenvalue. */
    double cut;        /* This round's polynomial damps θ from 0 to here. */
    double ceiling;    /* Its highest degree. */
    double steps;      /* So far, for each vector. */
    bool fits_float32; /* The graph is large, and its numbers are of moderate size. */
} iteration;

static void swap_blocks(iteration *run) {
    double *x = run->x;
    run->x = run->y;
    run->y = x;
}

/* Leaves the newest term in x. */
static dif_status take_steps(dif_ctx *ctx, iteration *run, double a, double b, double c,
                             size_t count) {
    dif_transform_steps steps = {a, b, c, count, run->x, run->y};
    if (count % 2) swap_blocks(run);
    run->steps += (double)count;
    return dif_transform_run(ctx, &run->transform, &steps);
}

static dif_status measure_residuals(dif_ctx *ctx, dif_worker *, void *job, size_t panel) {
    iteration *run = job;
    double *residual = run->residual + panel * DIF_LANES;
    dif_panels(ctx, DIF_LANES)
        ->squares(run->basis->rows, dif_subspace_panel(run->basis, run->y, panel), run->root_mass,
                  residual);
    for (size_t l = 0; l < DIF_LANES; l++) residual[l] = sqrt(residual[l]);
    return DIF_OK;
}

static dif_status each_panel(dif_ctx *ctx, iteration *run, dif_task *task) {
    dif_work work = dif_cost_streamed(2 * (double)(run->basis->rows * run->basis->width));
    return dif_parallel(ctx, run->basis->width / DIF_LANES, dif_without_progress(work), task, run);
}

/* The Rayleigh-Ritz step. Residuals are made orthogonal to the whole block, which rids the small
 * θ of the rounding errors that T blows up along the large ones. */
static dif_status project(dif_ctx *ctx, iteration *run) {
    const dif_subspace *basis = run->basis;
    size_t width = basis->width;
    DIF_SCRATCH(scratch);
    double *inner = dif_take(ctx, &scratch, width * width, sizeof *inner);
    double *rotation = dif_take(ctx, &scratch, width * width, sizeof *rotation);
    double *inside = dif_take_zeroed(ctx, &scratch, width * width, sizeof *inside);
    DIF_TRY(scratch.status);
    DIF_TRY(dif_subspace_orthonormalize(ctx, basis, run->x, NULL));
    DIF_TRY(take_steps(ctx, run, 1, 0, 0, 1));
    swap_blocks(run);
    DIF_TRY(dif_subspace_inner(ctx, basis, run->x, run->y, inner));
    memcpy(rotation, inner, width * width * sizeof *inner);
    DIF_TRY(dif_eigen_projected(ctx, rotation, width, run->theta));
    for (size_t j = 0; j < width; j++) {
        DIF_TRY(dif_poll(ctx));
        for (size_t k = 0; k < width; k++)
            for (size_t i = 0; i < width; i++)
                inside[j * width + i] -= inner[k * width + i] * rotation[j * width + k];
    }
    dif_subspace_term terms[] = {{run->y, rotation}, {run->x, inside}};
    DIF_TRY(dif_subspace_combine(ctx, basis, terms, 2));
    DIF_TRY(dif_subspace_combine(ctx, basis, &(dif_subspace_term){run->x, rotation}, 1));
    for (size_t j = 0; j < width; j++)
        run->eigenvalue[j] = dif_transform_eigenvalue(&run->transform, run->theta[j]);
    run->wanted = dif_eigen_repeats_end(run->eigenvalue, width, run->transform.problem->count - 1);
    return each_panel(ctx, run, measure_residuals);
}

/* How fast the polynomials for [0, cut] grow at theta: by e to this power with each degree. */
static double growth_rate(double theta, double cut) {
    return theta > cut ? acosh(2 * theta / cut - 1) : 0;
}

/* The logarithm of the factor by which a residual is still too large. A vector's error is its
 * residual over its gap to the rest of the spectrum; the gap counts as at least a tenth of the
 * eigenvalue. */
static double shortfall(const iteration *run, size_t j) {
    double theta = run->theta[j];
    double size = run->transform.solver || run->transform.problem->largest ? theta : 1 - theta;
    double gap = DIF_MAX(theta - run->theta[run->basis->width - 1], size / 10);
    double noise = run->transform.solver ? 4 * run->transform.accuracy * theta : 64 * DBL_EPSILON;
    double goal = DIF_MAX(run->tolerance * gap, noise);
    return log(run->residual[j] / goal);
}

/* The degree that would finish the job; 0 if it is finished. */
static double degree_needed(const iteration *run) {
    double degree = 0;
    for (size_t j = 0; j < run->wanted; j++) {
        double missing = shortfall(run, j);
        if (missing <= 0) continue;
        double own = ceil((missing + 1.5) / growth_rate(run->theta[j], run->cut));
        degree = isnan(own) ? INFINITY : DIF_MAX(degree, own);
    }
    return degree;
}

/* The last Ritz value; or lower, if it is so near the wanted ones that they would not grow. That
 * happens when an eigenvalue repeats past the end of the block. */
static double choose_cut(const iteration *run) {
    double wanted = run->theta[run->wanted - 1];
    double lower = 2 * wanted / (1 + cosh(DIF_MIN(LEAST_LOG_GAIN / run->ceiling, 0.5)));
    return DIF_MAX(DIF_MIN(run->theta[run->basis->width - 1], lower), DBL_EPSILON * wanted);
}

/* y := (2T / cut - I) x, from the residuals. */
static dif_status take_first_step(dif_ctx *, dif_worker *, void *job, size_t panel) {
    const iteration *run = job;
    const double *restrict x = dif_subspace_panel(run->basis, run->x, panel);
    double *restrict y = dif_subspace_panel(run->basis, run->y, panel);
    double a = 2 / run->cut;
    double own[DIF_LANES];
    for (size_t l = 0; l < DIF_LANES; l++) own[l] = a * run->theta[panel * DIF_LANES + l] - 1;
    for (size_t i = 0; i < run->basis->rows * DIF_LANES; i += DIF_LANES)
        for (size_t l = 0; l < DIF_LANES; l++) y[i + l] = a * y[i + l] + own[l] * x[i + l];
    return DIF_OK;
}

/* The block is orthonormalized before its fastest growing vector swamps the others. Both terms of
 * the recurrence get the same change of basis, so the recurrence need not restart. */
static dif_status apply_polynomial(dif_ctx *ctx, iteration *run, size_t degree) {
    double top = run->transform.solver && run->transform.shift == 0 ? run->theta[0] : 1;
    size_t span =
        (size_t)fmax(fmin(LARGEST_LOG_GROWTH / growth_rate(top, run->cut), LARGEST_DEGREE), 1);
    span = dif_chunks(degree, dif_chunks(degree, span));
    DIF_TRY(each_panel(ctx, run, take_first_step));
    swap_blocks(run);
    for (size_t done = 1; done < degree;) {
        size_t count = DIF_MIN(degree - done, span - done % span);
        if (done % span == 0) DIF_TRY(dif_subspace_orthonormalize(ctx, run->basis, run->x, run->y));
        DIF_TRY(take_steps(ctx, run, 4 / run->cut, -2, -1, count));
        done += count;
    }
    return DIF_OK;
}

/* Applies this round's polynomial: in single precision for the first rounds of products. */
static dif_status filter_block(dif_ctx *ctx, iteration *run, int round, double degree) {
    double span = FLOAT32_LOG_GROWTH / growth_rate(1, run->cut);
    if (!run->fits_float32 || run->transform.solver || round >= FLOAT32_ROUNDS ||
        !(span >= FIRST_DEGREE && span <= LARGEST_FLOAT32_DEGREE))
        return apply_polynomial(ctx, run, (size_t)degree);
    size_t steps = (size_t)fmin(degree, span);
    run->steps += (double)steps;
    return dif_refine(ctx, &run->transform, run->cut, run->theta, run->residual, steps, run->x,
                      run->y);
}

dif_status dif_eigen_solves_pay(dif_ctx *ctx, const dif_eigenproblem *problem, size_t width,
                                double degree, bool *pay, bool *has_factor) {
    double panels = (double)width / DIF_LANES;
    dif_work products = degree * panels * dif_cost_product(dif_size_of(problem->graph), DIF_LANES);
    dif_work iterative =
        TYPICAL_SOLVES * panels * dif_pcg_work(ctx, dif_solver_system(problem->solver), DIF_LANES);
    /* A step of Lanczos's method costs half the solve of a panel. */
    double solves =
        dif_lanczos_suits(problem) ? dif_lanczos_solves(problem) / 2 : TYPICAL_SOLVES * panels;
    *pay = *has_factor = false;
    if (problem->largest) return DIF_OK;
    DIF_TRY(dif_solver_factor_if_cheaper(ctx, problem->solver, solves, DIF_MIN(products, iterative),
                                         has_factor));
    *pay = *has_factor || iterative < products;
    return DIF_OK;
}

/* Clears y first: it may hold infinities, and 0 times those is NaN. */
static dif_status shift(dif_ctx *ctx, iteration *run) {
    memset(run->y, 0, run->basis->rows * run->basis->width * sizeof *run->y);
    return dif_transform_shift(ctx, &run->transform);
}

/* Changes T if the Ritz values show that another would serve better. */
static dif_status reconsider(dif_ctx *ctx, iteration *run, double needed, bool *changed) {
    dif_transform *transform = &run->transform;
    if (transform->solver) {
        double last = run->theta[run->basis->width - 1];
        *changed = dif_transform_needs_shift(transform, run->theta[0], last);
        return *changed ? shift(ctx, run) : DIF_OK;
    }
    double degree = needed > 0 ? DIF_MAX(needed, run->steps) : 0;
    if (run->eigenvalue[0] < dif_transform_resolution(transform))
        degree = DIGITS_WORTH * (needed + run->steps);
    DIF_TRY(dif_eigen_solves_pay(ctx, transform->problem, run->basis->width, degree, changed,
                                 &(bool){false}));
    if (*changed) dif_transform_invert(transform);
    return DIF_OK;
}

/* The plain inverse can overflow at light nodes before a Ritz value has shown the need to shift. */
static dif_status project_in_range(dif_ctx *ctx, iteration *run) {
    dif_status status = project(ctx, run);
    if (status != DIF_NUMERIC || !run->transform.solver || run->transform.shift > 0) return status;
    DIF_TRY(shift(ctx, run));
    return project(ctx, run);
}

static dif_status converge(dif_ctx *ctx, iteration *run) {
    bool changed = run->transform.solver != NULL;
    run->ceiling = FIRST_DEGREE;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        if (changed) run->ceiling = 1;
        DIF_TRY(project_in_range(ctx, run));
        run->cut = choose_cut(run);
        double needed = degree_needed(run);
        DIF_TRY(reconsider(ctx, run, needed, &changed));
        if (changed) continue;
        if (needed == 0) return DIF_OK;
        if (!isfinite(needed)) return dif_fail(ctx, DIF_NUMERIC, DIF_SPECTRUM_TOO_WIDE);
        DIF_TRY(filter_block(ctx, run, round, DIF_MIN(needed, run->ceiling)));
        run->ceiling = DIF_MIN(DEGREE_GROWTH * run->ceiling, LARGEST_DEGREE);
    }
    return dif_fail(ctx, DIF_NUMERIC,
                    "the eigenvalues lie too close together to reach the tolerance; use a larger "
                    "tolerance or ask for more of them");
}

static dif_status fill_with_noise(dif_ctx *, dif_worker *, void *job, size_t panel) {
    const iteration *run = job;
    const dif_graph *graph = run->basis->graph;
    double *x = dif_subspace_panel(run->basis, run->x, panel);
    for (size_t i = 0; i < graph->nodes; i++) {
        size_t first = (panel * graph->nodes + (size_t)graph->by_component[i]) * DIF_LANES;
        double scale = 1 / run->root_mass[i];
        for (size_t l = 0; l < DIF_LANES; l++) x[i * DIF_LANES + l] = scale * dif_noise(first + l);
    }
    return DIF_OK;
}

static dif_status start(dif_ctx *ctx, dif_pool *pool, iteration *run, size_t width) {
    dif_transform *transform = &run->transform;
    const dif_eigenproblem *problem = transform->problem;
    const dif_graph *graph = problem->graph;
    size_t rows = dif_chunks(graph->nodes, DIF_TILE_ROWS) * DIF_TILE_ROWS;
    run->tolerance = DIF_MIN(problem->tolerance, DIF_LOOSEST_EIGEN_TOLERANCE);
    transform->accuracy = DIF_MAX(run->tolerance / 1000, DIF_ROUNDING);
    DIF_TRY(dif_require_memory(ctx, 2.0 * sizeof(double) * (double)rows * (double)width));
    DIF_TRY(dif_operator_init(ctx, pool, graph, problem->mass, &transform->op));
    double *mass = dif_take_zeroed(ctx, pool, rows, sizeof *mass);
    transform->basis = (dif_subspace){graph, rows, width, mass};
    run->basis = &transform->basis;
    run->root_mass = dif_take_zeroed(ctx, pool, rows, sizeof(double));
    run->x = dif_take_zeroed(ctx, pool, rows * width, sizeof(double));
    run->y = dif_take_zeroed(ctx, pool, rows * width, sizeof(double));
    run->theta = dif_take(ctx, pool, width, sizeof(double));
    run->eigenvalue = dif_take(ctx, pool, width, sizeof(double));
    run->residual = dif_take(ctx, pool, width, sizeof(double));
    DIF_TRY(pool->status);
    run->fits_float32 = graph->nodes >= FEWEST_FLOAT32_NODES && !problem->largest &&
                        transform->op.bound > 1e-6 &&
                        dif_affordable(ctx, 16.0 * DIF_LANES * (double)rows);
    for (size_t i = 0; i < graph->nodes; i++) {
        run->fits_float32 &=
            problem->mass[i] > 1e-6 && problem->mass[i] < 1e6 && graph->link[i] < 1e6;
        mass[i] = problem->mass[graph->by_component[i]];
        run->root_mass[i] = sqrt(mass[i]);
    }
    return each_panel(ctx, run, fill_with_noise);
}

dif_status dif_eigen_iterate(dif_ctx *ctx, dif_pool *pool, const dif_eigenproblem *problem,
                             size_t width, bool inverts, dif_eigenpairs *out) {
    size_t n = problem->graph->nodes;
    DIF_SCRATCH(scratch);
    DIF_SCRATCH(shifted);
    iteration run = {.transform = {.problem = problem, .shifted_pool = &shifted}};
    if (inverts) dif_transform_invert(&run.transform);
    DIF_TRY(start(ctx, &scratch, &run, width));
    DIF_TRY(converge(ctx, &run));
    dif_pool_free(&shifted);
    dif_release(&scratch, run.y);
    out->count = run.wanted;
    out->method = run.transform.solver ? "inverse_iteration" : "chebyshev";
    out->is_shifted = run.transform.shift > 0;
    out->resolution = dif_transform_resolution(&run.transform);
    out->values = dif_take(ctx, pool, out->count, sizeof(double));
    out->vectors = dif_take(ctx, pool, out->count * n, sizeof(double));
    DIF_TRY(pool->status);
    memcpy(out->values, run.eigenvalue, out->count * sizeof(double));
    for (size_t node = 0; node < n; node++) {
        size_t i = (size_t)run.transform.op.matrix.row_of_node[node];
        DIF_TRY(dif_poll_sometimes(ctx, node));
        for (size_t j = 0; j < out->count; j++) {
            const double *panel = dif_subspace_panel(run.basis, run.x, j / DIF_LANES);
            out->vectors[j * n + node] = run.root_mass[i] * panel[i * DIF_LANES + j % DIF_LANES];
        }
    }
    return DIF_OK;
}
