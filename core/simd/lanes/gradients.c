#include "core/solve/gradients.h"
#include "core/simd/lanes.h"

/* Summing differences keeps the digits that diagonal * x - Σ w x would cancel. */
static void residual(const dif_gradient_state *state, size_t first, size_t end, double *sums) {
    const dif_gradients *gradients = state->gradients;
    const dif_matrix *matrix = &gradients->matrix;
    const lanes *x = (const lanes *)state->solution;
    real alpha = (real)gradients->system.alpha;
    (void)sums;
    for (size_t i = first; i < end; i++) {
        part flow[PARTS] = {0};
        for (int64_t e = matrix->start[i]; e < matrix->start[i + 1]; e++) {
            real weight = matrix->weight ? (real)matrix->weight[e] : 1;
            EACH_PART(k) flow[k] += weight * (x[i].parts[k] - x[matrix->column[e]].parts[k]);
        }
        EACH_PART(k) {
            part kept = (real)gradients->mass[i] * x[i].parts[k];
            part rhs = ((const lanes *)state->rhs)[i].parts[k];
            ((lanes *)state->residual)[i].parts[k] = rhs - kept - alpha * flow[k];
        }
    }
}

static void start(const dif_gradient_state *state, size_t first, size_t end, double *sums) {
    const double *diagonal = state->gradients->diagonal;
    part sum[PARTS] = {0};
    for (size_t i = first; i < end; i++) {
        double inverse = 1 / diagonal[i];
        double scaled[WIDTH];
        for (int l = 0; l < WIDTH; l++)
            scaled[l] = state->residual[i * WIDTH + l] * state->scale[l] * inverse;
        lanes z = lanes_from(scaled);
        EACH_PART(k) {
            ((lanes *)state->x)[i].parts[k] = (part){0};
            ((lanes *)state->z)[i].parts[k] = ((lanes *)state->p)[i].parts[k] = z.parts[k];
            sum[k] += (real)diagonal[i] * z.parts[k] * z.parts[k];
        }
    }
    lanes_to(sum, sums);
}

static void multiply(const dif_gradient_state *state, size_t first, size_t end, double *sums) {
    const dif_gradients gradients = *state->gradients;
    const lanes *p = state->p;
    lanes *q = state->q;
    part sum[PARTS] = {0};
    for (size_t i = first; i < end; i++) {
        part near[PARTS];
        sum_neighbors(&gradients.matrix, i, p, near);
        EACH_PART(k) {
            part product = p[i].parts[k] - (real)gradients.gain[i] * near[k];
            sum[k] += (real)gradients.diagonal[i] * p[i].parts[k] * product;
            q[i].parts[k] = product;
        }
    }
    lanes_to(sum, sums);
}

static void descend(const dif_gradient_state *state, size_t first, size_t end, double *sums) {
    const double *diagonal = state->gradients->diagonal;
    const lanes *q = state->q;
    lanes *z = state->z;
    lanes step = lanes_from(state->step);
    part sum[PARTS] = {0};
    for (size_t i = first; i < end; i++) {
        EACH_PART(k) {
            part left = z[i].parts[k] - step.parts[k] * q[i].parts[k];
            sum[k] += (real)diagonal[i] * left * left;
            z[i].parts[k] = left;
        }
    }
    lanes_to(sum, sums);
}

static void turn(const dif_gradient_state *state, size_t first, size_t end, double *sums) {
    const lanes *z = state->z;
    lanes *x = state->x;
    lanes *p = state->p;
    lanes step = lanes_from(state->step);
    lanes keep = lanes_from(state->turn);
    (void)sums;
    for (size_t i = first; i < end; i++) {
        EACH_PART(k) {
            part direction = p[i].parts[k];
            x[i].parts[k] += step.parts[k] * direction;
            p[i].parts[k] = z[i].parts[k] + keep.parts[k] * direction;
        }
    }
}

static void finish(const dif_gradient_state *state, size_t first, size_t end, double *sums) {
    double *restrict correction = state->residual;
    double *restrict solution = state->solution;
    double scale[WIDTH];
    memcpy(scale, state->scale, sizeof scale);
    (void)sums;
    for (size_t i = first; i < end; i++) {
        lanes x = ((const lanes *)state->x)[i];
        for (int l = 0; l < WIDTH; l++) {
            correction[i * WIDTH + l] = scale[l] * x.lane[l];
            solution[i * WIDTH + l] += scale[l] * x.lane[l];
        }
    }
}

const dif_gradient_kernels DIF_FOR_SHAPE(dif_gradients) = {residual, start, multiply,
                                                           descend,  turn,  finish};
