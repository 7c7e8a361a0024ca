/* symmetry.h: the errors for what a directed graph cannot do. */
#ifndef EXT_SYMMETRY_H
#define EXT_SYMMETRY_H

#include "ext/model/model.h"

/* Fails if the model's graph is directed, saying that `what` needs an undirected one. */
DIF_NODISCARD dif_status symmetry_require(const graph_model *model, const char *what);
/* Fails if `graph` is directed and the options choose a filter that needs symmetry. */
DIF_NODISCARD dif_status symmetry_check_options(const table *graph, const options *list);

#endif
