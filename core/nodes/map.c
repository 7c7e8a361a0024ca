#include "core/nodes/map.h"

#include "core/nodes/light.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    double eigenvalue, root;
    const double *vector;
    double rank; /* The sort key: |root|, made equal where only rounding differs. */
} axis;

typedef struct {
    dif_pool *pool;
    const dif_map_request *request;
    axis *axes;
    size_t count;
} candidates;

static dif_status add_axes(dif_ctx *ctx, candidates *found, dif_eigenpairs pairs, size_t first) {
    const dif_filter_spec *spec = found->request->spec;
    size_t n = found->request->modes.graph->nodes;
    DIF_TRY(dif_reserve(ctx, found->pool, &found->axes, found->count + pairs.count));
    for (size_t i = first; i < pairs.count; i++) {
        axis *next = &found->axes[found->count++];
        *next = (axis){.eigenvalue = pairs.values[i], .vector = pairs.vectors + i * n};
        if (spec->kernel == DIF_PINV && next->eigenvalue < pairs.resolution)
            return dif_fail(ctx, DIF_NUMERIC, DIF_SPECTRUM_TOO_WIDE);
        DIF_TRY(dif_weight_root(ctx, spec, next->eigenvalue, &next->root));
        next->rank = fabs(next->root);
    }
    return DIF_OK;
}

static dif_status add_end(dif_ctx *ctx, candidates *found, size_t count, bool largest) {
    dif_eigenpairs pairs;
    DIF_TRY(dif_end_modes(ctx, found->pool, &found->request->modes, count, largest, &pairs));
    return add_axes(ctx, found, pairs, 0);
}

static int heavier_first(const void *left, const void *right) {
    const axis *a = left;
    const axis *b = right;
    if (a->rank != b->rank) return DIF_COMPARE(b->rank, a->rank);
    if (a->eigenvalue != b->eigenvalue) return DIF_COMPARE(a->eigenvalue, b->eigenvalue);
    return DIF_COMPARE(a->vector, b->vector);
}

/* Equal weights go by rising eigenvalue, as a walk's λ and -λ do on a bipartite graph. */
static void sort_by_weight(candidates *found) {
    axis *axes = found->axes;
    qsort(axes, found->count, sizeof *axes, heavier_first);
    for (size_t i = 1; i < found->count; i++)
        if (axes[i].rank >= (1 - 1e-10) * axes[i - 1].rank) axes[i].rank = axes[i - 1].rank;
    qsort(axes, found->count, sizeof *axes, heavier_first);
}

/* The shape of the weights says at which ends of the spectrum the heaviest can be. */
static dif_status add_heaviest(dif_ctx *ctx, candidates *found, size_t count) {
    const dif_map_request *request = found->request;
    const dif_graph *graph = request->modes.graph;
    double bound = dif_modes_bound(&request->modes);
    dif_weight_shape shape = DIF_WEIGHT_FALLS;
    DIF_TRY(dif_weight_survey(ctx, request->spec, 0, bound, &shape));
    bool valley = shape == DIF_WEIGHT_VALLEY && 8 * count + 64 < graph->nodes - graph->components;
    bool everything = shape != DIF_WEIGHT_FALLS && !valley;
    dif_status status = add_end(ctx, found, everything ? graph->nodes : count, false);
    if (status == DIF_BUDGET && everything)
        dif_prefix(ctx, "order=weight needs the full spectrum for these weights: ");
    DIF_TRY(status);
    sort_by_weight(found);
    if (!valley) return DIF_OK;

    /* Eigenvalues that both ends reach are one repeated value, and the low end has enough of it. */
    double highest_low = 0;
    double at_bound = 0;
    size_t lows = found->count;
    for (size_t i = 0; i < lows; i++) highest_low = DIF_MAX(highest_low, found->axes[i].eigenvalue);
    DIF_TRY(dif_weight_root(ctx, request->spec, bound, &at_bound));
    if (fabs(at_bound) <= found->axes[count - 1].rank) return DIF_OK;
    DIF_TRY(add_end(ctx, found, count, true));
    while (found->count > lows &&
           found->axes[found->count - 1].eigenvalue < (1 + 1e-8) * highest_low)
        found->count--;
    sort_by_weight(found);
    return DIF_OK;
}

/* A light node's ψ can be so large that rounding in the eigenvalue swamps the product. So there the
 * walk's last step is taken on the graph. */
static double coordinate(const dif_map_request *request, const axis *along, size_t node) {
    const dif_graph *graph = request->modes.graph;
    const dif_filter_spec *spec = request->spec;
    if (!graph->has_wide_weights || !dif_is_walk(request->modes.kind) || spec->kernel != DIF_WALK ||
        spec->t == 0 || !dif_is_light(graph, node))
        return along->root * along->vector[node];
    double stepped = spec->lazy * along->vector[node] +
                     (1 - spec->lazy) * dif_walk_average(graph, along->vector, node);
    return pow(1 - (1 - spec->lazy) * along->eigenvalue, spec->t - 1) * stepped;
}

static dif_status map_whole(dif_ctx *ctx, dif_pool *pool, const dif_map_request *request,
                            dif_map *out) {
    size_t n = request->modes.graph->nodes;
    size_t count = DIF_MIN(request->dimensions, n > 0 ? n - 1 : 0);
    out->dimensions = count;
    out->coordinates = dif_take(ctx, pool, n, count * sizeof(double));
    out->eigenvalues = dif_take(ctx, pool, count, sizeof(double));
    if (count == 0 || pool->status != DIF_OK) return pool->status;

    DIF_SCRATCH(scratch);
    candidates found = {.pool = &scratch, .request = request};
    dif_eigenpairs nulls;
    DIF_TRY(dif_null_modes(ctx, &scratch, &request->modes, count + 1, &nulls));
    DIF_TRY(add_axes(ctx, &found, nulls, 1));
    DIF_TRY(request->by_weight ? add_heaviest(ctx, &found, count)
                               : add_end(ctx, &found, count - found.count, false));
    for (size_t i = 0; i < count; i++) out->eigenvalues[i] = found.axes[i].eigenvalue;
    for (size_t node = 0; node < n; node++) {
        DIF_TRY(dif_poll_sometimes(ctx, node));
        for (size_t i = 0; i < count; i++)
            out->coordinates[node * count + i] =
                coordinate(request, &found.axes[i], node) + 0.0; /* No negative zero. */
    }
    return DIF_OK;
}

dif_status dif_map_init(dif_ctx *ctx, dif_pool *pool, const dif_map_request *request,
                        dif_map *out) {
    const dif_graph *graph = request->modes.graph;
    *out = (dif_map){.graph = graph, .kind = request->modes.kind};
    out->node_of_row = dif_take(ctx, pool, graph->nodes, sizeof(int32_t));
    out->row_of_node = dif_take(ctx, pool, graph->nodes, sizeof(int32_t));
    DIF_TRY(pool->status);
    for (int32_t node = 0; (size_t)node < graph->nodes; node++) {
        bool is_mapped = !request->largest_only || graph->component[node] == 0;
        out->row_of_node[node] = is_mapped ? (int32_t)out->nodes : -1;
        if (is_mapped) out->node_of_row[out->nodes++] = node;
    }
    if (out->nodes == graph->nodes) return map_whole(ctx, pool, request, out);
    DIF_SCRATCH(scratch);
    dif_graph *part = NULL;
    DIF_TRY(dif_graph_induced(ctx, &scratch, graph, out->node_of_row, out->nodes, out->row_of_node,
                              &part));
    dif_graph_record_routes(part, request->modes.graph->routes);
    dif_map_request own = *request;
    own.modes.graph = part;
    DIF_TRY(dif_solver_new(ctx, &scratch, &(dif_system){dif_graph_lifted(part), NULL, 1},
                           request->spec->method, &own.modes.solver));
    return map_whole(ctx, pool, &own, out);
}
