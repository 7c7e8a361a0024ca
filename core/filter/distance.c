#include "core/filter/distance.h"

#include "core/simd/operations.h"

/* How much a p-norm can exceed, or fall short of, the 2-norm. */
static double norm_gap(size_t rows, double p) {
    return p == 2 ? 1 : pow((double)DIF_MAX(rows, 1), fabs(1 / p - 0.5));
}

dif_status dif_diffuse(dif_ctx *ctx, dif_filter *filter, dif_panel x, double p, double tolerance) {
    dif_accuracy accuracy = {tolerance / norm_gap(x.rows, p), DIF_ROUNDING};
    return dif_filter_apply(ctx, filter, x, false, accuracy);
}

dif_status dif_diffused_init(dif_ctx *ctx, dif_filter *filter, dif_panel x, dif_diffused *out) {
    *out = (dif_diffused){x.values,
                          x.rows,
                          {.raw = dif_norm(ctx, x.values, NULL, x.rows, 2)},
                          dif_filter_is_repeatable(filter)};
    DIF_TRY(dif_diffuse(ctx, filter, x, 2, 0));
    out->lengths.diffused = dif_norm(ctx, x.values, NULL, x.rows, 2);
    return DIF_OK;
}

dif_status dif_apply_adjoint(dif_ctx *ctx, dif_filter *filter, dif_panel diffused, dif_pool *pool,
                             dif_panel *out) {
    size_t cells = diffused.rows * (size_t)diffused.width;
    DIF_TRY(dif_reserve(ctx, pool, &out->values, cells));
    *out = (dif_panel){out->values, diffused.rows, diffused.width};
    memcpy(out->values, diffused.values, cells * sizeof(double));
    return dif_filter_apply(ctx, filter, *out, true, (dif_accuracy){0, DIF_ROUNDING});
}

static double cosine_distance(const dif_ctx *ctx, const dif_diffused *r, const dif_diffused *s) {
    if (dif_vanishes(r->lengths) || dif_vanishes(s->lengths)) return 1;
    if (fabs(log10(r->lengths.diffused)) < 100 && fabs(log10(s->lengths.diffused)) < 100) {
        double dot = dif_dot(ctx, r->values, s->values, r->rows) /
                     (r->lengths.diffused * s->lengths.diffused);
        if (fabs(dot) < 0.999) return 1 - dot;
    }
    double chord = 0; /* Half its square is the distance, with no cancellation near 0. */
    for (size_t i = 0; i < r->rows; i++) {
        double gap = r->values[i] / r->lengths.diffused - s->values[i] / s->lengths.diffused;
        chord += gap * gap;
    }
    return DIF_MIN(chord / 2, 2);
}

bool dif_diffused_distance(const dif_ctx *ctx, const dif_diffused *r, const dif_diffused *s,
                           double norm, double tolerance, double *out) {
    if (norm == DIF_COSINE) {
        *out = cosine_distance(ctx, r, s);
        return true;
    }
    *out = dif_norm(ctx, r->values, s->values, r->rows, norm);
    double error = DIF_ROUNDING * (r->lengths.raw + s->lengths.raw);
    if (norm < 2) error *= sqrt((double)r->rows);
    return r == s || error <= tolerance * *out;
}
