#include "core/simd/lanes.h"

static void gather(size_t rows, const double *x, const int32_t *order, const double *scale,
                   double *out) {
    for (size_t i = 0; i < rows; i++) {
        const lanes *from = (const lanes *)x + (order ? (size_t)order[i] : i);
        real factor = scale ? scale[i] : 1;
        EACH_PART(p) ((lanes *)out)[i].parts[p] = factor * from->parts[p];
    }
}

static void scale_lanes(size_t rows, const double *scale, double *x) {
    lanes factor = lanes_from(scale);
    for (size_t i = 0; i < rows; i++)
        EACH_PART(p) ((lanes *)x)[i].parts[p] *= factor.parts[p];
}

static void squares(size_t rows, const double *x, const double *weight, double *out) {
    part sum[PARTS] = {0};
    part other[PARTS] = {0}; /* The two take turns, which hides the latency of an addition. */
    for (size_t i = 0; i < rows; i++) {
        real factor = weight ? weight[i] : 1;
        EACH_PART(p) {
            part value = factor * ((const lanes *)x)[i].parts[p];
            part added = other[p] + value * value;
            other[p] = sum[p];
            sum[p] = added;
        }
    }
    EACH_PART(p) sum[p] += other[p];
    lanes_to(sum, out);
}

const dif_panel_kernels DIF_FOR_SHAPE(dif_panel) = {gather, scale_lanes, squares};
