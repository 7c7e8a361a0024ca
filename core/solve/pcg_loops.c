#include "core/graph/row_sums.h"
#include "core/solve/cycle.h"

/* Summing differences keeps the digits that diagonal * x - Σ w x would cancel. */
static void residual(const dif_cycle *cycle, size_t first, size_t end, dif_sums *) {
    const dif_level *level = cycle->level;
    const layout entries = LAYOUT_OF(level->matrix);
    const lanes *x = (const lanes *)cycle->correction;
    const double *mass = level->mass;
    lanes *out = (lanes *)cycle->residual;
    real alpha = (real)level->system.alpha;
    EACH_LANES(i, first, end) {
        part flow[PARTS];
        sum_differences(&level->matrix, &entries, i, x, flow);
        EACH_PART(k) {
            part kept = of_rows(mass, i, k) * x[i].parts[k];
            out[i].parts[k] = out[i].parts[k] - kept - alpha * flow[k];
        }
    }
}

/* What a sweep reads, copied so that its stores cannot be taken to change it. */
typedef struct {
    layout entries;
    const double *gain, *diagonal;
    lanes *x, *z, *p, *t;
    bool has_coarser;
} sweep;

DIF_INLINE sweep sweep_of(const dif_cycle *cycle) {
    const dif_level *level = cycle->level;
    return (sweep){LAYOUT_OF(level->matrix),
                   level->gain,
                   level->diagonal,
                   cycle->x,
                   cycle->z,
                   cycle->p,
                   cycle->t,
                   sizeof(real) == sizeof(double) && cycle->coarser};
}

DIF_INLINE void sum_side(const sweep *s, size_t i, int side, int order, const lanes *x, part *sum) {
    sum_entries(&s->entries, i, side, side, order, x, sum);
    add_within(&s->entries, i, side, x, sum);
}

static void start(const dif_cycle *cycle, size_t first, size_t end, dif_sums *sums) {
    const sweep s = sweep_of(cycle);
    const double *restrict unscaled = cycle->residual;
    double scale[WIDTH];
    part sum[PARTS] = {0};
    memcpy(scale, cycle->scale, sizeof scale);
    EACH_LANES(i, first, end) {
        lanes own;
        part near[PARTS];
        for (int l = 0; l < CELLS; l++)
            own.lane[l] = (real)(unscaled[i * CELLS + l] * scale[l % WIDTH]);
        sum_entries(&s.entries, i, DIF_LEFT, DIF_LEFT, FORWARDS, s.z, near);
        EACH_PART(k) {
            s.z[i].parts[k] =
                own.parts[k] / of_rows(s.diagonal, i, k) + of_rows(s.gain, i, k) * near[k];
        }
        sweep_within(&s.entries, i, DIF_LEFT, s.gain, s.z);
        EACH_PART(k) {
            sum[k] += of_rows(s.diagonal, i, k) * s.z[i].parts[k] * s.z[i].parts[k];
            s.x[i].parts[k] = s.p[i].parts[k] = (part){0};
        }
    }
    lanes_to(sum, sums->current);
}

static void update_direction(const dif_cycle *cycle, size_t first, size_t end, dif_sums *sums) {
    const sweep s = sweep_of(cycle);
    lanes beta = lanes_from(cycle->beta);
    part sum[PARTS] = {0};
    for (size_t i = (end + ROWS - 1) / ROWS; i-- > first / ROWS;) {
        part near[PARTS];
        part direction[PARTS];
        EACH_PART(k) direction[k] = s.z[i].parts[k] + beta.parts[k] * s.p[i].parts[k];
        if (s.has_coarser) { /* The rows that are still to come have c in t. */
            sum_side(&s, i, DIF_LEFT, BACKWARDS, s.t, near);
            EACH_PART(k) direction[k] += of_rows(s.gain, i, k) * near[k];
        }
        sum_entries(&s.entries, i, DIF_RIGHT, DIF_RIGHT, BACKWARDS, s.t, near);
        EACH_PART(k) {
            s.p[i].parts[k] = direction[k];
            s.t[i].parts[k] = direction[k] + of_rows(s.gain, i, k) * near[k];
        }
        sweep_within(&s.entries, i, DIF_RIGHT, s.gain, s.t);
        EACH_PART(k) {
            part t = s.t[i].parts[k];
            sum[k] += of_rows(s.diagonal, i, k) * t * (2 * direction[k] - t);
        }
    }
    lanes_to(sum, sums->current);
}

static void update_solution(const dif_cycle *cycle, size_t first, size_t end, dif_sums *sums) {
    const sweep s = sweep_of(cycle);
    lanes step = lanes_from(cycle->step);
    part crossed[PARTS] = {0};
    part sum[PARTS] = {0};
    EACH_LANES(i, first, end) {
        part near[PARTS];
        part t[PARTS];
        sum_entries(&s.entries, i, DIF_LEFT, DIF_LEFT, FORWARDS, s.t, near);
        EACH_PART(k) {
            t[k] = s.t[i].parts[k];
            s.x[i].parts[k] += step.parts[k] * t[k];
            s.t[i].parts[k] = s.p[i].parts[k] - t[k] + of_rows(s.gain, i, k) * near[k];
        }
        sweep_within(&s.entries, i, DIF_LEFT, s.gain, s.t);
        EACH_PART(k) {
            part left = s.z[i].parts[k] - step.parts[k] * (t[k] + s.t[i].parts[k]);
            if (s.has_coarser) crossed[k] += of_rows(s.diagonal, i, k) * left * s.z[i].parts[k];
            s.z[i].parts[k] = left;
            sum[k] += of_rows(s.diagonal, i, k) * left * left;
        }
    }
    lanes_to(crossed, sums->previous);
    lanes_to(sum, sums->current);
}

static void finish(const dif_cycle *cycle, size_t first, size_t end, dif_sums *) {
    double *restrict correction = cycle->correction;
    double *restrict solution = cycle->solution;
    double scale[WIDTH];
    memcpy(scale, cycle->scale, sizeof scale);
    EACH_LANES(i, first, end) {
        lanes x = ((const lanes *)cycle->x)[i];
        for (int l = 0; l < CELLS; l++) correction[i * CELLS + l] = scale[l % WIDTH] * x.lane[l];
        for (int l = 0; l < CELLS; l++) solution[i * CELLS + l] += scale[l % WIDTH] * x.lane[l];
    }
}

static void residual_of_sweep(const dif_cycle *cycle, size_t first, size_t end, dif_sums *) {
    const sweep s = sweep_of(cycle);
    real alpha = (real)cycle->level->system.alpha;
    EACH_LANES(i, first, end) {
        part near[PARTS];
        sum_side(&s, i, DIF_RIGHT, FORWARDS, s.z, near);
        EACH_PART(k) s.t[i].parts[k] = alpha * near[k];
    }
}

static void restrict_residual(const dif_cycle *cycle, size_t first, size_t end, dif_sums *) {
    const int32_t *first_member = cycle->level->first_member;
    const int32_t *members = cycle->level->members;
    const double *finer = cycle->finer->t;
    for (size_t row = first; row < end; row++) {
        double total[WIDTH] = {0};
        for (int32_t m = first_member[row]; m < first_member[row + 1]; m++)
            UNROLLED_FOR(int l = 0; l < WIDTH; l++)
                total[l] += finer[(size_t)members[m] * WIDTH + l];
        memcpy(cycle->residual + row * WIDTH, total, sizeof total);
    }
}

static void last_step(const dif_cycle *cycle, size_t first, size_t end, dif_sums *sums) {
    const sweep s = sweep_of(cycle);
    const lanes *current = (const lanes *)cycle->residual;
    const lanes *previous = (const lanes *)cycle->previous_residual;
    lanes step = lanes_from(cycle->step);
    part sum[PARTS] = {0};
    part crossed[PARTS] = {0};
    EACH_LANES(i, first, end)
    EACH_PART(k) {
        part x = s.x[i].parts[k] += step.parts[k] * s.t[i].parts[k];
        sum[k] += x * current[i].parts[k];
        crossed[k] += x * previous[i].parts[k];
    }
    lanes_to(sum, sums->current);
    lanes_to(crossed, sums->previous);
}

static void interpolate(const dif_cycle *cycle, size_t first, size_t end, dif_sums *) {
    const int32_t *aggregate_of = cycle->coarser->level->aggregate_of;
    const double *restrict coarse = cycle->coarser->x;
    double *restrict t = cycle->t;
    for (size_t row = first; row < end; row++)
        memcpy(t + row * WIDTH, coarse + (size_t)aggregate_of[row] * WIDTH, WIDTH * sizeof *t);
}

DIF_DEFINE_LOOPS(pcg) = {start,      update_direction,  update_solution,   finish,
                         residual,   residual_of_sweep, restrict_residual, last_step,
                         interpolate};
