/* header.h: which line of a table is its header, if any. docs/loading.md gives the rules. */
#ifndef EXT_HEADER_H
#define EXT_HEADER_H

#include "ext/read/preview.h"

typedef struct {
    const preview_line *line; /* NULL if there is none. It may be the preview's comment. */
    size_t first_row;         /* The first of the preview's lines that is data. */
    bool lacks_corner;        /* It is one field short: R writes no heading above row names. */
    bool may_be_data;         /* A row further down with the same text could be meant as data. */
} table_header;

/* `names` are those of the option `columns`. If they are all numbers, or there are none, the header
 * is found from how the lines look. This may change the preview's separator. */
[[nodiscard]] dif_status header_find(preview *top, const field_list *names, table_header *out);

/* A column's number from 1, or 0 if the name is not one. */
size_t column_number(span name);
/* Ignoring case, and a # before the first heading. */
bool heading_matches(span heading, span name);

#endif
