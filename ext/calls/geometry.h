/* geometry.h: what the functions on nodes share. */
#ifndef EXT_GEOMETRY_H
#define EXT_GEOMETRY_H

#include "core/nodes/circuit.h"
#include "core/nodes/modes.h"
#include "ext/calls/function.h"

/* The arguments (graph, a, b). */
typedef struct {
    graph_model *model;
    int32_t a, b;
} node_pair;
[[nodiscard]] dif_status call_node_pair(call *self, int options_argument, const model_rules *rules,
                                        node_pair *out);

/* Kernel options from the call alone, and `kernel=walk` by default. `extra` is also allowed. */
model_rules node_kernel_rules(option_set extra);

/* Both are cached with the graph, share one solver, and are held until the call ends. */
[[nodiscard]] dif_status call_circuit(call *self, graph_model *model, dif_circuit **out);
[[nodiscard]] dif_status call_modes(call *self, graph_model *model, dif_modes *out);

/* Fails if the Laplacian is a walk's and the node has degree 0. */
[[nodiscard]] dif_status require_walkable(const graph_model *model, int32_t node);
/* The same for every node. */
[[nodiscard]] dif_status require_all_walkable(const graph_model *model);

#endif
