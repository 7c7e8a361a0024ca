#include "core/eigen/dense.h"

#include "core/eigen/full_spectrum.h"

#include <stdlib.h>

typedef struct {
    double value;
    size_t component;
    const double *vector; /* In the order of graph->by_component. */
} local_pair;

static int rising(const void *left, const void *right) {
    const local_pair *a = left;
    const local_pair *b = right;
    return a->value != b->value ? DIF_COMPARE(a->value, b->value)
                                : DIF_COMPARE(a->vector, b->vector);
}

static dif_status find_all(dif_ctx *ctx, dif_pool *pool, const dif_eigenproblem *problem,
                           local_pair *pairs) {
    const dif_graph *graph = problem->graph;
    dif_matrix matrix;
    dif_spectrum all;
    DIF_TRY(dif_matrix_init(ctx, pool, graph, false, &matrix));
    DIF_TRY(dif_spectrum_init(ctx, pool, graph, &matrix, problem->mass, &all));
    for (size_t c = 0; c < graph->components; c++) {
        size_t size = dif_component_size(graph, c);
        for (size_t i = 1; i < size; i++, all.vectors += size)
            *pairs++ = (local_pair){*all.values++, c, all.vectors};
    }
    return DIF_OK;
}

dif_status dif_eigen_dense(dif_ctx *ctx, dif_pool *pool, const dif_eigenproblem *problem,
                           dif_eigenpairs *out) {
    const dif_graph *graph = problem->graph;
    size_t n = graph->nodes;
    size_t total = n - graph->components;
    DIF_SCRATCH(scratch);
    local_pair *pairs = dif_take(ctx, &scratch, total, sizeof *pairs);
    DIF_TRY(scratch.status);
    out->values = dif_take(ctx, pool, total, sizeof(double));
    DIF_TRY(pool->status);
    DIF_TRY(dif_require_memory(ctx, (double)problem->count * (double)n * sizeof(double)));
    DIF_TRY(find_all(ctx, &scratch, problem, pairs));
    qsort(pairs, total, sizeof *pairs, rising);
    for (size_t i = 0; i < total; i++)
        out->values[i] = pairs[problem->largest ? total - 1 - i : i].value;

    out->method = "dense";
    out->count = dif_eigen_repeats_end(out->values, total, problem->count - 1);
    out->vectors = dif_take_zeroed(ctx, pool, out->count, n * sizeof(double));
    DIF_TRY(pool->status);
    for (size_t i = 0; i < out->count; i++) {
        const local_pair *pair = &pairs[problem->largest ? total - 1 - i : i];
        const int32_t *nodes = graph->by_component + graph->component_start[pair->component];
        for (size_t k = 0; k < dif_component_size(graph, pair->component); k++)
            out->vectors[i * n + (size_t)nodes[k]] = pair->vector[k];
    }
    return DIF_OK;
}
