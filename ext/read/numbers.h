/* numbers.h: numbers in fields, with their missing values and decimal marks. */
#ifndef EXT_NUMBERS_H
#define EXT_NUMBERS_H

#include "ext/read/lines.h"

typedef enum { FIELD_BLANK, FIELD_MISSING, FIELD_NUMBER, FIELD_TEXT } field_kind;
/* Numbers may have either decimal mark, and thousands separators. */
field_kind field_kind_of(span field);

bool field_is_digits(span field); /* After an optional minus sign. */
/* A whole number that a double holds exactly, however it is written. */
bool field_to_whole(span field, int64_t *out);

/* Unless the option `decimal` or the file says what commas mean, a number may not have one. */
typedef enum { MARK_UNKNOWN, MARK_POINT, MARK_COMMA } decimal_mark;
decimal_mark decimal_mark_given(const input_file *file);

/* What the numbers of a file show about its decimal mark. Starts zeroed. */
typedef struct {
    bool has_point;
    bool has_thousands_comma; /* Before a decimal point, as in 1,234.5. */
    bool has_decimal_comma;   /* One that cannot separate thousands, as in 0,5. */
} decimal_evidence;
void decimal_evidence_add(decimal_evidence *evidence, span field);
decimal_mark decimal_mark_shown(decimal_evidence evidence);

/* Reads a field of the reader's line, and applies the option `missing`. For text that is no number,
 * `advice` ends the error. */
[[nodiscard]] dif_status field_to_number(const line_reader *lines, span field, decimal_mark mark,
                                         const char *advice, double *out);

#endif
