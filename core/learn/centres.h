/* centres.h: up to DIF_LANES cluster centres in one panel, and their distances to the points. */
#ifndef DIF_CENTRES_H
#define DIF_CENTRES_H

#include "core/learn/points.h"
#include "core/simd/dispatch.h"

/* Squared distances this close, relatively, count as equal, so that rounding decides nothing. */
static constexpr double DIF_CLUSTER_TIE = 1e-9;

typedef double dif_per_lane[DIF_LANES];

typedef struct {
    const dif_points *points;
    int count;
    /* Sums over each centre's members. For implicit points they are of the raw rows. */
    double *sums;                 /* Centre by centre. */
    dif_per_lane mass, raw_total; /* Of their masses, and of mass · raw length. */
    dif_per_lane turnover;        /* The raw lengths of all points that have come or gone. */
    bool has_changed;
    /* As of the last update. */
    dif_panel place, spare;
    dif_panel adjoint;               /* Hᵀ times `place`, for implicit points. */
    dif_per_lane length, raw_length; /* As in dif_lengths. */
    dif_per_lane drift;              /* How far that update moved each centre. */
} dif_centres;

double dif_centres_bytes(const dif_points *points);
[[nodiscard]] dif_status dif_centres_init(dif_ctx *ctx, dif_pool *pool, const dif_points *points,
                                          int count, dif_centres *out);

/* Removes all members. The centres stay where they are until the next update. */
void dif_centres_clear(dif_centres *centres);
/* Adds a point to a centre's members if `sign` is 1, or removes it if -1. */
[[nodiscard]] dif_status dif_centres_add(dif_ctx *ctx, dif_centres *centres, int lane,
                                         int32_t point, double sign);
/* Whether points far larger than the members have left, and with them the sums' digits. */
bool dif_centres_need_summing(const dif_centres *centres);
/* Moves each centre to the mean of its members; it must have one. */
[[nodiscard]] dif_status dif_centres_update(dif_ctx *ctx, dif_centres *centres);

/* The squared distances from each listed point to each centre; 0 if within rounding error, and
 * infinite in unused lanes. */
[[nodiscard]] dif_status dif_centres_measure(dif_ctx *ctx, const dif_centres *centres,
                                             const int32_t *list, size_t count, dif_per_lane *out);

typedef struct dif_centres_loops {
    /* out[j][l] = ‖row list[j] of `matrix` - panel[.., l]‖², for at least the first `used` lanes.
     */
    void (*squared_distances)(const double *matrix, const int32_t *list, size_t count,
                              dif_panel panel, int used, dif_per_lane *out);
    /* Makes squared[j][l] 0 if its root is within `rounding` times the raw lengths of point list[j]
     * and centre l, and infinite in the lanes past `used`. */
    void (*remove_noise)(const dif_lengths *lengths, const int32_t *list, size_t count,
                         double rounding, const double *centre_lengths, int used,
                         dif_per_lane *squared);
} dif_centres_loops;
DIF_DECLARE_LOOPS(centres);

#endif
