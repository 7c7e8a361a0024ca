/* json.h: the members of a JSON array or object, parsed by SQLite's json_each. */
#ifndef EXT_JSON_H
#define EXT_JSON_H

#include "ext/values/text.h"

/* '[' or '{' if the value is text that starts so, else 0. */
DIF_NODISCARD dif_status json_opening(connection *conn, sqlite3_value *value, span *text,
                                      char *opening);

/* `member` is NULL-typed for JSON null; true, false and nested JSON are refused. */
typedef dif_status json_visitor(connection *conn, void *state, sqlite3_value *name,
                                sqlite3_value *member);
/* `role` names the text in errors. */
DIF_NODISCARD dif_status json_visit(connection *conn, span text, const char *role,
                                    json_visitor *visit, void *state);

#endif
