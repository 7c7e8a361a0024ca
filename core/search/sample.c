#include "core/filter/batch.h"
#include "core/search/bounds.h"
#include "core/simd/operations.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ROWS = 1024, FEWEST_ROWS = 32, ROWS_TAKEN_WHOLE = 256, MOST_VALUES = 1 << 22 };
static const double OUTLIER_RATIO = 1000; /* To the median length. */

typedef struct {
    const dif_index *index;
    dif_sample *sample;
    dif_lengths *lengths;
} sampling;

static dif_status fill(dif_ctx *ctx, void *job, const dif_slice *slice) {
    const sampling *run = job;
    dif_rows *rows = run->index->rows;
    double stride = (double)rows->count / (double)run->sample->count;
    int32_t list[DIF_LANES];
    for (int l = 0; l < slice->count; l++) {
        /* Shuffled, so that the first few are spread out too; jittered, against periodic data. */
        size_t stratum = (slice->first + l) * 2053 % run->sample->count;
        size_t jitter = (size_t)(floor(stride) * (1 + dif_noise(stratum)) / 2);
        list[l] = (int32_t)((size_t)(stride * (double)stratum) + jitter);
    }
    DIF_TRY(dif_rows_pack(ctx, rows, list, slice->count, slice->panel));
    dif_measure_raw(ctx, slice->panel, slice->count, run->lengths + slice->first);
    return DIF_OK;
}

static dif_status drain(dif_ctx *ctx, void *job, const dif_slice *slice) {
    const sampling *run = job;
    dif_weigh_panel(ctx, run->index, slice->panel, slice->count, run->lengths + slice->first);
    for (int l = 0; l < slice->count; l++)
        dif_panel_get(slice->panel, l,
                      run->sample->values + (slice->first + l) * slice->panel.rows);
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
    sampling run = {index, sample, dif_take(ctx, pool, sample->count, sizeof(dif_lengths))};
    DIF_TRY(pool->status);
    DIF_TRY(
        dif_filter_expect(ctx, index->filter, (double)index->rows->count / DIF_LANES, DIF_LANES));
    dif_batch batch = {.filter = index->filter,
                       .rows = n,
                       .count = sample->count,
                       .accuracy = DIF_SEARCH_ACCURACY,
                       .fill = fill,
                       .drain = drain,
                       .job = &run,
                       .needs_host = index->rows->absent > 0};
    DIF_TRY(dif_batch_run(ctx, &batch));
    drop_outliers(ctx, sample);

    double p = dif_index_is_euclidean(index) ? 2 : index->norm;
    if (p != 1 && p != 2) p = INFINITY; /* Close enough, and quick. */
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
