/* digest.h: a 128-bit hash, long enough to compare in place of the bytes, and a map keyed by it. */
#ifndef DIF_DIGEST_H
#define DIF_DIGEST_H

#include "core/base/pool.h"

typedef struct {
    uint64_t low, high; /* `high` is odd, so that 0 can mark an empty slot. */
} dif_digest;

static inline bool dif_digests_equal(dif_digest a, dif_digest b) {
    return a.low == b.low && a.high == b.high;
}

/* A quick hash of 64 bits. Its values are part of the stored format. */
uint64_t dif_hash(const void *bytes, size_t count, uint64_t seed);

/* A repeatable pseudo-random value in [-1, 1) for each `index`. */
double dif_noise(uint64_t index);

typedef struct {
    dif_digest digest;
    union {
        double number;
        void *pointer;
    };
} dif_digest_slot;

/* Starts zeroed. */
typedef struct {
    dif_digest_slot *slots;
    size_t size, used;
} dif_digest_map;

/* The slot with this digest, or else the empty one where it belongs. The map must have room. */
static inline dif_digest_slot *dif_digest_find(const dif_digest_map *map, dif_digest digest) {
    for (size_t at = digest.low;; at++) {
        dif_digest_slot *slot = &map->slots[at & (map->size - 1)];
        if (slot->digest.high == 0 || dif_digests_equal(slot->digest, digest)) return slot;
    }
}

/* Whether the map must grow before it takes two more digests. */
static inline bool dif_digest_map_is_full(const dif_digest_map *map) {
    return 4 * (map->used + 2) > 3 * map->size;
}

/* Doubles the map, which lives in `pool`. */
[[nodiscard]] dif_status dif_digest_map_grow(dif_ctx *ctx, dif_pool *pool, dif_digest_map *map);

#endif
