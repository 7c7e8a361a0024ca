#include "core/nodes/modes.h"

#include "core/nodes/light.h"
#include "core/simd/operations.h"

#include <math.h>

static constexpr double NEAR_LARGEST = 1e-6;

double dif_modes_bound(const dif_modes *modes) {
    if (modes->kind != DIF_COMBINATORIAL) return 2;
    double largest = 0;
    for (size_t i = 0; i < modes->graph->nodes; i++)
        largest = DIF_MAX(largest, modes->graph->link[i]);
    return 2 * largest;
}

/* Turns a unit eigenvector of the symmetric form into the kind's own. φ = πψ takes the sign of ψ,
 * which keeps the two bi-orthonormal. */
static dif_status present(dif_ctx *ctx, const dif_modes *modes, double eigenvalue, double *vector) {
    const dif_graph *graph = dif_graph_lifted(modes->graph);
    size_t n = graph->nodes;
    double root_total = sqrt(graph->total_degree);
    for (size_t i = 0; dif_is_walk(modes->kind) && i < n; i++)
        if (graph->degree[i] > 0) vector[i] *= root_total / sqrt(graph->degree[i]);
    if (dif_is_walk(modes->kind) && eigenvalue > 0)
        DIF_TRY(dif_recover_light_nodes(ctx, graph, eigenvalue, vector));
    double large = (1 - NEAR_LARGEST) * dif_norm(ctx, vector, NULL, n, INFINITY);
    size_t first = 0;
    while (fabs(vector[first]) < large) first++;
    double sign = vector[first] < 0 ? -1 : 1;
    for (size_t i = 0; i < n; i++) {
        double scale = modes->kind == DIF_FORWARD ? graph->degree[i] / graph->total_degree : 1;
        vector[i] = sign * scale * vector[i] + 0.0; /* No negative zero. */
    }
    return dif_poll(ctx);
}

static double null_mass(const dif_modes *modes, size_t node) {
    const dif_graph *graph = modes->graph;
    return modes->kind == DIF_COMBINATORIAL || graph->total_degree == 0 ? 1 : graph->degree[node];
}

/* Each component that has mass, against all those before it. Returns how many vectors are made. */
static size_t fill_contrasts(const dif_modes *modes, const double *mass, size_t count,
                             double *vectors) {
    const dif_graph *graph = modes->graph;
    size_t made = 0;
    double before = 0;
    for (size_t c = 1; c < graph->components && made < count; c++) {
        before += mass[c - 1];
        if (before == 0 || mass[c] == 0) continue;
        double both = before + mass[c];
        double *vector = vectors + made++ * graph->nodes;
        for (int32_t place = 0; place < graph->component_start[c + 1]; place++) {
            size_t node = (size_t)graph->by_component[place];
            double own = null_mass(modes, node);
            vector[node] = place < graph->component_start[c]
                               ? sqrt(own) / sqrt(before) * (sqrt(mass[c]) / sqrt(both))
                               : -sqrt(own) / sqrt(mass[c]) * (sqrt(before) / sqrt(both));
        }
    }
    return made;
}

dif_status dif_null_modes(dif_ctx *ctx, dif_pool *pool, const dif_modes *modes, size_t count,
                          dif_eigenpairs *out) {
    const dif_graph *graph = modes->graph;
    size_t n = graph->nodes;
    count = DIF_MIN(count, graph->components);
    *out = (dif_eigenpairs){.count = count};
    if (count == 0) return DIF_OK;
    out->values = dif_take_zeroed(ctx, pool, count, sizeof(double));
    out->vectors = dif_take_zeroed(ctx, pool, count, n * sizeof(double));
    double *mass = dif_take_zeroed(ctx, pool, graph->components, sizeof *mass);
    DIF_TRY(pool->status);
    double total = 0;
    for (size_t i = 0; i < n; i++) total += null_mass(modes, i);
    for (size_t i = 0; count > 1 && i < n; i++) mass[graph->component[i]] += null_mass(modes, i);
    for (size_t i = 0; i < n; i++) out->vectors[i] = sqrt(null_mass(modes, i)) / sqrt(total);
    size_t made = 1 + fill_contrasts(modes, mass, count - 1, out->vectors + n);
    for (size_t i = 0; i < n && made < count; i++)
        if (null_mass(modes, i) == 0) out->vectors[made++ * n + i] = 1;
    for (size_t j = 0; j < count; j++) DIF_TRY(present(ctx, modes, 0, out->vectors + j * n));
    for (size_t i = 0; modes->kind == DIF_BACKWARD && i < n; i++) out->vectors[i] = 1;
    return DIF_OK;
}

dif_status dif_end_modes(dif_ctx *ctx, dif_pool *pool, const dif_modes *modes, size_t count,
                         bool largest, dif_eigenpairs *out) {
    const dif_graph *graph = dif_graph_lifted(modes->graph);
    double lift = modes->kind == DIF_COMBINATORIAL ? modes->graph->lift : 1;
    dif_laplacian laplacian;
    DIF_SCRATCH(scratch);
    DIF_TRY(dif_laplacian_init(ctx, &scratch, graph, modes->kind, &laplacian));
    dif_eigenproblem problem = {.graph = graph,
                                .mass = laplacian.mass,
                                .solver = modes->solver,
                                .count = DIF_MIN(count, graph->nodes - graph->components),
                                .largest = largest,
                                .tolerance = modes->tolerance};
    DIF_TRY(dif_eigen(ctx, pool, &problem, out));
    out->resolution /= lift;
    for (size_t j = 0; j < out->count; j++) {
        out->values[j] /= lift;
        DIF_TRY(present(ctx, modes, out->values[j], out->vectors + j * graph->nodes));
    }
    return DIF_OK;
}
