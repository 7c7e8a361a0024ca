#include "core/graph/matrix.h"

#include "core/base/parallel.h"

enum { CHUNK_ROWS = 8192 };

typedef struct {
    const dif_graph *graph;
    dif_matrix *matrix;
} copying;

static dif_status copy_rows(dif_ctx *ctx, dif_worker *worker, void *job, size_t chunk) {
    const dif_graph *graph = ((copying *)job)->graph;
    dif_matrix *matrix = ((copying *)job)->matrix;
    size_t end = DIF_MIN(matrix->rows, (chunk + 1) * CHUNK_ROWS);
    (void)ctx;
    (void)worker;
    for (size_t node = chunk * CHUNK_ROWS; node < end; node++) {
        int32_t row = matrix->row_of_node[node];
        int64_t left = matrix->start[row];
        int64_t right = matrix->start[row + 1];
        for (int64_t e = graph->start[node]; e < graph->start[node + 1]; e++) {
            int32_t column = matrix->row_of_node[graph->neighbor[e]];
            int64_t is_left = column < row;
            int64_t to = right - 1 + is_left * (left - right + 1);
            left += is_left;
            right -= !is_left;
            matrix->column[to] = column;
            if (!graph->weight) continue;
            matrix->weight[to] = graph->weight[e];
            matrix->narrow_weight[to] = (float)DIF_MIN(graph->weight[e], 1e38);
        }
        matrix->middle[row] = left;
    }
    return DIF_OK;
}

dif_status dif_matrix_init(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph,
                           dif_matrix *matrix) {
    size_t n = graph->nodes;
    size_t entries = 2 * graph->edges;
    *matrix = (dif_matrix){.rows = n};
    matrix->row_of_node = dif_take(ctx, pool, n, sizeof(int32_t));
    matrix->start = dif_take(ctx, pool, n + 1, sizeof(int64_t));
    matrix->middle = dif_take(ctx, pool, n, sizeof(int64_t));
    matrix->column = dif_take(ctx, pool, entries, sizeof(int32_t));
    if (graph->weight) {
        matrix->weight = dif_take(ctx, pool, entries, sizeof(double));
        matrix->narrow_weight = dif_take(ctx, pool, entries, sizeof(float));
    }
    DIF_TRY(pool->status);
    matrix->start[0] = 0;
    for (size_t i = 0; i < n; i++) {
        int32_t node = graph->by_component[i];
        matrix->row_of_node[node] = (int32_t)i;
        matrix->start[i + 1] = matrix->start[i] + graph->start[node + 1] - graph->start[node];
    }
    copying job = {graph, matrix};
    return dif_parallel(ctx, dif_chunks(n, CHUNK_ROWS), 3e-9 * (double)entries, copy_rows, &job);
}
