#include "core/search/sample.h"

#include "core/simd/operations.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ROWS = 1024, FEWEST_ROWS = 32, ROWS_TAKEN_WHOLE = 256, MOST_VALUES = 1 << 22 };
static constexpr double OUTLIER_RATIO = 1000; /* To the median length. */

/* Rows get a center if they lie this many times closer to it than to 0. */
static constexpr double OFFSET_RATIO = 10;

/* Lists `count` rows, one from each stretch of the table. The stretches are shuffled, so that the
 * first few are spread out too, and the place in each is jittered, against periodic data. */
static void spread_evenly(size_t rows, size_t count, int32_t *list) {
    double stride = (double)rows / (double)count;
    for (size_t i = 0; i < count; i++) {
        size_t stretch = i * 2053 % count;
        size_t jitter = (size_t)(floor(stride) * (1 + dif_noise(stretch)) / 2);
        list[i] = (int32_t)((size_t)(stride * (double)stretch) + jitter);
    }
}

static dif_status copy_rows(dif_ctx *, void *job, const dif_slice *slice) {
    const dif_sample *sample = job;
    for (int l = 0; l < slice->count; l++)
        dif_panel_get(slice->panel, l, sample->values + (slice->first + l) * slice->panel.rows);
    return DIF_OK;
}

static int ascending(const void *a, const void *b) {
    return DIF_COMPARE(*(const double *)a, *(const double *)b);
}

static void drop_outliers(const dif_ctx *ctx, dif_sample *sample) {
    size_t n = sample->dimension;
    double length[MOST_ROWS];
    double sorted[MOST_ROWS];
    for (size_t r = 0; r < sample->count; r++)
        sorted[r] = length[r] = dif_norm(ctx, sample->values + r * n, NULL, n, 2);
    qsort(sorted, sample->count, sizeof *sorted, ascending);
    double median = sorted[sample->count / 2];
    size_t kept = 0;
    for (size_t r = 0; r < sample->count; r++)
        if (median == 0 || length[r] <= OUTLIER_RATIO * median)
            memmove(sample->values + kept++ * n, sample->values + r * n, n * sizeof(double));
    sample->count = kept;
}

dif_status dif_sample_init(dif_ctx *ctx, dif_pool *pool, const dif_index *index,
                           dif_sample *sample) {
    size_t n = index->rows->dimension;
    size_t wanted = DIF_MAX(DIF_MIN(MOST_VALUES, ctx->budget->limit / 64) / n, FEWEST_ROWS);
    /* Training should cost a small table no more than indexing it does. */
    size_t share = DIF_MAX(index->rows->count / 4, DIF_MIN(index->rows->count, ROWS_TAKEN_WHOLE));
    *sample = (dif_sample){.count = DIF_MIN(DIF_MIN(wanted, MOST_ROWS), share), .dimension = n};
    sample->values = dif_take(ctx, pool, sample->count * n, sizeof(double));
    sample->mean = dif_take_zeroed(ctx, pool, n, sizeof(double));
    sample->distances = dif_take(ctx, pool, sample->count, sizeof *sample->distances);
    dif_lengths *lengths = dif_take(ctx, pool, sample->count, sizeof *lengths);
    DIF_TRY(pool->status);
    DIF_TRY(
        dif_filter_expect(ctx, index->filter, (double)index->rows->count / DIF_LANES, DIF_LANES));
    int32_t list[MOST_ROWS];
    spread_evenly(index->rows->count, sample->count, list);
    DIF_TRY(dif_index_diffuse(ctx, index,
                              (dif_row_batch){list, sample->count, lengths, copy_rows, sample}));
    drop_outliers(ctx, sample);

    double p = dif_index_is_euclidean(index) ? 2 : index->norm;
    if (p != 1 && p != 2) p = INFINITY; /* A quick stand-in for other norms. */
    sample->queries = DIF_MIN(sample->count, DIF_LANES);
    for (size_t q = 0; q < sample->queries; q++) sample->nearest[q] = INFINITY;
    for (size_t r = 0; r < sample->count; r++) {
        const double *row = sample->values + r * n;
        dif_add(ctx, row, 1 / (double)sample->count, sample->mean, n);
        for (size_t q = 0; q < sample->queries; q++) {
            double distance = q == r ? 0 : dif_norm(ctx, sample->values + q * n, row, n, p);
            sample->distances[r][q] = distance;
            if (distance > 0) sample->nearest[q] = DIF_MIN(sample->nearest[q], distance);
        }
    }
    return DIF_OK;
}

size_t dif_sample_crowd(const dif_sample *sample, double stretch, double margin) {
    double crowds[DIF_LANES] = {0};
    for (size_t r = 0; r < sample->count; r++)
        for (size_t q = 0; q < sample->queries; q++)
            crowds[q] += sample->distances[r][q] > 0 &&
                         sample->distances[r][q] <= stretch * sample->nearest[q] + margin;
    qsort(crowds, sample->queries, sizeof *crowds, ascending);
    return (size_t)crowds[sample->queries / 2];
}

/* The center is the median of a few rows in each coordinate, which outliers do not move. */
dif_status dif_choose_center(dif_ctx *ctx, dif_index *index) {
    enum { ROWS = 7 };
    dif_rows *rows = index->rows;
    size_t n = rows->dimension;
    index->center_length = 0;
    if (index->norm == DIF_COSINE || rows->count < ROWS || 2 * (rows->entries / rows->count) <= n)
        return DIF_OK;
    DIF_SCRATCH(scratch);
    double *values = dif_take(ctx, &scratch, ROWS * n, sizeof *values);
    DIF_TRY(scratch.status);
    DIF_TRY(dif_reserve(ctx, &index->pool, &index->center, n));
    int32_t list[ROWS];
    double few[ROWS];
    spread_evenly(rows->count, ROWS, list);
    for (size_t r = 0; r < ROWS; r++)
        DIF_TRY(dif_rows_pack(ctx, rows, &list[r], 1, (dif_panel){values + r * n, n, 1}));
    for (size_t i = 0; i < n; i++) {
        for (size_t r = 0; r < ROWS; r++) few[r] = values[r * n + i];
        qsort(few, ROWS, sizeof *few, ascending);
        index->center[i] = few[ROWS / 2];
    }
    for (size_t r = 0; r < ROWS; r++) few[r] = dif_norm(ctx, values + r * n, index->center, n, 2);
    qsort(few, ROWS, sizeof *few, ascending);
    double length = dif_norm(ctx, index->center, NULL, n, 2);
    /* Subtracting a center below 1e290 cannot overflow. */
    if (length > OFFSET_RATIO * few[ROWS / 2] && length < 1e290) index->center_length = n;
    return DIF_OK;
}
