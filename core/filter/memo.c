#include "core/filter/memo.h"

enum {
    CACHE_LINE = 64,
    PREFETCHED_BYTES = 12288,
    FEWEST_SLOTS = 64,
    MOST_SLOTS = 1 << 21,
    TRUSTING_BYTES = 32 << 20, /* Past this, only a signal that comes back is kept. */
};

typedef struct dif_memo_entry {
    dif_diffused signal;
    dif_digest digest;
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

static uint64_t hash_of(const dif_memo_key *key) {
    return key->digest.low << 8 | 1;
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
        key->digest = dif_digest_of(key->bytes, key->count, key->meaning);
        struct dif_memo_slot *slot = slot_for(memo, hash_of(key));
        *seen = slot->hash != 0;
        memo->used += !*seen;
        slot->hash = hash_of(key);
        if (holds(slot->entry, key)) found = slot->entry;
        if (latest && found) latest->successor = found;
    }
    if (found) key->digest = found->digest;
    memo->latest[operand] = found;
    /* The next one then loads while the host reads its row. */
    if (found && found != latest && found->successor)
        dif_prefetch(found->successor,
                     DIF_MIN(sizeof *found + key->count + found->signal.rows * sizeof(double),
                             PREFETCHED_BYTES));
    return found ? &found->signal : NULL;
}

dif_status dif_memo_keep(dif_ctx *ctx, dif_memo *memo, dif_memo_key key, bool seen,
                         const dif_diffused *signal) {
    size_t values_at = sizeof(memo_entry) + key.count;
    size_t value_bytes = signal->rows * sizeof(double);
    size_t bytes = values_at + CACHE_LINE + value_bytes;
    if (!seen && memo->pool.bytes + bytes > TRUSTING_BYTES) return DIF_OK;
    memo_entry *entry = NULL;
    dif_status status = memo->pool.bytes + bytes > ctx->budget->limit / 4
                            ? DIF_BUDGET
                            : dif_arena_take(ctx, &memo->pool, &memo->arena, bytes, &entry);
    memo->refusals += status == DIF_BUDGET;
    if (status != DIF_OK) return status == DIF_BUDGET ? DIF_OK : status;
    *entry = (memo_entry){*signal, key.digest, NULL, key.meaning, key.count};
    memcpy(entry + 1, key.bytes, key.count);
    values_at += -((uintptr_t)entry + values_at) % CACHE_LINE;
    entry->signal.values = memcpy((char *)entry + values_at, signal->values, value_bytes);
    slot_for(memo, hash_of(&key))->entry = entry;
    return DIF_OK;
}
