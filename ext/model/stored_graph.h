/* stored_graph.h: when a diff_edges table keeps its graph in the file, for keyed_graph_get to
 * load.
 *
 * Any change to the rows outdates it, so only a commit that has changed many of them stores it. */
#ifndef EXT_STORED_GRAPH_H
#define EXT_STORED_GRAPH_H

#include "ext/model/keyed_graph.h"

/* Builds the graph from the rows, and stores it. */
[[nodiscard]] dif_status stored_graph_rebuild(table *edges);
bool stored_graph_is_due(const table *edges, int64_t changes);
/* Rebuilds it if `changes` are a good share of the rows and nothing stands in the way. */
[[nodiscard]] dif_status stored_graph_after_changes(table *edges, int64_t changes);
/* Call when the table's token has changed from `old_token` but its rows have not. */
[[nodiscard]] dif_status stored_graph_restamp(table *edges, int64_t old_token);

/* Fails as corrupt unless every chunk matches its checksum and a graph that a query would load is
 * `from_rows`. That may be NULL, to compare nothing, or lack a graph, if the rows give none. */
[[nodiscard]] dif_status stored_graph_verify(table *edges, keyed_graph *from_rows);

#endif
