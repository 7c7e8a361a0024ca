#include "core/search/duplicates.h"

#include "core/base/digest.h"

enum { HARMLESS_DUPLICATES = 32 };

typedef struct {
    uint64_t hash;
    int32_t row;
} suspect;

static uint64_t hash_of(const dif_vector *v) {
    size_t count = (size_t)v->count;
    uint64_t seed = v->index ? dif_hash(v->index, count * sizeof *v->index, 0) : 0;
    return dif_hash(v->values, count * dif_type_size(v->type), seed);
}

static int by_content_then_order(const void *a, const void *b, void *rows) {
    const suspect *first = a;
    const suspect *second = b;
    if (first->hash != second->hash) return DIF_COMPARE(first->hash, second->hash);
    return ((const dif_rows *)rows)->compare(rows, first->row, second->row);
}

/* Duplicates have the same length, up to rounding, so only rows with a common length are read. */
static size_t bin_of(dif_lengths lengths, size_t bins) {
    uint64_t bits = 0;
    memcpy(&bits, &lengths.diffused, sizeof bits);
    bits >>= 20;
    return (size_t)((dif_hash(&bits, sizeof bits, 0) >> 32) * bins >> 32);
}

static dif_status list_suspects(dif_ctx *ctx, dif_pool *pool, const dif_index *index,
                                const dif_search *search, suspect **suspects, size_t *count) {
    size_t bins = search->row_limit;
    uint32_t *sharing = dif_take_zeroed(ctx, pool, bins, sizeof *sharing);
    DIF_TRY(pool->status);
    for (size_t row = 0; row < search->row_limit; row++)
        sharing[bin_of(index->lengths[row], bins)]++;
    for (size_t row = 0; row < search->row_limit; row++) {
        const dif_vector *v = &index->rows->vectors[row];
        DIF_TRY(dif_poll_sometimes(ctx, row));
        if (sharing[bin_of(index->lengths[row], bins)] <= search->k + HARMLESS_DUPLICATES ||
            !v->values)
            continue;
        DIF_TRY(dif_reserve(ctx, pool, suspects, *count + 1));
        (*suspects)[(*count)++] = (suspect){hash_of(v), (int32_t)row};
    }
    return DIF_OK;
}

dif_status dif_thin_duplicates(dif_ctx *ctx, dif_pool *pool, const dif_index *index,
                               dif_search *search, int32_t *stand_in) {
    DIF_SCRATCH(scratch);
    suspect *suspects = NULL;
    size_t count = 0;
    for (size_t row = 0; row < index->covered; row++) stand_in[row] = (int32_t)row;
    if (!dif_affordable(ctx, 4.0 * sizeof(suspect) * (double)search->row_limit)) return DIF_OK;
    DIF_TRY(list_suspects(ctx, &scratch, index, search, &suspects, &count));
    if (count == 0) return DIF_OK;
    size_t words = dif_set_words(search->row_limit);
    uint64_t *allowed = dif_take(ctx, pool, words, sizeof *allowed);
    DIF_TRY(pool->status);
    search->allowed = memcpy(allowed, search->allowed, words * sizeof *allowed);
    dif_os_sort(suspects, count, sizeof *suspects, by_content_then_order, index->rows);
    const dif_vector *vectors = index->rows->vectors;
    size_t kept = 0;
    int32_t outside = -1;
    for (size_t i = 0; i < count; i++) {
        int32_t row = suspects[i].row;
        DIF_TRY(dif_poll_sometimes(ctx, i));
        if (i > 0 && !dif_vectors_identical(&vectors[suspects[i - 1].row], &vectors[row])) {
            kept = 0;
            outside = -1;
        }
        bool is_candidate = dif_set_has(allowed, (size_t)row);
        /* One more than k, since a query leaves itself out. */
        if (is_candidate && kept++ <= search->k) continue;
        dif_set_put(allowed, (size_t)row, false);
        search->allowed_count -= is_candidate;
        if (outside < 0) outside = row;
        stand_in[row] = outside;
    }
    return DIF_OK;
}
