/* plot.h: a scatter plot, and its drawing as SVG. Numbers go through SQLite's printf, which knows
 * no locale. */
#ifndef EXT_PLOT_H
#define EXT_PLOT_H

#include "ext/plot/points.h"

/* Needs at least one point. */
[[nodiscard]] dif_status plot_draw(dif_ctx *ctx, const plot *data, sqlite3_str *svg);

#endif
