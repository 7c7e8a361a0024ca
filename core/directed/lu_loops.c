#include "core/directed/lu.h"
#include "core/simd/lanes.h"

static void descend(const dif_lu *lu, const double *values, size_t supernode, int32_t base,
                    double *solution) {
    const dif_structure *structure = &lu->structure;
    const int32_t *rows = structure->rows + structure->first_row[supernode];
    int32_t height = structure->first_row[supernode + 1] - structure->first_row[supernode];
    int32_t columns = structure->first_column[supernode + 1] - structure->first_column[supernode];
    lanes *x = (lanes *)solution;
    values += lu->first_entry[supernode];
    for (int32_t k = 0; k < columns; k++) {
        lanes known = x[rows[k] - base];
        for (int32_t i = k + 1; i < height; i++) {
            double value = *values++;
            EACH_PART(p) x[rows[i] - base].parts[p] += value * known.parts[p];
        }
        EACH_PART(p) x[rows[k] - base].parts[p] = lu->inverse_pivot[rows[k]] * known.parts[p];
    }
}

static void ascend(const dif_lu *lu, const double *values, size_t supernode, int32_t base,
                   double *solution) {
    const dif_structure *structure = &lu->structure;
    const int32_t *rows = structure->rows + structure->first_row[supernode];
    int32_t height = structure->first_row[supernode + 1] - structure->first_row[supernode];
    int32_t columns = structure->first_column[supernode + 1] - structure->first_column[supernode];
    lanes *x = (lanes *)solution;
    values += lu->first_entry[supernode + 1];
    for (int32_t k = columns; k-- > 0;) {
        lanes sum = x[rows[k] - base];
        for (int32_t i = height - 1; i > k; i--) {
            double value = *--values;
            EACH_PART(p) sum.parts[p] += value * x[rows[i] - base].parts[p];
        }
        x[rows[k] - base] = sum;
    }
}

DIF_DEFINE_LOOPS(lu) = {descend, ascend};
