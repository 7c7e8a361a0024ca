/* legend.h: gives each colour value of a plot a style, and draws the legend. */
#ifndef EXT_LEGEND_H
#define EXT_LEGEND_H

#include "ext/plot/axis.h"
#include "ext/plot/points.h"
#include "ext/plot/svg.h"

typedef struct {
    const plot *data;
    svg_style *styles; /* By colour number. */
    bool is_scale;
    axis scale;
    int32_t *listed; /* The categories with a style of their own, in key order. */
    size_t listed_count;
    bool has_uncoloured;
    int width; /* In pixels; 0 if there is no legend. */
} legend;

/* The arrays live in `pool`. */
[[nodiscard]] dif_status legend_init(dif_ctx *ctx, dif_pool *pool, const plot *data, legend *out);
svg_style legend_style(const legend *self, const plot_point *point);
void legend_draw(const legend *self, sqlite3_str *svg, int left, int top);

#endif
