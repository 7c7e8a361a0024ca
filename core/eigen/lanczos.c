/* Block Lanczos with reorthogonalization (Golub and Underwood, 1977), for the largest
 * eigenvalues θ of the pseudo-inverse. On grids and plane graphs it was measured 1.5 to 1.7 times
 * faster than subspace iteration alone. But it finds at most a block's width of copies of one
 * eigenvalue, and its rounding errors are a share of the largest θ. Where either could matter it
 * gives up. */
#include "core/eigen/lanczos.h"

#include "core/base/lapack.h"
#include "core/base/parallel.h"
#include "core/graph/null_space.h"
#include "core/simd/operations.h"

#include <float.h>
#include <math.h>

enum { WIDTH = DIF_BLOCK_WIDTH, BAND = WIDTH + 1, CHUNK_ROWS = 2048, RANGES = 8 };
enum { MOST_PAIRS = 64, SPARE_BLOCKS = 20, MOST_BLOCKS = MOST_PAIRS + SPARE_BLOCKS };
static constexpr double LEAST_PIVOT = 1e-6; /* Of a block with columns of length 1. */
static constexpr double LOG_GAIN_PER_BLOCK = 2.5;

typedef struct {
    const dif_eigenproblem *problem;
    dif_pool *scratch;
    dif_laplacian symmetric;
    size_t rows; /* The nodes, and a row of zeros if they are odd. */
    size_t blocks;
    double *block[MOST_BLOCKS + 1];
    double *levels;
    double *band;              /* The lower band of the projected matrix, as LAPACK stores it. */
    dif_block_matrix coupling; /* Of the last block to the one before. */
    double largest;            /* Of any solution's length, null vectors included. */
    size_t found, wanted;
    double *theta, *ritz; /* In falling order; the vectors are in the basis, one after another. */
} lanczos;

static dif_status give_up(dif_ctx *ctx) {
    return dif_fail(ctx, DIF_NUMERIC, "Lanczos's method cannot vouch for these eigenpairs");
}

static size_t most_blocks(const dif_eigenproblem *problem) {
    return problem->count + SPARE_BLOCKS;
}

bool dif_lanczos_suits(const dif_eigenproblem *problem) {
    return !problem->largest && problem->shift == 0 && problem->count <= MOST_PAIRS &&
           most_blocks(problem) * 2 * WIDTH <= problem->graph->nodes - problem->graph->components;
}

double dif_lanczos_solves(const dif_eigenproblem *problem) {
    double digits = log(DIF_MIN(problem->tolerance, DIF_LOOSEST_EIGEN_TOLERANCE)) / log(1e-8);
    return (double)problem->count / 2 + (5.5 + 2 * sqrt((double)problem->count)) * digits;
}

/* One pass over the rows of the blocks `first` to `end` - 1 and of another block, `y`. */
typedef struct {
    const lanczos *run;
    size_t first, end;
    double *y;
    enum { INNER, ADD, REPLACE, SCALE /* By the roots of the masses. */ } action;
    dif_block_matrix *small; /* One for each block; for INNER, for each range and block. */
} pass;

static dif_status run_range(dif_ctx *ctx, dif_worker *, void *argument, size_t range) {
    const pass *job = argument;
    size_t count = job->end - job->first;
    size_t chunks = dif_chunks(job->run->rows, CHUNK_ROWS);
    for (size_t c = chunks * range / RANGES; c < chunks * (range + 1) / RANGES; c++) {
        size_t rows = DIF_MIN(job->run->rows - c * CHUNK_ROWS, (size_t)CHUNK_ROWS);
        double *y = job->y + c * CHUNK_ROWS * WIDTH;
        if (c % 8 == 7) DIF_TRY(dif_poll(ctx));
        for (size_t b = 0; b < count; b++) {
            const double *x = job->run->block[job->first + b] + c * CHUNK_ROWS * WIDTH;
            if (job->action == INNER) {
                DIF_SHAPED_LOOPS(ctx, block, DIF_BLOCK)
                    ->inner(rows, x, y, &job->small[range * count + b]);
            } else if (job->action == SCALE) {
                dif_panels(ctx, DIF_BLOCK_WIDTH)
                    ->gather(rows, x, NULL, job->run->symmetric.left + c * CHUNK_ROWS, y);
            } else {
                DIF_SHAPED_LOOPS(ctx, block, DIF_BLOCK)
                    ->combine(rows, x, &job->small[b], job->action == ADD || b > 0, y);
            }
        }
    }
    return DIF_OK;
}

static dif_status run_pass(dif_ctx *ctx, pass job) {
    dif_work work = dif_cost_streamed(2 * WIDTH * (double)(job.run->rows * (job.end - job.first)));
    return dif_parallel(ctx, RANGES, dif_without_progress(work), run_range, &job);
}

/* out[b] = scale · (block first + b)ᵀ (the last block). The ranges of rows are added in a fixed
 * order. */
static dif_status inner_products(dif_ctx *ctx, const lanczos *run, size_t first, size_t end,
                                 double scale, dif_block_matrix *out) {
    size_t count = end - first;
    DIF_SCRATCH(scratch);
    dif_block_matrix *sums = dif_take_zeroed(ctx, &scratch, RANGES * count, sizeof *sums);
    DIF_TRY(scratch.status);
    DIF_TRY(run_pass(ctx, (pass){run, first, end, run->block[run->blocks - 1], INNER, sums}));
    memset(out, 0, count * sizeof *out);
    for (size_t range = 0; range < RANGES; range++)
        dif_add(ctx, (double *)(sums + range * count), scale, (double *)out, count * WIDTH * WIDTH);
    return DIF_OK;
}

/* Makes the last block orthogonal to those from `first` on. `taken` gets the coefficients, negated.
 */
static dif_status orthogonalize(dif_ctx *ctx, const lanczos *run, size_t first,
                                dif_block_matrix *taken) {
    size_t last = run->blocks - 1;
    DIF_TRY(inner_products(ctx, run, first, last, -1, taken));
    return run_pass(ctx, (pass){run, first, last, run->block[last], ADD, taken});
}

static dif_panel last_block(const lanczos *run) {
    return (dif_panel){run->block[run->blocks - 1], run->problem->graph->nodes, WIDTH};
}

static void remove_null_vectors(const dif_ctx *ctx, const lanczos *run) {
    dif_null_levels(ctx, run->problem->graph, run->symmetric, last_block(run), run->levels);
    dif_null_add(ctx, run->problem->graph, run->symmetric, run->levels, -1, last_block(run));
}

/* Cholesky QR of the last block, whose triangle is multiplied into the coupling. DIF_NUMERIC if a
 * pivot is below `least`, or the columns are nearly dependent. */
static dif_status normalize(dif_ctx *ctx, lanczos *run, double least) {
    size_t last = run->blocks - 1;
    const int order = WIDTH;
    int info = 0;
    dif_block_matrix gram;
    DIF_TRY(inner_products(ctx, run, last, last + 1, 1, &gram));
    dif_block_matrix triangle = gram; /* Upper: LAPACK sees the transpose. */
    dpotf2_("L", &order, *triangle.at, &order, &info, 1);
    for (int a = 0; a < WIDTH; a++) {
        if (info != 0 || !(triangle.at[a][a] > DIF_MAX(least, LEAST_PIVOT * sqrt(gram.at[a][a]))))
            return give_up(ctx);
        for (int b = 0; b < a; b++) triangle.at[a][b] = 0;
    }
    dif_block_matrix before = run->coupling;
    DIF_SHAPED_LOOPS(ctx, block, DIF_BLOCK)
        ->combine(WIDTH, *triangle.at, &before, false, *run->coupling.at);
    dtrti2_("L", "N", &order, *triangle.at, &order, &info, 1, 1);
    return run_pass(ctx, (pass){run, last, last + 1, run->block[last], REPLACE, &triangle});
}

static dif_status add_block(dif_ctx *ctx, lanczos *run) {
    double **block = &run->block[run->blocks++];
    DIF_TRY(dif_reserve(ctx, run->scratch, block, run->rows * WIDTH));
    run->coupling = (dif_block_matrix){0};
    for (int a = 0; a < WIDTH; a++) run->coupling.at[a][a] = 1;
    return DIF_OK;
}

static dif_status extend(dif_ctx *ctx, lanczos *run) {
    size_t own = run->blocks - 1;
    DIF_TRY(add_block(ctx, run));
    dif_panel y = last_block(run);
    double squares[WIDTH];
    DIF_TRY(run_pass(ctx, (pass){run, own, own + 1, y.values, SCALE, NULL}));
    DIF_TRY(dif_factor_solve(ctx, dif_solver_factor(run->problem->solver), y));
    DIF_TRY(run_pass(ctx, (pass){run, own + 1, own + 2, y.values, SCALE, NULL}));
    dif_panels(ctx, DIF_BLOCK_WIDTH)->squares(y.rows, y.values, NULL, squares);
    for (int a = 0; a < WIDTH; a++) {
        if (!(squares[a] > 1e-200 && squares[a] < 1e200)) return give_up(ctx);
        run->largest = DIF_MAX(run->largest, sqrt(squares[a]));
    }

    dif_block_matrix taken[MOST_BLOCKS];
    DIF_TRY(orthogonalize(ctx, run, own - (own > 0), taken));
    dif_block_matrix diagonal = taken[own > 0];
    remove_null_vectors(ctx, run);
    DIF_TRY(normalize(ctx, run, 0));
    DIF_TRY(orthogonalize(ctx, run, 0, taken));
    DIF_TRY(normalize(ctx, run, 0.5));
    for (size_t a = 0; a < WIDTH; a++)
        for (size_t b = a; b < a + BAND; b++)
            run->band[(own * WIDTH + a) * BAND + b - a] =
                b < WIDTH ? -diagonal.at[b][a] : run->coupling.at[b - WIDTH][a];
    return DIF_OK;
}

static size_t projected_order(const lanczos *run) {
    return (run->blocks - 1) * WIDTH;
}

static dif_status find_ritz_pairs(dif_ctx *ctx, lanczos *run) {
    size_t m = projected_order(run);
    DIF_SCRATCH(scratch);
    double *band = dif_take(ctx, &scratch, m * (BAND + m + 7), sizeof *band);
    int *integer_work = dif_take(ctx, &scratch, 6 * m, sizeof *integer_work);
    DIF_TRY(scratch.status);
    for (size_t i = 0; i < m * BAND; i++) band[i] = -run->band[i] / run->largest; /* Falling. */
    double *basis = band + m * BAND;
    const int order = (int)m;
    const int last = (int)run->found;
    const double zero = 0;
    int found = 0;
    int info = 0;
    dsbevx_("V", "I", "L", &order, &(int){WIDTH}, band, &(int){BAND}, basis, &order, &zero, &zero,
            &(int){1}, &last, &zero, &found, run->theta, run->ritz, &order, basis + m * m,
            integer_work, integer_work + 5 * m, &info, 1, 1, 1);
    for (int j = 0; j < found; j++) run->theta[j] *= -run->largest;
    return info == 0 && found == last ? DIF_OK : give_up(ctx);
}

/* The logarithm of the factor by which the worst residual exceeds tolerance · θ / 10. */
static dif_status measure_shortfall(dif_ctx *ctx, lanczos *run, double *shortfall) {
    size_t m = projected_order(run);
    const double *theta = run->theta;
    double tolerance = DIF_MIN(run->problem->tolerance, DIF_LOOSEST_EIGEN_TOLERANCE);
    double noise = 16 * DBL_EPSILON * DIF_MAX(run->largest, theta[0]);
    run->wanted = dif_eigen_repeats_end(theta, run->found, run->problem->count - 1);
    *shortfall = -INFINITY;
    for (size_t j = 0; j < run->wanted; j++) {
        double goal = tolerance * theta[j] / 10;
        bool may_hide_copies =
            j < run->problem->count &&
            theta[j + WIDTH - 1] > theta[j] * (1 - DIF_MAX(100 * tolerance, 1e-8));
        if (may_hide_copies || !(goal > noise)) return give_up(ctx);
        double squares = 0;
        for (size_t a = 0; a < WIDTH; a++) {
            double share = 0;
            for (size_t b = 0; b < WIDTH; b++)
                share += run->coupling.at[a][b] / goal * run->ritz[(j + 1) * m - WIDTH + b];
            squares += share * share;
        }
        *shortfall = DIF_MAX(*shortfall, log(squares) / 2);
    }
    return DIF_OK;
}

static dif_status converge(dif_ctx *ctx, lanczos *run) {
    size_t most = most_blocks(run->problem);
    for (size_t steps = DIF_MIN((size_t)dif_lanczos_solves(run->problem), most);;) {
        while (run->blocks <= steps) DIF_TRY(extend(ctx, run));
        double shortfall = 0;
        DIF_TRY(find_ritz_pairs(ctx, run));
        DIF_TRY(measure_shortfall(ctx, run, &shortfall));
        if (shortfall <= 0) return DIF_OK;
        if (steps == most) return give_up(ctx);
        steps = (size_t)fmin((double)steps + ceil(shortfall / LOG_GAIN_PER_BLOCK), (double)most);
    }
}

static dif_status start(dif_ctx *ctx, lanczos *run) {
    const dif_eigenproblem *problem = run->problem;
    size_t n = problem->graph->nodes;
    size_t most = most_blocks(problem) * WIDTH;
    run->rows = n + n % 2;
    run->found = problem->count + WIDTH - 1;
    DIF_TRY(dif_require_memory(ctx, (dif_lanczos_solves(problem) * WIDTH + (double)run->found) *
                                        (double)n * sizeof(double)));
    double *root = dif_take_zeroed(ctx, run->scratch, run->rows, sizeof *root);
    run->levels = dif_take(ctx, run->scratch, problem->graph->components * WIDTH, sizeof(double));
    run->band = dif_take(ctx, run->scratch, most * BAND, sizeof(double));
    run->theta = dif_take(ctx, run->scratch, most, sizeof(double));
    run->ritz = dif_take(ctx, run->scratch, most * run->found, sizeof(double));
    DIF_TRY(run->scratch->status);
    for (size_t i = 0; i < n; i++) root[i] = sqrt(problem->mass[i]);
    run->symmetric = (dif_laplacian){problem->mass, root, root};
    DIF_TRY(add_block(ctx, run));
    for (size_t i = 0; i < run->rows * WIDTH; i++)
        run->block[0][i] = i < n * WIDTH ? dif_noise(i) : 0;
    remove_null_vectors(ctx, run);
    return normalize(ctx, run, 0);
}

/* The last block is no longer needed, and holds a block of eigenvectors at a time. */
static dif_status assemble(dif_ctx *ctx, dif_pool *pool, const lanczos *run, dif_eigenpairs *out) {
    size_t m = projected_order(run);
    dif_panel vectors = last_block(run);
    DIF_TRY(dif_require_memory(ctx, (double)(run->wanted * (vectors.rows + 1) * sizeof(double))));
    out->values = dif_take(ctx, pool, run->wanted, sizeof(double));
    out->vectors = dif_take(ctx, pool, run->wanted * vectors.rows, sizeof(double));
    DIF_TRY(pool->status);
    for (size_t first = 0; first < run->wanted; first += WIDTH) {
        size_t count = DIF_MIN(run->wanted - first, (size_t)WIDTH);
        dif_block_matrix shares[MOST_BLOCKS] = {0};
        for (size_t j = 0; j < count; j++)
            for (size_t i = 0; i < m; i++)
                shares[i / WIDTH].at[i % WIDTH][j] = run->ritz[(first + j) * m + i];
        DIF_TRY(run_pass(ctx, (pass){run, 0, run->blocks - 1, vectors.values, REPLACE, shares}));
        for (size_t j = 0; j < count; j++) {
            out->values[first + j] = 1 / run->theta[first + j];
            dif_panel_get(vectors, (int)j, out->vectors + (first + j) * vectors.rows);
        }
    }
    out->count = run->wanted;
    out->method = "lanczos";
    return DIF_OK;
}

dif_status dif_lanczos(dif_ctx *ctx, dif_pool *pool, const dif_eigenproblem *problem,
                       dif_eigenpairs *out) {
    DIF_SCRATCH(scratch);
    DIF_USE_BLAS(ctx, (size_t)MOST_BLOCKS * WIDTH);
    lanczos run = {.problem = problem, .scratch = &scratch};
    DIF_TRY(start(ctx, &run));
    DIF_TRY(converge(ctx, &run));
    return assemble(ctx, pool, &run, out);
}
