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
    uint8_t *kinds;  /* A key_kind, plus KEY_KINDS times the spelling. */
    char *text;
    bool has_gaps;  /* False while the keys are consecutive rising integers, which need no table. */
    int32_t *slots; /* An open hash table of numbers plus one. */
    size_t slot_mask;
    bool has_spellings; /* Some key, now or earlier, was a whole number spelled as text. */
    key_style style;    /* How keyset_at spells whole numbers. */
} keyset;
enum { KEY_KINDS = 4 };

/* Its text lasts until the next key is added. */
static inline key keyset_at(const keyset *set, size_t number) {
    key found = {set->kinds[number] % KEY_KINDS, set->kinds[number] / KEY_KINDS,
                 .integer = set->values[number]};
    if (found.kind != KEY_TEXT) return key_in_style(found, set->style);
    const char *text = set->text + set->values[number];
    found.text = (span){text, strlen(text)};
    return found;
}

int32_t keyset_find(const keyset *set, key wanted); /* -1 if absent. */
/* Adds the key, with its spelling, unless it is there. */
[[nodiscard]] dif_status keyset_add(dif_ctx *ctx, dif_pool *pool, keyset *set, key added,
                                    int32_t *number);

/* Gives a key of the set the spelling that it has in `written`. */
static inline void keyset_respell(keyset *set, int32_t number, key written) {
    if (set->kinds[number] % KEY_KINDS != KEY_INTEGER) return;
    set->kinds[number] = (uint8_t)(KEY_INTEGER + KEY_KINDS * written.spelling);
    set->has_spellings |= written.spelling != SPELLED_INTEGER;
}

void keyset_clear(keyset *set); /* Keeps its memory. */

/* Whether a whole number may read back as text. */
static inline bool keyset_has_text_numbers(const keyset *set) {
    return set->style == KEYS_WRITTEN ? set->has_spellings : set->style == KEYS_TEXT;
}

/* Fills an empty set with consecutive integers, the last of which must fit 64 bits. */
[[nodiscard]] dif_status keyset_fill_run(dif_ctx *ctx, dif_pool *pool, keyset *set, int64_t first,
                                         size_t count);

int keyset_compare(const keyset *set, int32_t a, int32_t b);
/* Sorts key numbers into key order. */
[[nodiscard]] dif_status keyset_sort(dif_ctx *ctx, const keyset *set, int32_t *numbers,
                                     size_t count);

/* Saves the set, or loads into an empty one. */
[[nodiscard]] dif_status keyset_serialize(dif_ctx *ctx, dif_pool *pool, keyset *set,
                                          dif_archive *archive);

#endif
