#include "core/search/index.h"

#include "core/simd/operations.h"

dif_status dif_index_row(dif_ctx *ctx, const dif_index *index, int32_t row, double *room,
                         dif_vector *out) {
    DIF_TRY(dif_rows_get(ctx, index->rows, row, out));
    if (index->center_length == 0) return DIF_OK;
    size_t n = index->rows->dimension;
    memset(room, 0, n * sizeof *room);
    dif_vectors(ctx)->add(out, 1, (dif_panel){room, n, 1}, 0);
    dif_add(ctx, index->center, -1, room, index->center_length);
    *out = (dif_vector){room, NULL, (int32_t)n, DIF_FLOAT64};
    return DIF_OK;
}

void dif_center_panel(const dif_ctx *ctx, const dif_index *index, dif_panel raw, int count,
                      dif_lengths *lengths) {
    double norms[DIF_LANES];
    double levels[DIF_LANES] = {0};
    for (int l = 0; l < count; l++) levels[l] = -1;
    dif_panels(ctx, raw.width)->raise_by(index->center_length, levels, index->center, raw.values);
    dif_panel_norms(ctx, raw, count, 2, norms);
    for (int l = 0; l < count; l++) lengths[l].raw = norms[l];
}

void dif_weigh_panel(const dif_ctx *ctx, const dif_index *index, dif_panel diffused, int count,
                     dif_lengths *lengths) {
    double norms[DIF_LANES];
    double weight[DIF_LANES] = {0};
    dif_panel_norms(ctx, diffused, count, 2, norms);
    for (int l = 0; l < count; l++) {
        lengths[l].diffused = norms[l];
        weight[l] = dif_index_weight(index, lengths[l]);
    }
    if (index->norm == DIF_COSINE)
        dif_panels(ctx, diffused.width)->scale_lanes(diffused.rows, weight, diffused.values);
}

typedef struct {
    const dif_index *index;
    dif_row_batch rows;
} row_diffusion;

static dif_status fill(dif_ctx *ctx, void *job, const dif_slice *slice) {
    const row_diffusion *run = job;
    int32_t list[DIF_LANES];
    for (int l = 0; l < slice->count; l++) {
        size_t i = slice->first + (size_t)l;
        list[l] = run->rows.list ? run->rows.list[i] : (int32_t)(run->index->covered + i);
    }
    DIF_TRY(dif_rows_pack(ctx, run->index->rows, list, slice->count, slice->panel));
    dif_center_panel(ctx, run->index, slice->panel, slice->count, run->rows.lengths + slice->first);
    return DIF_OK;
}

static dif_status drain(dif_ctx *ctx, void *job, const dif_slice *slice) {
    const row_diffusion *run = job;
    dif_weigh_panel(ctx, run->index, slice->panel, slice->count, run->rows.lengths + slice->first);
    return run->rows.take ? run->rows.take(ctx, run->rows.job, slice) : DIF_OK;
}

dif_status dif_index_diffuse(dif_ctx *ctx, const dif_index *index, dif_row_batch batch) {
    row_diffusion run = {index, batch};
    return dif_batch_run(ctx,
                         &(dif_batch){.filter = index->filter,
                                      .rows = index->rows->dimension,
                                      .count = batch.count,
                                      .accuracy = DIF_SEARCH_ACCURACY,
                                      .fill = fill,
                                      .drain = drain,
                                      .job = &run,
                                      .extra_work = dif_cost_scalar((double)index->rows->dimension),
                                      .needs_host = index->rows->absent > 0});
}
