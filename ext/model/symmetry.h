/* symmetry.h: the errors for what a directed graph cannot do. */
#ifndef EXT_SYMMETRY_H
#define EXT_SYMMETRY_H

#include "ext/tables/table.h"

/* Fails, saying that `what` needs an undirected graph, and how to copy this one into one. */
dif_status symmetry_refuse(connection *conn, const char *schema, const char *graph,
                           const char *what, const char *alternative);
/* Fails if `graph` is directed and the options choose a filter that needs symmetry. */
[[nodiscard]] dif_status symmetry_check_options(const table *graph, const options *list);

#endif
