/* text.h: numbers and names in text, read and written the same way in every locale. */
#ifndef EXT_TEXT_H
#define EXT_TEXT_H

#include "ext/host/statements.h"

#include <string.h>

typedef struct {
    const char *bytes;
    size_t count;
} span;

static inline span span_from(span text, size_t start) {
    return (span){text.bytes + start, text.count - start};
}

static inline bool span_starts_with(span text, const char *prefix) {
    return text.count >= strlen(prefix) && memcmp(text.bytes, prefix, strlen(prefix)) == 0;
}

static inline bool span_equals(span a, span b) {
    return a.count == b.count && (a.count == 0 || memcmp(a.bytes, b.bytes, a.count) == 0);
}

/* The length of the character that starts the text, which is not empty; 0 if it is not UTF-8. */
size_t span_utf8_length(span text);
/* Without surrounding white space and a leading byte-order mark. */
span span_trim(span text);
bool span_is(span text, const char *word); /* Ignoring case. */
/* Copies the text, less one layer of SQL quotes if it is wholly quoted, and ends it with a NUL. */
void span_unquote(span text, char *out);
/* The length of the quoted text that `text` starts with; 0 if none, or if it is never closed. */
size_t span_quoted_length(span text);

/* A finite decimal number, with nothing else but white space. */
bool span_to_number(span text, double *out);
/* The same for a value; `*is_number` is false for NULL, blobs and other text. */
[[nodiscard]] dif_status value_to_number(connection *conn, sqlite3_value *value, double *out,
                                         bool *is_number);

/* These write into NUMBER_ROOM bytes, and return the address of the closing NUL. */
enum { NUMBER_ROOM = 32 };
char *write_integer(char *out, int64_t integer);
/* For finite numbers in bulk: three times as fast as show_number. It too reads back exactly, though
 * its 17th digit may be one higher. */
char *write_number(char *out, double number);

/* Text returned by value, for messages. */
typedef struct {
    char text[256];
} shown;
shown show_number(double number); /* The short form that reads back exactly. */
shown show_text(span text);       /* Quoted, and cut short if long. */
shown show_value(sqlite3_value *value);

/* Adds to a list with commas, as far as there is room. */
static inline void shown_append(shown *list, const char *item) {
    size_t used = strlen(list->text);
    sqlite3_snprintf((int)(sizeof list->text - used), list->text + used, "%s%s", used ? ", " : "",
                     item);
}

/* A JSON string. */
void append_json_text(sqlite3_str *out, span text);

#endif
