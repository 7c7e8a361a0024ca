/* lanes.h: DIF_LANES values held in vector registers. The same source compiles for these shapes:
 *
 *     panel     one row of a panel of DIF_LANES vectors
 *     float32   the same in single precision
 *     block     one row of DIF_BLOCK_WIDTH vectors
 *     single    DIF_LANES rows of one vector
 *     scalar    one row of one vector */
#ifndef DIF_LANES_H
#define DIF_LANES_H

#include "core/simd/vec.h"

#ifdef DIF_SHAPE_float32
typedef float real;
typedef vfloat part;
#else
typedef double real;
#ifdef DIF_SHAPE_scalar
typedef double part;
#elif defined(DIF_SHAPE_block) && VEC_BYTES > 32
typedef double part VECTOR_OF(32);
#else
typedef vdouble part;
#endif
#endif

/* One `lanes` holds ROWS rows of WIDTH vectors, in PARTS registers of type `part`. */
#if defined(DIF_SHAPE_scalar)
enum { ROWS = 1, WIDTH = 1 };
#elif defined(DIF_SHAPE_single)
enum { ROWS = DIF_LANES, WIDTH = 1 };
#elif defined(DIF_SHAPE_block)
enum { ROWS = 1, WIDTH = DIF_BLOCK_WIDTH };
#else
enum { ROWS = 1, WIDTH = DIF_LANES };
#endif
enum { CELLS = ROWS * WIDTH };

typedef union {
    real lane[CELLS];
    part parts[CELLS * sizeof(real) / sizeof(part)];
} lanes;
enum { PARTS = sizeof(lanes) / sizeof(part), PART_CELLS = CELLS / PARTS };
#define EACH_PART(p) UNROLLED_FOR(int p = 0; (p) < PARTS; (p)++)

DIF_INLINE part filled_with(real value) {
    return value - (part){0};
}

/* Keeps the value in a register; GCC would otherwise load it again for each use. */
DIF_INLINE part in_register(part value) {
#ifdef X86
    if (VEC_BYTES < 64 && PARTS > 1) __asm__ volatile("" : "+v"(value));
#endif
    return value;
}

/* Each lane gets the value of its vector: values[0 .. WIDTH). */
DIF_INLINE lanes lanes_from(const double *values) {
    lanes row;
    for (int l = 0; l < CELLS; l++) row.lane[l] = (real)values[l % WIDTH];
    return row;
}

/* sums[v] = the sum of the lanes that belong to vector v. */
DIF_INLINE void lanes_to(const part *row, double *sums) {
    lanes copy;
    EACH_PART(p) copy.parts[p] = row[p];
    for (int l = 0; l < WIDTH; l++) sums[l] = copy.lane[l];
    for (int l = WIDTH; l < CELLS; l++) sums[0] += copy.lane[l];
}

/* Register p of the i-th `lanes` of a panel whose row r holds factor * values[r] throughout. */
DIF_INLINE part of_scaled_rows(double factor, const double *values, size_t i, int p) {
#ifdef DIF_SHAPE_single
    return factor * ((const lanes *)values)[i].parts[p];
#else
    (void)p;
    return filled_with((real)(factor * values[i]));
#endif
}

DIF_INLINE part of_rows(const double *values, size_t i, int p) {
    return of_scaled_rows(1, values, i, p);
}

#ifdef DIF_SHAPE_single
/* Plain loads, since gather instructions are slower on many processors. */
DIF_INLINE part gathered(const real *x, const int32_t *index) {
    part values = {0};
    UNROLLED_FOR(int l = 0; l < PART_CELLS; l++) values[l] = x[index[l]];
    return values;
}
#endif

#endif
