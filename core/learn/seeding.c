/* Each next seed is the best of a few points, drawn in proportion to their squared distance from
 * the nearest seed so far. The best one leaves the least sum of those squares, the potential. */
#include "core/learn/seeding.h"

#include "core/base/digest.h"
#include "core/base/parallel.h"
#include "core/learn/centres.h"

enum { TOGETHER = DIF_STARTS_SEEDED_TOGETHER, TRIALS = DIF_LANES / TOGETHER, CHUNK = 64 };

typedef struct {
    const dif_points *points;
    size_t k, starts;
    uint64_t seed;
    int32_t *seeds;
    /* Lane l holds trial l % TRIALS of start first_start + l / TRIALS. */
    size_t first_start, step;
    dif_centres trials;
    int32_t drawn[DIF_LANES];
    int chosen[TOGETHER];    /* Each start's best lane at the last step. */
    dif_per_lane *nearest;   /* By point: the squared distance to the nearest seed or that trial. */
    dif_per_lane *potential; /* By chunk of points. */
} seeding;

static dif_status measure_chunk(dif_ctx *ctx, dif_worker *, void *job, size_t chunk) {
    const seeding *run = job;
    size_t first = chunk * CHUNK;
    size_t count = DIF_MIN((size_t)CHUNK, run->points->count - first);
    int32_t list[CHUNK] = {0};
    dif_per_lane squared[CHUNK];
    dif_per_lane potential = {0};
    for (size_t j = 0; j < count; j++) list[j] = (int32_t)(first + j);
    DIF_TRY(dif_centres_measure(ctx, &run->trials, list, count, squared));
    for (size_t j = 0; j < count; j++) {
        double *nearest = run->nearest[first + j];
        double mass = run->points->mass[first + j];
        for (int s = 0; s < run->trials.count / TRIALS; s++) {
            double before = run->step > 0 ? nearest[run->chosen[s]] : INFINITY;
            for (int l = s * TRIALS; l < (s + 1) * TRIALS; l++) {
                nearest[l] = DIF_MIN(before, squared[j][l]);
                potential[l] += mass * nearest[l];
            }
        }
    }
    memcpy(run->potential[chunk], potential, sizeof potential);
    return DIF_OK;
}

static double total_potential(const seeding *run, int lane) {
    double total = 0;
    for (size_t c = 0; c < dif_chunks(run->points->count, CHUNK); c++)
        total += run->potential[c][lane];
    return total;
}

/* Uniform in [0, 1). At the first step all trials are the same. */
static double random_share(const seeding *run, int lane) {
    uint64_t which[] = {run->first_start + (size_t)lane / TRIALS, run->step,
                        run->step > 0 ? lane % TRIALS : 0};
    return (double)(dif_hash(which, sizeof which, run->seed) >> 11) * 0x1p-53;
}

/* The point at which the running sum of the potential in `lane` passes `target`. */
static int32_t point_at(const seeding *run, int lane, double target) {
    size_t chunk = 0;
    for (size_t c = 0; c < dif_chunks(run->points->count, CHUNK) && target >= 0; c++) {
        if (run->potential[c][lane] > 0) chunk = c;
        target -= run->potential[c][lane];
    }
    target += run->potential[chunk][lane];
    size_t found = 0;
    for (size_t i = chunk * CHUNK; i < DIF_MIN((chunk + 1) * CHUNK, run->points->count); i++) {
        if (run->nearest[i][lane] == 0) continue;
        found = i;
        target -= run->points->mass[i] * run->nearest[i][lane];
        if (target < 0) break;
    }
    return (int32_t)found;
}

static dif_status draw_trials(dif_ctx *ctx, seeding *run) {
    const dif_points *points = run->points;
    dif_centres_clear(&run->trials);
    for (int l = 0; l < run->trials.count; l++) {
        double share = random_share(run, l);
        if (run->step == 0) {
            run->drawn[l] =
                points->point_of_signal[(size_t)(share * (double)points->signals.count)];
        } else {
            int from = run->chosen[l / TRIALS];
            double total = total_potential(run, from);
            if (total == 0) return dif_too_few_rows(ctx, run->k, run->step);
            run->drawn[l] = point_at(run, from, share * total);
        }
        DIF_TRY(dif_centres_add(ctx, &run->trials, l, run->drawn[l], 1));
    }
    return dif_centres_update(ctx, &run->trials);
}

static void keep_best_trials(seeding *run) {
    for (int s = 0; s < run->trials.count / TRIALS; s++) {
        double least = INFINITY;
        for (int l = s * TRIALS; l < (s + 1) * TRIALS; l++) {
            double total = total_potential(run, l);
            if (total >= least * (1 - DIF_CLUSTER_TIE)) continue;
            least = total;
            run->chosen[s] = l;
        }
        run->seeds[(run->first_start + (size_t)s) * run->k + run->step] =
            run->drawn[run->chosen[s]];
    }
}

static dif_status take_step(dif_ctx *ctx, void *job, size_t number) {
    seeding *run = job;
    const dif_points *points = run->points;
    run->first_start = number / run->k * TOGETHER;
    run->step = number % run->k;
    run->trials.count = TRIALS * (int)DIF_MIN(run->starts - run->first_start, (size_t)TOGETHER);
    DIF_TRY(draw_trials(ctx, run));
    DIF_TRY(dif_parallel_on(ctx, points->threads, dif_chunks(points->count, CHUNK),
                            dif_points_pass_work(points), measure_chunk, run));
    keep_best_trials(run);
    return DIF_OK;
}

dif_status dif_choose_seeds(dif_ctx *ctx, const dif_points *points, size_t k, size_t starts,
                            uint64_t seed, int32_t *out) {
    DIF_SCRATCH(scratch);
    seeding run = {.points = points, .k = k, .starts = starts, .seed = seed};
    run.seeds = out;
    run.nearest = dif_take(ctx, &scratch, points->count, sizeof *run.nearest);
    run.potential =
        dif_take(ctx, &scratch, dif_chunks(points->count, CHUNK), sizeof *run.potential);
    DIF_TRY(dif_centres_init(ctx, &scratch, points, DIF_LANES, &run.trials));
    return dif_in_stages(ctx, dif_chunks(starts, TOGETHER) * k, take_step, &run);
}
