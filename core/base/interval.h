/* interval.h: the range of an expression over an interval of its variable, and whether each step of
 * it is *tame* there: smooth, with no feature much narrower than the interval. Samples can miss a
 * narrow peak, but a step that makes one is not tame. Rounding is ignored. */
#ifndef DIF_INTERVAL_H
#define DIF_INTERVAL_H

typedef struct {
    double low, high;
    bool is_tame;
} dif_interval;

static inline dif_interval dif_interval_point(double value) {
    return (dif_interval){value, value, true};
}

dif_interval dif_interval_unknown(void);

dif_interval dif_interval_add(dif_interval a, dif_interval b);
dif_interval dif_interval_multiply(dif_interval a, dif_interval b);
dif_interval dif_interval_divide(dif_interval a, dif_interval b);
dif_interval dif_interval_power(dif_interval base, dif_interval exponent);

/* Truth values are 0 and 1, and tame only if they hold throughout. */
dif_interval dif_interval_less(dif_interval a, dif_interval b);
dif_interval dif_interval_equal(dif_interval a, dif_interval b);
dif_interval dif_interval_choose(dif_interval condition, dif_interval yes, dif_interval no);

/* What makes a function of one argument change quickly. */
typedef enum {
    DIF_GROWS,     /* Any change of its argument by 1, as for exp. */
    DIF_SATURATES, /* The same, but only near 0, as for tanh. */
    DIF_WAVES,     /* The same, and it lies within ±1 and has a slope within ±1, as sin does. */
    DIF_ENDS_AT_0, /* Nearing 0, as for sqrt. */
    DIF_ENDS_AT_1, /* Nearing ±1, as for asin. */
    DIF_STEPS,     /* It is constant between jumps, as floor is. */
} dif_function_shape;

/* The function must be monotonic, unless its shape is DIF_WAVES. */
dif_interval dif_interval_apply(double (*function)(double), dif_function_shape shape,
                                dif_interval x);

#endif
