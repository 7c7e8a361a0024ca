#include "ext/plot/svg.h"

#include <math.h>
#include <string.h>

/* The length of the character that starts the text; 0 if it is not UTF-8 or not allowed in XML. */
static size_t character_length(const unsigned char *bytes, size_t count) {
    span text = {(const char *)bytes, count};
    if (*bytes < 0x80)
        return (*bytes >= ' ' && *bytes != 0x7f) || (*bytes && strchr("\t\n\r", *bytes));
    size_t length = span_utf8_length(text);
    bool is_control = length == 2 && bytes[0] == 0xc2 && bytes[1] < 0xa0;
    bool is_excluded =
        span_starts_with(text, "\xef\xbf\xbe") || span_starts_with(text, "\xef\xbf\xbf");
    return is_control || is_excluded ? 0 : length;
}

void svg_escape(sqlite3_str *svg, span text, size_t most) {
    static const char *const ENTITIES[256] = {
        ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;", ['\''] = "&#39;"};
    size_t at = 0;
    for (size_t written = 0; at < text.count && written < most; written++) {
        const unsigned char *bytes = (const unsigned char *)text.bytes + at;
        size_t length = character_length(bytes, text.count - at);
        if (length == 0) {
            sqlite3_str_appendall(svg, "\xef\xbf\xbd");
        } else if (length == 1 && ENTITIES[*bytes]) {
            sqlite3_str_appendall(svg, ENTITIES[*bytes]);
        } else {
            sqlite3_str_append(svg, text.bytes + at, (int)length);
        }
        at += DIF_MAX(length, 1);
    }
    if (at < text.count) sqlite3_str_appendall(svg, "\xe2\x80\xa6");
}

/* To a tenth of a pixel. Printing it as integers is several times quicker than as a double. */
static void append_length(sqlite3_str *svg, const char *before, double length) {
    int tenths = (int)(10 * length + 0.5);
    sqlite3_str_appendf(svg, "%s%d.%d", before, tenths / 10, tenths % 10);
}

void svg_mark(sqlite3_str *svg, svg_style style, double x, double y, double radius, span tooltip) {
    static const char *const ELEMENTS[SVG_SHAPES] = {"circle", "rect", "polygon"};
    if (style.shape == SVG_CIRCLE) {
        append_length(svg, "<circle cx=\"", x);
        append_length(svg, "\" cy=\"", y);
        append_length(svg, "\" r=\"", radius);
    } else if (style.shape == SVG_SQUARE) {
        append_length(svg, "<rect x=\"", x - 0.9 * radius);
        append_length(svg, "\" y=\"", y - 0.9 * radius);
        append_length(svg, "\" width=\"", 1.8 * radius);
        append_length(svg, "\" height=\"", 1.8 * radius);
    } else {
        for (int corner = 0; corner < 3; corner++) {
            double angle = 2 * M_PI * corner / 3;
            append_length(svg, corner ? " " : "<polygon points=\"", x + 1.4 * radius * sin(angle));
            append_length(svg, ",", y - 1.4 * radius * cos(angle));
        }
    }
    sqlite3_str_appendf(svg, "\" fill=\"#%06x\"%s", style.rgb, tooltip.count ? "><title>" : "/>\n");
    if (tooltip.count == 0) return;
    svg_escape(svg, tooltip, SIZE_MAX);
    sqlite3_str_appendf(svg, "</title></%s>\n", ELEMENTS[style.shape]);
}
