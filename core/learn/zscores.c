#include "core/learn/zscores.h"

#include "core/simd/operations.h"

#include <math.h>

static constexpr double ACCURACY = 1e-6;
static constexpr double RELATIVE_ROUNDING = 1e-14; /* Of a sum in which nothing cancels. */
static constexpr double LEAST_ERROR = 1e-150; /* Smaller deviations have squares that underflow. */

typedef struct {
    double mean, variance;
} moments;

/* One signal on one bin. Leaving a node out of the moments takes a subtraction, which cancels only
 * for the node that is farthest from the mean. So for that one they are worked out afresh. */
typedef struct {
    double offset;
    double share; /* 1 / (nodes - 1) */
    moments without_farthest;
    int32_t farthest;
} bin_values;

struct dif_zscores {
    const dif_shuffles *shuffles;
    size_t width;
    int count;
    double *values; /* The standardized signals, and then their z-scores. */
    double *by_bin; /* One signal, in order of bin. */
    /* These three are bins × width. */
    bin_values *bins;
    double *means, *variances;
    double scale[DIF_LANES], norm[DIF_LANES];
    bool has_negative[DIF_LANES], has_offset[DIF_LANES];
};

dif_status dif_zscores_new(dif_ctx *ctx, dif_pool *pool, const dif_shuffles *shuffles, int width,
                           dif_zscores **out) {
    size_t cells = shuffles->bins * (size_t)width;
    dif_zscores work = {.shuffles = shuffles, .width = (size_t)width};
    work.values = dif_take(ctx, pool, shuffles->nodes * work.width, sizeof(double));
    work.by_bin = dif_take(ctx, pool, shuffles->nodes, sizeof(double));
    work.bins = dif_take(ctx, pool, cells, sizeof(bin_values));
    work.means = dif_take_zeroed(ctx, pool, cells, sizeof(double));
    work.variances = dif_take_zeroed(ctx, pool, cells, sizeof(double));
    *out = dif_take(ctx, pool, 1, sizeof work);
    DIF_TRY(pool->status);
    **out = work;
    return DIF_OK;
}

/* Of all values but x[skipped]. */
static moments moments_without(const double *x, size_t count, size_t skipped) {
    double others = DIF_MAX((double)count - (skipped < count), 1);
    moments found = {0, 0};
    for (size_t i = 0; i < count; i++) found.mean += i == skipped ? 0 : x[i];
    found.mean /= others;
    for (size_t i = 0; i < count; i++)
        found.variance += i == skipped ? 0 : (x[i] - found.mean) * (x[i] - found.mean);
    found.variance /= others;
    return found;
}

/* Moves each bin towards 0, in `by_bin` and in the panel. */
static void remove_offsets(const dif_ctx *ctx, dif_zscores *work, int lane, dif_panel panel) {
    const dif_shuffles *table = work->shuffles;
    work->has_negative[lane] = work->has_offset[lane] = false;
    for (size_t b = 0; b < table->bins; b++) {
        size_t first = (size_t)table->bin_start[b];
        size_t end = (size_t)table->bin_start[b + 1];
        double *x = work->by_bin;
        double low = x[first];
        double high = low;
        bool is_zero = dif_norm(ctx, x + first, NULL, end - first, INFINITY) == 0;
        for (size_t i = first; !is_zero && i < end; i++) {
            low = DIF_MIN(low, x[i]);
            high = DIF_MAX(high, x[i]);
        }
        double offset = low > 0 ? low : high < 0 ? high : 0;
        work->bins[b * work->width + lane] = (bin_values){offset, .farthest = -1};
        work->has_negative[lane] |= low < offset;
        work->has_offset[lane] |= offset != 0;
        for (size_t i = first; offset != 0 && i < end; i++)
            panel.values[(size_t)table->by_bin[i] * work->width + lane] = x[i] -= offset;
    }
}

static void measure_bin(const dif_ctx *ctx, dif_zscores *work, int lane, size_t b) {
    const dif_shuffles *table = work->shuffles;
    const double *x = work->by_bin + table->bin_start[b];
    size_t count = (size_t)(table->bin_start[b + 1] - table->bin_start[b]);
    size_t cell = b * work->width + lane;
    work->means[cell] = work->variances[cell] = 0;
    if (dif_norm(ctx, x, NULL, count, INFINITY) == 0) return;
    moments all = moments_without(x, count, count);
    size_t farthest = 0;
    double distance = 0;
    for (size_t i = 0; i < count; i++) {
        if (fabs(x[i] - all.mean) <= distance) continue;
        distance = fabs(x[i] - all.mean);
        farthest = i;
    }
    work->means[cell] = all.mean;
    work->variances[cell] = all.variance;
    work->bins[cell].share = 1 / ((double)count - 1); /* A bin of one node has become 0. */
    work->bins[cell].farthest = table->by_bin[(size_t)table->bin_start[b] + farthest];
    work->bins[cell].without_farthest = moments_without(x, count, farthest);
}

void dif_zscores_standardize(const dif_ctx *ctx, dif_zscores *work, const dif_vector *signals,
                             int count, dif_panel panel) {
    const dif_shuffles *table = work->shuffles;
    size_t n = table->nodes;
    work->count = count;
    for (int l = 0; l < DIF_LANES; l++) work->scale[l] = 1;
    for (int l = 0; l < count; l++) {
        dif_vector s = signals[l];
        memset(work->by_bin, 0, n * sizeof(double));
        for (size_t i = 0; i < (size_t)s.count; i++) {
            size_t node = s.index ? (size_t)s.index[i] : i;
            if (node < n) work->by_bin[table->place[node]] = dif_value_at(s.values, s.type, i);
        }
        remove_offsets(ctx, work, l, panel);
        double largest = dif_norm(ctx, work->by_bin, NULL, n, INFINITY);
        if (largest > 0) work->scale[l] = ldexp(1, -DIF_MAX(-1000, DIF_MIN(ilogb(largest), 1000)));
        dif_panels(ctx, 1)->scale_lanes(n, &work->scale[l], work->by_bin);
        work->norm[l] = dif_norm(ctx, work->by_bin, NULL, n, 2);
        for (size_t b = 0; b < table->bins; b++) measure_bin(ctx, work, l, b);
    }
    dif_panels(ctx, panel.width)->scale_lanes(n, work->scale, panel.values);
    memcpy(work->values, panel.values, n * work->width * sizeof(double));
}

/* The moments of a node's own bin without it, where `value` is its own. */
static moments moments_of_others(const dif_zscores *work, size_t cell, size_t node, double value) {
    const bin_values *bin = &work->bins[cell];
    if ((size_t)bin->farthest == node) return bin->without_farthest;
    double deviation = value - work->means[cell];
    return (moments){work->means[cell] - deviation * bin->share,
                     (work->variances[cell] - deviation * deviation * bin->share) *
                         (1 + bin->share)};
}

dif_panel dif_zscores_of(const dif_ctx *ctx, dif_zscores *work, dif_panel diffused, double error) {
    const dif_shuffles *table = work->shuffles;
    const dif_vector_loops *loops = dif_vectors(ctx);
    double least_error[DIF_LANES];
    for (int l = 0; l < work->count; l++) {
        double cancelled = work->has_negative[l] ? RELATIVE_ROUNDING : LEAST_ERROR;
        least_error[l] = work->norm[l] * DIF_MAX(error + table->error, cancelled);
    }
    for (size_t i = 0; i < table->nodes; i++) {
        dif_own_bin own = table->own[i];
        dif_vector row = {table->sums + i * table->bins, NULL, (int32_t)table->bins, DIF_FLOAT64};
        double mean[DIF_LANES];
        double variance[DIF_LANES];
        loops->dot(&row, (dif_panel){work->means, table->bins, diffused.width}, mean);
        row.values = table->spreads + i * table->bins;
        loops->dot(&row, (dif_panel){work->variances, table->bins, diffused.width}, variance);
        double gain = DIF_MAX(1, fabs(own.diagonal)); /* Over 1 only if H is not positive. */
        for (int l = 0; l < work->count; l++) {
            double *value = &work->values[i * work->width + l];
            double score = diffused.values[i * work->width + l];
            moments rest =
                moments_of_others(work, (size_t)table->bin_of[i] * work->width + l, i, *value);
            double expected = own.diagonal * *value + own.sum * rest.mean + mean[l];
            double deviation = sqrt(own.spread * rest.variance + variance[l]);
            double noise =
                RELATIVE_ROUNDING * (fabs(score) + fabs(expected)) + gain * least_error[l];
            *value = ACCURACY * deviation > noise ? (score - expected) / deviation : -INFINITY;
        }
    }
    return (dif_panel){work->values, table->nodes, diffused.width};
}

double dif_zscores_restore(const dif_zscores *work, int lane, size_t node, double diffused) {
    const dif_shuffles *table = work->shuffles;
    double score = diffused / work->scale[lane];
    for (size_t b = 0; work->has_offset[lane] && b < table->bins; b++) {
        double sum = b == (size_t)table->bin_of[node]
                         ? table->own[node].sum + table->own[node].diagonal
                         : table->sums[node * table->bins + b];
        score += sum * work->bins[b * work->width + lane].offset;
    }
    return score;
}
