/* A single vector is taken ROWS rows at a time, so each function ends with a loop over the rest. */
#include "core/simd/lanes.h"

DIF_INLINE part weight_of(const double *weight, size_t i, int p) {
    return weight ? of_rows(weight, i, p) : filled_with(1);
}

DIF_INLINE part in_order(const double *x, const int32_t *order, size_t i, int p) {
#ifdef DIF_SHAPE_single
    return gathered(x, order + i * ROWS + (size_t)p * PART_CELLS);
#else
    return ((const lanes *)x)[order[i]].parts[p];
#endif
}

static void gather(size_t rows, const double *x, const int32_t *order, const double *scale,
                   double *out) {
    for (size_t i = 0; i < rows / ROWS; i++)
        EACH_PART(p) {
            part value = order ? in_order(x, order, i, p) : ((const lanes *)x)[i].parts[p];
            ((lanes *)out)[i].parts[p] = weight_of(scale, i, p) * value;
        }
    for (size_t i = rows - rows % ROWS; i < rows; i++)
        out[i] = (scale ? scale[i] : 1) * x[order ? (size_t)order[i] : i];
}

static void scale_lanes(size_t rows, const double *scale, double *x) {
    lanes factor = lanes_from(scale);
    for (size_t i = 0; i < rows / ROWS; i++)
        EACH_PART(p) ((lanes *)x)[i].parts[p] *= factor.parts[p];
    for (size_t i = rows - rows % ROWS; i < rows; i++) x[i] *= *scale;
}

DIF_INLINE void sum_powers(size_t rows, const double *x, const double *weight, bool squared,
                           double *out) {
    part sum[PARTS] = {0};
    part other[PARTS] = {0}; /* The two take turns, which hides the latency of an addition. */
    for (size_t i = 0; i < rows / ROWS; i++)
        EACH_PART(p) {
            part value = weight_of(weight, i, p) * ((const lanes *)x)[i].parts[p];
            part added = other[p] + (squared ? value : filled_with(1)) * value;
            other[p] = sum[p];
            sum[p] = added;
        }
    EACH_PART(p) sum[p] += other[p];
    lanes_to(sum, out);
    for (size_t i = rows - rows % ROWS; i < rows; i++) {
        double value = (weight ? weight[i] : 1) * x[i];
        *out += squared ? value * value : value;
    }
}

static void squares(size_t rows, const double *x, const double *weight, double *out) {
    sum_powers(rows, x, weight, true, out);
}

static void totals(size_t rows, const double *x, const double *weight, double *out) {
    sum_powers(rows, x, weight, false, out);
}

static void raise_by(size_t rows, const double *level, const double *weight, double *x) {
    lanes rise = lanes_from(level);
    for (size_t i = 0; i < rows / ROWS; i++)
        EACH_PART(p) ((lanes *)x)[i].parts[p] += weight_of(weight, i, p) * rise.parts[p];
    for (size_t i = rows - rows % ROWS; i < rows; i++) x[i] += (weight ? weight[i] : 1) * *level;
}

DIF_DEFINE_LOOPS(panel) = {gather, scale_lanes, squares, totals, raise_by};
