#include "ext/plot/plot.h"

#include "ext/plot/legend.h"

#include <math.h>

enum { WIDTH = 720, HEIGHT = 560, TOP = 16, BOTTOM = 36, GAP = 16, MOST_TICKS = 10 };
enum { CROWD = 2000, LAYERS = 64 };
static constexpr double MARGIN = 0.03;

typedef struct {
    axis x, y;
    int left;
} frame;

static frame frame_around(const plot *data) {
    plot_point low = data->points[0];
    plot_point high = low;
    for (size_t i = 1; i < data->count; i++) {
        low.x = DIF_MIN(low.x, data->points[i].x);
        low.y = DIF_MIN(low.y, data->points[i].y);
        high.x = DIF_MAX(high.x, data->points[i].x);
        high.y = DIF_MAX(high.y, data->points[i].y);
    }
    frame box = {axis_over(low.x, high.x, MARGIN, MOST_TICKS),
                 axis_over(low.y, high.y, MARGIN, MOST_TICKS), 0};
    int room = WIDTH / (GAP + box.x.widest_label * SVG_CHARACTER_WIDTH);
    if (room < box.x.ticks) box.x = axis_over(low.x, high.x, MARGIN, DIF_MAX(room, 3));
    box.left = GAP + DIF_MAX(box.y.widest_label, box.x.widest_label / 2) * SVG_CHARACTER_WIDTH;
    return box;
}

static double pixel_x(const frame *box, double x) {
    return box->left + WIDTH * axis_place(&box->x, x);
}

static double pixel_y(const frame *box, double y) {
    return TOP + HEIGHT * (1 - axis_place(&box->y, y));
}

static void draw_axes(const frame *box, sqlite3_str *svg) {
    for (int i = 0; i < box->x.ticks; i++) {
        double x = pixel_x(box, axis_tick(&box->x, i));
        sqlite3_str_appendf(svg,
                            "<path d=\"M%.1f %dv%d\" stroke=\"#e4e4e4\"/>"
                            "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%s</text>\n",
                            x, TOP, HEIGHT + 5, x, TOP + HEIGHT + 20, axis_label(&box->x, i).text);
    }
    for (int i = 0; i < box->y.ticks; i++) {
        double y = pixel_y(box, axis_tick(&box->y, i));
        sqlite3_str_appendf(svg,
                            "<path d=\"M%d %.1fh%d\" stroke=\"#e4e4e4\"/>"
                            "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%s</text>\n",
                            box->left - 5, y, WIDTH + 5, box->left - 8, y + 4,
                            axis_label(&box->y, i).text);
    }
    sqlite3_str_appendf(svg, "<path d=\"M%d %dh%dv%dh-%dz\" fill=\"none\" stroke=\"#444\"/>\n",
                        box->left, TOP, WIDTH, HEIGHT, WIDTH);
}

/* Many points are drawn smaller, fainter and in interleaved order, so that the last rows do not
 * hide the first. */
static dif_status draw_points(dif_ctx *ctx, const frame *box, const legend *colours,
                              sqlite3_str *svg) {
    const plot *data = colours->data;
    double radius = fmin(fmax(14 / pow((double)data->count, 0.23), 1), 4.5);
    size_t layers = data->count > CROWD ? LAYERS : 1;
    sqlite3_str_appendf(svg, "<g fill-opacity=\"%s\">\n", data->count > CROWD ? "0.7" : "0.9");
    for (size_t layer = 0, drawn = 0; layer < layers; layer++) {
        for (size_t i = layer; i < data->count; i += layers) {
            const plot_point *point = &data->points[i];
            span name = {point->name_bytes ? data->names + point->name : NULL, point->name_bytes};
            DIF_TRY(dif_poll_sometimes(ctx, drawn++));
            svg_mark(svg, legend_style(colours, point), pixel_x(box, point->x),
                     pixel_y(box, point->y), radius, name);
        }
    }
    sqlite3_str_appendall(svg, "</g>\n");
    return DIF_OK;
}

dif_status plot_draw(dif_ctx *ctx, const plot *data, sqlite3_str *svg) {
    legend colours;
    DIF_SCRATCH(scratch);
    DIF_TRY(legend_init(ctx, &scratch, data, &colours));
    frame box = frame_around(data);
    int overhang = GAP + box.x.widest_label * SVG_CHARACTER_WIDTH / 2;
    int width = box.left + WIDTH + DIF_MAX(colours.width, overhang);
    int height = TOP + HEIGHT + BOTTOM;
    sqlite3_str_appendf(svg,
                        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                        "viewBox=\"0 0 %d %d\" font-family=\"sans-serif\" font-size=\"13\" "
                        "fill=\"#222\">\n<rect width=\"%d\" height=\"%d\" fill=\"#fff\"/>\n",
                        width, height, width, height, width, height);
    draw_axes(&box, svg);
    DIF_TRY(draw_points(ctx, &box, &colours, svg));
    legend_draw(&colours, svg, box.left + WIDTH + GAP, TOP);
    sqlite3_str_appendall(svg, "</svg>\n");
    return DIF_OK;
}
