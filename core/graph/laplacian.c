#include "core/graph/laplacian.h"

#include <math.h>

dif_status dif_laplacian_init(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph,
                              dif_laplacian_kind kind, dif_laplacian *out) {
    double *mass = dif_take(ctx, pool, graph->nodes, sizeof *mass);
    double *root = kind == DIF_NORMALIZED ? dif_take(ctx, pool, graph->nodes, sizeof *root) : NULL;
    DIF_TRY(pool->status);
    for (size_t i = 0; i < graph->nodes; i++) {
        mass[i] = kind != DIF_COMBINATORIAL && graph->degree[i] > 0 ? graph->degree[i] : 1;
        if (root) root[i] = sqrt(mass[i]);
    }
    *out = (dif_laplacian){mass, kind == DIF_FORWARD ? mass : root,
                           kind == DIF_BACKWARD ? mass : root};
    return DIF_OK;
}

double dif_laplacian_skew(const dif_graph *graph, dif_laplacian laplacian) {
    double skew = 1;
    for (size_t c = 0; laplacian.left != laplacian.right && c < graph->components; c++) {
        double least = INFINITY;
        double most = 0;
        for (int32_t i = graph->component_start[c]; i < graph->component_start[c + 1]; i++) {
            least = DIF_MIN(least, laplacian.mass[graph->by_component[i]]);
            most = DIF_MAX(most, laplacian.mass[graph->by_component[i]]);
        }
        skew = DIF_MAX(skew, sqrt(most) / sqrt(least));
    }
    return skew;
}
