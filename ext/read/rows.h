/* rows.h: the rows of a delimited table, one at a time, checked against its layout. */
#ifndef EXT_ROWS_H
#define EXT_ROWS_H

#include "ext/read/layout.h"
#include "ext/read/numbers.h"

typedef struct {
    table_layout layout;
    line_reader lines;
    field_list fields;
    size_t count;      /* Of the rows so far. */
    size_t total_line; /* The current line, if it looks like a row of totals; else 0. */

    /* Some spellings can be understood only from the whole file. It is surveyed at the first. */
    bool is_surveyed;
    decimal_mark mark;
    bool has_names[2]; /* Some key of that column is not a whole number. */
    char plain_keys[2][NUMBER_ROOM];
} row_reader;

[[nodiscard]] dif_status rows_open(const input_file *file, dif_pool *pool, table_shape shape,
                                   row_reader *out);
[[nodiscard]] dif_status rows_next(row_reader *self, bool *found);

/* Key 0 or 1 of the current row, which may be blank. It lasts until the next row. */
[[nodiscard]] dif_status rows_key(row_reader *self, int which, span *out);
/* `which` counts the layout's `values`. */
[[nodiscard]] dif_status rows_value(row_reader *self, size_t which, double *out);
static inline bool rows_value_is_blank(const row_reader *self) {
    return self->layout.value_count == 0 || self->fields.at[*self->layout.values].count == 0;
}

#endif
