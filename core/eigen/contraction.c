#include "core/eigen/contraction.h"

enum { UNSEEN = -1 };

/* Numbers the sets that edges of at least this weight join, and lists the nodes set by set. */
static dif_status find_sets(dif_ctx *ctx, const dif_graph *graph, double heavy, int32_t *set,
                            int32_t *listed, size_t *sets) {
    size_t count = 0;
    memset(set, UNSEEN, graph->nodes * sizeof *set);
    for (int32_t first = 0; (size_t)first < graph->nodes; first++) {
        if (set[first] != UNSEEN) continue;
        set[first] = (int32_t)(*sets)++;
        listed[count++] = first;
        for (size_t next = count - 1; next < count; next++) {
            DIF_TRY(dif_poll_sometimes(ctx, next));
            for (int64_t e = graph->start[listed[next]]; e < graph->start[listed[next] + 1]; e++) {
                int32_t other = graph->neighbor[e];
                if (set[other] != UNSEEN || dif_edge_weight(graph, e) < heavy) continue;
                set[other] = set[first];
                listed[count++] = other;
            }
        }
    }
    return DIF_OK;
}

/* The graph of the sets, in which the weights between two sets are added up. */
static dif_status merge_edges(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph,
                              const int32_t *set, const int32_t *listed, size_t sets,
                              dif_graph **out) {
    size_t count = 0;
    DIF_SCRATCH(scratch);
    dif_edge *edges = dif_take(ctx, &scratch, graph->edges, sizeof *edges);
    size_t *latest =
        dif_take_zeroed(ctx, &scratch, sets, sizeof *latest); /* Each set's edge, from 1. */
    DIF_TRY(scratch.status);
    for (size_t i = 0; i < graph->nodes; i++) {
        int32_t own = set[listed[i]];
        DIF_TRY(dif_poll_sometimes(ctx, i));
        for (int64_t e = graph->start[listed[i]]; e < graph->start[listed[i] + 1]; e++) {
            int32_t other = set[graph->neighbor[e]];
            if (other <= own) continue;
            if (latest[other] == 0 || edges[latest[other] - 1].a != own) {
                edges[count++] = (dif_edge){own, other, 0};
                latest[other] = count;
            }
            edges[latest[other] - 1].weight += dif_edge_weight(graph, e);
        }
    }
    return dif_graph_new(ctx, pool, sets, edges, count, out);
}

dif_status dif_contract(dif_ctx *ctx, dif_pool *pool, const dif_eigenproblem *problem,
                        double eigenvalue, dif_contraction *out) {
    const dif_graph *graph = problem->graph;
    size_t n = graph->nodes;
    size_t sets = 0;
    double total_mass = 0;
    for (size_t i = 0; i < n; i++) total_mass += problem->mass[i];
    double error = DIF_MIN(problem->tolerance, 1e-8) / 100;
    double heavy = total_mass * (double)n / error * eigenvalue;
    *out = (dif_contraction){0};
    if (!(heavy < graph->total_degree)) return DIF_OK;
    int32_t *listed = dif_take(ctx, pool, n, sizeof *listed);
    out->merged_node = dif_take(ctx, pool, n, sizeof(int32_t));
    DIF_TRY(pool->status);
    DIF_TRY(find_sets(ctx, graph, heavy, out->merged_node, listed, &sets));
    if (2 * sets > n || sets < graph->components + problem->count) return DIF_OK;

    dif_graph *merged = NULL;
    double *mass = dif_take_zeroed(ctx, pool, sets, sizeof *mass);
    DIF_TRY(pool->status);
    for (size_t i = 0; i < n; i++) mass[out->merged_node[i]] += problem->mass[i];
    DIF_TRY(merge_edges(ctx, pool, graph, out->merged_node, listed, sets, &merged));
    out->merged = *problem;
    out->merged.graph = merged;
    out->merged.mass = mass;
    out->merged.needs_digits = true;
    return dif_solver_new(ctx, pool, &(dif_system){merged, NULL, 1}, DIF_AUTO, &out->merged.solver);
}

dif_status dif_contraction_expand(dif_ctx *ctx, dif_pool *pool, const dif_eigenproblem *problem,
                                  const dif_contraction *contraction, const dif_eigenpairs *merged,
                                  dif_eigenpairs *out) {
    size_t n = problem->graph->nodes;
    size_t sets = contraction->merged.graph->nodes;
    *out = *merged;
    out->method = "contraction";
    out->values = dif_take(ctx, pool, out->count, sizeof(double));
    out->vectors = dif_take(ctx, pool, out->count, n * sizeof(double));
    DIF_TRY(pool->status);
    memcpy(out->values, merged->values, out->count * sizeof(double));
    for (size_t i = 0; i < n; i++) {
        size_t set = (size_t)contraction->merged_node[i];
        double share = sqrt(problem->mass[i]) / sqrt(contraction->merged.mass[set]);
        DIF_TRY(dif_poll_sometimes(ctx, i));
        for (size_t j = 0; j < out->count; j++)
            out->vectors[j * n + i] = share * merged->vectors[j * sets + set];
    }
    return DIF_OK;
}
