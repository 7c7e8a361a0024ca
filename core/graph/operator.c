#include "core/graph/operator.h"

#include "core/base/parallel.h"
#include "core/simd/kernels.h"

#include <sched.h>

enum { CHUNK_ROWS = 1024, CHUNKS_PER_THREAD = 3 };
static const double LEAST_MASS = 1e-270; /* Dividing a signal by less could overflow. */

/* The Collatz-Wielandt bound for |B| and the vector of its diagonal. At a hub it is near the hub's
 * degree, half of what Gershgorin's discs give. */
static double bound_eigenvalues(const dif_operator *op) {
    const dif_matrix *matrix = &op->matrix;
    double bound = 0;
    for (size_t i = 0; i < matrix->rows; i++) {
        double link = op->graph->link[op->graph->by_component[i]];
        double around = 0;
        for (int64_t e = matrix->start[i]; link > 0 && e < matrix->start[i + 1]; e++)
            around +=
                (matrix->weight ? matrix->weight[e] : 1) / link * op->diagonal[matrix->column[e]];
        bound = DIF_MAX(bound, op->diagonal[i] + around);
    }
    return bound;
}

dif_status dif_operator_init(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph,
                             const double *mass, dif_operator *op) {
    op->graph = graph;
    DIF_TRY(dif_matrix_init(ctx, pool, graph, &op->matrix));
    op->diagonal = dif_take(ctx, pool, graph->nodes, sizeof(double));
    op->gain = dif_take(ctx, pool, graph->nodes, sizeof(double));
    DIF_TRY(pool->status);
    for (size_t i = 0; i < graph->nodes; i++) {
        int32_t node = graph->by_component[i];
        if (mass[node] < LEAST_MASS)
            return dif_fail(ctx, DIF_INVALID,
                            "a node has degree %g, too small to divide by; scale the weights up",
                            mass[node]);
        op->diagonal[i] = graph->link[node] / mass[node];
        op->gain[i] = 1 / mass[node];
    }
    op->bound = bound_eigenvalues(op);
    return DIF_OK;
}

void dif_operator_enter(const dif_operator *op, const double *left, dif_panel x, double *rows) {
    size_t width = (size_t)x.width;
    for (size_t i = 0; i < op->matrix.rows; i++) {
        size_t node = (size_t)op->graph->by_component[i];
        double scale = left ? 1 / left[node] : 1;
        for (size_t l = 0; l < width; l++) rows[i * width + l] = scale * x.values[node * width + l];
    }
}

void dif_operator_leave(const dif_ctx *ctx, const dif_operator *op, const double *left,
                        const double *rows, dif_panel x) {
    ctx->kernels->panel[dif_shape(x.width)]->gather(op->matrix.rows, rows, op->matrix.row_of_node,
                                                    left, x.values);
}

double dif_product_seconds(const dif_graph *graph, int shape) {
    return (shape == DIF_SINGLE ? 0.6e-9 : 2e-9) * (double)(2 * graph->edges + 2 * graph->nodes);
}

typedef struct {
    size_t rows, chunks, first_step;
    dif_step *step;
    const void *job;
    atomic_size_t finished;
} recurrence;

/* Items are handed out in order, so those that this one waits for are already running. */
static dif_status run_chunk(dif_ctx *ctx, dif_worker *worker, void *job, size_t item) {
    recurrence *run = job;
    size_t chunk = item % run->chunks;
    (void)worker;
    while (atomic_load(&run->finished) < item - chunk) {
        DIF_TRY(dif_poll(ctx));
        sched_yield();
    }
    run->step(ctx, run->job, run->first_step + item / run->chunks, chunk * CHUNK_ROWS,
              DIF_MIN(run->rows, (chunk + 1) * CHUNK_ROWS));
    atomic_fetch_add(&run->finished, 1);
    return DIF_OK;
}

dif_status dif_operator_recur(dif_ctx *ctx, const dif_operator *op, int shape, size_t first,
                              size_t end, dif_step *step, const void *job) {
    size_t chunks = dif_chunks(op->matrix.rows, CHUNK_ROWS);
    recurrence run = {op->matrix.rows, chunks, first, step, job, 0};
    double seconds = (double)(end - first) * dif_product_seconds(op->graph, shape);
    DIF_TRY(dif_poll(ctx));
    return dif_parallel_on(ctx, (int)(chunks / CHUNKS_PER_THREAD), (end - first) * chunks,
                           dif_quiet_seconds(seconds), run_chunk, &run);
}

typedef struct {
    const dif_operator *op;
    const dif_product *product;
} multiplying;

static void multiply_rows(const dif_ctx *ctx, const void *job, size_t step, size_t first,
                          size_t end) {
    const multiplying *task = job;
    (void)step;
    ctx->kernels->products[task->product->shape]->multiply(task->op, task->product, first, end);
}

dif_status dif_operator_multiply(dif_ctx *ctx, const dif_operator *op, const dif_product *product) {
    multiplying job = {op, product};
    return dif_operator_recur(ctx, op, product->shape, 0, 1, multiply_rows, &job);
}
