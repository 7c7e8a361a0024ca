/* svg.h: text and marks. */
#ifndef EXT_SVG_H
#define EXT_SVG_H

#include "ext/values/text.h"

enum { SVG_CHARACTER_WIDTH = 9 }; /* A generous average, in pixels. */

/* Appends any bytes as character data, cut short after `most` characters. What XML cannot hold
 * becomes U+FFFD. */
void svg_escape(sqlite3_str *svg, span text, size_t most);

typedef enum { SVG_CIRCLE, SVG_SQUARE, SVG_TRIANGLE, SVG_SHAPES } svg_shape;
typedef struct {
    uint32_t rgb;
    svg_shape shape;
} svg_style;

/* `tooltip` may be empty. */
void svg_mark(sqlite3_str *svg, svg_style style, double x, double y, double radius, span tooltip);

#endif
