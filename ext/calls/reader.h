/* reader.h: what diff_read_edges and diff_read_signals share: their arguments, and rows that hold
 * text. */
#ifndef EXT_READER_H
#define EXT_READER_H

#include "ext/calls/function.h"
#include "ext/read/lines.h"

#define CHECK_FILE_NAME "readfile gives NULL for a file that it cannot open, so check the name"

#define OPTS_NUMBERS (OPT_BIT(OPT_MISSING) | OPT_BIT(OPT_DECIMAL))
#define OPTS_TABLE                                                                                 \
    (OPTS_NUMBERS | OPT_BIT(OPT_COLUMNS) | OPT_BIT(OPT_HEADER) | OPT_BIT(OPT_SEPARATOR))

typedef struct {
    int format; /* A value of the option `format`. */
    option_set options;
    dif_status (*open)(call *self);
    dif_status (*more)(call *self); /* Adds some rows, or none at the end. */
    /* Optional: goes back to the first row, if it can without reading the file again. */
    bool (*rewind)(call *self);
} file_format;

/* The first member of a reading function's state. */
typedef struct {
    input_file file;
    const file_format *format;
    dif_pool *row_pool; /* What the kept rows point to. */
    dif_arena row_arena;
} reader_state;

/* Takes the content and options from the first two arguments, and chooses one of `formats`. The
 * first of those is the default. */
[[nodiscard]] dif_status reader_choose(call *self, const file_format *formats, size_t count);
[[nodiscard]] dif_status reader_open(call *self);
[[nodiscard]] dif_status reader_content(call *self, int argument, input_file *out);
[[nodiscard]] dif_status reader_more(call *self);

/* Adds one row. Then reader_take gives memory that lasts as long as the driver keeps that row. */
[[nodiscard]] dif_status reader_add_row(call *self, void *record);
[[nodiscard]] dif_status reader_take(call *self, size_t bytes, char **out);
/* Copies a field for the row just added. A blank one gives KEY_NONE. */
[[nodiscard]] dif_status reader_keep_key(call *self, span field, key *out);
void reader_return_key(call *self, key kept);

#endif
