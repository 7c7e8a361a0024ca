/* distance.h: distances between diffused signals. */
#ifndef DIF_DISTANCE_H
#define DIF_DISTANCE_H

#include "core/filter/filter.h"

#include <math.h>

/* x := Hx, accurate enough that its p-norm is within `tolerance`, relatively. */
[[nodiscard]] dif_status dif_diffuse(dif_ctx *ctx, dif_filter *filter, dif_panel x, double p,
                                     double tolerance);

typedef struct {
    double diffused, raw; /* ‖Hx‖₂ and ‖x‖₂ */
} dif_lengths;

/* Whether Hx is no larger than its rounding error. */
static inline bool dif_vanishes(dif_lengths lengths) {
    return !(lengths.diffused > DIF_MAX(DIF_ROUNDING * lengths.raw, 1e-300));
}

/* Sets `out` to HᵀHr, given the panel Hr. Its values grow in `pool`. */
[[nodiscard]] dif_status dif_apply_adjoint(dif_ctx *ctx, dif_filter *filter, dif_panel diffused,
                                           dif_pool *pool, dif_panel *out);

/* A Euclidean distance needs no solve of its own: d² = ‖Hr‖² + ‖Hs‖² - 2 (HᵀHr)·s. Sets d² and a
 * bound on its error; false if the terms overflow or vanish. */
static inline bool dif_squared_by_dot(dif_lengths r, dif_lengths s, double dot, double *squared,
                                      double *error) {
    double both = r.diffused + s.diffused;
    *squared = r.diffused * r.diffused + s.diffused * s.diffused - 2 * dot;
    *error = 2 * DIF_ROUNDING * both * DIF_MAX(r.raw + s.raw, both);
    return *error > 1e-280 && *error < 1e280 && isfinite(*squared);
}

typedef struct {
    double *values;
    size_t rows;
    dif_lengths lengths;
    bool is_repeatable; /* Diffusing it again would give the same bits. */
} dif_diffused;

/* Diffuses x in place as accurately as rounding allows, so that differences keep their digits. */
[[nodiscard]] dif_status dif_diffused_init(dif_ctx *ctx, dif_filter *filter, dif_panel x,
                                           dif_diffused *out);
/* The distance between two with as many rows. False if too many digits cancel to meet `tolerance`:
 * then diffuse the difference. */
bool dif_diffused_distance(const dif_ctx *ctx, const dif_diffused *r, const dif_diffused *s,
                           double norm, double tolerance, double *out);

#endif
