#include "core/simd/lanes.h"
#include "core/solve/supernode.h"

/* As many rows of sums as fit in registers. */
enum { TILE_ROWS = VEC_BYTES == 64 ? 8 : VEC_BYTES == 32 ? 3 : 1, VALUES_AHEAD = 128 };

DIF_INLINE void multiply_add(const double *values, int width, int rows, const lanes *by,
                             part sum[][PARTS]) {
    for (int k = 0; k < width; k++)
        EACH_PART(p) {
            part factor = in_register(by[k].parts[p]);
            UNROLLED_FOR(int r = 0; r < rows; r++) sum[r][p] += values[r * width + k] * factor;
        }
}

DIF_INLINE void update_tile(const dif_supernode *supernodes, int count, int32_t rows_left, int rows,
                            const int32_t *target, const lanes *by, lanes *panel) {
    part sum[TILE_ROWS][PARTS];
    UNROLLED_FOR(int r = 0; r < rows; r++)
        EACH_PART(p) sum[r][p] = panel[target[r]].parts[p];
    for (int s = 0; s < count; s++, by += DIF_SUPERNODE_WIDTH) {
        const double *values = dif_last_rows(&supernodes[s], rows_left);
        if (supernodes[s].width == DIF_SUPERNODE_WIDTH) {
            dif_prefetch(values + VALUES_AHEAD,
                         (size_t)rows * DIF_SUPERNODE_WIDTH * sizeof *values);
            multiply_add(values, DIF_SUPERNODE_WIDTH, rows, by, sum);
        } else {
            multiply_add(values, supernodes[s].width, rows, by, sum);
        }
    }
    UNROLLED_FOR(int r = 0; r < rows; r++)
        EACH_PART(p) panel[target[r]].parts[p] = sum[r][p];
}

static void update(const dif_supernode *supernodes, int count, int32_t rows, const int32_t *target,
                   const double (*by)[DIF_LANES], double *panel) {
    for (; rows >= TILE_ROWS; rows -= TILE_ROWS, target += TILE_ROWS)
        update_tile(supernodes, count, rows, TILE_ROWS, target, (const lanes *)by, (lanes *)panel);
    for (; rows > 0; rows--, target++)
        update_tile(supernodes, count, rows, 1, target, (const lanes *)by, (lanes *)panel);
}

static void store(const dif_supernode *supernodes, int count, int32_t rows,
                  const double (*by)[DIF_LANES], const double *panel) {
    int columns = (count - 1) * DIF_SUPERNODE_WIDTH + supernodes[count - 1].width;
    for (; rows > 0; rows--, panel += DIF_LANES) {
        part sum[1][PARTS] = {0};
        multiply_add(panel, columns, 1, (const lanes *)by, sum);
        const double *row = (const double *)sum;
        for (int s = 0; s < count; s++, row += DIF_SUPERNODE_WIDTH) {
            double *out = dif_last_rows(&supernodes[s], rows);
            UNROLLED_FOR(int c = 0; c < DIF_SUPERNODE_WIDTH; c++)
                if (c < supernodes[s].width) out[c] = row[c];
        }
    }
}

DIF_DEFINE_LOOPS(front) = {update, store};
