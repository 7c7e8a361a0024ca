#include "core/base/interval.h"

#include <math.h>

static constexpr double VANISHING_EXPONENT = -746; /* exp is 0 below it. */

dif_interval dif_interval_unknown(void) {
    return (dif_interval){-INFINITY, INFINITY, false};
}

static dif_interval between(double a, double b, bool is_tame) {
    return isnan(a) || isnan(b) ? dif_interval_unknown()
                                : (dif_interval){fmin(a, b), fmax(a, b), is_tame};
}

static double width(dif_interval x) {
    return x.low == x.high ? 0 : x.high - x.low;
}

/* The distance from the point to the nearest value in x. */
static double distance(dif_interval x, double point) {
    return fmax(fmax(x.low - point, point - x.high), 0);
}

dif_interval dif_interval_add(dif_interval a, dif_interval b) {
    return between(a.low + b.low, a.high + b.high, a.is_tame && b.is_tame);
}

dif_interval dif_interval_multiply(dif_interval a, dif_interval b) {
    dif_interval first = between(a.low * b.low, a.low * b.high, true);
    dif_interval second = between(a.high * b.low, a.high * b.high, true);
    return (dif_interval){fmin(first.low, second.low), fmax(first.high, second.high),
                          a.is_tame && b.is_tame && first.is_tame && second.is_tame};
}

dif_interval dif_interval_divide(dif_interval a, dif_interval b) {
    if (distance(b, 0) == 0) return dif_interval_unknown();
    bool is_tame = b.is_tame && width(b) <= distance(b, 0);
    if (width(b) == 0) return between(a.low / b.low, a.high / b.low, a.is_tame && is_tame);
    return dif_interval_multiply(a, between(1 / b.low, 1 / b.high, is_tame));
}

dif_interval dif_interval_power(dif_interval base, dif_interval exponent) {
    double p = exponent.low;
    if (width(exponent) > 0)
        return dif_interval_apply(
            exp, DIF_GROWS,
            dif_interval_multiply(exponent, dif_interval_apply(log, DIF_ENDS_AT_0, base)));
    bool is_polynomial = p >= 0 && p == floor(p);
    dif_interval range =
        between(pow(base.low, p), pow(base.high, p), base.is_tame && exponent.is_tame);
    if (distance(base, 0) == 0 && width(base) > 0) {
        if (!is_polynomial) return dif_interval_unknown();
        range.low = fmin(range.low, 0);
    }
    bool is_mild = is_polynomial && p <= 4; /* As if it were written as a product. */
    bool vanishes = range.low == 0 && range.high == 0;
    range.is_tame &= is_mild || vanishes || fmax(fabs(p), 1) * width(base) <= distance(base, 0);
    return range;
}

static dif_interval truth(bool is_true, bool is_false, dif_interval a, dif_interval b) {
    return (dif_interval){is_true, !is_false, (is_true || is_false) && a.is_tame && b.is_tame};
}

dif_interval dif_interval_less(dif_interval a, dif_interval b) {
    return truth(a.high < b.low, a.low >= b.high, a, b);
}

dif_interval dif_interval_equal(dif_interval a, dif_interval b) {
    return truth(a.low == b.high && a.high == b.low, a.high < b.low || b.high < a.low, a, b);
}

dif_interval dif_interval_choose(dif_interval condition, dif_interval yes, dif_interval no) {
    dif_interval is_false = dif_interval_equal(condition, dif_interval_point(0));
    if (is_false.is_tame) return is_false.low ? no : yes;
    return (dif_interval){fmin(yes.low, no.low), fmax(yes.high, no.high), false};
}

dif_interval dif_interval_apply(double (*function)(double), dif_function_shape shape,
                                dif_interval x) {
    dif_interval y = between(function(x.low), function(x.high), x.is_tame);
    double room = 1;
    if (shape == DIF_WAVES)
        y = between(fmax(y.low - width(x) * width(x) / 8, -1),
                    fmin(y.high + width(x) * width(x) / 8, 1), y.is_tame);
    if (shape == DIF_GROWS && x.high < VANISHING_EXPONENT) room = INFINITY;
    if (shape == DIF_SATURATES) room = fmax(1, distance(x, 0));
    if (shape == DIF_ENDS_AT_0) room = distance(x, 0);
    if (shape == DIF_ENDS_AT_1) room = fmin(distance(x, -1), distance(x, 1));
    if (shape == DIF_STEPS) room = width(y) == 0 ? INFINITY : 0;
    y.is_tame &= width(x) <= room;
    return y;
}
