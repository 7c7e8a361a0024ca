/* preview.h: the first lines of a table, from which its separator and header are worked out. */
#ifndef EXT_PREVIEW_H
#define EXT_PREVIEW_H

#include "ext/read/fields.h"

enum { PREVIEW_LINES = 200 };

typedef enum { TABLE_OF_EDGES, TABLE_LONG, TABLE_WIDE } table_shape;

typedef struct {
    span text;
    size_t number;
    bool follows_blank;
    size_t count, used; /* Of its fields, as of preview_measure; see fields_used. */
} preview_line;

typedef struct {
    const input_file *file;
    dif_pool *pool;
    table_shape shape;
    preview_line lines[PREVIEW_LINES]; /* Without comments. */
    size_t line_count;
    preview_line comment; /* The last above those lines, without its mark. It may be a header. */
    bool is_gct;          /* The first of the lines then gives the table's size. */
    size_t stated_rows, stated_at; /* What a SNAP comment says, and on which line. */
    bool has_attributes;           /* Lines end in NetworkX's {...}, which is left out here. */

    size_t key_numbers[2]; /* From 1, if the option `columns` gives them as numbers. */
    char separator;
    size_t width, used; /* The commonest `count` and `used`. */
    field_list fields;  /* Of the line that was split last. */
} preview;

/* Reads the lines, chooses a separator and measures them. All lives in `pool`. */
[[nodiscard]] dif_status preview_read(const input_file *file, dif_pool *pool, table_shape shape,
                                      preview **out);
/* Counts the fields under this separator. `width` and `used` are those of the lines from `first`.
 */
[[nodiscard]] dif_status preview_measure(preview *self, char separator, size_t first);
[[nodiscard]] dif_status preview_split(preview *self, const preview_line *line, field_list *out);

bool is_comment(span line, table_shape shape);
/* Cuts the {...} off a line of NetworkX's edge list, and gives its weight, or a blank. Returns
 * false if the line does not end in one. */
bool cut_attributes(span *line, span *weight);

#endif
