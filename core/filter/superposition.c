/* Time is cut into windows, each four times as long as the last. In such a window every mode of
 * u(t) = e^(-αLt) v is close to a polynomial of low degree in t, so one series gives u at a few
 * Chebyshev points, and interpolation gives it at any other time without touching the graph.
 * Clenshaw-Curtis rules then integrate the norm, halving wherever it has a kink. */
#include "core/filter/superposition.h"

#include "core/base/parallel.h"
#include "core/filter/exponential.h"
#include "core/graph/null_space.h"
#include "core/simd/operations.h"

#include <math.h>

enum { POINTS = DIF_MOST_SUMS, DEGREE = POINTS - 1, CHUNK_ROWS = 256, MOST_HALVINGS = 20 };
static constexpr double LAST_TIME = 16; /* The weight of all later times is 1e-7. */
static constexpr double WINDOW_RATIO = 4;
static constexpr double FIRST_WINDOW_EXPONENT = 12; /* The largest αt‖L‖ in the first window. */
/* Each relative to the integral: */
static constexpr double SERIES_ERROR = 5e-9;
static constexpr double PIECE_ERROR = 2e-8;
static constexpr double SETTLED_ERROR = 2e-8;

typedef struct {
    const dif_filter_spec *spec;
    dif_laplacian laplacian;
    dif_operator op;
    size_t nodes, chunks;
    double alpha, p;
    double *start, *limit; /* u(0) and u(∞). */
    double isolated;       /* The norm of the part that never moves. */
    double unit;           /* An error of ε‖u(0)‖₂ in the 2-norm is at most ε·unit in the p-norm. */
    double cosine[2 * DEGREE]; /* Of multiples of π / DEGREE. */

    double from, to;         /* The window. */
    double *samples;         /* u at its points, one vector after another. */
    double (*blend)[POINTS]; /* How to interpolate the points of a piece; NULL for the window's. */
    double *partial;         /* For each point, the norm of each chunk and then `isolated`. */
    double integral;
} integration;

static double point(const integration *run, double from, double to, int index) {
    return from + (to - from) * (1 - run->cosine[index]) / 2;
}

/* The barycentric weights of the window's points at time t. */
static void find_blend(const integration *run, double t, double *blend) {
    double total = 0;
    for (int j = 0; j < POINTS; j++) {
        double gap = (t - point(run, run->from, run->to, j)) / run->to;
        blend[j] = (j % 2 ? -1 : 1) * (j % DEGREE ? 1 : 0.5) / (gap == 0 ? 1e-100 : gap);
        total += blend[j];
    }
    for (int j = 0; j < POINTS; j++) blend[j] /= total;
}

static dif_status measure_chunk(dif_ctx *ctx, void *job, size_t first, size_t end) {
    const integration *run = job;
    const double *samples = run->samples + first;
    size_t rows = end - first;
    alignas(64) double values[CHUNK_ROWS];
    for (size_t i = 0; i < POINTS; i++) {
        if (run->blend) memset(values, 0, rows * sizeof *values);
        for (size_t j = 0; run->blend && j < POINTS; j++)
            dif_add(ctx, samples + j * run->nodes, run->blend[i][j], values, rows);
        run->partial[i * (run->chunks + 1) + first / CHUNK_ROWS] =
            dif_norm(ctx, run->blend ? values : samples + i * run->nodes, NULL, rows, run->p);
    }
    return DIF_OK;
}

/* Writes the integrand at the points of a piece of the window. */
static dif_status sample_piece(dif_ctx *ctx, integration *run, double from, double to,
                               double *integrand) {
    double blend[POINTS][POINTS];
    bool whole = from == run->from && to == run->to;
    for (int i = 0; !whole && i < POINTS; i++) find_blend(run, point(run, from, to, i), blend[i]);
    run->blend = whole ? NULL : blend;
    dif_work work = dif_cost_streamed((whole ? 1 : POINTS) * POINTS * (double)run->nodes);
    dif_status status = dif_parallel_ranges(ctx, run->nodes, CHUNK_ROWS, work, measure_chunk, run);
    run->blend = NULL;
    DIF_TRY(status);
    for (int i = 0; i < POINTS; i++) {
        double *partial = run->partial + (size_t)i * (run->chunks + 1);
        partial[run->chunks] = run->isolated;
        integrand[i] =
            exp(-point(run, from, to, i)) * dif_norm(ctx, partial, NULL, run->chunks + 1, run->p);
    }
    return dif_poll(ctx);
}

static dif_status integrate_piece(dif_ctx *ctx, integration *run, double from, double to,
                                  int halvings) {
    double integrand[POINTS];
    DIF_TRY(sample_piece(ctx, run, from, to, integrand));
    double area = 0;
    double error = 0;
    for (int k = 0; k < POINTS; k++) {
        double coefficient = 0;
        for (int j = 0; j < POINTS; j++)
            coefficient +=
                (j % DEGREE ? 1 : 0.5) * integrand[j] * run->cosine[j * k % (2 * DEGREE)];
        coefficient *= (to - from) * (k % DEGREE ? 2 : 1) / DEGREE;
        if (k % 2 == 0) area += coefficient / (1 - k * k);
        if (k > DEGREE - 3) error += fabs(coefficient);
    }
    /* The 2-norm has no kinks, and the rule is then far better than its last coefficients. */
    if (run->p == 2) error /= 100;
    if (!(error > PIECE_ERROR * (run->integral + area)) || halvings == MOST_HALVINGS) {
        run->integral += area;
        return DIF_OK;
    }
    DIF_TRY(integrate_piece(ctx, run, from, (from + to) / 2, halvings + 1));
    return integrate_piece(ctx, run, (from + to) / 2, to, halvings + 1);
}

static dif_status sample_window(dif_ctx *ctx, integration *run) {
    double times[POINTS];
    for (int j = 0; j < POINTS; j++) times[j] = run->alpha * point(run, run->from, run->to, j);
    double error = SERIES_ERROR * exp(run->from) * run->integral / run->unit;
    DIF_SCRATCH(scratch);
    dif_series series;
    DIF_TRY(dif_exponential_init(ctx, &scratch, &run->op, run->laplacian, run->spec, times, POINTS,
                                 &series));
    return dif_series_apply(ctx, &series, run->laplacian, (dif_panel){run->start, run->nodes, 1},
                            DIF_MAX(error, DIF_ROUNDING / 10), run->samples);
}

static dif_status integrate(dif_ctx *ctx, integration *run) {
    const double *last = run->samples + DEGREE * run->nodes;
    double skew = dif_laplacian_skew(run->op.graph, run->laplacian);
    run->to = LAST_TIME;
    while (run->alpha * run->to * run->op.bound > FIRST_WINDOW_EXPONENT) run->to /= WINDOW_RATIO;
    for (;;) {
        DIF_TRY(sample_window(ctx, run));
        DIF_TRY(integrate_piece(ctx, run, run->from, run->to, 0));
        double parts[2] = {dif_norm(ctx, last, NULL, run->nodes, run->p), run->isolated};
        double rest = exp(-run->to) * dif_norm(ctx, parts, NULL, 2, run->p);
        double unsettled = exp(-run->to) * dif_norm(ctx, last, run->limit, run->nodes, run->p);
        double allowed = SETTLED_ERROR * (run->integral + rest) + DIF_ROUNDING * run->unit;
        if (run->to >= LAST_TIME || skew * unsettled <= allowed) {
            run->integral += rest;
            return DIF_OK;
        }
        run->from = run->to;
        run->to *= WINDOW_RATIO;
    }
}

dif_status dif_superposition(dif_ctx *ctx, const dif_graph *graph, const dif_filter_spec *spec,
                             const double *v, size_t rows, double p, double *out) {
    size_t n = graph->nodes;
    graph = dif_laplacian_graph(graph, spec->laplacian);
    double scale = *out = dif_norm(ctx, v, NULL, rows, p);
    if (graph->edges == 0 || spec->alpha == 0 || !isfinite(scale) ||
        dif_norm(ctx, v, NULL, n, INFINITY) <= DIF_ROUNDING * DIF_ROUNDING * scale)
        return DIF_OK;
    integration run = {.spec = spec, .nodes = n, .chunks = dif_chunks(n, CHUNK_ROWS), .p = p};
    DIF_SCRATCH(scratch);
    run.samples = dif_take(ctx, &scratch, POINTS * n, sizeof(double));
    run.start = dif_take(ctx, &scratch, n, sizeof(double));
    run.limit = dif_take_zeroed(ctx, &scratch, n, sizeof(double));
    run.partial = dif_take(ctx, &scratch, POINTS * (run.chunks + 1), sizeof(double));
    double *levels = dif_take(ctx, &scratch, graph->components, sizeof *levels);
    DIF_TRY(scratch.status);
    DIF_TRY(dif_laplacian_init(ctx, &scratch, graph, spec->laplacian, &run.laplacian));
    DIF_TRY(dif_operator_init(ctx, &scratch, graph, run.laplacian.mass, &run.op));

    run.alpha =
        DIF_MIN(spec->alpha, 1e280 / DIF_MAX(run.op.bound, 1e-26)); /* Keeps times finite. */
    for (int j = 0; j < 2 * DEGREE; j++) run.cosine[j] = cos(M_PI * j / DEGREE);
    for (size_t i = 0; i < n; i++) run.start[i] = v[i] / scale;
    run.isolated = dif_norm(ctx, v + n, NULL, rows - n, p) / scale;
    run.unit = dif_norm(ctx, run.start, NULL, n, 2) * pow((double)n, DIF_MAX(0, 1 / p - 0.5));
    dif_null_levels(ctx, graph, run.laplacian, (dif_panel){run.start, n, 1}, levels);
    dif_null_add(ctx, graph, run.laplacian, levels, 1, (dif_panel){run.limit, n, 1});
    DIF_TRY(integrate(ctx, &run));
    *out = scale * run.integral;
    return DIF_OK;
}
