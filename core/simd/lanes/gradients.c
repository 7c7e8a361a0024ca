#include "core/solve/gradients.h"
#include "core/simd/entries.h"

/* Summing differences keeps the digits that diagonal * x - Σ w x would cancel. */
static void residual(const dif_gradient_state *state, size_t first, size_t end, double *sums) {
    const dif_gradients *gradients = state->gradients;
    const layout entries = LAYOUT_OF(gradients->matrix);
    const lanes *x = (const lanes *)state->correction;
    const double *mass = gradients->mass;
    lanes *out = (lanes *)state->residual;
    real alpha = (real)gradients->system.alpha;
    (void)sums;
    EACH_LANES(i, first, end) {
        part flow[PARTS];
        sum_differences(&gradients->matrix, &entries, i, x, flow);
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

DIF_INLINE sweep sweep_of(const dif_gradient_state *state) {
    const dif_gradients *gradients = state->gradients;
    return (sweep){LAYOUT_OF(gradients->matrix),
                   gradients->gain,
                   gradients->diagonal,
                   state->x,
                   state->z,
                   state->p,
                   state->t};
}

static void start(const dif_gradient_state *state, size_t first, size_t end, double *sums) {
    const sweep s = sweep_of(state);
    const double *restrict misfit = state->residual;
    double scale[WIDTH];
    part sum[PARTS] = {0};
    memcpy(scale, state->scale, sizeof scale);
    EACH_LANES(i, first, end) {
        lanes own;
        part near[PARTS];
        for (int l = 0; l < CELLS; l++)
            own.lane[l] = (real)(misfit[i * CELLS + l] * scale[l % WIDTH]);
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

static void aim(const dif_gradient_state *state, size_t first, size_t end, double *sums) {
    const sweep s = sweep_of(state);
    lanes turn = lanes_from(state->turn);
    part sum[PARTS] = {0};
    for (size_t i = (end + ROWS - 1) / ROWS; i-- > first / ROWS;) {
        part near[PARTS];
        part direction[PARTS];
        sum_entries(&s.entries, i, DIF_RIGHT, DIF_RIGHT, s.t, near);
        EACH_PART(k) {
            s.p[i].parts[k] = direction[k] = s.z[i].parts[k] + turn.parts[k] * s.p[i].parts[k];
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

static void descend(const dif_gradient_state *state, size_t first, size_t end, double *sums) {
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

static void finish(const dif_gradient_state *state, size_t first, size_t end, double *sums) {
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

const dif_gradient_kernels DIF_FOR_SHAPE(dif_gradients) = {residual, start, aim, descend, finish};
