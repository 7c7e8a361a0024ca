/* layout.h: where a table's rows start, and which of their fields are wanted. */
#ifndef EXT_LAYOUT_H
#define EXT_LAYOUT_H

#include "ext/read/preview.h"

typedef struct {
    table_shape shape;
    char separator;
    bool has_attributes; /* NetworkX's {...} ends each line. Its weight counts as a last field. */
    size_t first_line;   /* Rows start on this line. */
    size_t width;        /* Each has at least so many fields, and any further ones are blank. */

    size_t header_line;   /* 0 if there is none. */
    span *headings;       /* One for each field; NULL without a header. */
    span repeated_header; /* Lines with this text are skipped. */
    bool allows_marks;    /* A row may start with a comment mark, as a name like #tag does. */

    size_t keys[2]; /* The two nodes, or the sample and the node. A wide table has just one. */
    size_t *values, value_count;
    bool is_string_score; /* The value is STRING's combined_score. */
    bool is_per_mille;    /* And is given in thousandths. */

    size_t stated_rows, stated_at; /* The least number of rows, as that line says; or 0. */
} table_layout;

/* The layout lives in `pool`. */
[[nodiscard]] dif_status layout_find(const input_file *file, dif_pool *pool, table_shape shape,
                                     table_layout *out);

#endif
