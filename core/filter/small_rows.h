/* small_rows.h: rows of HX that are far smaller than the rest, each to its own relative accuracy.
 *
 * A filter's error is a share of its whole input, which can swamp a row far from any source. Where
 * H has no negative entry, such rows can be worked out again from the others. They may even
 * underflow, so each has an exponent of its own. */
#ifndef DIF_SMALL_ROWS_H
#define DIF_SMALL_ROWS_H

#include "core/filter/filter.h"

/* A matrix whose row i is values[i * width] on, times 2^exponent[i]. A row's first value is not
 * negative and bounds the magnitudes of the others, whose errors are relative to it. */
typedef struct {
    size_t width;
    double *values;
    int64_t *exponent;
} dif_scaled_rows;

/* With all rows 0. The arrays live in `pool`. */
[[nodiscard]] dif_status dif_scaled_rows_init(dif_ctx *ctx, dif_pool *pool, size_t rows,
                                              size_t width, dif_scaled_rows *out);

static inline double *dif_scaled_row(dif_scaled_rows matrix, size_t row) {
    return matrix.values + row * matrix.width;
}

/* Row `to` += factor · row `from`, for a factor > 0. */
void dif_scaled_add(dif_scaled_rows target, size_t to, dif_scaled_rows source, size_t from,
                    double factor);

static inline bool dif_filter_is_resolvent(const dif_filter *filter) {
    return filter->spec.kernel == DIF_RESOLVENT || filter->spec.kernel == DIF_RESTART;
}

/* Readies the filter for `count` vectors at this absolute accuracy, and gives the error that an
 * entry will then have at most, for an input of norm 1: a factor does far better than asked. */
[[nodiscard]] dif_status dif_filter_entry_error(dif_ctx *ctx, dif_filter *filter, size_t count,
                                                double *accuracy, double *error);

/* Announces that this many vectors are about to be refined, one by one. A factor leaves nothing to
 * refine, so this makes one if that costs less; ask dif_filter_entry_error again afterwards. */
[[nodiscard]] dif_status dif_expect_refining(dif_ctx *ctx, dif_filter *filter, size_t count);

/* `output` is H·`input`, but for the rows marked in `is_small`, which this replaces. It overwrites
 * the marks. */
[[nodiscard]] dif_status dif_refine_small_rows(dif_ctx *ctx, const dif_filter *filter,
                                               dif_scaled_rows input, dif_scaled_rows output,
                                               bool *is_small, double tolerance);

/* Its methods: for resolvents, for heat and walks, and a quicker one for heat on an undirected
 * graph, which may decline. The small rows start at 0, and the input has no exponents. The first
 * may leave rows under `*cutoff` at 0, and sets `*cutoff` to 0 if it leaves none. */
[[nodiscard]] dif_status dif_solve_small_rows(dif_ctx *ctx, const dif_filter *filter,
                                              dif_scaled_rows input, dif_scaled_rows output,
                                              bool *is_small, double tolerance, double *cutoff);
[[nodiscard]] dif_status dif_walk_small_rows(dif_ctx *ctx, const dif_filter *filter,
                                             dif_scaled_rows input, dif_scaled_rows output,
                                             const bool *is_small);
[[nodiscard]] dif_status dif_expand_small_rows(dif_ctx *ctx, const dif_filter *filter,
                                               dif_scaled_rows input, dif_scaled_rows output,
                                               const bool *is_small, double tolerance,
                                               bool *is_done);

/* The most error that underflow can cause in a direct solve whose largest potential is 1. */
double dif_underflow_error(const dif_filter *filter);

#endif
