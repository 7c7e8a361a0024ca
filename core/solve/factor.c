#include "core/solve/factor.h"

#include "core/simd/operations.h"
#include "core/solve/eliminate.h"

enum { SUPERNODES_PER_POLL = 2048 };

double dif_factor_bytes(dif_factor_size size) {
    return 10 * size.entries + 64 * size.nodes;
}

/* Splits CHOLMOD's supernodes into ours. With `values` NULL, it only counts them. */
static void split_supernodes(const dif_structure *structure, double *values, dif_factor *factor) {
    factor->count = factor->entries = 0;
    for (size_t s = 0; s < structure->supernodes; s++) {
        int32_t row = structure->first_row[s];
        for (int32_t column = structure->first_column[s]; column < structure->first_column[s + 1];
             column += DIF_SUPERNODE_WIDTH, row += DIF_SUPERNODE_WIDTH) {
            int32_t width = DIF_MIN(structure->first_column[s + 1] - column, DIF_SUPERNODE_WIDTH);
            int32_t height = structure->first_row[s + 1] - row;
            for (int32_t c = 0; values && c < width; c++)
                factor->supernode_of_node[structure->node_at[column + c]] = (int32_t)factor->count;
            if (values)
                factor->supernodes[factor->count] = (dif_supernode){
                    width, height - width, structure->rows + row, values + factor->entries};
            factor->count++;
            factor->entries += (size_t)height * (size_t)width;
        }
    }
}

dif_status dif_factor_new(dif_ctx *ctx, dif_pool *pool, const dif_system *system,
                          const dif_ordering *ordering, dif_factor **out) {
    dif_structure structure;
    DIF_TRY(dif_require_memory(ctx, dif_factor_bytes(ordering->size)));
    DIF_SCRATCH(scratch);
    DIF_NEW(ctx, dif_factor, factor);
    DIF_TRY(dif_analyze(ctx, &factor->pool, &scratch, system->graph, ordering, &structure));
    split_supernodes(&structure, NULL, factor);
    double *values = dif_take(ctx, &factor->pool, factor->entries, sizeof *values);
    factor->supernodes = dif_take(ctx, &factor->pool, factor->count, sizeof *factor->supernodes);
    factor->supernode_of_node = dif_take(ctx, &factor->pool, system->graph->nodes, sizeof(int32_t));
    DIF_TRY(factor->pool.status);
    split_supernodes(&structure, values, factor);
    DIF_TRY(dif_eliminate(ctx, system, structure.node_at, factor->supernodes, factor->count));
    /* Solves work on nodes rather than steps, so that they need not permute their vectors. */
    for (int32_t r = 0; r < structure.first_row[structure.supernodes]; r++)
        structure.rows[r] = structure.node_at[structure.rows[r]];
    *out = dif_adopt(pool, &factor);
    return DIF_OK;
}

dif_status dif_factor_solve(dif_ctx *ctx, const dif_factor *factor, dif_panel x) {
    const dif_supernode_loops *loops = DIF_SHAPED_LOOPS(ctx, supernode, dif_shape(x.width));
    for (size_t first = 0; first < factor->count; first += SUPERNODES_PER_POLL) {
        if (first > 0) DIF_TRY(dif_poll(ctx));
        loops->forward(factor->supernodes + first,
                       DIF_MIN(factor->count - first, (size_t)SUPERNODES_PER_POLL), x.values);
    }
    for (size_t end = factor->count; end > 0;) {
        size_t count = DIF_MIN(end, (size_t)SUPERNODES_PER_POLL);
        end -= count;
        loops->backward(factor->supernodes + end, count, x.values);
        if (end > 0) DIF_TRY(dif_poll(ctx));
    }
    return DIF_OK;
}
