#include "core/eigen/bottlenecks.h"

#include "core/base/heap.h"

#include <float.h>

enum { EXPONENTS = DBL_MAX_EXP - DBL_MIN_EXP + DBL_MANT_DIG + 1 };

/* Union-find. Only a root's mass and count are up to date. */
typedef struct {
    int32_t parent;
    double mass, edge_ends;
} cluster;

static int32_t root_of(cluster *clusters, int32_t node) {
    while (clusters[node].parent != node)
        node = clusters[node].parent = clusters[clusters[node].parent].parent;
    return node;
}

static size_t exponent_rank(double weight) {
    return (size_t)(DBL_MAX_EXP - 1 - ilogb(weight));
}

/* Each edge once, heaviest first to within a factor of two: a counting sort by exponent. */
static dif_status sort_edges(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph, dif_edge **out) {
    size_t *next = dif_take_zeroed(ctx, pool, EXPONENTS + 1, sizeof *next);
    *out = dif_take(ctx, pool, graph->edges, sizeof **out);
    DIF_TRY(pool->status);
    for (int pass = 0; pass < 2; pass++) {
        for (int32_t a = 0; (size_t)a < graph->nodes; a++) {
            DIF_TRY(dif_poll_sometimes(ctx, (size_t)a));
            for (int64_t e = graph->start[a]; e < graph->start[a + 1]; e++) {
                dif_edge edge = {a, graph->neighbor[e], dif_edge_weight(graph, e)};
                if (edge.b < a) continue;
                if (pass == 0) next[exponent_rank(edge.weight) + 1]++;
                if (pass == 1) (*out)[next[exponent_rank(edge.weight)]++] = edge;
            }
        }
        for (size_t rank = 0; pass == 0 && rank < EXPONENTS; rank++) next[rank + 1] += next[rank];
    }
    return DIF_OK;
}

dif_status dif_estimate_eigenvalues(dif_ctx *ctx, const dif_eigenproblem *problem, size_t count,
                                    double *estimates) {
    const dif_graph *graph = problem->graph;
    dif_edge *edges = NULL;
    DIF_SCRATCH(scratch);
    cluster *clusters = dif_take(ctx, &scratch, graph->nodes, sizeof *clusters);
    dif_heap found = {dif_take(ctx, &scratch, graph->nodes, sizeof(dif_keyed)), 0};
    DIF_TRY(sort_edges(ctx, &scratch, graph, &edges));
    for (int32_t i = 0; (size_t)i < graph->nodes; i++)
        clusters[i] =
            (cluster){i, problem->mass[i], (double)(graph->start[i + 1] - graph->start[i])};
    for (size_t e = 0; e < graph->edges; e++) {
        DIF_TRY(dif_poll_sometimes(ctx, e));
        cluster *a = &clusters[root_of(clusters, edges[e].a)];
        cluster *b = &clusters[root_of(clusters, edges[e].b)];
        if (a == b) continue;
        cluster *light = a->mass < b->mass ? a : b;
        cluster *heavy = light == a ? b : a;
        /* No edge that leaves the cluster weighs over twice this one. */
        double cut = 2 * edges[e].weight * light->edge_ends;
        found.entries[found.count++] = (dif_keyed){2 * cut / light->mass, light->parent};
        heavy->mass += light->mass;
        heavy->edge_ends += light->edge_ends;
        light->parent = heavy->parent;
    }
    dif_heap_arrange(&found);
    for (size_t i = 0; i < count; i++) estimates[i] = dif_heap_pop(&found).key;
    return DIF_OK;
}
