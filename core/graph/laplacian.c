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
