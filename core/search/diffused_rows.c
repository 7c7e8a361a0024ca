#include "core/search/diffused_rows.h"

#include "core/filter/batch.h"

static dif_status fill(dif_ctx *ctx, void *job, const dif_slice *slice) {
    const dif_diffused_rows *self = job;
    return dif_rows_pack(ctx, self->rows, self->list + slice->first, slice->count, slice->panel);
}

static dif_status drain(dif_ctx *, void *job, const dif_slice *slice) {
    const dif_diffused_rows *self = job;
    for (int lane = 0; lane < slice->count; lane++)
        dif_panel_get(slice->panel, lane,
                      self->values + (slice->first + (size_t)lane) * self->dimension);
    return DIF_OK;
}

dif_status dif_diffuse_rows(dif_ctx *ctx, dif_filter *filter, double tolerance,
                            dif_diffused_rows *self) {
    dif_batch batch = {.filter = filter,
                       .rows = self->dimension,
                       .count = self->count,
                       .accuracy = {tolerance / 2, DIF_MAX(tolerance / 2, DIF_ROUNDING)},
                       .fill = fill,
                       .drain = drain,
                       .job = self,
                       .extra_work = dif_cost_scalar((double)self->dimension),
                       .needs_host = self->rows->absent > 0};
    return dif_batch_run(ctx, &batch);
}
