#include "ext/plot/legend.h"

#include "core/base/heap.h"

#include <math.h>

/* Petroff's ten colours (2021), chosen to stay apart under colour-vision deficiency. */
static const uint32_t CATEGORIES[] = {0x3f90da, 0xffa90e, 0xbd1f01, 0x94a4a2, 0x832db6,
                                      0xa96b59, 0xe76300, 0xb9ac70, 0x717581, 0x92dadd};
/* Viridis (van der Walt and Smith), at equal steps. */
static const uint32_t SCALE[] = {0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c,
                                 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725};
static const svg_style OTHER = {0xd0d0d0, SVG_SQUARE};
static const svg_style UNCOLOURED = {0xd0d0d0, SVG_CIRCLE};

enum { MOST_LISTED = DIF_COUNT(CATEGORIES) * SVG_SHAPES, LONGEST_LABEL = 28 };
enum { ROW_HEIGHT = 18, INDENT = 22, BAR_WIDTH = 16, BAR_HEIGHT = 300, SCALE_TICKS = 8 };

static uint32_t scale_colour(double place) {
    size_t steps = DIF_COUNT(SCALE) - 1;
    double position = fmin(fmax(place, 0), 1) * (double)steps;
    size_t stop = DIF_MIN((size_t)position, steps - 1);
    uint32_t rgb = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        double from = SCALE[stop] >> shift & 0xff;
        double to = SCALE[stop + 1] >> shift & 0xff;
        rgb |= (uint32_t)lround(from + (position - (double)stop) * (to - from)) << shift;
    }
    return rgb;
}

static double number_at(const keyset *colours, size_t number) {
    key value = keyset_at(colours, number);
    return value.kind == KEY_REAL ? value.real : (double)value.integer;
}

static void choose_scale(legend *self) {
    const keyset *colours = &self->data->colours;
    double low = INFINITY;
    double high = -INFINITY;
    for (size_t i = 0; i < colours->count; i++) {
        low = fmin(low, number_at(colours, i));
        high = fmax(high, number_at(colours, i));
    }
    self->scale = axis_over(low, high, 0, SCALE_TICKS);
    for (size_t i = 0; i < colours->count; i++)
        self->styles[i] =
            (svg_style){scale_colour(axis_place(&self->scale, number_at(colours, i))), SVG_CIRCLE};
}

/* The 30 commonest categories each get a colour and a shape. The rest share one grey style. */
static dif_status choose_categories(dif_ctx *ctx, dif_pool *pool, legend *self) {
    const plot *data = self->data;
    dif_heap commonest = {dif_take(ctx, pool, data->colours.count, sizeof(dif_keyed)),
                          data->colours.count};
    self->listed = dif_take(ctx, pool, MOST_LISTED, sizeof *self->listed);
    DIF_TRY(pool->status);
    for (size_t i = 0; i < commonest.count; i++) {
        commonest.entries[i] = (dif_keyed){(double)i / (double)commonest.count, (int32_t)i};
        self->styles[i] = OTHER;
    }
    for (size_t i = 0; i < data->count; i++)
        if (data->points[i].colour >= 0) commonest.entries[data->points[i].colour].key--;
    dif_heap_arrange(&commonest);
    while (commonest.count > 0 && self->listed_count < MOST_LISTED)
        self->listed[self->listed_count++] = dif_heap_pop(&commonest).item;
    DIF_TRY(keyset_sort(ctx, &data->colours, self->listed, self->listed_count));
    for (size_t i = 0; i < self->listed_count; i++)
        self->styles[self->listed[i]] = (svg_style){CATEGORIES[i % DIF_COUNT(CATEGORIES)],
                                                    (svg_shape)(i / DIF_COUNT(CATEGORIES))};
    return DIF_OK;
}

/* The label of the category in this row; it may borrow from `buffer`. */
static span label_of(const legend *self, size_t row, shown *buffer) {
    size_t others = self->data->colours.count - self->listed_count;
    if (row < self->listed_count) {
        key value = keyset_at(&self->data->colours, (size_t)self->listed[row]);
        if (value.kind == KEY_TEXT) return value.text;
        *buffer = show_key(value);
    } else {
        sqlite3_snprintf(sizeof buffer->text, buffer->text, "%llu more",
                         (unsigned long long)others);
    }
    return (span){buffer->text, strlen(buffer->text)};
}

static size_t category_rows(const legend *self) {
    return self->is_scale ? 0
                          : self->listed_count + (self->listed_count < self->data->colours.count);
}

dif_status legend_init(dif_ctx *ctx, dif_pool *pool, const plot *data, legend *out) {
    *out = (legend){.data = data};
    if (data->colours.count == 0) return DIF_OK;
    out->is_scale = data->has_real && !data->has_text;
    out->styles = dif_take(ctx, pool, data->colours.count, sizeof *out->styles);
    DIF_TRY(pool->status);
    for (size_t i = 0; i < data->count; i++) out->has_uncoloured |= data->points[i].colour < 0;
    if (out->is_scale) {
        choose_scale(out);
    } else {
        DIF_TRY(choose_categories(ctx, pool, out));
    }
    size_t widest = DIF_MAX((size_t)out->scale.widest_label, sizeof "none");
    for (size_t row = 0; row < category_rows(out); row++) {
        shown buffer;
        size_t bytes = label_of(out, row, &buffer).count;
        widest = DIF_MAX(widest, DIF_MIN(bytes, (size_t)LONGEST_LABEL + 1));
    }
    out->width = 2 * INDENT + (int)widest * SVG_CHARACTER_WIDTH;
    return DIF_OK;
}

svg_style legend_style(const legend *self, const plot_point *point) {
    if (!self->styles) return (svg_style){CATEGORIES[0], SVG_CIRCLE};
    return point->colour < 0 ? UNCOLOURED : self->styles[point->colour];
}

static void draw_row(sqlite3_str *svg, svg_style style, span label, int left, int top) {
    svg_mark(svg, style, left + BAR_WIDTH / 2.0, top + 8, 5, (span){0});
    sqlite3_str_appendf(svg, "<text x=\"%d\" y=\"%d\">", left + INDENT, top + 12);
    svg_escape(svg, label, LONGEST_LABEL);
    sqlite3_str_appendall(svg, "</text>\n");
}

/* Draws the colour bar as bands: an SVG gradient's id would clash between plots on one page. */
static void draw_scale(const legend *self, sqlite3_str *svg, int left, int top) {
    enum { BAND = 5 };
    for (int y = 0; y < BAR_HEIGHT; y += BAND)
        sqlite3_str_appendf(
            svg, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"#%06x\"/>\n", left,
            top + y, BAR_WIDTH, BAR_HEIGHT - y, scale_colour(1 - (double)y / (BAR_HEIGHT - BAND)));
    for (int i = 0; i < self->scale.ticks; i++) {
        double y = top + BAR_HEIGHT * (1 - axis_place(&self->scale, axis_tick(&self->scale, i)));
        sqlite3_str_appendf(svg,
                            "<path d=\"M%d %.1fh4\" stroke=\"#444\"/>"
                            "<text x=\"%d\" y=\"%.1f\">%s</text>\n",
                            left + BAR_WIDTH, y, left + INDENT + 2, y + 4,
                            axis_label(&self->scale, i).text);
    }
}

void legend_draw(const legend *self, sqlite3_str *svg, int left, int top) {
    if (self->is_scale) {
        draw_scale(self, svg, left, top);
        top += BAR_HEIGHT + ROW_HEIGHT;
    }
    for (size_t row = 0; row < category_rows(self); row++, top += ROW_HEIGHT) {
        shown buffer;
        svg_style style = row < self->listed_count ? self->styles[self->listed[row]] : OTHER;
        draw_row(svg, style, label_of(self, row, &buffer), left, top);
    }
    if (self->has_uncoloured) draw_row(svg, UNCOLOURED, (span){"none", 4}, left, top);
}
