/* diff_kernel and diff_node_distance. */
#include "core/nodes/kernel.h"
#include "core/nodes/weights.h"
#include "ext/calls/geometry.h"

#include <math.h>

enum { OPTIONS = 3 };
static const char RAISE_WEIGHTS[] = "raise the smallest weights";

typedef struct {
    call *self;
    graph_model *model;
} asker;

static dif_status build(connection *conn, cached *entry, void *argument) {
    const asker *from = argument;
    graph_model *model = from->model;
    dif_modes modes;
    if (model->spec.kernel == DIF_CUSTOM) { /* Only a custom f can give negative weights. */
        DIF_TRY(call_modes(from->self, model, &modes));
        DIF_TRY(dif_weights_check(&conn->ctx, &modes, &model->spec));
    }
    return dif_node_kernel_new(&conn->ctx, &entry->pool, model->graph, &model->spec,
                               (dif_node_kernel **)&entry->value);
}

static const cache_kind KERNEL = {sizeof(cached), .build = build};

static dif_status read_pair(call *self, node_pair *pair) {
    model_rules rules = node_kernel_rules(0);
    DIF_TRY(call_node_pair(self, OPTIONS, &rules, pair));
    DIF_TRY(require_walkable(pair->model, pair->a));
    return require_walkable(pair->model, pair->b);
}

static dif_status find_kernel(call *self, graph_model *model, dif_node_kernel **out) {
    uint64_t identity[] = {model_filter_fingerprint(model), model->spec.method};
    cache_address address = {&KERNEL, {&model->keyed->entry}, identity, sizeof identity};
    return call_cached(self, &address, &(asker){self, model}, out);
}

static dif_status kernel_run(call *self) {
    node_pair pair;
    dif_node_kernel *kernel = NULL;
    double value = 0;
    DIF_TRY(read_pair(self, &pair));
    DIF_TRY(find_kernel(self, pair.model, &kernel));
    DIF_TRY(dif_node_kernel_at(self->ctx, kernel, pair.a, pair.b, pair.model->tolerance, &value));
    return call_return_finite(self, value, RAISE_WEIGHTS);
}

/* Effective resistance is far quicker than the pinv filter, and accurate whatever the weights. */
static dif_status distance_by_resistance(call *self, node_pair pair) {
    dif_circuit *circuit = NULL;
    double resistance = 0;
    DIF_TRY(call_circuit(self, pair.model, &circuit));
    DIF_TRY(dif_circuit_measure(self->ctx, circuit, DIF_RESISTANCE, pair.a, pair.b,
                                pair.model->tolerance, &resistance));
    self->is_repeatable = dif_circuit_was_repeatable(circuit);
    double scale = dif_is_walk(pair.model->spec.laplacian) ? pair.model->graph->total_degree : 1;
    return call_return_finite(self, sqrt(scale) * sqrt(resistance), RAISE_WEIGHTS);
}

static dif_status distance_run(call *self) {
    node_pair pair;
    dif_node_kernel *kernel = NULL;
    double value = 0;
    DIF_TRY(read_pair(self, &pair));
    const graph_model *model = pair.model;
    if (model->spec.kernel == DIF_PINV && model->spec.laplacian != DIF_NORMALIZED &&
        model->graph->component[pair.a] == model->graph->component[pair.b])
        return distance_by_resistance(self, pair);
    DIF_TRY(find_kernel(self, pair.model, &kernel));
    DIF_TRY(dif_node_distance(self->ctx, kernel, pair.a, pair.b, model->tolerance, &value));
    self->is_repeatable = model->spec.kernel == DIF_WALK; /* Walks use no solver or cache. */
    return call_return_finite(self, value, RAISE_WEIGHTS);
}

const function diff_kernel = {"diff_kernel",
                              {"graph", "a?", "b?", "[options]"},
                              .recall = RECALLED_SYMMETRIC,
                              .run = kernel_run};
const function diff_node_distance = {"diff_node_distance",
                                     {"graph", "a?", "b?", "[options]"},
                                     .recall = RECALLED_SYMMETRIC,
                                     .run = distance_run};
