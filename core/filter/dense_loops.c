#include "core/filter/eigenbasis.h"
#include "core/simd/lanes.h"

/* How many rows of sums fit in registers at once. */
enum { HELD = (VEC_BYTES == 64 ? 16 : 8) / PARTS };

static void multiply(size_t rows, size_t columns, const double *matrix, const double *x,
                     double *y) {
    for (size_t first = 0; first < rows; first += HELD) {
        const double *row[HELD]; /* The last row stands in for those past the end. */
        part sum[HELD][PARTS] = {0};
        UNROLLED_FOR(size_t h = 0; h < HELD; h++)
            row[h] = matrix + DIF_MIN(first + h, rows - 1) * columns;
        for (size_t j = 0; j < columns; j++) {
            EACH_PART(p) {
                part values = in_register(((const lanes *)x)[j].parts[p]);
                UNROLLED_FOR(int h = 0; h < HELD; h++) sum[h][p] += row[h][j] * values;
            }
        }
        UNROLLED_FOR(size_t h = 0; h < HELD; h++)
            EACH_PART(p) ((lanes *)y)[DIF_MIN(first + h, rows - 1)].parts[p] = sum[h][p];
    }
}

DIF_DEFINE_LOOPS(dense) = {multiply};
