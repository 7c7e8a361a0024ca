#include "core/filter/memo.h"

enum {
    CACHE_LINE = 64,
    MOST_SLOTS = 1 << 21,
    BYTES_FOR_NEW_SIGNALS = 32 << 20, /* Past this, a signal is kept only when seen twice. */
};

struct dif_memo {
    dif_pool pool;
    dif_pool *contents;
    dif_arena arena;
    dif_digest_map signals; /* Of dif_diffused, or NULL for a signal that was only seen. */
    size_t refusals;
};

dif_status dif_memo_new(dif_ctx *ctx, dif_pool *pool, dif_memo **out) {
    DIF_NEW(ctx, dif_memo, memo);
    DIF_TRY(dif_subpool_new(ctx, &memo->pool, &memo->contents));
    *out = dif_adopt(pool, &memo);
    return DIF_OK;
}

dif_status dif_memo_prepare(dif_ctx *ctx, dif_memo *memo) {
    bool is_full = dif_digest_map_is_full(&memo->signals);
    size_t most_slots = DIF_MIN(MOST_SLOTS, ctx->budget->limit / 512);
    /* When memory is short, the memo is emptied only after refusing far more signals than it holds.
     */
    if ((is_full && memo->signals.size >= most_slots) || memo->refusals > 4 * memo->signals.used) {
        dif_pool_free(memo->contents);
        *memo = (dif_memo){memo->pool, .contents = memo->contents};
    } else if (!is_full) {
        return DIF_OK;
    }
    return dif_digest_map_grow(ctx, memo->contents, &memo->signals);
}

const dif_diffused *dif_memo_find(dif_memo *memo, dif_digest digest, bool *seen) {
    dif_digest_slot *slot = dif_digest_find(&memo->signals, digest);
    *seen = slot->digest.high != 0;
    memo->signals.used += !*seen;
    slot->digest = digest;
    return slot->pointer;
}

dif_status dif_memo_keep(dif_ctx *ctx, dif_memo *memo, dif_digest digest, bool seen,
                         const dif_diffused *signal) {
    size_t bytes = sizeof *signal + CACHE_LINE + signal->rows * sizeof(double);
    size_t total = memo->contents->own_bytes + bytes;
    if (!seen && total > BYTES_FOR_NEW_SIGNALS) return DIF_OK;
    dif_diffused *copy = NULL;
    dif_status status = total > ctx->budget->limit / 4
                            ? DIF_BUDGET
                            : dif_arena_take(ctx, memo->contents, &memo->arena, bytes, &copy);
    memo->refusals += status == DIF_BUDGET;
    if (status != DIF_OK) return status == DIF_BUDGET ? DIF_OK : status;
    char *values = (char *)(copy + 1) + -(uintptr_t)(copy + 1) % CACHE_LINE;
    *copy = *signal;
    copy->values = memcpy(values, signal->values, signal->rows * sizeof(double));
    dif_digest_find(&memo->signals, digest)->pointer = copy;
    return DIF_OK;
}
