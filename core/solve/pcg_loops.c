#include "core/graph/row_sums.h"
#include "core/solve/pcg.h"

/* Summing differences keeps the digits that diagonal * x - Σ w x would cancel. */
static void residual(const dif_pcg_state *state, size_t first, size_t end, double *sums) {
    const dif_pcg *pcg = state->pcg;
    const layout entries = LAYOUT_OF(pcg->matrix);
    const lanes *x = (const lanes *)state->correction;
    const double *mass = pcg->mass;
    lanes *out = (lanes *)state->residual;
    real alpha = (real)pcg->system.alpha;
    (void)sums;
    EACH_LANES(i, first, end) {
        part flow[PARTS];
        sum_differences(&pcg->matrix, &entries, i, x, flow);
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
} sweep;

DIF_INLINE sweep sweep_of(const dif_pcg_state *state) {
    const dif_pcg *pcg = state->pcg;
    return (sweep){
        LAYOUT_OF(pcg->matrix), pcg->gain, pcg->diagonal, state->x, state->z, state->p, state->t};
}

static void start(const dif_pcg_state *state, size_t first, size_t end, double *sums) {
    const sweep s = sweep_of(state);
    const double *restrict unscaled = state->residual;
    double scale[WIDTH];
    part sum[PARTS] = {0};
    memcpy(scale, state->scale, sizeof scale);
    EACH_LANES(i, first, end) {
        lanes own;
        part near[PARTS];
        for (int l = 0; l < CELLS; l++)
            own.lane[l] = (real)(unscaled[i * CELLS + l] * scale[l % WIDTH]);
        sum_entries(&s.entries, i, DIF_LEFT, DIF_LEFT, s.z, near);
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
    lanes_to(sum, sums);
}

static void update_direction(const dif_pcg_state *state, size_t first, size_t end, double *sums) {
    const sweep s = sweep_of(state);
    lanes beta = lanes_from(state->beta);
    part sum[PARTS] = {0};
    for (size_t i = (end + ROWS - 1) / ROWS; i-- > first / ROWS;) {
        part near[PARTS];
        part direction[PARTS];
        sum_entries(&s.entries, i, DIF_RIGHT, DIF_RIGHT, s.t, near);
        EACH_PART(k) {
            s.p[i].parts[k] = direction[k] = s.z[i].parts[k] + beta.parts[k] * s.p[i].parts[k];
            s.t[i].parts[k] = direction[k] + of_rows(s.gain, i, k) * near[k];
        }
        sweep_within(&s.entries, i, DIF_RIGHT, s.gain, s.t);
        EACH_PART(k) {
            part t = s.t[i].parts[k];
            sum[k] += of_rows(s.diagonal, i, k) * t * (2 * direction[k] - t);
        }
    }
    lanes_to(sum, sums);
}

static void update_solution(const dif_pcg_state *state, size_t first, size_t end, double *sums) {
    const sweep s = sweep_of(state);
    lanes step = lanes_from(state->step);
    part sum[PARTS] = {0};
    EACH_LANES(i, first, end) {
        part near[PARTS];
        part t[PARTS];
        sum_entries(&s.entries, i, DIF_LEFT, DIF_LEFT, s.t, near);
        EACH_PART(k) {
            t[k] = s.t[i].parts[k];
            s.x[i].parts[k] += step.parts[k] * t[k];
            s.t[i].parts[k] = s.p[i].parts[k] - t[k] + of_rows(s.gain, i, k) * near[k];
        }
        sweep_within(&s.entries, i, DIF_LEFT, s.gain, s.t);
        EACH_PART(k) {
            part left = s.z[i].parts[k] - step.parts[k] * (t[k] + s.t[i].parts[k]);
            s.z[i].parts[k] = left;
            sum[k] += of_rows(s.diagonal, i, k) * left * left;
        }
    }
    lanes_to(sum, sums);
}

static void finish(const dif_pcg_state *state, size_t first, size_t end, double *sums) {
    double *restrict correction = state->correction;
    double *restrict solution = state->solution;
    double scale[WIDTH];
    memcpy(scale, state->scale, sizeof scale);
    (void)sums;
    EACH_LANES(i, first, end) {
        lanes x = ((const lanes *)state->x)[i];
        for (int l = 0; l < CELLS; l++) correction[i * CELLS + l] = scale[l % WIDTH] * x.lane[l];
        for (int l = 0; l < CELLS; l++) solution[i * CELLS + l] += scale[l % WIDTH] * x.lane[l];
    }
}

DIF_DEFINE_LOOPS(pcg) = {residual, start, update_direction, update_solution, finish};
