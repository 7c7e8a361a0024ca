#include "core/search/verify.h"

#include "core/filter/batch.h"
#include "core/search/query.h"
#include "core/simd/operations.h"

enum { ROWS_SEARCHED_FOR = 256 };
/* Far above what another solver or instruction set changes, relative to the row's length. */
static const double SAME_LENGTH = 1e-9;

typedef struct {
    const dif_index *index;
    const int32_t *list;
    _Atomic int32_t wrong;
} comparison;

static void compare(dif_ctx *ctx, comparison *job, const dif_slice *slice, bool is_diffused) {
    double found[DIF_LANES];
    dif_panel_norms(ctx, slice->panel, slice->count, 2, found);
    for (int l = 0; l < slice->count; l++) {
        int32_t row = job->list[slice->first + (size_t)l];
        dif_lengths stored = job->index->lengths[row];
        double expected = is_diffused ? stored.diffused : stored.raw;
        double slack = SAME_LENGTH * fmax(found[l], stored.raw);
        if (expected != found[l] && !(fabs(expected - found[l]) < slack)) job->wrong = row;
    }
}

static dif_status fill_rows(dif_ctx *ctx, void *job, const dif_slice *slice) {
    const comparison *own = job;
    DIF_TRY(
        dif_rows_pack(ctx, own->index->rows, own->list + slice->first, slice->count, slice->panel));
    compare(ctx, job, slice, false);
    return DIF_OK;
}

static dif_status drain_rows(dif_ctx *ctx, void *job, const dif_slice *slice) {
    compare(ctx, job, slice, true);
    return DIF_OK;
}

static dif_status finds_itself(dif_ctx *ctx, dif_index *index, dif_search search, int32_t row,
                               bool *is_found) {
    DIF_SCRATCH(scratch);
    dif_vector query;
    dif_keyed match = {0};
    size_t found = 0;
    DIF_TRY(dif_rows_get(ctx, index->rows, row, &query));
    void *copy = dif_take(ctx, &scratch, dif_vector_bytes(&query), 1);
    DIF_TRY(scratch.status);
    query = dif_vector_copy(&query, copy);
    search.queries = &query;
    search.matches = &match;
    search.found = &found;
    DIF_TRY(dif_search_run(ctx, index, &search));
    *is_found = found == 1 && match.key <= index->noise;
    return DIF_OK;
}

dif_status dif_index_verify(dif_ctx *ctx, dif_index *index, const uint64_t *alive, int32_t *wrong) {
    DIF_SCRATCH(scratch);
    const dif_rows *rows = index->rows;
    size_t count = 0;
    int32_t *list = dif_take(ctx, &scratch, index->covered, sizeof *list);
    DIF_TRY(scratch.status);
    for (size_t row = 0; row < index->covered; row++)
        if (dif_set_has(alive, row)) list[count++] = (int32_t)row;
    comparison job = {index, list, -1};
    dif_batch batch = {.filter = index->filter,
                       .rows = rows->dimension,
                       .count = count,
                       .accuracy = DIF_SEARCH_ACCURACY,
                       .fill = fill_rows,
                       .drain = drain_rows,
                       .job = &job,
                       .needs_host = rows->absent > 0};
    DIF_TRY(dif_batch_run(ctx, &batch));
    *wrong = job.wrong;

    dif_search search = {.count = 1,
                         .dimension = rows->dimension,
                         .allowed = alive,
                         .row_limit = index->covered,
                         .allowed_count = count,
                         .k = 1,
                         .radius = INFINITY,
                         .tolerance = SAME_LENGTH};
    for (size_t i = 0; index->state && i < count && *wrong < 0;
         i += dif_chunks(count, ROWS_SEARCHED_FOR)) {
        bool is_found = true;
        /* For cosine, a row without length is at distance 1 even from itself. */
        if (dif_index_weight(index, index->lengths[list[i]]) != 0)
            DIF_TRY(finds_itself(ctx, index, search, list[i], &is_found));
        if (!is_found) *wrong = list[i];
    }
    return DIF_OK;
}
