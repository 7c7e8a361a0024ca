/* L′ - L is the Laplacian of the changes in weight, which have either sign. */
#include "core/graph/perturbation.h"

#include "core/base/lapack.h"
#include "core/graph/laplacian.h"
#include "core/graph/operator.h"
#include "core/simd/operations.h"

#include <math.h>

enum { FIRST_CHECK = 24 };
static constexpr double FINEST_TOLERANCE = 1e-13;

typedef struct {
    dif_edge *edges;
    size_t count;
    double one_norm;
    double *change;    /* Of the present node's edge to each other node; 0 between nodes. */
    double net, gross; /* The present node's changes, and their magnitudes, summed. */
} changes;

/* `own` is the node's number in this graph, or -1. */
static void add_weights(changes *found, dif_placed_graph side, int32_t own, double sign) {
    const dif_graph *graph = side.graph;
    if (own < 0) return;
    for (int64_t e = graph->start[own]; e < graph->start[own + 1]; e++)
        found->change[side.place[graph->neighbor[e]]] += sign * dif_edge_weight(graph, e);
}

static void take_changes(changes *found, dif_placed_graph side, int32_t own) {
    const dif_graph *graph = side.graph;
    if (own < 0) return;
    for (int64_t e = graph->start[own]; e < graph->start[own + 1]; e++) {
        dif_edge edge = {side.place[own], side.place[graph->neighbor[e]], 0};
        edge.weight = found->change[edge.b];
        found->change[edge.b] = 0;
        found->net += edge.weight;
        found->gross += fabs(edge.weight);
        if (edge.weight != 0 && edge.a < edge.b) found->edges[found->count++] = edge;
    }
}

static dif_status find_changes(dif_ctx *ctx, dif_pool *pool, const dif_placed_graph *pair,
                               size_t nodes, changes *found) {
    found->edges =
        dif_take(ctx, pool, pair[0].graph->edges + pair[1].graph->edges, sizeof(dif_edge));
    found->change = dif_take_zeroed(ctx, pool, nodes, sizeof(double));
    int32_t (*own)[2] = dif_take(ctx, pool, nodes, sizeof *own);
    DIF_TRY(pool->status);
    for (size_t i = 0; i < nodes; i++) own[i][0] = own[i][1] = -1;
    for (int s = 0; s < 2; s++)
        for (size_t i = 0; i < pair[s].graph->nodes; i++) own[pair[s].place[i]][s] = (int32_t)i;
    for (size_t i = 0; i < nodes; i++) {
        DIF_TRY(dif_poll_sometimes(ctx, i));
        found->net = found->gross = 0;
        for (int s = 0; s < 2; s++) add_weights(found, pair[s], own[i][s], s ? 1 : -1);
        for (int s = 0; s < 2; s++) take_changes(found, pair[s], own[i][s]);
        found->one_norm = DIF_MAX(found->one_norm, fabs(found->net) + found->gross);
    }
    return DIF_OK;
}

/* The largest magnitude among the eigenvalues of a symmetric tridiagonal matrix. */
static dif_status tridiagonal_norm(dif_ctx *ctx, const double *diagonal, const double *off_diagonal,
                                   int size, double *norm) {
    size_t n = (size_t)size;
    DIF_SCRATCH(scratch);
    double *reals = dif_take(ctx, &scratch, 5 * n, sizeof *reals);
    int *integer_work = dif_take(ctx, &scratch, 5 * n, sizeof *integer_work);
    DIF_TRY(scratch.status);
    DIF_USE_BLAS(ctx, 1);
    const int ranks[] = {1, size};
    const double zero = 0;
    *norm = 0;
    for (size_t end = 0; end < DIF_COUNT(ranks); end++) {
        int found = 0;
        int blocks = 0;
        int info = 0;
        dstebz_("I", "E", &size, &zero, &zero, &ranks[end], &ranks[end], &zero, diagonal,
                off_diagonal, &found, &blocks, reals, integer_work, integer_work + n, reals + n,
                integer_work + 2 * n, &info, 1, 1);
        if (info != 0) return dif_fail(ctx, DIF_NUMERIC, "LAPACK's dstebz failed (%d)", info);
        *norm = DIF_MAX(*norm, fabs(reals[0]));
    }
    return DIF_OK;
}

/* Lanczos's iteration on a matrix of norm at most 1. Its estimate only rises, and its error falls
 * at least as 1/steps², so the rise over the last third of the steps exceeds what is left. Lost
 * orthogonality repeats eigenvalues but adds none beyond the ends. */
static dif_status lanczos_norm(dif_ctx *ctx, const dif_operator *op, double tolerance,
                               double *norm) {
    size_t n = op->matrix.rows;
    double *diagonal = NULL;
    double *off_diagonal = NULL;
    DIF_SCRATCH(scratch);
    double *current = dif_operator_panel(ctx, &scratch, op, 1);
    double *next = dif_operator_panel(ctx, &scratch, op, 1);
    DIF_TRY(scratch.status);
    for (size_t i = 0; i < n; i++) current[i] = dif_noise(i);
    double length = dif_norm(ctx, current, NULL, n, 2);
    double before = 0;
    for (size_t k = 0, check = FIRST_CHECK;; k++) {
        DIF_TRY(dif_reserve(ctx, &scratch, &diagonal, k + 1));
        DIF_TRY(dif_reserve(ctx, &scratch, &off_diagonal, k + 1));
        dif_panels(ctx, 1)->scale_lanes(n, &(double){1 / length}, current);
        dif_product product = {.a = 1, .c = k ? -length : 0, .x = current, .y = next, .width = 1};
        DIF_TRY(dif_operator_multiply(ctx, op, &product));
        diagonal[k] = dif_dot(ctx, current, next, n);
        dif_add(ctx, current, -diagonal[k], next, n);
        off_diagonal[k] = length = dif_norm(ctx, next, NULL, n, 2);
        double *spent = current;
        current = next;
        next = spent;
        bool exhausted = length < 1e-15;
        if (!exhausted && k < check) continue;
        double estimate = 0;
        DIF_TRY(tridiagonal_norm(ctx, diagonal, off_diagonal, (int)k + 1, &estimate));
        double rise = exhausted ? length : fabs(estimate - before);
        *norm = DIF_MIN(1, estimate + rise);
        if (exhausted || *norm - estimate <= tolerance * estimate) return DIF_OK;
        before = estimate;
        check += check / 2;
    }
}

dif_status dif_perturbation(dif_ctx *ctx, const dif_placed_graph *pair, size_t nodes, double p,
                            double tolerance, double *out) {
    changes found = {0};
    DIF_SCRATCH(scratch);
    DIF_TRY(find_changes(ctx, &scratch, pair, nodes, &found));
    *out = found.one_norm; /* By symmetry also the ∞-norm, and no less than the 2-norm. */
    if (p != 2 || found.count == 0 || isinf(found.one_norm)) return DIF_OK;

    for (size_t e = 0; e < found.count; e++) found.edges[e].weight /= found.one_norm;
    dif_graph *difference = NULL;
    dif_laplacian laplacian;
    dif_operator op;
    double share = 1;
    DIF_TRY(dif_graph_new(ctx, &scratch, nodes, found.edges, found.count, &difference));
    dif_release(&scratch, found.edges);
    DIF_TRY(dif_laplacian_init(ctx, &scratch, difference, DIF_COMBINATORIAL, &laplacian));
    DIF_TRY(dif_operator_init(ctx, &scratch, difference, laplacian.mass, &op));
    DIF_TRY(lanczos_norm(ctx, &op, DIF_MAX(tolerance, FINEST_TOLERANCE), &share));
    *out *= share;
    return DIF_OK;
}
