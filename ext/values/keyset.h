/* keyset.h: distinct keys, numbered from 0 in the order they were added. */
#ifndef EXT_KEYSET_H
#define EXT_KEYSET_H

#include "core/base/archive.h"
#include "core/base/vector.h"
#include "ext/values/key.h"

/* Starts zeroed. Its arrays live in the pool passed in, which must always be the same one. */
typedef struct {
    uint64_t count, text_bytes;
    int64_t *values; /* An integer, the bits of a REAL, or an offset into `text`. */
    uint8_t *kinds;
    char *text;
    bool has_gaps;  /* False while the keys are consecutive rising integers, which need no table. */
    int32_t *slots; /* An open hash table of numbers plus one. */
    size_t slot_mask;
} keyset;

/* Its text lasts until the next key is added. */
static inline key keyset_at(const keyset *set, size_t number) {
    key found = {.kind = set->kinds[number], .integer = set->values[number]};
    if (found.kind != KEY_TEXT) return found;
    const char *text = set->text + set->values[number];
    found.text = (span){text, strlen(text)};
    return found;
}

int32_t keyset_find(const keyset *set, key wanted); /* -1 if absent. */
/* Adds the key unless it is there. */
DIF_NODISCARD dif_status keyset_add(dif_ctx *ctx, dif_pool *pool, keyset *set, key added,
                                    int32_t *number);

/* Fills an empty set with consecutive integers, the last of which must fit 64 bits. */
DIF_NODISCARD dif_status keyset_fill_run(dif_ctx *ctx, dif_pool *pool, keyset *set, int64_t first,
                                         size_t count);

int keyset_compare(const keyset *set, int32_t a, int32_t b);
/* Sorts key numbers into key order. */
DIF_NODISCARD dif_status keyset_sort(dif_ctx *ctx, const keyset *set, int32_t *numbers,
                                     size_t count);

/* Saves the set, or loads into an empty one. */
DIF_NODISCARD dif_status keyset_transfer(dif_ctx *ctx, dif_pool *pool, keyset *set,
                                         dif_archive *archive);

#endif
