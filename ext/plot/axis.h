/* axis.h: a range of numbers, with round ticks. */
#ifndef EXT_AXIS_H
#define EXT_AXIS_H

#include "ext/values/text.h"

typedef struct {
    double low, high;
    double step, first; /* Tick i is at (first + i) × step. */
    int ticks;
    int widest_label; /* In characters. */
} axis;

/* Covers `low` to `high`, and `margin` of that range beyond each, with up to `most_ticks` ticks. */
axis axis_over(double low, double high, double margin, int most_ticks);

double axis_place(const axis *range, double value); /* From 0 to 1. */
double axis_tick(const axis *range, int tick);
shown axis_label(const axis *range, int tick);

#endif
