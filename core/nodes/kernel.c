/* Everything is worked in the symmetric form, where a node stands for a multiple of its unit vector
 * with u₀ taken out, and K(a, b) = vₐᵀ W v_b. The walk and the heat kernel have W = R² for a filter
 * R, so their distance is ‖R(vₐ - v_b)‖, which keeps the digits that a square root would halve.
 *
 * A light node's vector is so long that the symmetric form's errors would swamp the answer. A pair
 * with such a node goes by the walk's probabilities instead. */
#include "core/nodes/kernel.h"

#include "core/base/heap.h"
#include "core/nodes/light.h"
#include "core/nodes/local_walk.h"
#include "core/nodes/modes.h"
#include "core/simd/operations.h"

#include <math.h>

enum { NONE = -1 };

struct dif_node_kernel {
    dif_pool pool;
    const dif_graph *graph;
    dif_filter_spec spec; /* Of R if there is one, else of W. */
    bool has_root;
    bool walk_scaled;    /* The eigenvectors are ψ. */
    dif_filter *filter;  /* A walk's is made when first needed. */
    dif_filter *forward; /* The same for probabilities; made when first needed. */
    dif_local_walk local;
    dif_keyed *held;          /* One walk's values and nodes, while the other is taken. */
    const double *first_null; /* u₀ */
    double *work;
    double *column; /* W v for the node `source`. */
    double column_tolerance;
    double *moved; /* The probabilities from the node `moved_from`. */
    int32_t source, last_b, moved_from;
};

static dif_status prepare(dif_ctx *ctx, dif_node_kernel *kernel) {
    const dif_graph *graph = kernel->graph;
    dif_filter_spec *spec = &kernel->spec;
    kernel->source = kernel->last_b = kernel->moved_from = NONE;
    kernel->walk_scaled = dif_is_walk(spec->laplacian);
    kernel->has_root = spec->kernel == DIF_WALK || spec->kernel == DIF_HEAT;
    if (kernel->walk_scaled) spec->laplacian = DIF_NORMALIZED;
    if (spec->kernel == DIF_HEAT) spec->t /= 2;
    if (spec->kernel == DIF_WALK) {
        kernel->held = dif_take(ctx, &kernel->pool, graph->nodes, sizeof *kernel->held);
        DIF_TRY(dif_local_walk_init(ctx, &kernel->pool, graph, &kernel->local));
    } else {
        DIF_TRY(dif_filter_new(ctx, &kernel->pool, graph, spec, &kernel->filter));
    }
    dif_eigenpairs nulls;
    dif_modes modes = {.graph = graph, .kind = spec->laplacian};
    DIF_TRY(dif_null_modes(ctx, &kernel->pool, &modes, 1, &nulls));
    kernel->first_null = nulls.vectors;
    kernel->work = dif_take(ctx, &kernel->pool, graph->nodes, sizeof(double));
    kernel->column = dif_take(ctx, &kernel->pool, graph->nodes, sizeof(double));
    return kernel->pool.status;
}

dif_status dif_node_kernel_new(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph,
                               const dif_filter_spec *spec, dif_node_kernel **out) {
    DIF_NEW(ctx, dif_node_kernel, kernel);
    kernel->graph = dif_laplacian_graph(graph, spec->laplacian);
    kernel->spec = *spec;
    DIF_TRY(prepare(ctx, kernel));
    *out = dif_adopt(pool, &kernel);
    return DIF_OK;
}

static double scale_of(const dif_node_kernel *kernel, int32_t node) {
    return kernel->walk_scaled ? 1 / kernel->first_null[node] : 1;
}

/* How much of u₀ is in the node's vector; 0 for NONE. */
static double level_of(const dif_node_kernel *kernel, int32_t node) {
    return node == NONE ? 0 : kernel->walk_scaled ? 1 : kernel->first_null[node];
}

/* Filters vₐ - v_b `times` times; b may be NONE. */
static dif_status diffuse(dif_ctx *ctx, dif_node_kernel *kernel, int32_t a, int32_t b, int times,
                          dif_accuracy accuracy, double *x) {
    size_t n = kernel->graph->nodes;
    double level = level_of(kernel, a) - level_of(kernel, b);
    if (!kernel->filter)
        DIF_TRY(dif_filter_new(ctx, &kernel->pool, kernel->graph, &kernel->spec, &kernel->filter));
    for (size_t i = 0; i < n; i++) x[i] = -level * kernel->first_null[i];
    x[a] += scale_of(kernel, a);
    if (b != NONE) x[b] -= scale_of(kernel, b);
    for (int time = 0; time < times; time++)
        DIF_TRY(dif_filter_apply(ctx, kernel->filter, (dif_panel){x, n, 1}, false, accuracy));
    return DIF_OK;
}

static bool needs_probabilities(const dif_node_kernel *kernel, int32_t a, int32_t b) {
    const dif_graph *graph = kernel->graph;
    return kernel->walk_scaled && dif_kernels[kernel->spec.kernel]->is_positive &&
           (dif_is_light(graph, (size_t)a) || dif_is_light(graph, (size_t)b));
}

/* Filters the probabilities eₐ - e_b `times` times; b may be NONE. */
static dif_status move_probability(dif_ctx *ctx, dif_node_kernel *kernel, int32_t a, int32_t b,
                                   int times, double *x) {
    dif_panel probability = {x, kernel->graph->nodes, 1};
    dif_filter_spec spec = kernel->spec;
    spec.laplacian = DIF_FORWARD;
    spec.takes_plain_steps = true;
    if (!kernel->forward)
        DIF_TRY(dif_filter_new(ctx, &kernel->pool, kernel->graph, &spec, &kernel->forward));
    dif_panel_clear(probability);
    x[a] = 1;
    if (b != NONE) x[b] = -1;
    for (int time = 0; time < times; time++)
        DIF_TRY(dif_filter_apply(ctx, kernel->forward, probability, false,
                                 (dif_accuracy){0, DIF_ROUNDING / (double)probability.rows}));
    return DIF_OK;
}

/* K(a, b) = p(b | a) / π(b) - 1. Dividing by the larger π magnifies errors the least. */
static dif_status kernel_by_probability(dif_ctx *ctx, dif_node_kernel *kernel, int32_t a, int32_t b,
                                        double *out) {
    int32_t from = kernel->graph->degree[a] <= kernel->graph->degree[b] ? a : b;
    int32_t to = from == a ? b : a;
    if (kernel->moved_from != from) {
        kernel->moved_from = NONE;
        DIF_TRY(dif_reserve(ctx, &kernel->pool, &kernel->moved, kernel->graph->nodes));
        DIF_TRY(move_probability(ctx, kernel, from, NONE, kernel->has_root ? 2 : 1, kernel->moved));
        kernel->moved_from = from;
    }
    *out = kernel->moved[to] * scale_of(kernel, to) * scale_of(kernel, to) - 1;
    return DIF_OK;
}

/* Walks vₐ - v_b without taking u₀ out; b may be NONE. False if the filter would be quicker. */
static bool walk_locally(dif_node_kernel *kernel, int32_t a, int32_t b) {
    if (kernel->spec.kernel != DIF_WALK) return false;
    dif_local_walk_clear(&kernel->local);
    dif_local_walk_add(&kernel->local, a, scale_of(kernel, a));
    if (b != NONE) dif_local_walk_add(&kernel->local, b, -scale_of(kernel, b));
    return dif_local_walk_run(&kernel->local, kernel->spec.lazy, kernel->spec.t);
}

/* A step changes the breadth-first level by at most one. */
static bool cannot_meet(const dif_graph *graph, int32_t a, int32_t b, double steps) {
    return graph->component[a] != graph->component[b] ||
           fabs((double)graph->level[a] - graph->level[b]) > 2 * steps;
}

static bool kernel_locally(dif_node_kernel *kernel, int32_t a, int32_t b, double *out) {
    const dif_local_walk *walk = &kernel->local;
    *out = 0 - level_of(kernel, a) * level_of(kernel, b);
    if (kernel->spec.kernel == DIF_WALK && cannot_meet(kernel->graph, a, b, kernel->spec.t))
        return true;
    if (!walk_locally(kernel, a, NONE)) return false;
    size_t count = walk->count;
    for (size_t i = 0; i < count; i++)
        kernel->held[i] = (dif_keyed){walk->value[walk->reached[i]], walk->reached[i]};
    if (!walk_locally(kernel, b, NONE)) return false;
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += kernel->held[i].key * walk->value[kernel->held[i].item];
    *out += sum;
    return true;
}

dif_status dif_node_kernel_at(dif_ctx *ctx, dif_node_kernel *kernel, int32_t a, int32_t b,
                              double tolerance, double *out) {
    if (needs_probabilities(kernel, a, b))
        return kernel_locally(kernel, a, b, out) ? DIF_OK
                                                 : kernel_by_probability(ctx, kernel, a, b, out);
    if (tolerance != kernel->column_tolerance) kernel->source = NONE;
    bool from_b = a != kernel->source && (b == kernel->source || b == kernel->last_b);
    int32_t source = from_b ? b : a;
    int32_t other = from_b ? a : b;
    kernel->last_b = b;
    if (source != kernel->source) {
        if (kernel_locally(kernel, DIF_MIN(a, b), DIF_MAX(a, b), out)) return DIF_OK;
        kernel->source = NONE;
        DIF_TRY(diffuse(ctx, kernel, source, NONE, kernel->has_root ? 2 : 1,
                        (dif_accuracy){tolerance / 1000, DIF_ROUNDING}, kernel->column));
        kernel->source = source;
        kernel->column_tolerance = tolerance;
    }
    *out = scale_of(kernel, other) * kernel->column[other];
    return DIF_OK;
}

/* Outside the nodes reached, what is left is a multiple of u₀. */
static bool distance_locally(dif_node_kernel *kernel, int32_t a, int32_t b, double *out) {
    const dif_local_walk *walk = &kernel->local;
    if (!walk_locally(kernel, a, b)) return false;
    double level = level_of(kernel, a) - level_of(kernel, b);
    double squares = 0;
    double covered = 0;
    for (size_t i = 0; i < walk->count; i++) {
        double null = kernel->first_null[walk->reached[i]];
        double value = walk->value[walk->reached[i]] - level * null;
        squares += value * value;
        covered += null * null;
    }
    *out = sqrt(squares + level * level * DIF_MAX(1 - covered, 0));
    return isfinite(*out) && (level == 0 || covered < 0.5);
}

/* The distance as √(vᵀWv). It reads two entries of Wv, while the filter's error is relative to all
 * of Wv, so the accuracy is raised until those two are good enough. */
static dif_status distance_by_form(dif_ctx *ctx, dif_node_kernel *kernel, int32_t a, int32_t b,
                                   double tolerance, double *out) {
    double *x = kernel->work;
    double length = hypot(scale_of(kernel, a), scale_of(kernel, b));
    for (double relative = tolerance / 100;;) {
        DIF_TRY(diffuse(ctx, kernel, a, b, 1, (dif_accuracy){relative, DIF_ROUNDING}, x));
        double square = scale_of(kernel, a) * x[a] - scale_of(kernel, b) * x[b];
        double error = relative * length * dif_norm(ctx, x, NULL, kernel->graph->nodes, 2);
        *out = sqrt(DIF_MAX(square, 0));
        if (!(error > tolerance * square) || relative <= DIF_ROUNDING) return DIF_OK;
        relative = DIF_MAX(relative * tolerance * square / error / 2, DIF_ROUNDING);
    }
}

dif_status dif_node_distance(dif_ctx *ctx, dif_node_kernel *kernel, int32_t a, int32_t b,
                             double tolerance, double *out) {
    int32_t first = DIF_MIN(a, b);
    int32_t second = DIF_MAX(a, b);
    *out = 0;
    if (a == b || distance_locally(kernel, first, second, out)) return DIF_OK;
    if (!kernel->has_root) return distance_by_form(ctx, kernel, first, second, tolerance, out);
    if (needs_probabilities(kernel, a, b)) {
        DIF_TRY(move_probability(ctx, kernel, first, second, 1, kernel->work));
        for (int32_t i = 0; (size_t)i < kernel->graph->nodes; i++)
            if (kernel->work[i] != 0) kernel->work[i] *= scale_of(kernel, i);
    } else {
        DIF_TRY(diffuse(ctx, kernel, first, second, 1, (dif_accuracy){tolerance, DIF_ROUNDING},
                        kernel->work));
    }
    *out = dif_norm(ctx, kernel->work, NULL, kernel->graph->nodes, 2);
    return DIF_OK;
}
