#include "ext/plot/axis.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* A range too narrow for labels to tell its ticks apart is drawn as one value. */
static constexpr double NARROWEST = 1e-12;
static constexpr double SMALLEST = 1e-290;

axis axis_over(double low, double high, double margin, int most_ticks) {
    double size = fmax(fabs(low), fabs(high));
    double half = high / 2 - low / 2; /* The whole may overflow. */
    double beyond = 2 * margin * half;
    if (half <= NARROWEST * size || size < SMALLEST) beyond = size < SMALLEST ? 1 : size / 10;
    axis range = {.low = fmax(low - beyond, -DBL_MAX), .high = fmin(high + beyond, DBL_MAX)};
    double least_step = (range.high / 2 - range.low / 2) / most_ticks * 2;
    double unit = pow(10, floor(log10(least_step)));
    double ratio = least_step / unit;
    range.step = unit * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
    range.first = ceil(range.low / range.step);
    range.ticks = (int)(floor(range.high / range.step) - range.first) + 1;
    for (int i = 0; i < range.ticks; i++)
        range.widest_label = DIF_MAX(range.widest_label, (int)strlen(axis_label(&range, i).text));
    return range;
}

double axis_place(const axis *range, double value) {
    return (value / 2 - range->low / 2) / (range->high / 2 - range->low / 2);
}

double axis_tick(const axis *range, int tick) {
    return (range->first + tick) * range->step;
}

shown axis_label(const axis *range, int tick) {
    shown label;
    double value = axis_tick(range, tick);
    int digits = 3 + (int)log10(fabs(range->first) + range->ticks);
    sqlite3_snprintf(sizeof label.text, label.text, "%.*g", DIF_MIN(DIF_MAX(digits, 7), 15), value);
    return label;
}
