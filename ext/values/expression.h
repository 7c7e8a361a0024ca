/* expression.h: the option f, an SQL expression of x, as a response that the core can call. */
#ifndef EXT_EXPRESSION_H
#define EXT_EXPRESSION_H

#include "core/filter/filter.h"
#include "ext/values/text.h"

/* Borrows `text`, and lives in `pool`. It is compiled when first evaluated. */
[[nodiscard]] dif_status expression_open(connection *conn, dif_pool *pool, const char *text,
                                         dif_response *out);
void expression_close(const dif_response *response); /* Accepts a zeroed one. */

/* Whether the text compiles. */
[[nodiscard]] dif_status expression_check(connection *conn, const char *text);

#endif
