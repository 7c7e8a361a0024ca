#include "core/base/digest.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { FEWEST_SLOTS = 16 };

uint64_t dif_hash(const void *bytes, size_t count, uint64_t seed) {
    return XXH3_64bits_withSeed(bytes, count, seed);
}

double dif_noise(uint64_t index) {
    return (double)(XXH3_64bits(&index, sizeof index) >> 11) * 0x1p-52 - 1;
}

dif_status dif_digest_map_grow(dif_ctx *ctx, dif_pool *pool, dif_digest_map *map) {
    dif_digest_map grown = {NULL, DIF_MAX(2 * map->size, (size_t)FEWEST_SLOTS), map->used};
    DIF_TRY(dif_reserve(ctx, pool, &grown.slots, grown.size));
    memset(grown.slots, 0, grown.size * sizeof *grown.slots);
    for (const dif_digest_slot *old = map->slots; map->size-- > 0; old++)
        if (old->digest.high) *dif_digest_find(&grown, old->digest) = *old;
    dif_release(pool, map->slots);
    *map = grown;
    return DIF_OK;
}
