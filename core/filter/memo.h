/* memo.h: a memory of diffused signals, so that all pairs of n cost at most 2n solves. */
#ifndef DIF_MEMO_H
#define DIF_MEMO_H

#include "core/base/digest.h"
#include "core/filter/distance.h"

/* Starts zeroed. Signals are known by the bytes they were given in. */
typedef struct {
    dif_pool pool;
    dif_arena arena;
    struct dif_memo_slot *slots;
    size_t slot_count, used, refusals;
    struct dif_memo_entry *latest[2]; /* For each operand, the last signal found. */
} dif_memo;

typedef struct {
    const void *bytes;
    size_t count;
    uint8_t meaning;   /* Whatever else decides what the bytes stand for; below 128. */
    dif_digest digest; /* Set by dif_memo_find. */
} dif_memo_key;

/* Makes room for two more keys; this alone may forget signals. Call it before each pair. */
DIF_NODISCARD dif_status dif_memo_prepare(dif_ctx *ctx, dif_memo *memo);
/* The remembered signal, or NULL. `*seen` says whether it was asked for before. */
const dif_diffused *dif_memo_find(dif_memo *memo, int operand, dif_memo_key *key, bool *seen);
/* Keeps a copy after a dif_memo_find, if memory allows and it is likely to be needed again. */
DIF_NODISCARD dif_status dif_memo_keep(dif_ctx *ctx, dif_memo *memo, dif_memo_key key, bool seen,
                                       const dif_diffused *signal);

#endif
