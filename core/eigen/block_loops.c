#define DIF_SHAPE_block 1 /* The only shape that this file has. */
#include "core/eigen/lanczos.h"
#include "core/simd/lanes.h"

enum { AHEAD = 256 }; /* Values to prefetch by: a basis streams from main memory. */

static void inner(size_t rows, const double *x, const double *y, dif_block_matrix *sum) {
    part turns[2][WIDTH][PARTS] = {0}; /* Two rows at a time hide the latency of an addition. */
    for (size_t r = 0; r < rows; r += 2) {
        __builtin_prefetch(x + r * WIDTH + AHEAD);
        UNROLLED_FOR(size_t t = 0; t < 2; t++)
            UNROLLED_FOR(int a = 0; a < WIDTH; a++)
                EACH_PART(p)
                    turns[t][a][p] += x[(r + t) * WIDTH + a] * ((const lanes *)y)[r + t].parts[p];
    }
    UNROLLED_FOR(int a = 0; a < WIDTH; a++)
        EACH_PART(p) ((lanes *)sum->at[a])->parts[p] += turns[0][a][p] + turns[1][a][p];
}

static void combine(size_t rows, const double *x, const dif_block_matrix *by, bool adds,
                    double *y) {
    lanes factor[WIDTH];
    memcpy(factor, by, sizeof factor);
    for (size_t r = 0; r < rows; r++) {
        part sum[PARTS];
        __builtin_prefetch(x + r * WIDTH + AHEAD);
        EACH_PART(p) sum[p] = adds ? ((lanes *)y)[r].parts[p] : (part){0};
        UNROLLED_FOR(int a = 0; a < WIDTH; a++)
            EACH_PART(p) sum[p] += x[r * WIDTH + a] * factor[a].parts[p];
        EACH_PART(p) ((lanes *)y)[r].parts[p] = sum[p];
    }
}

DIF_DEFINE_LOOPS(block) = {inner, combine};
