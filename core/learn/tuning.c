#include "core/learn/tuning.h"

#include "core/search/rows.h"

#include <stdlib.h>

enum { FOLDS = 5, NO_FOLD = -1 };
/* Equal balanced accuracies can be sums of different fractions, and so differ by rounding. */
static constexpr double TIE = 1e-13;

/* How many of one label's samples, by fold. */
typedef int32_t fold_counts[FOLDS];

struct dif_tuning {
    dif_pool pool;
    size_t samples, labels;
    bool is_balanced;
    /* By sample. Labels are renumbered in order of first use, which fixes the order of sums. */
    int32_t *label;
    uint8_t *fold;
    fold_counts *size;
    fold_counts *right;          /* For the setting being added. */
    fold_counts *right_held_out; /* For the setting that each fold has chosen so far, */
    double chosen_score[FOLDS];  /* and its score on the other folds. */
    dif_setting *settings;
    size_t count;
};

static int32_t sum_without(const fold_counts counts, int left_out) {
    int32_t sum = 0;
    for (int f = 0; f < FOLDS; f++) sum += f == left_out ? 0 : counts[f];
    return sum;
}

dif_status dif_tuning_new(dif_ctx *ctx, dif_pool *pool, const int32_t *label, size_t samples,
                          size_t labels, bool is_balanced, dif_tuning **out) {
    DIF_NEW(ctx, dif_tuning, tuning);
    tuning->samples = samples;
    tuning->is_balanced = is_balanced;
    tuning->label = dif_take(ctx, &tuning->pool, samples, sizeof *tuning->label);
    tuning->fold = dif_take(ctx, &tuning->pool, samples, sizeof *tuning->fold);
    tuning->size = dif_take_zeroed(ctx, &tuning->pool, labels, sizeof(fold_counts));
    tuning->right = dif_take(ctx, &tuning->pool, labels, sizeof(fold_counts));
    tuning->right_held_out = dif_take_zeroed(ctx, &tuning->pool, labels, sizeof(fold_counts));
    int32_t *renumbered = dif_take(ctx, &tuning->pool, labels, sizeof *renumbered);
    DIF_TRY(tuning->pool.status);
    memset(renumbered, -1, labels * sizeof *renumbered);
    for (size_t i = 0; i < samples; i++) {
        if (renumbered[label[i]] < 0) renumbered[label[i]] = (int32_t)tuning->labels++;
        tuning->label[i] = renumbered[label[i]];
        int32_t *size = tuning->size[tuning->label[i]];
        tuning->fold[i] = (uint8_t)(sum_without(size, NO_FOLD) % FOLDS);
        size[tuning->fold[i]]++;
    }
    *out = dif_adopt(pool, &tuning);
    return DIF_OK;
}

/* The score on all folds but one. A label that they lack does not count. */
static double score(const dif_tuning *tuning, fold_counts *right, int left_out, bool is_balanced) {
    double gained = 0;
    double possible = 0;
    for (size_t l = 0; l < tuning->labels; l++) {
        double size = sum_without(tuning->size[l], left_out);
        if (size == 0) continue;
        gained += sum_without(right[l], left_out) / (is_balanced ? size : 1);
        possible += is_balanced ? 1 : size;
    }
    return possible > 0 ? gained / possible : 0;
}

dif_status dif_tuning_add(dif_ctx *ctx, dif_tuning *tuning, size_t candidate, size_t k,
                          const uint64_t *right) {
    DIF_TRY(dif_reserve(ctx, &tuning->pool, &tuning->settings, tuning->count + 1));
    memset(tuning->right, 0, tuning->labels * sizeof *tuning->right);
    for (size_t i = 0; i < tuning->samples; i++)
        tuning->right[tuning->label[i]][tuning->fold[i]] += dif_set_has(right, i);
    for (int f = 0; f < FOLDS; f++) {
        double on_others = score(tuning, tuning->right, f, tuning->is_balanced);
        if (tuning->count > 0 && on_others <= tuning->chosen_score[f] + TIE) continue;
        tuning->chosen_score[f] = on_others;
        for (size_t l = 0; l < tuning->labels; l++)
            tuning->right_held_out[l][f] = tuning->right[l][f];
    }
    double plain = score(tuning, tuning->right, NO_FOLD, false);
    double balanced = score(tuning, tuning->right, NO_FOLD, true);
    tuning->settings[tuning->count++] =
        (dif_setting){candidate, k, plain, balanced, tuning->is_balanced ? balanced : plain};
    return dif_poll(ctx);
}

static int better_first(const void *left, const void *right) {
    const dif_setting *a = left;
    const dif_setting *b = right;
    if (a->score != b->score) return DIF_COMPARE(b->score, a->score);
    if (a->candidate != b->candidate) return DIF_COMPARE(a->candidate, b->candidate);
    return DIF_COMPARE(a->k, b->k);
}

static void sort_settings(dif_setting *settings, size_t count) {
    if (count < 2) return;
    qsort(settings, count, sizeof *settings, better_first);
    for (size_t i = 1; i < count; i++)
        if (settings[i].score >= settings[i - 1].score - TIE)
            settings[i].score = settings[i - 1].score;
    qsort(settings, count, sizeof *settings, better_first);
}

dif_tuning_result dif_tuning_finish(dif_tuning *tuning) {
    int32_t commonest = 0;
    for (size_t l = 0; l < tuning->labels; l++)
        commonest = DIF_MAX(commonest, sum_without(tuning->size[l], NO_FOLD));
    sort_settings(tuning->settings, tuning->count);
    return (dif_tuning_result){tuning->settings, tuning->count,
                               score(tuning, tuning->right_held_out, NO_FOLD, tuning->is_balanced),
                               tuning->is_balanced ? 1 / (double)tuning->labels
                                                   : commonest / (double)tuning->samples};
}
