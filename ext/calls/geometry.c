#include "ext/calls/geometry.h"

dif_status call_node_pair(call *self, int options_argument, const model_rules *rules,
                          node_pair *out) {
    DIF_TRY(call_model(self, 0, options_argument, rules, &out->with));
    DIF_TRY(call_node(self, out->with, 1, &out->a));
    return call_node(self, out->with, 2, &out->b);
}

model_rules node_kernel_rules(unsigned extra) {
    return (model_rules){
        .allowed = OPTS_COMMON | extra, .not_inherited = OPTS_FILTER, .default_kernel = DIF_WALK};
}

static dif_status build(connection *conn, cached *entry, void *argument) {
    const model *with = argument;
    return dif_circuit_new(&conn->ctx, &entry->pool, with->graph, with->spec.method,
                           (dif_circuit **)&entry->value);
}

static const cache_kind CIRCUIT = {sizeof(cached), .build = build};

dif_status call_circuit(call *self, model *with, dif_circuit **out) {
    cache_address address = {
        &CIRCUIT, {&with->network->entry}, &with->spec.method, sizeof with->spec.method};
    return call_cached(self, &address, with, out);
}

dif_status call_modes(call *self, model *with, dif_modes *out) {
    dif_circuit *circuit = NULL;
    DIF_TRY(call_circuit(self, with, &circuit));
    *out = (dif_modes){with->graph, dif_circuit_solver(circuit), with->spec.laplacian,
                       with->tolerance};
    return DIF_OK;
}

dif_status require_walkable(const model *with, int32_t node) {
    if (!dif_is_walk(with->spec.laplacian) || with->graph->degree[node] > 0) return DIF_OK;
    return fail(with->conn,
                "node %s has degree 0, so the walk's stationary probability is 0 there; give it "
                "an edge or a self-loop, remove it, or use laplacian=normalized",
                show_key(keyset_at(&with->network->nodes, (size_t)node)).text);
}

dif_status require_all_walkable(const model *with) {
    for (size_t node = 0; node < with->graph->nodes; node++)
        DIF_TRY(require_walkable(with, (int32_t)node));
    return DIF_OK;
}
