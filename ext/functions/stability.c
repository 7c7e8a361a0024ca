/* diff_stability: one distance on two graphs, and the bound on how far it can move. */
#include "core/filter/stability.h"
#include "ext/calls/function.h"

#include <math.h>

enum { GRAPH, PERTURBED, FIRST, SECOND, OPTIONS };

typedef struct {
    graph_model *model;
    int32_t *place; /* Of each of its nodes, among those of both graphs. */
} side;

static dif_status open_sides(call *self, side *sides) {
    static const model_rules OWN_OPTIONS_UNUSED = {.not_inherited = OPTS_COMMON};
    table *perturbed = NULL;
    DIF_TRY(call_model(self, GRAPH, OPTIONS, NULL, &sides[0].model));
    const graph_model *model = sides[0].model;
    if (model->spec.kernel != DIF_RESOLVENT || model->spec.laplacian != DIF_COMBINATORIAL)
        return fail(self->conn,
                    "the bound of diff_stability holds only for the resolvent of D - A; "
                    "use kernel=resolvent, laplacian=combinatorial");
    if (model->norm != 1 && model->norm != 2 && !isinf(model->norm))
        return fail(self->conn, "diff_stability cannot use norm=%s; use 1, 2 or inf",
                    model->norm == DIF_COSINE ? "cosine" : show_number(model->norm).text);
    DIF_TRY(call_table(self, PERTURBED, NULL, &perturbed));
    DIF_TRY(call_table_model(self, perturbed, NULL, &OWN_OPTIONS_UNUSED, &sides[1].model));
    sides[1].model->spec.alpha = model->spec.alpha;
    sides[1].model->spec.method = model->spec.method;
    return DIF_OK;
}

/* Lists the nodes of both graphs in key order. */
static dif_status merge_nodes(call *self, side *sides, keyset *both) {
    const keyset *nodes[2] = {&sides[0].model->keyed->nodes, &sides[1].model->keyed->nodes};
    size_t next[2] = {0};
    for (int s = 0; s < 2; s++)
        sides[s].place = dif_take(self->ctx, &self->pool, nodes[s]->count, sizeof(int32_t));
    DIF_TRY(self->pool.status);
    while (next[0] < nodes[0]->count || next[1] < nodes[1]->count) {
        int s = next[0] == nodes[0]->count ||
                (next[1] < nodes[1]->count &&
                 key_compare(keyset_at(nodes[1], next[1]), keyset_at(nodes[0], next[0])) < 0);
        DIF_TRY(dif_poll_sometimes(self->ctx, next[0] + next[1]));
        DIF_TRY(keyset_add(self->ctx, &self->pool, both, keyset_at(nodes[s], next[s]),
                           &sides[s].place[next[s]]));
        next[s]++;
    }
    return DIF_OK;
}

static dif_status run(call *self) {
    side sides[2] = {0};
    keyed_graph both = {0};
    DIF_TRY(open_sides(self, sides));
    DIF_TRY(merge_nodes(self, sides, &both.nodes));
    graph_model joined = *sides[0].model;
    joined.keyed = &both;
    joined.is_signals = false;
    node_space space;
    dif_panel x;
    DIF_TRY(call_difference(self, &joined, FIRST, SECOND, &space, &x));
    dif_stability_request request = {.nodes = both.nodes.count, x, joined.norm, joined.tolerance};
    for (int s = 0; s < 2; s++) {
        request.graphs[s] = (dif_placed_graph){sides[s].model->graph, sides[s].place};
        DIF_TRY(model_filter(sides[s].model, &request.filters[s]));
    }
    DIF_TRY(dif_measure_stability(self->ctx, &request, self->state));
    self->rows = 1;
    return DIF_OK;
}

static dif_status column(call *self, size_t row, int number) {
    (void)row;
    const dif_stability *found = self->state;
    double values[] = {found->distances[0], found->distances[1], found->perturbation, found->bound};
    sqlite3_result_double(self->result, values[number]);
    return DIF_OK;
}

const function diff_stability = {
    "diff_stability",
    {"graph", "perturbed", "r?", "s?", "[options]"},
    .state_bytes = sizeof(dif_stability),
    .run = run,
    .columns = "distance REAL, perturbed_distance REAL, perturbation REAL, bound REAL",
    .column = column};
