#include "core/search/build.h"

#include "core/search/scan.h"
#include "core/simd/operations.h"

#include <math.h>

extern const dif_bounds dif_tree_bounds, dif_quantized_bounds;

/* In order of preference. The positions are part of the stored format. */
enum { BOUNDS_COUNT = 3, HAS_CENTER = 256 };
static const dif_bounds *const BOUNDS[BOUNDS_COUNT] = {&dif_tree_bounds, &dif_quantized_bounds,
                                                       &dif_scan_bounds};

enum {
    FEWEST_BOUNDED_ROWS = 64,
    ROWS_ALWAYS_SCANNED = 512,
    SETTLED_ROWS = 4096,     /* Bounds trained on this many are kept as the table grows. */
    SPARSE_RATIO = 16,       /* Rows with this many coordinates to each value are scanned. */
    VERY_SPARSE_RATIO = 128, /* The same without diffusion, in any norm. */
};

dif_status dif_index_new(dif_ctx *ctx, dif_pool *pool, dif_filter *filter, double norm,
                         dif_rows *rows, dif_index **out) {
    DIF_NEW(ctx, dif_index, index);
    index->filter = filter;
    index->norm = norm;
    index->rows = rows;
    index->bounds = &dif_scan_bounds;
    DIF_TRY(dif_subpool_new(ctx, &index->pool, &index->bounds_pool));
    *out = dif_adopt(pool, &index);
    return DIF_OK;
}

static void drop_bounds(dif_index *index) {
    dif_pool_free(index->bounds_pool);
    index->state = NULL;
    index->bounds = &dif_scan_bounds;
}

static bool are_sparse(const dif_rows *rows) {
    return rows->entries / DIF_MAX(rows->count, 1) * SPARSE_RATIO < rows->dimension;
}

static dif_status choose_bounds(dif_ctx *ctx, dif_index *index) {
    const dif_rows *rows = index->rows;
    size_t held = rows->entries / DIF_MAX(rows->count, 1);
    if (rows->count < FEWEST_BOUNDED_ROWS || rows->dimension == 0) return DIF_OK;
    DIF_TRY(dif_choose_center(ctx, index));
    if (index->filter->is_scalar && held * VERY_SPARSE_RATIO < rows->dimension) return DIF_OK;
    if (dif_index_is_euclidean(index) && (are_sparse(rows) || rows->count < ROWS_ALWAYS_SCANNED))
        return DIF_OK;
    DIF_SCRATCH(scratch);
    dif_sample sample;
    DIF_TRY(dif_sample_init(ctx, &scratch, index, &sample));
    for (size_t s = 0; s < BOUNDS_COUNT && BOUNDS[s]->train && !index->state; s++) {
        drop_bounds(index);
        DIF_TRY(BOUNDS[s]->train(ctx, index, &sample));
        if (index->state) index->bounds = BOUNDS[s];
    }
    return DIF_OK;
}

static dif_status add_to_bounds(dif_ctx *ctx, void *job, const dif_slice *slice) {
    dif_index *index = job;
    return index->bounds->add(ctx, index, index->covered + slice->first, slice->count,
                              slice->panel);
}

/* For a scan without diffusion, a row costs only its own entries, however large the dimension. */
static dif_status measure_undiffused(dif_ctx *ctx, dif_index *index) {
    DIF_SCRATCH(scratch);
    double *values = NULL;
    for (size_t row = index->covered; row < index->rows->count; row++) {
        dif_vector v;
        DIF_TRY(dif_poll_sometimes(ctx, row));
        DIF_TRY(dif_rows_get(ctx, index->rows, (int32_t)row, &v));
        DIF_TRY(dif_reserve(ctx, &scratch, &values, (size_t)v.count));
        dif_vectors(ctx)->convert(&v, DIF_FLOAT64, values);
        double raw = dif_norm(ctx, values, NULL, (size_t)v.count, 2);
        index->lengths[row] = (dif_lengths){fabs(index->filter->at_zero) * raw, raw};
    }
    return DIF_OK;
}

static dif_status add_rows(dif_ctx *ctx, dif_index *index) {
    const dif_bounds *bounds = index->bounds;
    DIF_TRY(dif_reserve(ctx, &index->pool, &index->lengths, index->rows->count));
    if (!bounds->add && index->filter->is_scalar && index->center_length == 0)
        return measure_undiffused(ctx, index);
    if (bounds->reserve) DIF_TRY(bounds->reserve(ctx, index));
    return dif_index_diffuse(ctx, index,
                             (dif_row_batch){NULL, index->rows->count - index->covered,
                                             index->lengths + index->covered,
                                             bounds->add ? add_to_bounds : NULL, index});
}

static dif_status add_all(dif_ctx *ctx, dif_index *index) {
    size_t count = index->rows->count;
    if (count > 2 * index->covered ||
        (index->trained_on < SETTLED_ROWS && count > 2 * index->trained_on)) {
        drop_bounds(index);
        index->covered = 0;
        index->noise = 0;
        index->trained_on = count;
        DIF_TRY(choose_bounds(ctx, index));
    }
    DIF_TRY(add_rows(ctx, index));
    return index->bounds->finish ? index->bounds->finish(ctx, index) : DIF_OK;
}

static void cover_all(dif_index *index) {
    for (; index->covered < index->rows->count; index->covered++) {
        dif_lengths lengths = index->lengths[index->covered];
        double noise = (DIF_ROUNDING * lengths.raw - DIF_RELATIVE_NOISE * lengths.diffused) *
                       dif_index_weight(index, lengths);
        if (isnan(noise)) noise = INFINITY;
        index->noise = DIF_MAX(index->noise, noise);
    }
}

dif_status dif_index_extend(dif_ctx *ctx, dif_index *index) {
    if (index->covered == index->rows->count) return DIF_OK;
    dif_status status = add_all(ctx, index);
    if (status == DIF_BUDGET) {
        drop_bounds(index);
        status = add_rows(ctx, index);
    }
    if (status == DIF_OK) cover_all(index);
    return status;
}

static dif_status serialize_center(dif_ctx *ctx, dif_index *index, dif_archive *archive) {
    uint64_t length = index->center_length;
    DIF_TRY(archive->move(ctx, archive, &length, sizeof length));
    if (length > index->rows->dimension || index->norm == DIF_COSINE) return dif_damaged_index(ctx);
    index->center_length = length;
    DIF_TRY(dif_reserve(ctx, &index->pool, &index->center, length));
    return archive->move(ctx, archive, index->center, length * sizeof *index->center);
}

dif_status dif_index_serialize(dif_ctx *ctx, dif_index *index, dif_archive *archive) {
    size_t count = index->rows->count;
    uint64_t header[2] = {0, index->trained_on};
    while (header[0] < BOUNDS_COUNT && BOUNDS[header[0]] != index->bounds) header[0]++;
    if (index->center_length > 0) header[0] |= HAS_CENTER;
    DIF_TRY(archive->move(ctx, archive, header, sizeof header));
    if (header[0] & HAS_CENTER) DIF_TRY(serialize_center(ctx, index, archive));
    header[0] &= ~(uint64_t)HAS_CENTER;
    if (header[0] >= BOUNDS_COUNT) return dif_damaged_index(ctx);
    index->bounds = BOUNDS[header[0]];
    index->trained_on = header[1];
    DIF_TRY(dif_reserve(ctx, &index->pool, &index->lengths, count));
    DIF_TRY(archive->move(ctx, archive, index->lengths, count * sizeof *index->lengths));
    if (index->bounds->serialize) DIF_TRY(index->bounds->serialize(ctx, index, archive));
    cover_all(index);
    return DIF_OK;
}

const char *dif_index_kind(const dif_index *index) {
    return index->bounds->name;
}

bool dif_index_scans_sparse_rows(const dif_index *index) {
    return index->bounds == &dif_scan_bounds && are_sparse(index->rows);
}
