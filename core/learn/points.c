#include "core/learn/points.h"

#include "core/filter/batch.h"
#include "core/simd/operations.h"

/* An offset this many times the signals' spread is subtracted, since diffusing it loses digits. */
static constexpr double LARGE_OFFSET = 1e3;
#define TOO_LARGE "the length of a signal exceeds 1e308; scale the signals down"

static dif_digest digest_of_vector(const dif_ctx *ctx, const dif_vector *v) {
    size_t count = (size_t)v->count;
    uint64_t kind = v->index ? dif_hash(v->index, count * sizeof *v->index, v->type) : v->type;
    return dif_digest_of(ctx, v->values, count * dif_type_size(v->type), kind);
}

static dif_status merge_duplicates(dif_ctx *ctx, dif_points *points) {
    const dif_signal_set *signals = &points->signals;
    DIF_SCRATCH(scratch);
    dif_digest_map seen = {0};
    for (size_t s = 0; s < signals->count; s++) {
        dif_vector v;
        DIF_TRY(dif_poll_sometimes(ctx, s));
        DIF_TRY(dif_rows_get(ctx, signals->rows, signals->list[s], &v));
        if (dif_digest_map_is_full(&seen)) DIF_TRY(dif_digest_map_grow(ctx, &scratch, &seen));
        dif_digest digest = digest_of_vector(ctx, &v);
        dif_digest_slot *slot = dif_digest_find(&seen, digest);
        if (slot->digest.high == 0) {
            *slot = (dif_digest_slot){digest, .number = (double)seen.used++};
            points->row[points->count++] = signals->list[s];
            points->entries += v.count;
        }
        points->point_of_signal[s] = (int32_t)slot->number;
        points->mass[points->point_of_signal[s]]++;
    }
    return DIF_OK;
}

/* Of at most DIF_LANES values. */
static double median(const double *values, int count) {
    double sorted[DIF_LANES] = {0};
    for (int i = 0; i < count; i++) {
        int at = i;
        for (; at > 0 && sorted[at - 1] > values[i]; at--) sorted[at] = sorted[at - 1];
        sorted[at] = values[i];
    }
    return sorted[count / 2];
}

static void subtract_origin(const dif_ctx *ctx, const double *origin, dif_panel panel, int count) {
    double level[DIF_LANES] = {0};
    for (int l = 0; l < count; l++) level[l] = -1;
    dif_panels(ctx, panel.width)->raise_by(panel.rows, level, origin, panel.values);
}

/* The offset is each coordinate's median over a few rows, which outliers do not move. */
static dif_status find_origin(dif_ctx *ctx, dif_pool *pool, dif_points *points) {
    int count = (int)DIF_MIN(points->count, (size_t)DIF_LANES);
    int32_t list[DIF_LANES];
    double spread[DIF_LANES];
    DIF_SCRATCH(scratch);
    dif_panel sample = {dif_take(ctx, &scratch, points->dimension, DIF_LANES * sizeof(double)),
                        points->dimension, DIF_LANES};
    DIF_TRY(scratch.status);
    double *origin = dif_take(ctx, pool, points->dimension, sizeof *origin);
    DIF_TRY(pool->status);
    for (int l = 0; l < count; l++)
        list[l] = points->row[points->count * (size_t)l / (size_t)count];
    DIF_TRY(dif_rows_pack(ctx, points->signals.rows, list, count, sample));
    for (size_t i = 0; i < sample.rows; i++)
        origin[i] = median(sample.values + i * DIF_LANES, count);
    subtract_origin(ctx, origin, sample, count);
    dif_panel_norms(ctx, sample, count, 2, spread);
    if (dif_norm(ctx, origin, NULL, sample.rows, 2) > LARGE_OFFSET * median(spread, count)) {
        points->origin = origin;
    } else {
        dif_release(pool, origin);
    }
    return DIF_OK;
}

static dif_work dense_pass_work(const dif_points *points) {
    return dif_cost_flops(3.0 * DIF_LANES * (double)points->count * (double)points->dimension);
}

static dif_work implicit_pass_work(const dif_points *points) {
    return dif_cost_scalar(2 * points->entries);
}

dif_work dif_points_pass_work(const dif_points *points) {
    return dif_cost_scalar((double)points->count * DIF_LANES) +
           (points->dense ? dense_pass_work(points) : implicit_pass_work(points));
}

/* Implicit points cost two applications of the filter for each update of a panel of centres. */
static bool is_better_dense(dif_ctx *ctx, const dif_points *points, double passes, double updates) {
    dif_work filtering = 2 * dif_filter_work(points->signals.filter, points->dimension, DIF_LANES);
    double bytes = (double)points->count * (double)points->dimension * sizeof(double);
    return passes * dense_pass_work(points) <
               passes * implicit_pass_work(points) + updates * filtering &&
           dif_affordable(ctx, 2 * bytes);
}

static dif_status fill_rows(dif_ctx *ctx, void *job, const dif_slice *slice) {
    const dif_points *points = job;
    double raw[DIF_LANES];
    DIF_TRY(dif_rows_pack(ctx, points->signals.rows, points->row + slice->first, slice->count,
                          slice->panel));
    if (points->origin) subtract_origin(ctx, points->origin, slice->panel, slice->count);
    dif_panel_norms(ctx, slice->panel, slice->count, 2, raw);
    for (int l = 0; l < slice->count; l++) {
        points->lengths[slice->first + (size_t)l].raw = raw[l];
        if (!isfinite(raw[l])) return dif_fail(ctx, DIF_INVALID, TOO_LARGE);
    }
    return DIF_OK;
}

static dif_status keep_points(dif_ctx *ctx, void *job, const dif_slice *slice) {
    const dif_points *points = job;
    double diffused[DIF_LANES];
    dif_panel_norms(ctx, slice->panel, slice->count, 2, diffused);
    for (int l = 0; l < slice->count; l++) {
        size_t i = slice->first + (size_t)l;
        points->lengths[i].diffused = diffused[l];
        if (!isfinite(diffused[l])) return dif_fail(ctx, DIF_INVALID, TOO_LARGE);
        if (points->dense) dif_panel_get(slice->panel, l, points->dense + i * points->dimension);
    }
    return DIF_OK;
}

/* Each row costs only its own entries, however large the dimension. */
static dif_status measure_undiffused(dif_ctx *ctx, const dif_points *points) {
    DIF_SCRATCH(scratch);
    double *values = NULL;
    for (size_t i = 0; i < points->count; i++) {
        dif_vector row;
        DIF_TRY(dif_poll_sometimes(ctx, i));
        DIF_TRY(dif_rows_get(ctx, points->signals.rows, points->row[i], &row));
        DIF_TRY(dif_reserve(ctx, &scratch, &values, (size_t)row.count));
        dif_vectors(ctx)->convert(&row, DIF_FLOAT64, values);
        double raw = dif_norm(ctx, values, NULL, (size_t)row.count, 2);
        points->lengths[i] = (dif_lengths){fabs(points->signals.filter->at_zero) * raw, raw};
        if (!isfinite(points->lengths[i].diffused)) return dif_fail(ctx, DIF_INVALID, TOO_LARGE);
    }
    return DIF_OK;
}

static dif_status diffuse(dif_ctx *ctx, dif_points *points) {
    dif_filter *filter = points->signals.filter;
    dif_rows *rows = points->signals.rows;
    if (filter->is_scalar && !points->dense) return measure_undiffused(ctx, points);
    dif_batch batch = {.filter = filter,
                       .rows = points->dimension,
                       .count = points->count,
                       .accuracy = {0, DIF_ROUNDING},
                       .fill = fill_rows,
                       .drain = keep_points,
                       .job = points,
                       .extra_work = dif_cost_scalar((double)points->dimension),
                       .needs_host = rows->absent > 0};
    return dif_batch_run(ctx, &batch);
}

/* A power of two, so that scaling is exact. */
static double choose_scale(const dif_points *points) {
    double largest = 0;
    for (size_t i = 0; i < points->count; i++)
        largest = DIF_MAX(largest, points->lengths[i].diffused);
    if (largest > 0x1p300) return ldexp(1, 300 - ilogb(largest));
    return largest > 0 && largest < 0x1p-100 ? ldexp(1, DIF_MIN(-ilogb(largest), 1000)) : 1;
}

static dif_status apply_weights(dif_ctx *, void *job, size_t first, size_t end) {
    const dif_points *points = job;
    for (size_t i = first; i < end; i++) {
        dif_lengths *lengths = &points->lengths[i];
        double weight = points->signals.norm != DIF_COSINE ? points->scale
                        : dif_vanishes(*lengths)           ? 0
                                                           : 1 / lengths->diffused;
        points->weight[i] = weight;
        *lengths = (dif_lengths){weight * lengths->diffused, weight * lengths->raw};
        for (size_t c = 0; points->dense && weight != 1 && c < points->dimension; c++)
            points->dense[i * points->dimension + c] *= weight;
    }
    return DIF_OK;
}

dif_status dif_points_init(dif_ctx *ctx, dif_pool *pool, const dif_signal_set *signals,
                           double passes, double updates, dif_points *out) {
    size_t most = signals->count;
    *out = (dif_points){.signals = *signals, .dimension = signals->rows->dimension};
    out->point_of_signal = dif_take(ctx, pool, most, sizeof *out->point_of_signal);
    out->row = dif_take(ctx, pool, most, sizeof *out->row);
    out->mass = dif_take_zeroed(ctx, pool, most, sizeof *out->mass);
    out->weight = dif_take(ctx, pool, most, sizeof *out->weight);
    out->lengths = dif_take(ctx, pool, most, sizeof *out->lengths);
    DIF_TRY(pool->status);
    DIF_TRY(merge_duplicates(ctx, out));
    if (signals->norm != DIF_COSINE && out->count > 0) DIF_TRY(find_origin(ctx, pool, out));
    DIF_TRY(dif_filter_expect(ctx, signals->filter, (double)dif_chunks(out->count, DIF_LANES),
                              DIF_LANES));
    if (out->origin || is_better_dense(ctx, out, passes, updates))
        out->dense = dif_take(ctx, pool, out->count, out->dimension * sizeof(double));
    DIF_TRY(pool->status);
    if (!out->dense) {
        DIF_TRY(dif_filter_expect(ctx, signals->filter, 2 * updates, DIF_LANES));
        DIF_TRY(dif_filter_prepare(ctx, signals->filter, DIF_LANES));
        DIF_TRY(dif_filter_prepare(ctx, signals->filter, 1));
    }
    out->threads = out->dense || signals->rows->absent == 0 ? ctx->threads : 1;
    DIF_TRY(diffuse(ctx, out));
    out->scale = signals->norm == DIF_COSINE ? 1 : choose_scale(out);
    dif_work work = dif_cost_scalar((double)out->count * (double)(out->dense ? out->dimension : 1));
    return dif_parallel_ranges(ctx, out->count, 256, work, apply_weights, out);
}
