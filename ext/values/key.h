/* key.h: nodes, signal ids and labels.
 *
 * 7, '7' and '7.00' are one key, the integer. Its spelling says only how it reads back. */
#ifndef EXT_KEY_H
#define EXT_KEY_H

#include "ext/values/text.h"

enum { LONGEST_KEY = 4096 };

/* Only a label may be REAL. The values are part of the stored format. */
typedef enum { KEY_NONE, KEY_INTEGER, KEY_REAL, KEY_TEXT } key_kind;

/* 7, '7', '7.0'; each higher value adds a zero. The values are part of the stored format. */
enum { SPELLED_INTEGER, SPELLED_TEXT, SPELLED_POINT_ZERO, LAST_SPELLING = 63 };
enum { SPELLING_ROOM = NUMBER_ROOM + LAST_SPELLING };

/* How whole-number keys read back; the values of the option `keys`. */
typedef enum { KEYS_WRITTEN, KEYS_TEXT, KEYS_INTEGER } key_style;

typedef struct {
    key_kind kind;
    uint8_t spelling; /* Of a KEY_INTEGER. */
    union {
        int64_t integer;
        double real;
        span text; /* Borrowed. Holds no NUL. */
    };
} key;

static inline key integer_key(int64_t integer) {
    return (key){.kind = KEY_INTEGER, .integer = integer};
}

key number_key(double number); /* An integer if it is one, else REAL. */
key text_key(span text);       /* For trimmed text that is not empty. */

static inline key key_in_style(key value, key_style style) {
    if (style == KEYS_INTEGER) value.spelling = SPELLED_INTEGER;
    if (style == KEYS_TEXT && value.spelling == SPELLED_INTEGER) value.spelling = SPELLED_TEXT;
    return value;
}

/* The value that the key reads back as. A whole number spelled as text is printed into `room`. */
key key_as_written(key value, char room[SPELLING_ROOM]);

/* In tables of format 1, '7.00' is a text key, distinct from 7. */
static inline bool key_is_text_in_format_1(key value) {
    return value.kind == KEY_INTEGER && value.spelling > SPELLED_POINT_ZERO;
}

/* NULL and blank text give KEY_NONE. `role` names the value in errors, such as "id". */
[[nodiscard]] dif_status key_read(connection *conn, sqlite3_value *value, const char *role,
                                  key *out);
[[nodiscard]] dif_status label_read(connection *conn, sqlite3_value *value, key *out);
/* As key_read, but KEY_NONE is an error. */
[[nodiscard]] dif_status key_require(connection *conn, sqlite3_value *value, const char *role,
                                     key *out);

/* As key_read and key_require, but '7.00' stays text. For format 1 and for keys already stored. */
[[nodiscard]] dif_status key_read_stored(connection *conn, sqlite3_value *value, const char *role,
                                         key *out);
[[nodiscard]] dif_status key_require_stored(connection *conn, sqlite3_value *value,
                                            const char *role, key *out);

/* Whether `value`, which was read as `parsed`, already has that form. */
bool key_is_stored_as(key parsed, sqlite3_value *value);

int key_compare(key a, key b); /* Numbers ascending, then text bytewise. */
shown show_key(key value);

/* Borrows the text. A whole number is bound as an integer, whatever its spelling. */
int key_bind(sqlite3_stmt *statement, int parameter, key value);

void key_result_text(sqlite3_context *result, key value);

static inline void key_result(sqlite3_context *result, key value) {
    if (value.kind == KEY_INTEGER && value.spelling == SPELLED_INTEGER) {
        sqlite3_result_int64(result, value.integer);
    } else if (value.kind == KEY_REAL) {
        sqlite3_result_double(result, value.real);
    } else if (value.kind != KEY_NONE) {
        key_result_text(result, value);
    }
}

#endif
