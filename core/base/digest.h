/* digest.h: a hash that is long enough to stand for the bytes. */
#ifndef DIF_DIGEST_H
#define DIF_DIGEST_H

#include "core/base/context.h"

typedef struct {
    uint64_t low, high;
} dif_digest;

dif_digest dif_digest_of(const void *bytes, size_t count, uint64_t seed);

static inline bool dif_digests_equal(dif_digest a, dif_digest b) {
    return a.low == b.low && a.high == b.high;
}

#endif
