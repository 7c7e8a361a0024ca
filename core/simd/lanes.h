/* lanes.h: one row of a panel as vector registers. Files in lanes/ are compiled for each shape:
 * `single` (one double), `panel` (DIF_LANES doubles) and `narrow` (DIF_LANES floats). */
#ifndef DIF_LANES_H
#define DIF_LANES_H

#include "core/graph/matrix.h"
#include "core/simd/vec.h"

#if defined(DIF_SHAPE_single)
#define DIF_SHAPE single
typedef double real;
typedef double part;
enum { WIDTH = 1 };
#elif defined(DIF_SHAPE_narrow)
#define DIF_SHAPE narrow
typedef float real;
typedef vfloat part;
enum { WIDTH = DIF_LANES };
#else
#define DIF_SHAPE panel
typedef double real;
typedef vdouble part;
enum { WIDTH = DIF_LANES };
#endif

#define DIF_FOR_SHAPE(name) DIF_FOR_ISA(DIF_JOIN(name, DIF_SHAPE))

typedef union {
    real lane[WIDTH];
    part parts[WIDTH * sizeof(real) / sizeof(part)];
} lanes;
enum { PARTS = sizeof(lanes) / sizeof(part) };
#define EACH_PART(p) UNROLLED_FOR(int p = 0; (p) < PARTS; (p)++)

DIF_INLINE lanes lanes_from(const double *values) {
    lanes row;
    for (int l = 0; l < WIDTH; l++) row.lane[l] = (real)values[l];
    return row;
}

DIF_INLINE void lanes_to(const part *row, double *values) {
    lanes copy;
    EACH_PART(p) copy.parts[p] = row[p];
    for (int l = 0; l < WIDTH; l++) values[l] = copy.lane[l];
}

/* sum = Σ_j w_ij x_j over the entries `first` to `end` - 1 of a row. */
DIF_INLINE void sum_entries(const dif_matrix *matrix, int64_t first, int64_t end, const lanes *x,
                            part *sum) {
    const int32_t *column = matrix->column;
    const real *weight = sizeof(real) == sizeof(float) ? (const void *)matrix->narrow_weight
                                                       : (const void *)matrix->weight;

    EACH_PART(p) sum[p] = (part){0};
    if (weight) {
        for (int64_t e = first; e < end; e++)
            EACH_PART(p) sum[p] += weight[e] * x[column[e]].parts[p];
    } else {
        for (int64_t e = first; e < end; e++)
            EACH_PART(p) sum[p] += x[column[e]].parts[p];
    }
}

#endif
