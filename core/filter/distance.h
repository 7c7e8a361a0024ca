/* distance.h: distances between diffused signals. */
#ifndef DIF_DISTANCE_H
#define DIF_DISTANCE_H

#include "core/filter/filter.h"

/* x := Hx, accurate enough that its p-norm is within `tolerance`, relatively. */
DIF_NODISCARD dif_status dif_diffuse(dif_ctx *ctx, dif_filter *filter, dif_panel x, double p,
                                     double tolerance);

typedef struct {
    double *values;
    size_t rows;
    double length, raw_length; /* ‖Hx‖₂ and ‖x‖₂ */
} dif_diffused;

/* Diffuses x in place as accurately as rounding allows, so that differences keep their digits. */
DIF_NODISCARD dif_status dif_diffused_init(dif_ctx *ctx, dif_filter *filter, dif_panel x,
                                           dif_diffused *out);
/* The distance between two with as many rows. False if too many digits cancel to meet `tolerance`:
 * then diffuse the difference. */
bool dif_diffused_distance(const dif_ctx *ctx, const dif_diffused *r, const dif_diffused *s,
                           double norm, double tolerance, double *out);

#endif
