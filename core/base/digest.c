#include "core/base/digest.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

dif_digest dif_digest_of(const void *bytes, size_t count, uint64_t seed) {
    XXH128_hash_t hash = XXH3_128bits(bytes, count);
    return (dif_digest){hash.low64 ^ seed, hash.high64};
}
