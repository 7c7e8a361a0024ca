#include "core/solve/cholmod_glue.h"

/* The matrix, its transpose and the ordering's workspace, which CHOLMOD allocates itself. */
enum { BYTES_PER_EDGE = 64, BYTES_PER_NODE = 200 };

dif_status dif_cholmod_start(dif_ctx *ctx, const dif_graph *graph, dif_cholmod *work) {
    size_t n = graph->nodes;
    work->matrix = NULL;
    work->factor = NULL;
    cholmod_l_start(&work->common);
    work->common.print = 0;
    work->common.nmethods = 1;
    DIF_TRY(dif_require_memory(ctx,
                               BYTES_PER_EDGE * (double)graph->edges + BYTES_PER_NODE * (double)n));
    work->matrix = cholmod_l_allocate_sparse(n, n, graph->edges + n, false, true, 1,
                                             CHOLMOD_PATTERN, &work->common);
    if (!work->matrix) return dif_fail(ctx, DIF_NOMEM, "out of memory");

    int64_t *start = work->matrix->p;
    int64_t *row = work->matrix->i;

    int64_t used = 0;
    for (size_t j = 0; j < n; j++) {
        start[j] = used;
        for (int64_t e = graph->start[j]; e < graph->start[j + 1]; e++)
            if ((size_t)graph->neighbor[e] < j) row[used++] = graph->neighbor[e];
        row[used++] = (int64_t)j;
    }
    start[n] = used;
    return DIF_OK;
}

void dif_cholmod_finish(dif_cholmod *work) {
    cholmod_l_free_factor(&work->factor, &work->common);
    cholmod_l_free_sparse(&work->matrix, &work->common);
    cholmod_l_finish(&work->common);
}

dif_status dif_cholmod_status(dif_ctx *ctx, const dif_cholmod *work) {
    /* Our input is always valid, and a failed allocation is not always reported as such. */
    if (work->common.status == CHOLMOD_OK && work->factor) return DIF_OK;
    return dif_fail(ctx, DIF_NOMEM, "out of memory");
}
