/* tuning.h: scores settings of the nearest-neighbour vote by their leave-one-out predictions, and
 * estimates what choosing the best one is worth on samples that had no part in the choice. */
#ifndef DIF_TUNING_H
#define DIF_TUNING_H

#include "core/base/pool.h"

typedef struct {
    size_t candidate, k;
    double accuracy;
    double balanced_accuracy; /* The mean of the labels' accuracies. */
    double score;             /* The one of the two that ranks settings. */
} dif_setting;

typedef struct dif_tuning dif_tuning;

/* `label` has each sample's label, from 0 to `labels` - 1; some may have no sample. Each label's
 * samples are dealt in their order into five folds. */
[[nodiscard]] dif_status dif_tuning_new(dif_ctx *ctx, dif_pool *pool, const int32_t *label,
                                        size_t samples, size_t labels, bool is_balanced,
                                        dif_tuning **out);

/* Scores a setting from the set of samples that it predicted rightly, as in dif_set_has. Of tied
 * settings, the one added first wins. */
[[nodiscard]] dif_status dif_tuning_add(dif_ctx *ctx, dif_tuning *tuning, size_t candidate,
                                        size_t k, const uint64_t *right);

typedef struct {
    const dif_setting *settings; /* Best first; ties by candidate, then by k. */
    size_t count;
    /* The score of the folds' predictions together, each by the setting that is best on the other
     * folds. */
    double held_out;
    double majority; /* The score of always guessing the commonest label. */
} dif_tuning_result;

dif_tuning_result dif_tuning_finish(dif_tuning *tuning);

#endif
