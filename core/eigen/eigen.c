#include "core/eigen/eigen.h"

#include "core/base/parallel.h"
#include "core/eigen/bottlenecks.h"
#include "core/eigen/contraction.h"
#include "core/eigen/dense.h"
#include "core/eigen/iterate.h"
#include "core/eigen/lanczos.h"
#include "core/simd/operations.h"

#include <float.h>
#include <math.h>

enum {
    LEAST_GUARD = 8, /* Extra vectors in the block, which speed up convergence. */
    DENSE_SHARE = 4, /* A block of a quarter of the spectrum costs as much as all of it. */
};
/* Where the estimates show that the plain inverse would need a shift (see transform.h), it starts
 * with one, which saves a factorization. The shift is this share of the last eigenvalue wanted. */
static constexpr double WIDEST_UNSHIFTED = 1e16;
static constexpr double LEAST_UNSHIFTED = 1e-100;
static constexpr double SHIFT_SHARE = 1e-8;

/* Rounding decides which basis of an eigenspace comes out, so the first `needed` of its `size`
 * vectors are replaced by the projections of fixed probes, made orthonormal in order. */
static dif_status fix_basis(dif_ctx *ctx, double *vectors, size_t n, size_t size, size_t needed) {
    DIF_SCRATCH(scratch);
    double *mix = dif_take(ctx, &scratch, size * needed, sizeof *mix);
    double *fixed = dif_take(ctx, &scratch, n * needed, sizeof *fixed);
    DIF_TRY(scratch.status);
    for (size_t j = 0; j < needed; j++) {
        double *own = mix + j * size;
        double *vector = fixed + j * n;
        DIF_TRY(dif_poll(ctx));
        for (size_t a = 0; a < n; a++) vector[a] = dif_noise(j * n + a);
        for (size_t i = 0; i < size; i++) own[i] = dif_dot(ctx, vectors + i * n, vector, n);
        for (int pass = 0; pass < 2; pass++)
            for (size_t i = 0; i < j; i++)
                dif_add(ctx, mix + i * size, -dif_dot(ctx, mix + i * size, own, size), own, size);
        double length = dif_norm(ctx, own, NULL, size, 2);
        memset(vector, 0, n * sizeof *vector);
        for (size_t i = 0; i < size; i++) {
            own[i] /= length;
            dif_add(ctx, vectors + i * n, own[i], vector, n);
        }
    }
    memcpy(vectors, fixed, n * needed * sizeof *fixed);
    return DIF_OK;
}

static double energy(const dif_eigenproblem *problem, const double *vector) {
    const dif_graph *graph = problem->graph;
    double sum = 0;
    for (size_t a = 0; a < graph->nodes; a++) {
        double own = vector[a] / sqrt(problem->mass[a]);
        for (int64_t e = graph->start[a]; e < graph->start[a + 1]; e++) {
            int32_t b = graph->neighbor[e];
            double step = own - vector[b] / sqrt(problem->mass[b]);
            sum += dif_edge_weight(graph, e) * step * step;
        }
    }
    return sum / 2;
}

static void swap(double *x, double *y, size_t count) {
    for (size_t i = 0; i < count; i++) {
        double held = x[i];
        x[i] = y[i];
        y[i] = held;
    }
}

/* Recomputes tiny eigenvalues as Rayleigh quotients, Σ w (x(a) - x(b))² over the edges. That sum is
 * never negative, and its error is the square of the vector's. */
static dif_status remeasure_smallest(dif_ctx *ctx, const dif_eigenproblem *problem,
                                     const dif_eigenpairs *pairs) {
    size_t n = problem->graph->nodes;
    double *values = pairs->values;
    for (size_t j = 0; j < pairs->count && values[j] < pairs->resolution; j++) {
        DIF_TRY(dif_poll(ctx));
        double most = DIF_MIN(DIF_MAX(values[j], 0) + 1e-7 * pairs->resolution, pairs->resolution);
        double sum = energy(problem, pairs->vectors + j * n);
        values[j] = DIF_MAX(DIF_MIN(sum, most), DBL_MIN); /* 0 is for null vectors alone. */
        for (size_t i = j; i > 0 && values[i] < values[i - 1]; i--) {
            swap(values + i - 1, values + i, 1);
            swap(pairs->vectors + (i - 1) * n, pairs->vectors + i * n, n);
        }
    }
    return DIF_OK;
}

/* The products that each vector is expected to need. On a mesh with d dimensions, the k-th of n
 * eigenvalues is near (k / n)^(2 / d) of the largest. */
static double expected_degree(const dif_graph *graph, size_t width) {
    double n = (double)graph->nodes;
    double dimensions = log(n) / log((double)graph->depth);
    return 10 * pow(n / (double)width, 1 / dimensions);
}

static double largest_diagonal(const dif_eigenproblem *problem) {
    double largest = 0;
    for (size_t i = 0; i < problem->graph->nodes; i++)
        largest = DIF_MAX(largest, problem->graph->link[i] / problem->mass[i]);
    return largest;
}

/* Estimates of the first eigenvalue, the last that is wanted, and the last of the block. */
typedef struct {
    double first, wanted, last;
} forecast;

static dif_status estimate(dif_ctx *ctx, const dif_eigenproblem *problem, size_t width,
                           forecast *out) {
    *out = (forecast){INFINITY, INFINITY, INFINITY};
    if (problem->largest || !problem->graph->has_wide_weights) return DIF_OK;
    DIF_SCRATCH(scratch);
    double *values = dif_take(ctx, &scratch, width, sizeof *values);
    DIF_TRY(scratch.status);
    DIF_TRY(dif_estimate_eigenvalues(ctx, problem, width, values));
    *out = (forecast){values[0], values[problem->count - 1], values[width - 1]};
    return DIF_OK;
}

/* Every choice rests on predicted work, never on clocks, threads or what is cached, so a graph
 * always takes the same steps. */
static dif_status iterate(dif_ctx *ctx, dif_pool *pool, dif_eigenproblem problem, size_t width,
                          forecast sizes, dif_eigenpairs *out) {
    const dif_graph *graph = problem.graph;
    double top = largest_diagonal(&problem);
    double degree = DIF_MAX(expected_degree(graph, width), 10 * sqrt(top / sizes.last));
    if (problem.needs_digits) degree = INFINITY;
    bool inverts = false;
    bool has_factor = false;
    DIF_SCRATCH(scratch);
    if (sizes.first < fmax(fmin(sizes.last, top) / WIDEST_UNSHIFTED, top * LEAST_UNSHIFTED)) {
        problem.shift =
            fmax(SHIFT_SHARE * fmin(sizes.wanted, top), fmax(graph->total_degree, 1e-20) * 1e-279);
        dif_system shifted = {graph, problem.mass, 1 / problem.shift};
        DIF_TRY(dif_solver_new(ctx, &scratch, &shifted, DIF_AUTO, &problem.solver));
    }
    DIF_TRY(dif_eigen_solves_pay(ctx, &problem, width, degree, &inverts, &has_factor));
    if (has_factor && dif_lanczos_suits(&problem)) {
        dif_status status = dif_lanczos(ctx, pool, &problem, out);
        /* Subspace iteration copes with repeated and widely spread eigenvalues, in less memory. */
        if (status != DIF_NUMERIC && status != DIF_BUDGET) return status;
    }
    return dif_eigen_iterate(ctx, pool, &problem, width, inverts, out);
}

// NOLINTBEGIN(misc-no-recursion): each level halves the graph, or divides the eigenvalues by 1e7.
static dif_status find_pairs(dif_ctx *ctx, dif_pool *pool, const dif_eigenproblem *problem,
                             dif_eigenpairs *out);

/* Leaves `out` empty unless the wanted eigenvalues are at most `bound`, and that is tiny. */
static dif_status find_by_contraction(dif_ctx *ctx, dif_pool *pool, const dif_eigenproblem *problem,
                                      double bound, dif_eigenpairs *out) {
    dif_contraction contraction;
    dif_eigenpairs merged;
    DIF_SCRATCH(scratch);
    DIF_TRY(dif_contract(ctx, &scratch, problem, bound, &contraction));
    if (!contraction.merged.graph) return DIF_OK;
    DIF_TRY(find_pairs(ctx, &scratch, &contraction.merged, &merged));
    if (!(merged.values[problem->count - 1] <= bound)) return DIF_OK;
    return dif_contraction_expand(ctx, pool, problem, &contraction, &merged, out);
}

/* Eigenvalues far below the shift have lost their digits, so they are found again by themselves. */
static dif_status resolve_smallest(dif_ctx *ctx, dif_eigenproblem problem, dif_eigenpairs *pairs) {
    size_t lost = 0;
    while (pairs->is_shifted && lost < problem.count && pairs->values[lost] < pairs->resolution)
        lost++;
    if (lost == 0 || lost == problem.count) return DIF_OK;
    problem.count = lost;
    problem.needs_digits = true;
    dif_eigenpairs smallest;
    DIF_SCRATCH(scratch);
    dif_status status = find_pairs(ctx, &scratch, &problem, &smallest);
    if (status == DIF_NUMERIC) return DIF_OK; /* They still have their absolute accuracy. */
    DIF_TRY(status);
    memcpy(pairs->values, smallest.values, lost * sizeof(double));
    memcpy(pairs->vectors, smallest.vectors, lost * problem.graph->nodes * sizeof(double));
    pairs->resolution = DIF_MIN(pairs->resolution, smallest.resolution);
    return DIF_OK;
}

static dif_status find_pairs(dif_ctx *ctx, dif_pool *pool, const dif_eigenproblem *problem,
                             dif_eigenpairs *out) {
    const dif_graph *graph = problem->graph;
    size_t guard = DIF_MAX(problem->count / 2, (size_t)LEAST_GUARD);
    size_t width = dif_chunks(problem->count + guard, DIF_LANES) * DIF_LANES;
    forecast sizes;
    *out = (dif_eigenpairs){0};
    if (DENSE_SHARE * width > graph->nodes - graph->components)
        return dif_eigen_dense(ctx, pool, problem, out);
    DIF_TRY(estimate(ctx, problem, width, &sizes));
    DIF_TRY(find_by_contraction(ctx, pool, problem, 4 * sizes.wanted, out));
    if (out->count > 0) return DIF_OK;
    DIF_TRY(iterate(ctx, pool, *problem, width, sizes, out));
    return resolve_smallest(ctx, *problem, out);
}
// NOLINTEND(misc-no-recursion)

dif_status dif_eigen(dif_ctx *ctx, dif_pool *pool, const dif_eigenproblem *problem,
                     dif_eigenpairs *out) {
    size_t n = problem->graph->nodes;
    size_t count = problem->count;
    *out = (dif_eigenpairs){0};
    if (count == 0) return DIF_OK;
    DIF_TRY(find_pairs(ctx, pool, problem, out));
    if (problem->graph->routes) problem->graph->routes->eigen_method = out->method;
    if (!problem->largest) DIF_TRY(remeasure_smallest(ctx, problem, out));
    for (size_t first = 0, end = 0; first < count; first = end) {
        end = dif_eigen_repeats_end(out->values, out->count, first);
        for (size_t i = first; i < end; i++) out->values[i] = out->values[first];
        if (end - first > 1)
            DIF_TRY(fix_basis(ctx, out->vectors + first * n, n, end - first,
                              DIF_MIN(end, count) - first));
    }
    out->count = count;
    return DIF_OK;
}
