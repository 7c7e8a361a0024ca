#include "core/solve/factor.h"

#include "core/simd/kernels.h"

enum { STRIPS_PER_POLL = 2048 };

double dif_factor_seconds(const dif_ordering *ordering) {
    return ordering->flops / 4e10 + 1.0e-8 * ordering->entries + 2e-7 * (double)ordering->nodes;
}

double dif_factor_bytes(const dif_ordering *ordering) {
    return 12 * ordering->entries + 64 * (double)ordering->nodes;
}

/* Cuts a supernode into strips. Until `factor` has its arrays, this only counts. */
static void cut_strips(dif_supernode supernode, const int32_t *nodes, double *values,
                       dif_factor *factor) {
    for (int32_t c = 0; c < supernode.columns; c += DIF_STRIP_WIDTH) {
        int32_t width = DIF_MIN(supernode.columns - c, DIF_STRIP_WIDTH);
        int32_t height = supernode.columns + supernode.below - c;
        if (values) {
            factor->strips[factor->count] =
                (dif_strip){width, height - width, nodes + c, values + factor->entries};
            for (int32_t i = 0; i < width; i++)
                factor->strip_of_node[nodes[c + i]] = (int32_t)factor->count;
        }
        factor->count++;
        factor->entries += (size_t)height * (size_t)width;
    }
}

static dif_status lay_out(dif_ctx *ctx, const dif_graph *graph, const dif_ordering *ordering,
                          dif_factor *factor) {
    size_t listed = graph->nodes;
    for (size_t s = 0; s < ordering->count; s++) {
        cut_strips(ordering->supernodes[s], NULL, NULL, factor);
        listed += (size_t)ordering->supernodes[s].below;
    }
    int32_t *nodes = dif_take(ctx, &factor->pool, listed, sizeof *nodes);
    double *values = dif_take(ctx, &factor->pool, factor->entries, sizeof *values);
    factor->strips = dif_take(ctx, &factor->pool, factor->count, sizeof *factor->strips);
    factor->strip_of_node = dif_take(ctx, &factor->pool, graph->nodes, sizeof(int32_t));
    DIF_TRY(factor->pool.status);
    DIF_SCRATCH(scratch);
    int32_t **lists = dif_take(ctx, &scratch, ordering->count, sizeof *lists);
    DIF_TRY(scratch.status);
    factor->count = factor->entries = 0;
    for (size_t s = 0; s < ordering->count; s++) {
        dif_supernode supernode = ordering->supernodes[s];
        memcpy(nodes, ordering->node_at + supernode.first,
               (size_t)supernode.columns * sizeof *nodes);
        cut_strips(supernode, nodes, values, factor);
        lists[s] = nodes + supernode.columns;
        nodes = lists[s] + supernode.below;
    }
    return dif_list_rows(ctx, graph, ordering, lists);
}

dif_status dif_factor_new(dif_ctx *ctx, const dif_system *system, const dif_ordering *ordering,
                          dif_factor **out) {
    *out = NULL;
    DIF_TRY(dif_require_memory(ctx, dif_factor_bytes(ordering)));
    DIF_TRY(dif_object_new(ctx, sizeof **out, out));
    dif_status status = lay_out(ctx, system->graph, ordering, *out);
    if (status == DIF_OK) status = dif_eliminate(ctx, system, *out);
    if (status != DIF_OK) {
        dif_factor_free(*out);
        *out = NULL;
    }
    return status;
}

void dif_factor_free(dif_factor *factor) {
    if (factor) dif_pool_free(&factor->pool);
}

dif_status dif_factor_solve(dif_ctx *ctx, const dif_factor *factor, dif_panel x) {
    const dif_strip_kernels *kernels = ctx->kernels->strips[dif_shape(x.width)];
    for (size_t first = 0; first < factor->count; first += STRIPS_PER_POLL) {
        if (first > 0) DIF_TRY(dif_poll(ctx));
        kernels->forward(factor->strips + first,
                         DIF_MIN(factor->count - first, (size_t)STRIPS_PER_POLL), x.values);
    }
    for (size_t end = factor->count; end > 0;) {
        size_t count = DIF_MIN(end, (size_t)STRIPS_PER_POLL);
        end -= count;
        kernels->backward(factor->strips + end, count, x.values);
        if (end > 0) DIF_TRY(dif_poll(ctx));
    }
    return DIF_OK;
}
