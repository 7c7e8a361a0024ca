#include "core/filter/memo.h"

#include "core/simd/kernels.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    CACHE_LINE = 64,
    PREFETCHED_BYTES = 4096,
    FEWEST_SLOTS = 64,
    MOST_SLOTS = 1 << 21,
    TRUSTING_BYTES = 32 << 20, /* Past this, only a signal that comes back is kept. */
};

static const double SECONDS_TO_READ_A_VALUE = 4e-10;

typedef struct dif_memo_entry {
    dif_diffused signal;
    dif_vector raw;
    struct dif_memo_entry *successor; /* What was asked for next, the last time. */
    uint8_t meaning;
    size_t count; /* Of the key's bytes, which follow. */
} memo_entry;

struct dif_memo_slot {
    uint64_t hash; /* 0 if empty. */
    memo_entry *entry;
};

static struct dif_memo_slot *slot_for(const dif_memo *memo, uint64_t hash) {
    for (size_t at = hash >> 8;; at++) {
        struct dif_memo_slot *slot = &memo->slots[at & (memo->slot_count - 1)];
        if (slot->hash == hash || slot->hash == 0) return slot;
    }
}

dif_status dif_memo_prepare(dif_ctx *ctx, dif_memo *memo) {
    bool is_crowded = 2 * (memo->used + 2) > memo->slot_count;
    size_t most_slots = DIF_MIN(MOST_SLOTS, ctx->budget->limit / 256);
    /* Once full, it starts over only after turning away far more than it holds. */
    if ((is_crowded && memo->slot_count >= most_slots) || memo->refusals > 4 * memo->used) {
        dif_pool_free(&memo->pool);
        *memo = (dif_memo){0};
    } else if (!is_crowded) {
        return DIF_OK;
    }
    struct dif_memo_slot *old = memo->slots;
    struct dif_memo_slot *slots = NULL;
    size_t old_count = memo->slot_count;
    size_t count = DIF_MAX(2 * old_count, FEWEST_SLOTS);
    DIF_TRY(dif_reserve(ctx, &memo->pool, &slots, count));
    memo->slots = memset(slots, 0, count * sizeof *slots);
    memo->slot_count = count;
    for (size_t at = 0; at < old_count; at++)
        if (old[at].hash) *slot_for(memo, old[at].hash) = old[at];
    dif_release(&memo->pool, old);
    return DIF_OK;
}

static bool holds(const memo_entry *entry, const dif_memo_key *key) {
    return entry && entry->count == key->count && entry->meaning == key->meaning &&
           memcmp(entry + 1, key->bytes, key->count) == 0;
}

const dif_diffused *dif_memo_find(dif_memo *memo, int operand, dif_memo_key *key, bool *seen) {
    /* A join repeats its outer operand, and its inner ones in the same order; so guess before
     * hashing. */
    memo_entry *latest = memo->latest[operand];
    memo_entry *found = holds(latest, key)                        ? latest
                        : latest && holds(latest->successor, key) ? latest->successor
                                                                  : NULL;
    *seen = true;
    if (!found) {
        key->hash = XXH3_64bits(key->bytes, key->count) << 8 | (uint64_t)key->meaning << 1 | 1;
        struct dif_memo_slot *slot = slot_for(memo, key->hash);
        *seen = slot->hash != 0;
        memo->used += !*seen;
        slot->hash = key->hash;
        if (holds(slot->entry, key)) found = slot->entry;
        if (latest && found) latest->successor = found;
    }
    memo->repeats[operand] = found && found == latest ? memo->repeats[operand] + 1 : 0;
    memo->latest[operand] = found;
    /* The next one then loads while the host reads its row. */
    if (found && found != latest && found->successor)
        dif_prefetch(found->successor, sizeof *found + DIF_MIN(key->count, PREFETCHED_BYTES));
    return found ? &found->signal : NULL;
}

dif_status dif_memo_keep(dif_ctx *ctx, dif_memo *memo, dif_memo_key key, bool seen,
                         const dif_vector *raw, const dif_diffused *signal) {
    size_t raw_at = (uintptr_t)raw->values - (uintptr_t)key.bytes;
    bool key_holds_raw = !raw->index && raw_at < key.count;
    size_t values_at = sizeof(memo_entry) + key.count;
    size_t value_bytes = signal->rows * sizeof(double);
    size_t bytes =
        values_at + CACHE_LINE + value_bytes + (key_holds_raw ? 0 : dif_vector_bytes(raw));
    if (!seen && memo->pool.bytes + bytes > TRUSTING_BYTES) return DIF_OK;
    memo_entry *entry = NULL;
    dif_status status = memo->pool.bytes + bytes > ctx->budget->limit / 4
                            ? DIF_BUDGET
                            : dif_arena_take(ctx, &memo->pool, &memo->arena, bytes, &entry);
    memo->refusals += status == DIF_BUDGET;
    if (status != DIF_OK) return status == DIF_BUDGET ? DIF_OK : status;
    *entry = (memo_entry){*signal, *raw, NULL, key.meaning, key.count};
    memcpy(entry + 1, key.bytes, key.count);
    values_at += -((uintptr_t)entry + values_at) % CACHE_LINE;
    entry->signal.values = memcpy((char *)entry + values_at, signal->values, value_bytes);
    if (key_holds_raw) {
        entry->raw.values = (char *)(entry + 1) + raw_at;
    } else {
        entry->raw = dif_vector_copy(raw, entry->signal.values + signal->rows);
    }
    slot_for(memo, key.hash)->entry = entry;
    return DIF_OK;
}

dif_status dif_memo_distance(dif_ctx *ctx, dif_memo *memo, dif_filter *filter, double tolerance,
                             double *out) {
    int outer = memo->repeats[1] > memo->repeats[0];
    const memo_entry *r = memo->latest[outer];
    const memo_entry *s = memo->latest[!outer];
    /* Without diffusion, the plain difference keeps whole numbers whole. */
    if (!r || !s || filter->is_scalar) return DIF_OK;
    size_t rows = r->signal.rows;
    if (memo->pulled_from != r) {
        double spent = SECONDS_TO_READ_A_VALUE * (double)memo->repeats[outer] * (double)rows;
        if (spent < dif_filter_seconds(filter, rows, 1)) return DIF_OK;
        dif_status status = dif_pull_back(ctx, filter, (dif_panel){r->signal.values, rows, 1},
                                          &memo->pool, &memo->pulled);
        memo->pulled_from = status == DIF_OK ? r : NULL;
        memo->repeats[outer] = 0; /* Or a failure would be tried again for each pair. */
        if (status != DIF_OK) return status == DIF_BUDGET ? DIF_OK : status;
    }
    double dot = 0;
    double squared = 0;
    double error = 0;
    ctx->kernels->vector->dot(&s->raw, memo->pulled, &dot);
    if (dif_squared_by_dot(r->signal.lengths, s->signal.lengths, dot, &squared, &error) &&
        error <= tolerance * squared)
        *out = sqrt(squared);
    return DIF_OK;
}
