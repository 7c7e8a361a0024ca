/* points.h: what a scatter plot shows. */
#ifndef EXT_POINTS_H
#define EXT_POINTS_H

#include "ext/values/keyset.h"

typedef struct {
    double x, y;
    int32_t colour; /* A number in `colours`, or -1. */
    uint32_t name_bytes;
    size_t name; /* Where it starts in `names`. */
} plot_point;

typedef struct {
    plot_point *points;
    size_t count;
    keyset colours;
    bool has_real, has_text; /* REAL colours make a scale, unless there is text among them. */
    char *names;
    size_t names_bytes;
} plot;

#endif
