/* fields.h: a line cut into fields. */
#ifndef EXT_FIELDS_H
#define EXT_FIELDS_H

#include "ext/read/lines.h"
#include "ext/values/key.h"

/* Starts zeroed. The fields are unquoted and trimmed, and last as long as their line does. */
typedef struct {
    span *at;
    size_t count, room;
    char *unquoted; /* The text of a line that has quotes. */
} field_list;

/* The separator ' ' stands for any run of spaces and tabs. Gives no fields at all if the line's
 * quotes do not enclose whole fields. */
[[nodiscard]] dif_status fields_split(connection *conn, dif_pool *pool, span line, char separator,
                                      field_list *out);
/* The same for `text`, a part of the reader's line. Misplaced quotes are an error. */
[[nodiscard]] dif_status fields_read(const line_reader *lines, span text, char separator,
                                     field_list *out);
[[nodiscard]] dif_status fields_append(connection *conn, dif_pool *pool, field_list *list,
                                       span field);
size_t fields_used(const field_list *list); /* The count, without blank fields at the end. */

/* In the order of the values of the option `separator`. */
#define SEPARATORS "\t;,| "
/* The separator that the option `separator` names, or else `otherwise`. */
char fields_separator(const input_file *file, char otherwise);
/* Fails if the field is too long for a node or an id. */
[[nodiscard]] dif_status fields_check_key(const line_reader *lines, span field);

#endif
