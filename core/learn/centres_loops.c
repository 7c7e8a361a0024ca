#include "core/learn/centres.h"
#include "core/simd/lanes.h"

enum { SUMS = 8 };            /* Vectors of sums that fit in registers at once. */
enum { VALUES_AHEAD = 1024 }; /* How early short rows are loaded. */

/* The first `parts` of the lanes, for `count` rows that share each load from the panel. Meanwhile
 * it loads as many rows from `coming`, which the processor cannot foresee. */
DIF_INLINE void measure_rows(const double *matrix, const int32_t *list, const int32_t *coming,
                             int count, int parts, dif_panel panel, dif_per_lane *out) {
    part sum[SUMS];
    const double *row[SUMS];
    UNROLLED_FOR(int s = 0; s < count * parts; s++) sum[s] = filled_with(0);
    UNROLLED_FOR(int h = 0; h < count; h++) row[h] = matrix + (size_t)list[h] * panel.rows;
    for (size_t i = 0; i < panel.rows; i++) {
        __builtin_prefetch(matrix + (size_t)coming[i % (size_t)count] * panel.rows + i, 0, 2);
        UNROLLED_FOR(int p = 0; p < parts; p++) {
            part centres = ((const lanes *)panel.values)[i].parts[p];
            UNROLLED_FOR(int h = 0; h < count; h++) {
                part gap = row[h][i] - centres;
                sum[h * parts + p] += gap * gap;
            }
        }
    }
    UNROLLED_FOR(int h = 0; h < count; h++)
        EACH_PART(p) ((lanes *)out[h])->parts[p] = p < parts ? sum[h * parts + p] : filled_with(0);
}

/* A last, short block overlaps the one before, since rows measured alone are slower. */
DIF_INLINE void measure_all(const double *matrix, const int32_t *list, size_t count, int parts,
                            dif_panel panel, dif_per_lane *out) {
    size_t block = (size_t)(SUMS / parts);
    size_t ahead = DIF_MAX(block, VALUES_AHEAD / (panel.rows + 1));
    for (size_t j = 0; count < block && j < count; j++)
        measure_rows(matrix, list + j, list + j, 1, parts, panel, out + j);
    for (size_t j = 0; count >= block && j < count; j += block) {
        size_t first = DIF_MIN(j, count - block);
        measure_rows(matrix, list + first, list + DIF_MIN(j + ahead, count - block), (int)block,
                     parts, panel, out + first);
    }
}

static void squared_distances(const double *matrix, const int32_t *list, size_t count,
                              dif_panel panel, int used, dif_per_lane *out) {
    if (used <= DIF_LANES / 2) {
        measure_all(matrix, list, count, PARTS / 2, panel, out);
    } else {
        measure_all(matrix, list, count, PARTS, panel, out);
    }
}

static void remove_noise(const dif_lengths *lengths, const int32_t *list, size_t count,
                         double rounding, const double *centre_lengths, int used,
                         dif_per_lane *squared) {
    lanes unused;
    for (int l = 0; l < DIF_LANES; l++) unused.lane[l] = l < used ? 0 : INFINITY;
    for (size_t j = 0; j < count; j++) {
        EACH_PART(p) {
            part noise =
                rounding * (lengths[list[j]].raw + ((const lanes *)centre_lengths)->parts[p]);
            part *own = &((lanes *)squared[j])->parts[p];
            *own = (part)((vlong)*own & (*own > noise * noise)) + unused.parts[p];
        }
    }
}

DIF_DEFINE_LOOPS(centres) = {squared_distances, remove_noise};
