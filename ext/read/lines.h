/* lines.h: the lines of a file's content, which is UTF-8 text, plain or compressed with gzip.
 *
 * A reader holds one line at a time. To look ahead, open a second reader on the same content. */
#ifndef EXT_LINES_H
#define EXT_LINES_H

#include "ext/values/options.h"

/* What a function was asked to read. */
typedef struct {
    connection *conn;
    span content;
    options options;
} input_file;

typedef struct {
    span text;          /* Without its line end. It lasts until the next line is read. */
    size_t number;      /* From 1. */
    bool follows_blank; /* A blank line was skipped just before it. */

    const input_file *file;
    dif_pool *pool;
    span unread;             /* Part of the content, or of `window`. */
    struct z_stream_s *gzip; /* NULL for plain text, and once everything is inflated. */
    char *window;
    uint64_t inflated_bytes;
    size_t work; /* Since the last check for an interrupt. */
} line_reader;

/* The reader's memory lives in `pool`. */
[[nodiscard]] dif_status lines_open(const input_file *file, dif_pool *pool, line_reader *out);
/* Moves to the next line that holds more than white space, separators and quotes. */
[[nodiscard]] dif_status lines_next(line_reader *self, bool *found);

#define fail_at(conn, line, ...)                                                                   \
    (dif_describe(&(conn)->ctx, __VA_ARGS__),                                                      \
     dif_prefix(&(conn)->ctx, "line %zu: ", (size_t)(line)), DIF_INVALID)
#define fail_on_line(lines, ...) fail_at((lines)->file->conn, (lines)->number, __VA_ARGS__)
#define fail_without_rows(conn)                                                                    \
    fail(conn, "the file has no rows of data; check that it is the right file, and complete")

#endif
