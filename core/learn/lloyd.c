/* Each round gives every point to its nearest centre, and moves every centre to its points' mean.
 *
 * Most distances need not be measured again. Each point keeps an upper bound on the distance to its
 * own centre, and for each panel a lower bound on the distances to the other centres in it. When
 * centres move, the bounds loosen by as much, and a panel is measured only if its lower bound falls
 * below the upper one (Ding et al., Yinyang k-means, 2015). */
#include "core/learn/lloyd.h"

#include "core/base/parallel.h"
#include "core/learn/centres.h"

enum { MOST_ROUNDS = 300, CHUNK = 256, NOWHERE = -1 };

typedef struct {
    const dif_points *points;
    size_t k, panels;
    dif_centres *centres; /* Centre c is lane c % DIF_LANES of panel c / DIF_LANES. */
    int32_t *nearest;
    int32_t *summed_in; /* The centre whose sums include the point. */
    double *upper;
    double *lower;       /* Point by point, one for each panel. */
    double *own_drift;   /* By centre: how far it last moved, */
    double *mates_drift; /* and the most that another in its panel did. */
    double *panel_drift; /* By panel: the most that any centre did. */
} lloyd;

double dif_lloyd_bytes(const dif_points *points, size_t k) {
    double panels = (double)dif_chunks(k, DIF_LANES);
    return panels * dif_centres_bytes(points) +
           (3 + panels) * (double)points->count * sizeof(double);
}

static void forget_bounds(const lloyd *run, size_t point) {
    run->upper[point] = INFINITY;
    for (size_t p = 0; p < run->panels; p++) run->lower[point * run->panels + p] = -1;
}

/* False if another centre may now be nearer. */
static bool loosen_bounds(const lloyd *run, size_t point) {
    size_t own = (size_t)run->nearest[point];
    double *lower = run->lower + point * run->panels;
    double upper = run->upper[point] += run->own_drift[own];
    bool is_settled = true;
    for (size_t p = 0; p < run->panels; p++) {
        lower[p] -= p == own / DIF_LANES ? run->mates_drift[own] : run->panel_drift[p];
        is_settled &= lower[p] >= upper;
    }
    return is_settled;
}

/* Lanes past `used` must be infinite. */
static inline double least_of(const dif_per_lane values, int used) {
    double least[4] = {values[0], values[1], values[2], values[3]};
    for (int l = 4; l < used; l += 4)
        for (int i = 0; i < 4; i++) least[i] = DIF_MIN(least[i], values[l + i]);
    return DIF_MIN(DIF_MIN(least[0], least[2]), DIF_MIN(least[1], least[3]));
}

/* Gives the point to the first centre of the panel that is at `least`, and strikes that one out. */
static void move_to_nearest(const lloyd *run, size_t point, size_t panel, double least,
                            dif_per_lane squared) {
    int lane = 0;
    for (int l = run->centres[panel].count; l-- > 0;)
        lane = squared[l] <= least * (1 + DIF_CLUSTER_TIE) ? l : lane;
    double *old_lower = run->lower + point * run->panels + (size_t)run->nearest[point] / DIF_LANES;
    *old_lower = DIF_MIN(*old_lower, run->upper[point]);
    run->nearest[point] = (int32_t)(panel * DIF_LANES) + lane;
    run->upper[point] = sqrt(squared[lane]);
    squared[lane] = INFINITY;
}

/* A point's own panel must be measured before the others. In a tie the point stays. Each step is a
 * loop of its own, so that the processor overlaps the points. */
static dif_status measure_panel(dif_ctx *ctx, const lloyd *run, size_t panel, const int32_t *list,
                                size_t count) {
    int used = run->centres[panel].count;
    double *lower = run->lower + panel;
    dif_per_lane squared[CHUNK];
    double least[CHUNK];
    size_t moving[CHUNK];
    size_t movers = 0;
    DIF_TRY(dif_centres_measure(ctx, &run->centres[panel], list, count, squared));
    for (size_t j = 0; j < count; j++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.ArraySubscript): `count` are set. */
        size_t own = (size_t)run->nearest[list[j]];
        if (own / DIF_LANES != panel) continue;
        run->upper[list[j]] = sqrt(squared[j][own % DIF_LANES]);
        squared[j][own % DIF_LANES] = INFINITY;
    }
    for (size_t j = 0; j < count; j++) {
        double upper = run->upper[list[j]];
        least[j] = least_of(squared[j], used);
        bool moves = least[j] < upper * upper * (1 - 2 * DIF_CLUSTER_TIE);
        lower[(size_t)list[j] * run->panels] = sqrt(least[j]);
        moving[movers] = j;
        movers += moves;
    }
    for (size_t m = 0; m < movers; m++) {
        size_t j = moving[m];
        lower[(size_t)list[j] * run->panels] = INFINITY;
        move_to_nearest(run, (size_t)list[j], panel, least[j], squared[j]);
    }
    for (size_t m = 0; m < movers; m++) {
        double *bound = lower + (size_t)list[moving[m]] * run->panels;
        double next = sqrt(least_of(squared[moving[m]], used));
        *bound = DIF_MIN(*bound, next);
    }
    return panel % 16 == 15 ? dif_poll(ctx) : DIF_OK;
}

static dif_status assign_chunk(dif_ctx *ctx, dif_worker *, void *job, size_t chunk) {
    const lloyd *run = job;
    int32_t unsettled[CHUNK];
    size_t own_panel[CHUNK];
    int32_t list[CHUNK] = {};
    size_t count = 0;
    for (size_t i = chunk * CHUNK; i < DIF_MIN((chunk + 1) * CHUNK, run->points->count); i++) {
        unsettled[count] = (int32_t)i;
        own_panel[count] = (size_t)run->nearest[i] / DIF_LANES;
        count += !loosen_bounds(run, i);
    }
    for (size_t turn = 0; turn < 2 * run->panels; turn++) {
        bool takes_own_panels = turn < run->panels;
        size_t panel = takes_own_panels ? turn : turn - run->panels;
        size_t listed = 0;
        for (size_t j = 0; j < count; j++) {
            size_t i = (size_t)unsettled[j];
            list[listed] = unsettled[j];
            listed += takes_own_panels ? own_panel[j] == panel
                                       : own_panel[j] != panel &&
                                             run->lower[i * run->panels + panel] < run->upper[i];
        }
        if (listed > 0) DIF_TRY(measure_panel(ctx, run, panel, list, listed));
    }
    return DIF_OK;
}

static dif_status assign_points(dif_ctx *ctx, lloyd *run) {
    const dif_points *points = run->points;
    dif_work work = dif_points_pass_work(points) * (double)run->panels;
    return dif_parallel_on(ctx, points->threads, dif_chunks(points->count, CHUNK),
                           dif_without_progress(work), assign_chunk, run);
}

static double mass_of(const lloyd *run, size_t centre) {
    return run->centres[centre / DIF_LANES].mass[centre % DIF_LANES];
}

static dif_status add_to(dif_ctx *ctx, const lloyd *run, int32_t centre, size_t point,
                         double sign) {
    return dif_centres_add(ctx, &run->centres[centre / DIF_LANES], centre % DIF_LANES,
                           (int32_t)point, sign);
}

/* Brings the sums into line with `nearest`, in the order of the points whatever the threads. */
static dif_status move_members(dif_ctx *ctx, const lloyd *run, size_t *moved) {
    for (size_t i = 0; i < run->points->count; i++) {
        if (run->summed_in[i] == run->nearest[i]) continue;
        if (run->summed_in[i] != NOWHERE) DIF_TRY(add_to(ctx, run, run->summed_in[i], i, -1));
        DIF_TRY(add_to(ctx, run, run->nearest[i], i, 1));
        run->summed_in[i] = run->nearest[i];
        if (++*moved % CHUNK == 0) DIF_TRY(dif_poll(ctx));
    }
    return DIF_OK;
}

static void clear_members(const lloyd *run) {
    for (size_t p = 0; p < run->panels; p++) dif_centres_clear(&run->centres[p]);
    for (size_t i = 0; i < run->points->count; i++) run->summed_in[i] = NOWHERE;
}

/* An empty cluster gets the point with the largest upper bound, of those that are not alone. */
static dif_status refill(dif_ctx *ctx, const lloyd *run, size_t centre, size_t *moved) {
    double farthest = -1;
    size_t found = 0;
    for (size_t i = 0; i < run->points->count; i++) {
        if (run->upper[i] <= farthest * (1 + DIF_CLUSTER_TIE) ||
            mass_of(run, (size_t)run->nearest[i]) == run->points->mass[i])
            continue;
        farthest = run->upper[i];
        found = i;
    }
    run->nearest[found] = (int32_t)centre;
    forget_bounds(run, found);
    return move_members(ctx, run, moved);
}

static dif_status update_members(dif_ctx *ctx, const lloyd *run, size_t *moved) {
    DIF_TRY(move_members(ctx, run, moved));
    for (size_t c = 0; c < run->k; c++)
        if (mass_of(run, c) == 0) DIF_TRY(refill(ctx, run, c, moved));
    for (size_t p = 0; p < run->panels; p++) {
        if (!dif_centres_need_summing(&run->centres[p])) continue;
        clear_members(run);
        return move_members(ctx, run, moved);
    }
    return DIF_OK;
}

/* `gain` is how much this lowers the inertia. */
static dif_status move_centres(dif_ctx *ctx, const lloyd *run, double *gain) {
    *gain = 0;
    for (size_t p = 0; p < run->panels; p++) {
        dif_centres *panel = &run->centres[p];
        double most = 0;
        double second = 0;
        double *drift = run->own_drift + p * DIF_LANES;
        DIF_TRY(dif_centres_update(ctx, panel));
        for (int l = 0; l < panel->count; l++) {
            /* Rounded up, so that the bounds hold when a large drift cancels a large distance. */
            drift[l] = panel->drift[l] * (1 + DIF_CLUSTER_TIE);
            second = DIF_MAX(second, DIF_MIN(most, drift[l]));
            most = DIF_MAX(most, drift[l]);
            *gain += panel->mass[l] * drift[l] * drift[l];
        }
        for (int l = 0; l < panel->count; l++)
            run->mates_drift[p * DIF_LANES + (size_t)l] = drift[l] == most ? second : most;
        run->panel_drift[p] = most;
    }
    return DIF_OK;
}

/* Exact just after all points have been measured, and otherwise an upper bound. */
static double inertia(const lloyd *run) {
    double sum = 0;
    for (size_t i = 0; i < run->points->count; i++)
        sum += run->points->mass[i] * run->upper[i] * run->upper[i];
    return sum;
}

static dif_status start(dif_ctx *ctx, dif_pool *pool, lloyd *run, const int32_t *seeds) {
    size_t n = run->points->count;
    run->centres = dif_take(ctx, pool, run->panels, sizeof *run->centres);
    run->nearest = dif_take_zeroed(ctx, pool, n, sizeof *run->nearest);
    run->summed_in = dif_take(ctx, pool, n, sizeof *run->summed_in);
    run->upper = dif_take(ctx, pool, n, sizeof *run->upper);
    run->lower = dif_take(ctx, pool, n, run->panels * sizeof *run->lower);
    run->own_drift = dif_take(ctx, pool, run->k, sizeof *run->own_drift);
    run->mates_drift = dif_take(ctx, pool, run->k, sizeof *run->mates_drift);
    run->panel_drift = dif_take(ctx, pool, run->panels, sizeof *run->panel_drift);
    DIF_TRY(pool->status);
    for (size_t p = 0; p < run->panels; p++) {
        int count = (int)DIF_MIN(run->k - p * DIF_LANES, (size_t)DIF_LANES);
        DIF_TRY(dif_centres_init(ctx, pool, run->points, count, &run->centres[p]));
    }
    for (size_t c = 0; c < run->k; c++) DIF_TRY(add_to(ctx, run, (int32_t)c, (size_t)seeds[c], 1));
    DIF_TRY(move_centres(ctx, run, &(double){0}));
    clear_members(run);
    for (size_t i = 0; i < n; i++) forget_bounds(run, i);
    return DIF_OK;
}

dif_status dif_lloyd(dif_ctx *ctx, dif_pool *pool, const dif_points *points, const int32_t *seeds,
                     size_t k, double least_gain, dif_partition *out) {
    lloyd run = {.points = points, .k = k, .panels = dif_chunks(k, DIF_LANES)};
    DIF_TRY(start(ctx, pool, &run, seeds));
    for (int round = 0; round < MOST_ROUNDS; round++) {
        size_t moved = 0;
        double gain = 0;
        DIF_TRY(assign_points(ctx, &run));
        double enough = least_gain > 0 ? least_gain * inertia(&run) : 0;
        DIF_TRY(update_members(ctx, &run, &moved));
        DIF_TRY(move_centres(ctx, &run, &gain));
        if (moved == 0 || gain < enough) break;
    }
    /* Without bounds every distance is measured, and the new bounds are exact. */
    for (size_t i = 0; i < points->count; i++) forget_bounds(&run, i);
    DIF_TRY(assign_points(ctx, &run));
    for (size_t i = 0; i < points->count; i++) {
        double least = INFINITY;
        for (size_t p = 0; p < run.panels; p++)
            least = DIF_MIN(least, run.lower[i * run.panels + p]);
        run.lower[i] = least;
    }
    *out = (dif_partition){run.nearest, run.upper, run.lower, inertia(&run)};
    return DIF_OK;
}
