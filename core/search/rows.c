#include "core/search/rows.h"

#include "core/simd/operations.h"

dif_status dif_rows_pack(dif_ctx *ctx, dif_rows *rows, const int32_t *list, int count,
                         dif_panel panel) {
    dif_vector vectors[DIF_LANES];
    if (rows->absent == 0) {
        for (int l = 0; l < count; l++) {
            vectors[l] = rows->vectors[list[l]];
            dif_rows_prefetch(rows, list[l]);
        }
        dif_vectors(ctx)->pack(vectors, count, panel);
        return DIF_OK;
    }
    dif_panel_clear(panel);
    for (int l = 0; l < count; l++) {
        DIF_TRY(dif_rows_get(ctx, rows, list[l], &vectors[l]));
        dif_vectors(ctx)->add(&vectors[l], 1, panel, l);
    }
    return DIF_OK;
}
