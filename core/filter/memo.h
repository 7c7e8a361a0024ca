/* memo.h: remembers diffused signals by a digest of their bytes, so that the distances between all
 * pairs of n signals cost at most 2n solves. */
#ifndef DIF_MEMO_H
#define DIF_MEMO_H

#include "core/base/digest.h"
#include "core/filter/distance.h"

typedef struct dif_memo dif_memo;

[[nodiscard]] dif_status dif_memo_new(dif_ctx *ctx, dif_pool *pool, dif_memo **out);
/* Makes room for two more signals; this alone may forget others. Call it before each pair. */
[[nodiscard]] dif_status dif_memo_prepare(dif_ctx *ctx, dif_memo *memo);
/* The remembered signal, or NULL. `*seen` says whether it was asked for before. */
const dif_diffused *dif_memo_find(dif_memo *memo, dif_digest digest, bool *seen);
/* Keeps a copy after a dif_memo_find, if memory allows and it is likely to be needed again. */
[[nodiscard]] dif_status dif_memo_keep(dif_ctx *ctx, dif_memo *memo, dif_digest digest, bool seen,
                                       const dif_diffused *signal);

#endif
