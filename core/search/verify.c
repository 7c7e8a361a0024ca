#include "core/search/verify.h"

#include "core/search/search.h"

enum { ROWS_SEARCHED_FOR = 256 };
/* Far above what another solver or instruction set changes, relative to the row's length. */
static constexpr double SAME_LENGTH = 1e-9;

static bool is_same_length(double stored, double found, double raw) {
    return stored == found || fabs(stored - found) < SAME_LENGTH * fmax(found, raw);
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
    dif_lengths *found = dif_take(ctx, &scratch, index->covered, sizeof *found);
    DIF_TRY(scratch.status);
    for (size_t row = 0; row < index->covered; row++)
        if (dif_set_has(alive, row)) list[count++] = (int32_t)row;
    DIF_TRY(dif_index_diffuse(ctx, index, (dif_row_batch){list, count, .lengths = found}));
    *wrong = -1;
    for (size_t i = 0; i < count; i++) {
        dif_lengths stored = index->lengths[list[i]];
        if (!is_same_length(stored.raw, found[i].raw, stored.raw) ||
            !is_same_length(stored.diffused, found[i].diffused, stored.raw))
            *wrong = list[i];
    }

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
