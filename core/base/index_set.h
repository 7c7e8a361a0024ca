/* index_set.h: a set of small numbers that is emptied in rising order, without sorting. It is a
 * bitmap, with a second one that marks the words in use. */
#ifndef DIF_INDEX_SET_H
#define DIF_INDEX_SET_H

#include "core/base/pool.h"

typedef struct {
    uint64_t *words, *used;
    size_t used_count;
} dif_index_set;

/* An empty set for numbers under `limit`. It lives in `pool`. */
[[nodiscard]] static inline dif_status dif_index_set_init(dif_ctx *ctx, dif_pool *pool,
                                                          size_t limit, dif_index_set *out) {
    out->used_count = limit / 64 / 64 + 1;
    out->words = dif_take_zeroed(ctx, pool, limit / 64 + 1, sizeof(uint64_t));
    out->used = dif_take_zeroed(ctx, pool, out->used_count, sizeof(uint64_t));
    return pool->status;
}

static inline void dif_index_set_add(dif_index_set set, size_t number) {
    set.words[number / 64] |= UINT64_C(1) << number % 64;
    set.used[number / 64 / 64] |= UINT64_C(1) << number / 64 % 64;
}

/* Moves the members to `out`, and gives their count. */
static inline size_t dif_index_set_empty(dif_index_set set, int32_t *out) {
    size_t count = 0;
    for (size_t u = 0; u < set.used_count; u++) {
        for (uint64_t used = set.used[u]; used; used &= used - 1) {
            size_t w = 64 * u + (size_t)__builtin_ctzll(used);
            for (uint64_t word = set.words[w]; word; word &= word - 1)
                out[count++] = (int32_t)(64 * w) + __builtin_ctzll(word);
            set.words[w] = 0;
        }
        set.used[u] = 0;
    }
    return count;
}

#endif
