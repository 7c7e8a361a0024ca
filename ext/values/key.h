/* key.h: nodes, signal ids and labels in canonical form. */
#ifndef EXT_KEY_H
#define EXT_KEY_H

#include "ext/values/text.h"

enum { LONGEST_KEY = 4096 };

/* Only a label may be REAL. The values are part of the stored format. */
typedef enum { KEY_NONE, KEY_INTEGER, KEY_REAL, KEY_TEXT } key_kind;

typedef struct {
    key_kind kind;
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

/* NULL and blank text give KEY_NONE. `role` names the value in errors, such as "id". */
DIF_NODISCARD dif_status key_read(connection *conn, sqlite3_value *value, const char *role,
                                  key *out);
DIF_NODISCARD dif_status label_read(connection *conn, sqlite3_value *value, key *out);
/* As key_read, but KEY_NONE is an error. */
DIF_NODISCARD dif_status key_require(connection *conn, sqlite3_value *value, const char *role,
                                     key *out);

/* Whether `value`, which was read as `parsed`, already has that form. */
bool key_is_stored_as(key parsed, sqlite3_value *value);

int key_compare(key a, key b); /* Numbers ascending, then text bytewise. */
shown show_key(key value);

int key_bind(sqlite3_stmt *statement, int parameter, key value); /* Borrows the text. */

static inline void key_result(sqlite3_context *result, key value) {
    if (value.kind == KEY_INTEGER) sqlite3_result_int64(result, value.integer);
    if (value.kind == KEY_REAL) sqlite3_result_double(result, value.real);
    if (value.kind == KEY_TEXT)
        sqlite3_result_text(result, value.text.bytes, (int)value.text.count, SQLITE_TRANSIENT);
}

#endif
