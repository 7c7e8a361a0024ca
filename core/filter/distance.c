#include "core/filter/distance.h"

#include "core/simd/kernels.h"

#include <math.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    CACHE_LINE = 64,
    FEWEST_SLOTS = 64,
    MOST_SLOTS = 1 << 21,
    TRUSTING_BYTES = 32 << 20, /* Past this, only a signal that comes back is kept. */
};

/* How much a p-norm can exceed, or fall short of, the 2-norm. */
static double norm_gap(size_t rows, double p) {
    return p == 2 ? 1 : pow((double)DIF_MAX(rows, 1), fabs(1 / p - 0.5));
}

dif_status dif_diffuse(dif_ctx *ctx, dif_filter *filter, dif_panel x, double p, double tolerance) {
    dif_accuracy accuracy = {tolerance / norm_gap(x.rows, p), DIF_ROUNDING};
    return dif_filter_apply(ctx, filter, x, false, accuracy);
}

dif_status dif_diffused_init(dif_ctx *ctx, dif_filter *filter, dif_panel x, dif_diffused *out) {
    *out = (dif_diffused){x.values, x.rows, 0, dif_norm(ctx, x.values, NULL, x.rows, 2)};
    DIF_TRY(dif_diffuse(ctx, filter, x, 2, 0));
    out->length = dif_norm(ctx, x.values, NULL, x.rows, 2);
    return DIF_OK;
}

static bool vanishes(const dif_diffused *x) {
    return !(x->length > DIF_MAX(DIF_ROUNDING * x->raw_length, 1e-300));
}

static double cosine_distance(const dif_ctx *ctx, const dif_diffused *r, const dif_diffused *s) {
    if (vanishes(r) || vanishes(s)) return 1;
    double dot = 0;
    if (fabs(log10(r->length)) < 100 && fabs(log10(s->length)) < 100) {
        ctx->kernels->vector->dot(&(dif_vector){r->values, NULL, (int32_t)r->rows, DIF_FLOAT64},
                                  (dif_panel){s->values, s->rows, 1}, &dot);
        dot /= r->length * s->length;
        if (fabs(dot) < 0.999) return 1 - dot;
    }
    double chord = 0; /* Half its square is the distance, with no cancellation near 0. */
    for (size_t i = 0; i < r->rows; i++) {
        double gap = r->values[i] / r->length - s->values[i] / s->length;
        chord += gap * gap;
    }
    return DIF_MIN(chord / 2, 2);
}

bool dif_diffused_distance(const dif_ctx *ctx, const dif_diffused *r, const dif_diffused *s,
                           double norm, double tolerance, double *out) {
    if (norm == DIF_COSINE) {
        *out = cosine_distance(ctx, r, s);
        return true;
    }
    *out = dif_norm(ctx, r->values, s->values, r->rows, norm);
    double error = DIF_ROUNDING * (r->raw_length + s->raw_length);
    if (norm < 2) error *= sqrt((double)r->rows);
    return r == s || error <= tolerance * *out;
}

typedef struct dif_memo_entry {
    dif_diffused signal;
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
    memo_entry *found = latest && holds(latest->successor, key) ? latest->successor
                        : holds(latest, key)                    ? latest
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
    memo->latest[operand] = found;
    return found ? &found->signal : NULL;
}

dif_status dif_memo_keep(dif_ctx *ctx, dif_memo *memo, dif_memo_key key, bool seen,
                         const dif_diffused *signal) {
    size_t values_at = sizeof(memo_entry) + key.count;
    size_t bytes = values_at + CACHE_LINE + signal->rows * sizeof(double);
    if (!seen && memo->pool.bytes + bytes > TRUSTING_BYTES) return DIF_OK;
    memo_entry *entry = NULL;
    dif_status status = memo->pool.bytes + bytes > ctx->budget->limit / 4
                            ? DIF_BUDGET
                            : dif_arena_take(ctx, &memo->pool, &memo->arena, bytes, &entry);
    memo->refusals += status == DIF_BUDGET;
    if (status != DIF_OK) return status == DIF_BUDGET ? DIF_OK : status;
    *entry = (memo_entry){*signal, NULL, key.meaning, key.count};
    memcpy(entry + 1, key.bytes, key.count);
    values_at += -((uintptr_t)entry + values_at) % CACHE_LINE;
    entry->signal.values =
        memcpy((char *)entry + values_at, signal->values, signal->rows * sizeof(double));
    slot_for(memo, key.hash)->entry = entry;
    return DIF_OK;
}
