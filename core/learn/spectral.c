#include "core/learn/spectral.h"

#include "core/nodes/modes.h"

/* The first k eigenvectors, node by node. They are the walk's, whose rows point the same way as the
 * normalized Laplacian's and keep their digits at nodes of tiny degree. */
static dif_status embed(dif_ctx *ctx, const dif_node_set *nodes, const dif_graph *graph, size_t k,
                        double *out) {
    DIF_SCRATCH(scratch);
    dif_modes modes = {.graph = graph, .kind = DIF_BACKWARD, .tolerance = nodes->tolerance};
    dif_eigenpairs nulls;
    dif_eigenpairs rest;
    DIF_TRY(dif_solver_new(ctx, &scratch, &(dif_system){dif_graph_lifted(graph), NULL, 1},
                           nodes->method, &modes.solver));
    DIF_TRY(dif_null_modes(ctx, &scratch, &modes, k, &nulls));
    DIF_TRY(dif_end_modes(ctx, &scratch, &modes, k - nulls.count, false, &rest));
    for (size_t i = 0; i < graph->nodes; i++) {
        DIF_TRY(dif_poll_sometimes(ctx, i));
        for (size_t j = 0; j < k; j++)
            out[i * k + j] = j < nulls.count ? nulls.vectors[j * graph->nodes + i]
                                             : rest.vectors[(j - nulls.count) * graph->nodes + i];
    }
    return DIF_OK;
}

static dif_status cluster_all(dif_ctx *ctx, const dif_node_set *nodes, const dif_graph *graph,
                              dif_kmeans_request request, dif_membership *out) {
    size_t n = graph->nodes;
    size_t k = request.k;
    DIF_SCRATCH(scratch);
    double *embedding = dif_take(ctx, &scratch, n, k * sizeof *embedding);
    int32_t *list = dif_take(ctx, &scratch, n, sizeof *list);
    dif_rows rows = {.count = n, .dimension = k, .entries = n * k};
    rows.vectors = dif_take(ctx, &scratch, n, sizeof *rows.vectors);
    DIF_TRY(scratch.status);
    DIF_TRY(embed(ctx, nodes, graph, k, embedding));
    for (size_t i = 0; i < n; i++) {
        rows.vectors[i] = (dif_vector){embedding + i * k, NULL, (int32_t)k, DIF_FLOAT64};
        list[i] = (int32_t)i;
    }
    dif_signal_set signals = {NULL, &rows, list, n, DIF_COSINE, nodes->tolerance};
    dif_filter_spec identity = {.kernel = DIF_RESOLVENT, .alpha = 0};
    DIF_TRY(dif_filter_new(ctx, &scratch, graph, &identity, &signals.filter));
    return dif_cluster_signals(ctx, &signals, request, out);
}

dif_status dif_cluster_nodes(dif_ctx *ctx, const dif_node_set *nodes, dif_kmeans_request request,
                             dif_membership *out) {
    const dif_graph *graph = nodes->graph;
    DIF_SCRATCH(scratch);
    int32_t *place = dif_take(ctx, &scratch, graph->nodes, sizeof *place);
    int32_t *kept = dif_take(ctx, &scratch, graph->nodes, sizeof *kept);
    dif_membership *found = dif_take(ctx, &scratch, graph->nodes, sizeof *found);
    DIF_TRY(scratch.status);
    size_t count = 0;
    for (size_t i = 0; i < graph->nodes; i++) {
        bool is_kept = graph->link[i] > 0 && (!nodes->largest_only || graph->component[i] == 0);
        place[i] = is_kept ? (int32_t)count : -1;
        if (is_kept) kept[count++] = (int32_t)i;
    }
    if (request.k > count) return dif_too_few_rows(ctx, request.k, count);
    dif_graph *part = NULL;
    DIF_TRY(dif_graph_induced(ctx, &scratch, graph, kept, count, place, &part));
    dif_graph_record_routes(part, graph->routes);
    DIF_TRY(cluster_all(ctx, nodes, part, request, found));
    for (size_t i = 0; i < graph->nodes; i++)
        out[i] = place[i] >= 0 ? found[place[i]] : (dif_membership){.cluster = -1};
    return DIF_OK;
}
