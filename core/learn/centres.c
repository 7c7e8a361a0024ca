#include "core/learn/centres.h"

#include "core/simd/operations.h"

#include <float.h>

static const dif_accuracy FULL_ACCURACY = {0, DIF_ROUNDING};
static constexpr double MOST_TURNOVER = 100; /* Relative to the members' lengths. */
static constexpr double LOOSEST_TOLERANCE = 1e-8;

double dif_centres_bytes(const dif_points *points) {
    double panels = points->dense ? 3 : 4 + points->signals.filter->work_panels;
    return panels * (double)points->dimension * sizeof(dif_per_lane) + sizeof(dif_centres);
}

static dif_panel take_panel(dif_ctx *ctx, dif_pool *pool, size_t rows) {
    return (dif_panel){dif_take_zeroed(ctx, pool, rows, sizeof(dif_per_lane)), rows, DIF_LANES};
}

dif_status dif_centres_init(dif_ctx *ctx, dif_pool *pool, const dif_points *points, int count,
                            dif_centres *out) {
    *out = (dif_centres){.points = points, .count = count};
    out->sums = dif_take_zeroed(ctx, pool, points->dimension, (size_t)count * sizeof(double));
    out->place = take_panel(ctx, pool, points->dimension);
    out->spare = take_panel(ctx, pool, points->dimension);
    if (!points->dense) out->adjoint = take_panel(ctx, pool, points->dimension);
    return pool->status;
}

void dif_centres_clear(dif_centres *centres) {
    memset(centres->sums, 0, (size_t)centres->count * centres->points->dimension * sizeof(double));
    for (int l = 0; l < centres->count; l++)
        centres->mass[l] = centres->raw_total[l] = centres->turnover[l] = 0;
}

/* x += factor · the point's row, weighted but not diffused */
static dif_status add_raw(dif_ctx *ctx, const dif_points *points, int32_t point, double factor,
                          double *x) {
    dif_vector row;
    DIF_TRY(dif_rows_get(ctx, points->signals.rows, points->row[point], &row));
    dif_vectors(ctx)->add(&row, factor * points->weight[point],
                          (dif_panel){x, points->dimension, 1}, 0);
    return DIF_OK;
}

dif_status dif_centres_add(dif_ctx *ctx, dif_centres *centres, int lane, int32_t point,
                           double sign) {
    const dif_points *points = centres->points;
    double mass = sign * points->mass[point];
    double *sum = centres->sums + (size_t)lane * points->dimension;
    centres->mass[lane] += mass;
    centres->raw_total[lane] += mass * points->lengths[point].raw;
    centres->turnover[lane] += points->mass[point] * points->lengths[point].raw;
    centres->has_changed = true;
    if (!points->dense) return add_raw(ctx, points, point, mass, sum);
    dif_add(ctx, points->dense + (size_t)point * points->dimension, mass, sum, points->dimension);
    return DIF_OK;
}

bool dif_centres_need_summing(const dif_centres *centres) {
    for (int l = 0; l < centres->count; l++)
        if (centres->turnover[l] > MOST_TURNOVER * centres->raw_total[l]) return true;
    return false;
}

static void pack_means(const dif_ctx *ctx, const dif_centres *centres, dif_panel means) {
    dif_vector sums[DIF_LANES];
    dif_per_lane share = {0};
    for (int l = 0; l < centres->count; l++) {
        sums[l] = (dif_vector){centres->sums + (size_t)l * means.rows, NULL, (int32_t)means.rows,
                               DIF_FLOAT64};
        share[l] = 1 / centres->mass[l];
    }
    dif_vectors(ctx)->pack(sums, centres->count, means);
    dif_panels(ctx, DIF_LANES)->scale_lanes(means.rows, share, means.values);
}

dif_status dif_centres_update(dif_ctx *ctx, dif_centres *centres) {
    const dif_points *points = centres->points;
    dif_filter *filter = points->signals.filter;
    size_t cells = points->dimension * DIF_LANES;
    dif_panel old = centres->place;
    dif_panel moved = centres->spare;
    dif_per_lane squares;
    memset(centres->drift, 0, sizeof centres->drift);
    if (!centres->has_changed) return DIF_OK;
    centres->has_changed = false;
    pack_means(ctx, centres, moved);
    if (!points->dense) {
        DIF_TRY(dif_filter_apply(ctx, filter, moved, false, FULL_ACCURACY));
        memcpy(centres->adjoint.values, moved.values, cells * sizeof(double));
        DIF_TRY(dif_filter_apply(ctx, filter, centres->adjoint, true, FULL_ACCURACY));
    }
    for (size_t i = 0; i < cells; i++) old.values[i] -= moved.values[i];
    dif_panels(ctx, DIF_LANES)->squares(old.rows, old.values, NULL, centres->drift);
    dif_panels(ctx, DIF_LANES)->squares(moved.rows, moved.values, NULL, squares);
    for (int l = 0; l < centres->count; l++) {
        centres->drift[l] = sqrt(centres->drift[l]);
        centres->length[l] = sqrt(squares[l]);
        centres->raw_length[l] = centres->raw_total[l] / centres->mass[l];
    }
    centres->place = moved;
    centres->spare = old;
    return dif_poll(ctx);
}

/* One dot product with the raw row gives all the distances, unless too many digits cancel. Then
 * the point is diffused after all. */
static dif_status measure_implicit(dif_ctx *ctx, const dif_centres *centres, int32_t point,
                                   dif_per_lane *out) {
    const dif_points *points = centres->points;
    double tolerance = DIF_MIN(points->signals.tolerance, LOOSEST_TOLERANCE);
    bool is_accurate = true;
    dif_vector row;
    DIF_TRY(dif_rows_get(ctx, points->signals.rows, points->row[point], &row));
    dif_vectors(ctx)->dot(&row, centres->adjoint, *out);
    for (int l = 0; l < centres->count; l++) {
        double error = 0;
        dif_lengths centre = {centres->length[l], centres->raw_length[l]};
        is_accurate &= dif_squared_by_dot(points->lengths[point], centre,
                                          points->weight[point] * (*out)[l], &(*out)[l], &error) &&
                       error <= tolerance * (*out)[l];
    }
    if (is_accurate) return DIF_OK;
    DIF_SCRATCH(scratch);
    dif_panel x = {dif_take_zeroed(ctx, &scratch, points->dimension, sizeof(double)),
                   points->dimension, 1};
    DIF_TRY(scratch.status);
    DIF_TRY(add_raw(ctx, points, point, 1, x.values));
    DIF_TRY(dif_filter_apply(ctx, points->signals.filter, x, false, FULL_ACCURACY));
    DIF_LOOPS(ctx, centres)
        ->squared_distances(x.values, &(int32_t){0}, 1, centres->place, centres->count, out);
    return dif_poll(ctx);
}

dif_status dif_centres_measure(dif_ctx *ctx, const dif_centres *centres, const int32_t *list,
                               size_t count, dif_per_lane *out) {
    const dif_points *points = centres->points;
    double rounding = points->signals.filter->is_scalar ? 4 * DBL_EPSILON : DIF_ROUNDING;
    if (points->dense)
        DIF_LOOPS(ctx, centres)
            ->squared_distances(points->dense, list, count, centres->place, centres->count, out);
    for (size_t j = 0; !points->dense && j < count; j++)
        DIF_TRY(measure_implicit(ctx, centres, list[j], &out[j]));
    DIF_LOOPS(ctx, centres)
        ->remove_noise(points->lengths, list, count, rounding, centres->raw_length, centres->count,
                       out);
    return DIF_OK;
}
