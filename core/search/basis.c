/* Principal axes by subspace iteration. Any orthonormal axes give valid bounds; better ones only
 * prune more. */
#include "core/search/basis.h"

#include "core/simd/operations.h"

enum { ITERATIONS = 4, ROWS_PER_STEP = 256, ROWS_PER_PART = 64, TYPICAL_SPREAD = 64 };

static bool holds_coordinate(size_t column) {
    return column % DIF_FAN != DIF_FAN - 1;
}

/* Gram-Schmidt from `raw` into the basis; it takes two passes to be exact. A dependent column
 * becomes 0. */
static void orthonormalize(const dif_ctx *ctx, const double (*raw)[DIF_AXES], size_t passes,
                           double *columns, dif_basis *basis) {
    size_t n = basis->dimension;
    for (size_t a = 0; a < DIF_AXES; a++) {
        double *column = columns + a * n;
        for (size_t i = 0; i < n; i++) column[i] = holds_coordinate(a) ? raw[i][a] : 0;
        double before = dif_norm(ctx, column, NULL, n, 2);
        for (size_t step = 0; before > 0 && step < passes * a; step++) {
            const double *earlier = columns + step % a * n;
            dif_add(ctx, earlier, -dif_dot(ctx, earlier, column, n), column, n);
        }
        double after = dif_norm(ctx, column, NULL, n, 2);
        double scale = after > 1e-7 * before && after > 1e-100 ? 1 / after : 0;
        for (size_t i = 0; i < n; i++) basis->axes[i][a] = (float)(column[i] *= scale);
    }
}

/* The arguments of the `multiply` loop. */
typedef struct {
    const float *x;
    size_t apart, step, count, length;
    float (*factor)[DIF_AXES];
    double (*out)[DIF_AXES];
} product;

static dif_status multiply_part(dif_ctx *ctx, void *job, size_t first, size_t end) {
    const product *p = job;
    size_t count = end - first;
    memset(p->out + first, 0, count * sizeof *p->out);
    DIF_LOOPS(ctx, tree)->multiply(p->x + first * p->apart, p->apart, p->step, count, p->length,
                                   (const float (*)[DIF_AXES])p->factor, p->out + first);
    return DIF_OK;
}

static dif_status multiply(dif_ctx *ctx, product job) {
    return dif_parallel_ranges(ctx, job.count, ROWS_PER_PART,
                               dif_cost_flops(DIF_AXES * (double)(job.count * job.length)),
                               multiply_part, &job);
}

dif_status dif_basis_train(dif_ctx *ctx, dif_pool *pool, const dif_sample *sample,
                           dif_basis *basis) {
    size_t n = sample->dimension;
    size_t count = sample->count;
    *basis =
        (dif_basis){.dimension = n, .stages = DIF_MIN((n - 1) / (DIF_FAN - 1) + 1, DIF_STAGES)};
    basis->mean = dif_take(ctx, pool, n, sizeof *basis->mean);
    basis->axes = dif_take(ctx, pool, n, sizeof *basis->axes);
    DIF_TRY(pool->status);
    DIF_SCRATCH(scratch);
    float *centred = dif_take(ctx, &scratch, count * n + DIF_LANES, sizeof *centred);
    float (*scores)[DIF_AXES] = dif_take(ctx, &scratch, count, sizeof *scores);
    double (*sums)[DIF_AXES] = dif_take(ctx, &scratch, DIF_MAX(count, n), sizeof *sums);
    double *columns = dif_take(ctx, &scratch, DIF_AXES * n, sizeof *columns);
    DIF_TRY(scratch.status);

    double spread = 0;
    double unused = 0;
    memcpy(basis->mean, sample->mean, n * sizeof *basis->mean);
    for (size_t r = 0; r < count; r++)
        spread += dif_norm(ctx, sample->values + r * n, sample->mean, n, 2) / (double)count;
    basis->scale = spread > 1e-300 && isfinite(spread) ? TYPICAL_SPREAD / spread : 1;
    for (size_t r = 0; r < count; r++) {
        DIF_LOOPS(ctx, tree)->center(basis, (dif_panel){sample->values + r * n, n, 1}, 0, n,
                                     centred + r * n, &unused);
        for (size_t a = 0; a < DIF_AXES; a++) scores[r][a] = (float)dif_noise(r * DIF_AXES + a);
    }
    for (int iteration = 1;; iteration++) {
        DIF_TRY(multiply(ctx, (product){centred, 1, n, n, count, scores, sums}));
        orthonormalize(ctx, (const double (*)[DIF_AXES])sums, iteration == ITERATIONS ? 2 : 1,
                       columns, basis);
        if (iteration == ITERATIONS) return DIF_OK;
        DIF_TRY(multiply(ctx, (product){centred, n, 1, count, n, basis->axes, sums}));
        for (size_t r = 0; r < count; r++)
            for (size_t a = 0; a < DIF_AXES; a++) scores[r][a] = (float)sums[r][a];
    }
}

static float within_half(double value) {
    float below = DIF_MIN((float)value, DIF_LARGEST_HALF);
    return DIF_MAX(below, -DIF_LARGEST_HALF);
}

void dif_basis_project(const dif_ctx *ctx, const dif_basis *basis, dif_panel diffused, int count,
                       float (*stages)[DIF_AXES], double *spread) {
    double sums[DIF_LANES][DIF_AXES];
    double squares[DIF_LANES] = {0};
    alignas(64) float centred[ROWS_PER_STEP * DIF_LANES];
    memset(sums, 0, (size_t)count * sizeof *sums);
    for (size_t first = 0; first < basis->dimension; first += ROWS_PER_STEP) {
        size_t length = DIF_MIN(basis->dimension - first, ROWS_PER_STEP);
        DIF_LOOPS(ctx, tree)->center(basis, diffused, first, length, centred, squares);
        DIF_LOOPS(ctx, tree)->multiply(centred, 1, (size_t)diffused.width, (size_t)count, length,
                                       (const float (*)[DIF_AXES])basis->axes + first, sums);
    }
    for (int l = 0; l < count; l++) {
        /* Each stage ends with the length of what is left. That is found by subtraction, so near 0
         * its square root would magnify the rounding; a floor in proportion to the whole length
         * prevents it, and stretches bounds by at most √(1 + floor²). */
        double left = squares[l] * (1 + DIF_TREE_FLOOR * DIF_TREE_FLOOR);
        for (size_t a = 0; a < DIF_AXES; a++) stages[l][a] = within_half(sums[l][a]);
        for (size_t first = 0; first < DIF_AXES; first += DIF_FAN) {
            double taken = 0;
            for (size_t a = first; a < first + DIF_FAN; a++) taken += sums[l][a] * sums[l][a];
            left -= taken;
            stages[l][first + DIF_FAN - 1] = within_half(sqrt(DIF_MAX(left, 0)));
        }
        spread[l] = sqrt(squares[l]);
    }
}
