#include "core/eigen/subspace.h"
#include "core/simd/lanes.h"

/* How many rows of sums fit in registers at once. */
enum { HELD = (VEC_BYTES == 64 ? 16 : 8) / PARTS };

static void inner(size_t rows, const double *weight, const double *x, const double *y, double *tile,
                  size_t stride) {
    for (size_t first = 0; first < DIF_LANES; first += HELD) {
        part sum[HELD][PARTS] = {0};
        for (size_t r = 0; r < rows; r++) {
            EACH_PART(p) {
                part weighted = weight[r] * ((const lanes *)x)[r].parts[p];
                UNROLLED_FOR(int h = 0; h < HELD; h++)
                    sum[h][p] += y[r * DIF_LANES + first + h] * weighted;
            }
        }
        UNROLLED_FOR(int h = 0; h < HELD; h++)
            EACH_PART(p) ((lanes *)(tile + (first + h) * stride))->parts[p] += sum[h][p];
    }
}

static void combine(size_t rows, const double *x, const double *tile, size_t stride, double *y) {
    for (size_t first = 0; first < rows; first += HELD) {
        part sum[HELD][PARTS];
        UNROLLED_FOR(int h = 0; h < HELD; h++)
            EACH_PART(p) sum[h][p] = ((lanes *)y)[first + h].parts[p];
        for (size_t l = 0; l < DIF_LANES; l++) {
            EACH_PART(p) {
                part coefficients = ((const lanes *)(tile + l * stride))->parts[p];
                UNROLLED_FOR(int h = 0; h < HELD; h++)
                    sum[h][p] += x[(first + h) * DIF_LANES + l] * coefficients;
            }
        }
        UNROLLED_FOR(int h = 0; h < HELD; h++)
            EACH_PART(p) ((lanes *)y)[first + h].parts[p] = sum[h][p];
    }
}

DIF_DEFINE_LOOPS(tile) = {inner, combine};
