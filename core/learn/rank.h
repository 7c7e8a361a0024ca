/* rank.h: for each of several signals s, the k nodes with the highest score (Hs)(node), or with the
 * highest z-score. */
#ifndef DIF_RANK_H
#define DIF_RANK_H

#include "core/learn/ranking.h"

/* Announces that this many signals are about to be ranked, in one call or several. */
[[nodiscard]] dif_status dif_rank_expect(dif_ctx *ctx, const dif_ranking *ranking, size_t count);
[[nodiscard]] dif_status dif_rank(dif_ctx *ctx, const dif_ranking *ranking);

#endif
