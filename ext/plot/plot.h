/* plot.h: a scatter plot, and its drawing as SVG. Numbers go through SQLite's printf, which knows
 * no locale. */
#ifndef EXT_PLOT_H
#define EXT_PLOT_H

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

/* Needs at least one point. */
DIF_NODISCARD dif_status plot_draw(dif_ctx *ctx, const plot *data, sqlite3_str *svg);

#endif
