/* For Euclidean norms one dot product with the raw row serves a whole panel of queries, so sparse
 * rows stay sparse. For other norms every row is a candidate. */
#include "core/search/scan.h"

#include "core/simd/operations.h"

enum { DOTS_PER_PASS = 1 << 15, ROWS_PER_TASK = 512 };

typedef struct {
    const dif_index *index;
    const dif_query_panel *queries;
    int32_t *list;
    size_t count;
    double *dots;
} scan_pass;

static dif_status take_dots(dif_ctx *ctx, dif_worker *worker, void *job, size_t task) {
    const scan_pass *pass = job;
    dif_panel adjoint = pass->queries->adjoint;
    size_t end = DIF_MIN(pass->count, (task + 1) * ROWS_PER_TASK);
    if (pass->index->center_length)
        DIF_TRY(dif_reserve(ctx, &worker->pool, (char **)&worker->state,
                            adjoint.rows * sizeof(double)));
    for (size_t i = task * ROWS_PER_TASK; i < end; i++) {
        dif_vector row;
        if (i + 4 < end && pass->list[i + 4] != pass->list[i] + 4)
            dif_rows_prefetch(pass->index->rows, pass->list[i + 4]);
        DIF_TRY(dif_index_row(ctx, pass->index, pass->list[i], worker->state, &row));
        dif_vectors(ctx)->dot(&row, adjoint, pass->dots + i * (size_t)adjoint.width);
    }
    return DIF_OK;
}

static dif_status offer_pass(dif_ctx *ctx, dif_query *query, const scan_pass *pass, int lane) {
    bool euclidean = dif_index_is_euclidean(query->index);
    size_t width = (size_t)pass->queries->diffused.width;
    for (size_t i = 0; i < pass->count; i++) {
        dif_candidate candidate = {0, INFINITY, pass->list[i], false};
        if (euclidean && !dif_query_tighten(query, pass->dots[i * width + lane], &candidate))
            continue;
        if (candidate.row != query->self) DIF_TRY(dif_query_offer(ctx, query, candidate));
    }
    return DIF_OK;
}

static dif_status propose(dif_ctx *ctx, const dif_index *index, dif_query_panel *queries) {
    const dif_search *search = queries->lane[0].search;
    size_t width = (size_t)queries->diffused.width;
    size_t most = DIF_MIN(DOTS_PER_PASS / width, search->allowed_count);
    dif_work per_row =
        dif_cost_streamed((double)index->rows->entries / (double)index->rows->count) +
        dif_cost_scattered(2);
    DIF_TRY(dif_reserve(ctx, queries->pool, &queries->scratch[0], most * width * sizeof(double)));
    DIF_TRY(dif_reserve(ctx, queries->pool, &queries->scratch[1], most * sizeof(int32_t)));
    scan_pass pass = {index, queries, (int32_t *)queries->scratch[1], 0,
                      (double *)queries->scratch[0]};
    for (size_t row = 0; row < search->row_limit;) {
        for (pass.count = 0; row < search->row_limit && pass.count < most;) {
            uint64_t ahead = search->allowed[row / 64] >> row % 64;
            row = ahead ? row + (size_t)__builtin_ctzll(ahead) : row | 63;
            if (ahead && row < search->row_limit) pass.list[pass.count++] = (int32_t)row;
            row++;
        }
        if (dif_index_is_euclidean(index))
            DIF_TRY(dif_parallel_on(ctx, index->rows->absent > 0 ? 1 : ctx->threads,
                                    dif_chunks(pass.count, ROWS_PER_TASK),
                                    per_row * (double)pass.count, take_dots, &pass));
        for (int l = 0; l < queries->count; l++)
            DIF_TRY(offer_pass(ctx, &queries->lane[l], &pass, l));
    }
    return DIF_OK;
}

const dif_bounds dif_scan_bounds = {"scan", .propose = propose};
