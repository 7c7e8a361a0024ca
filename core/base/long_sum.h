/* long_sum.h: sums in about twice the precision of a double, for residuals whose terms cancel. Not
 * for *_loops.c files, where the compiler may fuse the operations. */
#ifndef DIF_LONG_SUM_H
#define DIF_LONG_SUM_H

#include <math.h>

typedef struct {
    double high, low;
} dif_long_sum;

static inline void dif_add_exactly(dif_long_sum *sum, double value) {
    double high = sum->high + value;
    double taken = high - sum->high;
    sum->low += (sum->high - (high - taken)) + (value - taken);
    sum->high = high;
}

static inline void dif_add_product_exactly(dif_long_sum *sum, double a, double b) {
    dif_add_exactly(sum, a * b);
    sum->low += fma(a, b, -(a * b));
}

#endif
