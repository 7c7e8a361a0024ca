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
    const dif_gradients gradients = *state->gradients;
    const dif_matrix *matrix = &gradients.matrix;
    lanes *z = state->z;
    part sum[PARTS] = {0};
    for (size_t i = first; i < end; i++) {
        double inverse = 1 / gradients.diagonal[i];
        double scaled[WIDTH];
        part near[PARTS];
        for (int l = 0; l < WIDTH; l++)
            scaled[l] = state->residual[i * WIDTH + l] * state->scale[l] * inverse;
        lanes own = lanes_from(scaled);
        sum_entries(matrix, matrix->start[i], matrix->middle[i], z, near);
        EACH_PART(k) {
            z[i].parts[k] = own.parts[k] + (real)gradients.gain[i] * near[k];
            ((lanes *)state->x)[i].parts[k] = ((lanes *)state->p)[i].parts[k] = (part){0};
            sum[k] += (real)gradients.diagonal[i] * z[i].parts[k] * z[i].parts[k];
        }
    }
    lanes_to(sum, sums);
}

static void aim(const dif_gradient_state *state, size_t first, size_t end, double *sums) {
    const dif_gradients gradients = *state->gradients;
    const dif_matrix *matrix = &gradients.matrix;
    const lanes *z = state->z;
    lanes *p = state->p;
    lanes *t = state->t;
    lanes turn = lanes_from(state->turn);
    part sum[PARTS] = {0};
    for (size_t i = end; i-- > first;) {
        part near[PARTS];
        sum_entries(matrix, matrix->middle[i], matrix->start[i + 1], t, near);
        EACH_PART(k) {
            part direction = z[i].parts[k] + turn.parts[k] * p[i].parts[k];
            part pulled = (real)gradients.gain[i] * near[k];
            p[i].parts[k] = direction;
            t[i].parts[k] = direction + pulled;
            sum[k] += (real)gradients.diagonal[i] * (direction + pulled) * (direction - pulled);
        }
    }
    lanes_to(sum, sums);
}

static void descend(const dif_gradient_state *state, size_t first, size_t end, double *sums) {
    const dif_gradients gradients = *state->gradients;
    const dif_matrix *matrix = &gradients.matrix;
    const lanes *p = state->p;
    lanes *x = state->x;
    lanes *z = state->z;
    lanes *t = state->t;
    lanes step = lanes_from(state->step);
    part sum[PARTS] = {0};
    for (size_t i = first; i < end; i++) {
        part near[PARTS];
        sum_entries(matrix, matrix->start[i], matrix->middle[i], t, near);
        EACH_PART(k) {
            part product = p[i].parts[k] + (real)gradients.gain[i] * near[k];
            part left = z[i].parts[k] - step.parts[k] * product;
            x[i].parts[k] += step.parts[k] * t[i].parts[k];
            t[i].parts[k] = product - t[i].parts[k];
            z[i].parts[k] = left;
            sum[k] += (real)gradients.diagonal[i] * left * left;
        }
    }
    lanes_to(sum, sums);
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

const dif_gradient_kernels DIF_FOR_SHAPE(dif_gradients) = {residual, start, aim, descend, finish};
