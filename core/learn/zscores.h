/* zscores.h: the z-scores of Hs against the shuffles of shuffles.h, for a panel of signals.
 *
 * z does not change if s is scaled, or if a constant is added to it on a bin. So each signal is
 * first standardized: its bins are moved as near to 0 as they can be without changing sign, and it
 * is scaled to about 1. A common offset then costs no digits, and no square overflows. */
#ifndef DIF_ZSCORES_H
#define DIF_ZSCORES_H

#include "core/learn/shuffles.h"

typedef struct dif_zscores dif_zscores;

/* A workspace for panels of this width. It lives in `pool`. */
[[nodiscard]] dif_status dif_zscores_new(dif_ctx *ctx, dif_pool *pool, const dif_shuffles *shuffles,
                                         int width, dif_zscores **out);

/* Standardizes the graph's rows of `panel`, which holds these `count` signals. */
void dif_zscores_standardize(const dif_ctx *ctx, dif_zscores *work, const dif_vector *signals,
                             int count, dif_panel panel);

/* The z-scores, given that panel with H applied. They last until the next panel is standardized.
 * z is -infinity where the score cannot vary, or varies so little that z could be off by 1e-6.
 * `error` is that of an entry of `diffused`, for a signal of norm 1. */
dif_panel dif_zscores_of(const dif_ctx *ctx, dif_zscores *work, dif_panel diffused, double error);

/* (Hs)(node) for a signal as it was given, from its entry of `diffused`. */
double dif_zscores_restore(const dif_zscores *work, int lane, size_t node, double diffused);

#endif
