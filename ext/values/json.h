/* json.h: the members of a JSON array or object, parsed by SQLite's json_each. */
#ifndef EXT_JSON_H
#define EXT_JSON_H

#include "ext/values/text.h"

typedef struct {
    span source;
    char opening; /* '[' or '{'; 0 if the value is neither an array nor an object. */
    bool is_jsonb;
} json_value;

/* Looks only at the start of text, but at all of a blob. */
[[nodiscard]] dif_status json_open(connection *conn, sqlite3_value *value, json_value *out);

/* `member` is NULL-typed for JSON null; true, false and nested JSON are refused. */
typedef dif_status json_visitor(connection *conn, void *state, sqlite3_value *name,
                                sqlite3_value *member);
/* `role` names the text in errors. */
[[nodiscard]] dif_status json_visit(connection *conn, json_value json, const char *role,
                                    json_visitor *visit, void *state);

#endif
