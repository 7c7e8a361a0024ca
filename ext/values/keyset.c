#include "ext/values/keyset.h"

#include <stdlib.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

static bool holds(const keyset *set, size_t number, key wanted) {
    if (set->kinds[number] % KEY_KINDS != wanted.kind) return false;
    if (wanted.kind != KEY_TEXT) return set->values[number] == wanted.integer;
    const char *text = set->text + set->values[number];
    return strncmp(text, wanted.text.bytes, wanted.text.count) == 0 && !text[wanted.text.count];
}

/* The slot that holds the key, or the empty one where it belongs. */
static int32_t *slot_for(const keyset *set, key wanted) {
    size_t at = wanted.kind == KEY_TEXT ? XXH3_64bits(wanted.text.bytes, wanted.text.count)
                                        : XXH3_64bits(&wanted.integer, sizeof wanted.integer);
    for (;; at++) {
        int32_t *slot = &set->slots[at & set->slot_mask];
        if (*slot == 0 || holds(set, (size_t)*slot - 1, wanted)) return slot;
    }
}

int32_t keyset_find(const keyset *set, key wanted) {
    if (key_is_text_in_format_1(wanted) && set->text_bytes > 0) {
        char room[SPELLING_ROOM];
        int32_t slot = *slot_for(set, key_as_written(wanted, room));
        if (slot > 0) return slot - 1;
    }
    if (set->has_gaps) return *slot_for(set, wanted) - 1;
    if (set->count == 0 || wanted.kind != KEY_INTEGER) return -1;
    uint64_t number = (uint64_t)wanted.integer - (uint64_t)set->values[0];
    return number < set->count ? (int32_t)number : -1;
}

static bool continues_run(const keyset *set, size_t number, key next) {
    return next.kind == KEY_INTEGER &&
           (number == 0 ||
            (next.integer > INT64_MIN && next.integer - 1 == set->values[number - 1]));
}

/* Makes the hash table at most half full with `count` keys. */
static dif_status fit_slots(dif_ctx *ctx, dif_pool *pool, keyset *set, size_t count) {
    size_t size = 16;
    int32_t *slots = NULL;
    if (set->slots && 2 * count <= set->slot_mask + 1) return DIF_OK;
    while (size < 2 * count) size *= 2;
    DIF_TRY(dif_reserve(ctx, pool, &slots, size));
    dif_release(pool, set->slots);
    set->slots = memset(slots, 0, size * sizeof *slots);
    set->slot_mask = size - 1;
    set->has_gaps = true;
    for (size_t number = 0; number < set->count; number++)
        *slot_for(set, keyset_at(set, number)) = (int32_t)number + 1;
    return DIF_OK;
}

dif_status keyset_add(dif_ctx *ctx, dif_pool *pool, keyset *set, key added, int32_t *number) {
    *number = keyset_find(set, added);
    if (*number >= 0) return DIF_OK;
    if (set->count == INT32_MAX)
        return dif_fail(ctx, DIF_INVALID, "over the limit of 2147483647 nodes or signals");
    DIF_TRY(dif_reserve(ctx, pool, &set->values, set->count + 1));
    DIF_TRY(dif_reserve(ctx, pool, &set->kinds, set->count + 1));
    if (set->has_gaps || !continues_run(set, set->count, added))
        DIF_TRY(fit_slots(ctx, pool, set, set->count + 1));
    set->kinds[set->count] = (uint8_t)added.kind;
    keyset_respell(set, (int32_t)set->count, added);
    set->values[set->count] = added.kind == KEY_TEXT ? (int64_t)set->text_bytes : added.integer;
    if (added.kind == KEY_TEXT) {
        DIF_TRY(dif_reserve(ctx, pool, &set->text, set->text_bytes + added.text.count + 1));
        memcpy(set->text + set->text_bytes, added.text.bytes, added.text.count);
        set->text_bytes += added.text.count;
        set->text[set->text_bytes++] = 0;
    }
    if (set->has_gaps) *slot_for(set, added) = (int32_t)set->count + 1;
    *number = (int32_t)set->count++;
    return DIF_OK;
}

void keyset_clear(keyset *set) {
    if (set->slots) memset(set->slots, 0, (set->slot_mask + 1) * sizeof *set->slots);
    set->count = set->text_bytes = 0;
}

dif_status keyset_fill_run(dif_ctx *ctx, dif_pool *pool, keyset *set, int64_t first, size_t count) {
    DIF_TRY(dif_reserve(ctx, pool, &set->values, count));
    DIF_TRY(dif_reserve(ctx, pool, &set->kinds, count));
    memset(set->kinds, KEY_INTEGER, count);
    for (size_t number = 0; number < count; number++) {
        DIF_TRY(dif_poll_sometimes(ctx, number));
        set->values[number] = first + (int64_t)number;
    }
    set->count = count;
    return DIF_OK;
}

int keyset_compare(const keyset *set, int32_t a, int32_t b) {
    if (set->kinds[a] == KEY_TEXT && set->kinds[b] == KEY_TEXT)
        return strcmp(set->text + set->values[a], set->text + set->values[b]);
    return key_compare(keyset_at(set, (size_t)a), keyset_at(set, (size_t)b));
}

static int by_key(const void *a, const void *b, void *set) {
    return keyset_compare(set, *(const int32_t *)a, *(const int32_t *)b);
}

dif_status keyset_sort(dif_ctx *ctx, const keyset *set, int32_t *numbers, size_t count) {
    size_t ordered = 1;
    while (ordered < count && keyset_compare(set, numbers[ordered - 1], numbers[ordered]) <= 0)
        ordered++;
    if (ordered >= count) return DIF_OK;
    dif_os_sort(numbers, count, sizeof *numbers, by_key, (void *)set);
    return dif_poll(ctx);
}

dif_status keyset_serialize(dif_ctx *ctx, dif_pool *pool, keyset *set, dif_archive *archive) {
    DIF_TRY(archive->move(ctx, archive, set, offsetof(keyset, values)));
    if (set->count > INT32_MAX) return dif_damaged_index(ctx);
    DIF_TRY(dif_reserve(ctx, pool, &set->values, set->count));
    DIF_TRY(dif_reserve(ctx, pool, &set->kinds, set->count));
    DIF_TRY(dif_reserve(ctx, pool, &set->text, set->text_bytes));
    DIF_TRY(archive->move(ctx, archive, set->values, set->count * sizeof *set->values));
    DIF_TRY(archive->move(ctx, archive, set->kinds, set->count));
    DIF_TRY(archive->move(ctx, archive, set->text, set->text_bytes));
    if (!archive->loading) return DIF_OK;
    bool is_run = true;
    if (set->text_bytes > 0 && set->text[set->text_bytes - 1] != 0) return dif_damaged_index(ctx);
    for (size_t number = 0; number < set->count; number++) {
        uint8_t kind = set->kinds[number];
        if (kind % KEY_KINDS == KEY_NONE || (kind > KEY_TEXT && kind % KEY_KINDS != KEY_INTEGER) ||
            (kind == KEY_TEXT &&
             ((uint64_t)set->values[number] >= set->text_bytes ||
              strnlen(set->text + set->values[number], LONGEST_KEY + 1) > LONGEST_KEY)))
            return dif_damaged_index(ctx);
        set->has_spellings |= kind > KEY_TEXT;
        is_run = is_run && continues_run(set, number, keyset_at(set, number));
    }
    return is_run ? DIF_OK : fit_slots(ctx, pool, set, set->count);
}
