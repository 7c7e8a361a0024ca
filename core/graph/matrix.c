#include "core/graph/matrix.h"

#include "core/base/parallel.h"

enum { CHUNK_ROWS = 8192 };

static dif_status copy_rows(dif_ctx *, void *job, size_t first, size_t end) {
    const dif_matrix *matrix = job;
    const dif_graph *graph = matrix->graph;
    const dif_csr *csr = &matrix->layouts->csr;
    for (size_t node = first; node < end; node++) {
        int32_t row = matrix->row_of_node[node];
        uint32_t origin = dif_sweep_origin(&matrix->stripes, row);
        int64_t left = csr->start[row];
        int64_t right = csr->start[row + 1];
        for (int64_t e = graph->start[node]; e < graph->start[node + 1]; e++) {
            int32_t column = matrix->row_of_node[graph->neighbor[e]];
            int64_t is_left = (uint32_t)column - origin < (uint32_t)row - origin;
            int64_t to = right - 1 + is_left * (left - right + 1);
            left += is_left;
            right -= !is_left;
            csr->column[to] = column;
            if (!graph->weight) continue;
            csr->weight[to] = graph->weight[e];
            csr->weight_float32[to] = (float)DIF_MIN(graph->weight[e], 1e38);
        }
        csr->middle[row] = left;
    }
    return DIF_OK;
}

static dif_status lay_out_csr(dif_ctx *ctx, dif_matrix matrix) {
    const dif_graph *graph = matrix.graph;
    dif_csr *csr = &matrix.layouts->csr;
    size_t n = graph->nodes;
    size_t entries = 2 * graph->edges;
    DIF_TRY(dif_reserve(ctx, matrix.pool, &csr->start, n + 1));
    DIF_TRY(dif_reserve(ctx, matrix.pool, &csr->middle, n));
    DIF_TRY(dif_reserve(ctx, matrix.pool, &csr->column, entries));
    if (graph->weight) {
        DIF_TRY(dif_reserve(ctx, matrix.pool, &csr->weight, entries));
        DIF_TRY(dif_reserve(ctx, matrix.pool, &csr->weight_float32, entries));
    }
    csr->start[0] = 0;
    for (size_t i = 0; i < n; i++) {
        int32_t node = graph->by_component[i];
        csr->start[i + 1] = csr->start[i] + graph->start[node + 1] - graph->start[node];
    }
    return dif_parallel_ranges(ctx, n, CHUNK_ROWS, dif_cost_scattered((double)entries), copy_rows,
                               &matrix);
}

dif_status dif_matrix_init(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph, bool for_sweeps,
                           dif_matrix *matrix) {
    *matrix = (dif_matrix){.graph = graph, .pool = pool, .rows = graph->nodes};
    matrix->row_of_node = dif_take(ctx, pool, graph->nodes, sizeof(int32_t));
    matrix->layouts = dif_take_zeroed(ctx, pool, 1, sizeof *matrix->layouts);
    DIF_TRY(pool->status);
    for (size_t i = 0; i < graph->nodes; i++)
        matrix->row_of_node[graph->by_component[i]] = (int32_t)i;
    return for_sweeps ? dif_stripes_init(ctx, graph, matrix->row_of_node, &matrix->stripes)
                      : DIF_OK;
}

dif_status dif_matrix_prepare(dif_ctx *ctx, const dif_matrix *matrix, int width) {
    dif_layouts *layouts = matrix->layouts;
    atomic_bool *ready = &layouts->ready[width > 1];
    if (*ready) return DIF_OK;
    while (atomic_exchange(&layouts->busy, true)) {
        DIF_TRY(dif_poll(ctx));
        dif_os_yield();
    }
    dif_status status =
        *ready ? DIF_OK
        : width > 1
            ? lay_out_csr(ctx, *matrix)
            : dif_sell_init(ctx, matrix->pool, matrix->graph, matrix->row_of_node,
                            matrix->stripes.count ? &matrix->stripes : NULL, &layouts->sell);
    *ready = status == DIF_OK;
    layouts->busy = false;
    return status;
}
