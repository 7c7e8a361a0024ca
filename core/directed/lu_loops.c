#include "core/directed/lu.h"
#include "core/simd/lanes.h"

typedef struct {
    const int32_t *rows; /* Its own columns come first. */
    int32_t height, columns;
} supernode_shape;

DIF_INLINE supernode_shape shape_of(const dif_structure *structure, size_t supernode) {
    const int32_t *row = structure->first_row + supernode;
    const int32_t *column = structure->first_column + supernode;
    return (supernode_shape){structure->rows + row[0], row[1] - row[0], column[1] - column[0]};
}

static void descend(const dif_lu *lu, const double *values, size_t supernode, int32_t base,
                    double *solution) {
    supernode_shape shape = shape_of(&lu->structure, supernode);
    const int32_t *rows = shape.rows;
    lanes *x = (lanes *)solution;
    values += lu->first_entry[supernode];
    for (int32_t k = 0; k < shape.columns; k++) {
        lanes known = x[rows[k] - base];
        for (int32_t i = k + 1; i < shape.height; i++) {
            double value = *values++;
            EACH_PART(p) x[rows[i] - base].parts[p] += value * known.parts[p];
        }
        EACH_PART(p) x[rows[k] - base].parts[p] = lu->inverse_pivot[rows[k]] * known.parts[p];
    }
}

static void ascend(const dif_lu *lu, const double *values, size_t supernode, int32_t base,
                   double *solution) {
    supernode_shape shape = shape_of(&lu->structure, supernode);
    const int32_t *rows = shape.rows;
    lanes *x = (lanes *)solution;
    values += lu->first_entry[supernode + 1];
    for (int32_t k = shape.columns; k-- > 0;) {
        lanes sum = x[rows[k] - base];
        for (int32_t i = shape.height - 1; i > k; i--) {
            double value = *--values;
            EACH_PART(p) sum.parts[p] += value * x[rows[i] - base].parts[p];
        }
        x[rows[k] - base] = sum;
    }
}

DIF_DEFINE_LOOPS(lu) = {descend, ascend};
