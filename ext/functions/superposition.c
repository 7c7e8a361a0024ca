/* diff_superposition. */
#include "core/filter/superposition.h"
#include "ext/calls/function.h"

enum { GRAPH, FIRST, SECOND, OPTIONS };

static dif_status run(call *self) {
    static const model_rules RULES = {.not_inherited = OPT_BIT(OPT_KERNEL)};
    graph_model *model = NULL;
    DIF_TRY(call_model(self, GRAPH, OPTIONS, &RULES, &model));
    if (model->spec.kernel != DIF_RESOLVENT)
        return fail(self->conn,
                    "diff_superposition takes no kernel; give it alpha, laplacian and norm");
    if (model->norm == DIF_COSINE)
        return fail(self->conn,
                    "diff_superposition cannot use norm=cosine; use a norm from 1 to inf");
    node_space space;
    dif_panel x;
    double distance = 0;
    DIF_TRY(call_difference(self, model, FIRST, SECOND, &space, &x));
    DIF_TRY(dif_superposition(self->ctx, model->graph, &model->spec, x.values, x.rows, model->norm,
                              &distance));
    return call_return_finite(self, distance, SCALE_SIGNALS_DOWN);
}

const function diff_superposition = {"diff_superposition",
                                     {"graph", "r?", "s?", "[options]"},
                                     .recall = RECALLED_SYMMETRIC,
                                     .run = run};
