#include "ext/calls/geometry.h"

dif_status call_node_pair(call *self, int options_argument, const model_rules *rules,
                          node_pair *out) {
    DIF_TRY(call_model(self, 0, options_argument, rules, &out->model));
    DIF_TRY(call_node(self, out->model, 1, &out->a));
    return call_node(self, out->model, 2, &out->b);
}

model_rules node_kernel_rules(option_set extra) {
    return (model_rules){
        .allowed = OPTS_COMMON | extra, .not_inherited = OPTS_FILTER, .default_kernel = DIF_WALK};
}

static dif_status build(connection *conn, cached *entry, void *argument) {
    const graph_model *model = argument;
    return dif_circuit_new(&conn->ctx, &entry->pool, model->graph, model->spec.method,
                           (dif_circuit **)&entry->value);
}

static const cache_kind CIRCUIT = {sizeof(cached), .build = build};

dif_status call_circuit(call *self, graph_model *model, dif_circuit **out) {
    cache_address address = {
        &CIRCUIT, {&model->keyed->entry}, &model->spec.method, sizeof model->spec.method};
    return call_cached(self, &address, model, out);
}

dif_status call_modes(call *self, graph_model *model, dif_modes *out) {
    dif_circuit *circuit = NULL;
    DIF_TRY(call_circuit(self, model, &circuit));
    *out = (dif_modes){model->graph, dif_circuit_solver(circuit), model->spec.laplacian,
                       model->tolerance};
    return DIF_OK;
}

dif_status require_walkable(const graph_model *model, int32_t node) {
    if (!dif_is_walk(model->spec.laplacian) || model->graph->degree[node] > 0) return DIF_OK;
    return fail(model->conn,
                "node %s has degree 0, so the walk's stationary probability is 0 there; give it "
                "an edge or a self-loop, remove it, or use laplacian=normalized",
                show_key(keyset_at(&model->keyed->nodes, (size_t)node)).text);
}

dif_status require_all_walkable(const graph_model *model) {
    for (size_t node = 0; node < model->graph->nodes; node++)
        DIF_TRY(require_walkable(model, (int32_t)node));
    return DIF_OK;
}
