#include "core/graph/operator.h"

#include "core/base/parallel.h"
#include "core/simd/operations.h"

enum { CHUNK_ROWS = 1024, CHUNKS_PER_THREAD = 3 };
static constexpr double LEAST_MASS = 1e-270; /* Dividing a signal by less could overflow. */

/* The Collatz-Wielandt bound for |B| and the vector of its diagonal. At a hub it is near the hub's
 * degree, half of what Gershgorin's discs give. */
static double bound_eigenvalues(const dif_operator *op) {
    const dif_graph *graph = op->graph;
    const int32_t *row_of_node = op->matrix.row_of_node;
    double bound = 0;
    for (size_t node = 0; node < graph->nodes; node++) {
        double link = graph->link[node];
        double around = 0;
        for (int64_t e = graph->start[node]; link > 0 && e < graph->start[node + 1]; e++)
            around +=
                dif_edge_weight(graph, e) / link * op->diagonal[row_of_node[graph->neighbor[e]]];
        bound = DIF_MAX(bound, op->diagonal[row_of_node[node]] + around);
    }
    return bound;
}

dif_status dif_operator_init(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph,
                             const double *mass, dif_operator *op) {
    op->graph = graph;
    op->mass = mass;
    DIF_TRY(dif_matrix_init(ctx, pool, graph, false, &op->matrix));
    size_t rows = dif_padded_rows(&op->matrix);
    op->diagonal = dif_take(ctx, pool, rows, sizeof(double));
    op->gain = dif_take(ctx, pool, rows, sizeof(double));
    DIF_TRY(pool->status);
    bool is_walk = graph->edges > 0; /* L = I - P without self-loops has the bound 2. */
    for (size_t i = 0; i < graph->nodes; i++) {
        int32_t node = graph->by_component[i];
        if (mass[node] < LEAST_MASS)
            return dif_fail(ctx, DIF_INVALID,
                            "the degrees lie over 400 orders of magnitude apart; leave out the "
                            "lightest edges");
        op->diagonal[i] = graph->link[node] / mass[node];
        op->gain[i] = 1 / mass[node];
        is_walk &= graph->link[node] == mass[node];
    }
    dif_clear_padding(&op->matrix, op->diagonal, 1);
    dif_clear_padding(&op->matrix, op->gain, 1);
    op->bound = is_walk ? 2 : bound_eigenvalues(op);
    return DIF_OK;
}

double *dif_operator_panel(dif_ctx *ctx, dif_pool *pool, const dif_operator *op, int width) {
    double *panel =
        dif_take(ctx, pool, dif_padded_rows(&op->matrix), (size_t)width * sizeof(double));
    if (panel) dif_clear_padding(&op->matrix, panel, width);
    return panel;
}

void dif_operator_enter(const dif_ctx *ctx, const dif_operator *op, const double *left, dif_panel x,
                        double *rows) {
    const dif_panel_loops *loops = dif_panels(ctx, x.width);
    if (!left || left == op->mass) {
        loops->gather(op->matrix.rows, x.values, op->graph->by_component, left ? op->gain : NULL,
                      rows);
        return;
    }
    for (size_t first = 0; first < op->matrix.rows; first += CHUNK_ROWS) {
        const int32_t *nodes = op->graph->by_component + first;
        size_t count = DIF_MIN(op->matrix.rows - first, (size_t)CHUNK_ROWS);
        double scale[CHUNK_ROWS];
        for (size_t i = 0; i < count; i++) scale[i] = 1 / left[nodes[i]];
        loops->gather(count, x.values, nodes, scale, rows + first * (size_t)x.width);
    }
}

void dif_operator_leave(const dif_ctx *ctx, const dif_operator *op, const double *left,
                        const double *rows, dif_panel x) {
    dif_panels(ctx, x.width)->gather(op->matrix.rows, rows, op->matrix.row_of_node, left, x.values);
}

typedef struct {
    size_t rows, rows_per_chunk, chunks, first_step;
    dif_step *step;
    const void *job;
    atomic_size_t finished;
} recurrence;

/* Waits for the previous step. Items start in order, so that step's chunks are already running. */
static dif_status run_chunk(dif_ctx *ctx, dif_worker *, void *job, size_t item) {
    recurrence *run = job;
    size_t step = item / run->chunks;
    size_t chunk = item % run->chunks;
    DIF_TRY(dif_wait_for(ctx, &run->finished, step * run->chunks));
    run->step(ctx, run->job, run->first_step + step, run->rows_per_chunk * chunk,
              DIF_MIN(run->rows, (chunk + 1) * run->rows_per_chunk));
    atomic_fetch_add(&run->finished, 1);
    return DIF_OK;
}

dif_status dif_operator_recur(dif_ctx *ctx, const dif_operator *op, int width, size_t first,
                              size_t end, dif_step *step, const void *job) {
    recurrence run = {.rows = op->matrix.rows, .first_step = first, .step = step, .job = job};
    bool rows_are_short = width == 1 && op->graph->edges < 4 * run.rows;
    run.rows_per_chunk = rows_are_short ? 4 * CHUNK_ROWS : CHUNK_ROWS;
    run.chunks = dif_chunks(run.rows, run.rows_per_chunk);
    size_t threads = DIF_MIN(run.chunks / CHUNKS_PER_THREAD, (size_t)ctx->threads);
    dif_work work = (double)(end - first) * dif_cost_product(dif_size_of(op->graph), width);
    DIF_TRY(dif_poll(ctx));
    DIF_TRY(dif_matrix_prepare(ctx, &op->matrix, width));
    return dif_parallel_on(ctx, (int)threads, (end - first) * run.chunks,
                           dif_without_progress(work), run_chunk, &run);
}

typedef struct {
    const dif_operator *op;
    const dif_product *product;
} multiplying;

static void multiply_rows(const dif_ctx *ctx, const void *job, size_t step, size_t first,
                          size_t end) {
    const multiplying *task = job;
    (void)step;
    DIF_SHAPED_LOOPS(ctx, product, dif_shape(task->product->width))
        ->multiply(task->op, task->product, first, end);
}

dif_status dif_operator_multiply(dif_ctx *ctx, const dif_operator *op, const dif_product *product) {
    multiplying job = {op, product};
    return dif_operator_recur(ctx, op, product->width, 0, 1, multiply_rows, &job);
}
