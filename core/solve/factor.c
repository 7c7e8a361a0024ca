#include "core/solve/factor.h"

#include "core/simd/kernels.h"
#include "core/solve/cholmod_glue.h"

enum { STRIPS_PER_POLL = 2048 };

double dif_factor_seconds(const dif_ordering *ordering) {
    return ordering->flops / 4e10 + 1.0e-8 * ordering->entries + 2e-7 * (double)ordering->nodes;
}

double dif_factor_bytes(const dif_ordering *ordering) {
    return 12 * ordering->entries + 64 * (double)ordering->nodes;
}

static void find_supernodes(dif_cholmod *work, const dif_ordering *ordering) {
    cholmod_common *common = &work->common;
    common->method[0].ordering = CHOLMOD_GIVEN;
    common->supernodal = CHOLMOD_SUPERNODAL;
    /* Every solve pays for padding, so allow far less of it than CHOLMOD would. */
    memcpy(common->nrelax, (size_t[]){0, DIF_STRIP_WIDTH, 32}, sizeof common->nrelax);
    memcpy(common->zrelax, (double[]){0.2, 0.1, 0.03}, sizeof common->zrelax);
    work->factor = cholmod_l_analyze_p(work->matrix, ordering->node_at, NULL, 0, common);
}

/* Cuts supernodes into strips. Until `factor` has its arrays, this only counts. */
static void cut_strips(const cholmod_factor *source, const int32_t *nodes, double *values,
                       dif_factor *factor) {
    const int64_t *first_column = source->super;
    const int64_t *first_row = source->pi;

    factor->count = factor->entries = 0;
    for (size_t s = 0; s < source->nsuper; s++) {
        size_t columns = (size_t)(first_column[s + 1] - first_column[s]);
        size_t rows = (size_t)(first_row[s + 1] - first_row[s]);
        for (size_t c = 0; c < columns; c += DIF_STRIP_WIDTH) {
            size_t width = DIF_MIN(columns - c, (size_t)DIF_STRIP_WIDTH);
            if (values) {
                dif_strip *strip = &factor->strips[factor->count];
                *strip = (dif_strip){(int32_t)width, (int32_t)(rows - c - width),
                                     nodes + first_row[s] + c, values + factor->entries};
                for (size_t i = 0; i < width; i++)
                    factor->strip_of_node[strip->nodes[i]] = (int32_t)factor->count;
            }
            factor->count++;
            factor->entries += (rows - c) * width;
        }
    }
}

static dif_status adopt(dif_ctx *ctx, const cholmod_factor *source, dif_factor *factor) {
    size_t listed = (size_t)((int64_t *)source->pi)[source->nsuper];
    cut_strips(source, NULL, NULL, factor);
    int32_t *nodes = dif_take(ctx, &factor->pool, listed, sizeof *nodes);
    double *values = dif_take(ctx, &factor->pool, factor->entries, sizeof *values);
    factor->strips = dif_take(ctx, &factor->pool, factor->count, sizeof *factor->strips);
    factor->strip_of_node = dif_take(ctx, &factor->pool, source->n, sizeof(int32_t));
    DIF_TRY(factor->pool.status);
    for (size_t i = 0; i < listed; i++)
        nodes[i] = (int32_t)((int64_t *)source->Perm)[((int64_t *)source->s)[i]];
    cut_strips(source, nodes, values, factor);
    return DIF_OK;
}

static dif_status lay_out(dif_ctx *ctx, const dif_graph *graph, const dif_ordering *ordering,
                          dif_cholmod *work, dif_factor *factor) {
    DIF_TRY(dif_cholmod_start(ctx, graph, work));
    find_supernodes(work, ordering);
    DIF_TRY(dif_cholmod_status(ctx, work));
    return adopt(ctx, work->factor, factor);
}

dif_status dif_factor_new(dif_ctx *ctx, const dif_system *system, const dif_ordering *ordering,
                          dif_factor **out) {
    dif_cholmod work;
    *out = NULL;
    DIF_TRY(dif_require_memory(ctx, dif_factor_bytes(ordering)));
    DIF_TRY(dif_object_new(ctx, sizeof **out, out));
    dif_status status = lay_out(ctx, system->graph, ordering, &work, *out);
    dif_cholmod_finish(&work);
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
