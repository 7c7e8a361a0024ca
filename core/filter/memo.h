/* memo.h: a memory of diffused signals, so that all pairs of n cost at most 2n solves. */
#ifndef DIF_MEMO_H
#define DIF_MEMO_H

#include "core/filter/distance.h"

/* Starts zeroed. Signals are known by the bytes they were given in. */
typedef struct {
    dif_pool pool;
    dif_arena arena;
    struct dif_memo_slot *slots;
    size_t slot_count, used, refusals;
    /* For each operand: the last signal found, and how many times running. */
    struct dif_memo_entry *latest[2];
    size_t repeats[2];
    dif_panel pulled; /* HᵀH of this signal: */
    const struct dif_memo_entry *pulled_from;
} dif_memo;

typedef struct {
    const void *bytes;
    size_t count;
    uint8_t meaning; /* Whatever else decides what the bytes stand for; below 128. */
    uint64_t hash;   /* Set by a dif_memo_find that finds nothing. */
} dif_memo_key;

/* Makes room for two more keys; this alone may forget signals. Call it before each pair. */
DIF_NODISCARD dif_status dif_memo_prepare(dif_ctx *ctx, dif_memo *memo);
/* The remembered signal, or NULL. `*seen` says whether it was asked for before. */
const dif_diffused *dif_memo_find(dif_memo *memo, int operand, dif_memo_key *key, bool *seen);
/* Keeps a copy after a dif_memo_find, if memory allows and it is likely to be needed again. */
DIF_NODISCARD dif_status dif_memo_keep(dif_ctx *ctx, dif_memo *memo, dif_memo_key key, bool seen,
                                       const dif_vector *raw, const dif_diffused *signal);

/* The Euclidean distance between the two signals just found, if one of them keeps coming, as the
 * outer one of a join does. That reads only the other's raw values, which are far fewer bytes.
 * Leaves `*out` alone if it does not apply, or would miss the tolerance. */
DIF_NODISCARD dif_status dif_memo_distance(dif_ctx *ctx, dif_memo *memo, dif_filter *filter,
                                           double tolerance, double *out);

#endif
