/* diff_stability: one distance on two graphs, and the bound on how far it can move. */
#include "core/filter/distance.h"
#include "core/graph/perturbation.h"
#include "core/simd/operations.h"
#include "ext/calls/function.h"

#include <math.h>

enum { GRAPH, PERTURBED, FIRST, SECOND, OPTIONS };
enum { COL_DISTANCE, COL_PERTURBED_DISTANCE, COL_PERTURBATION, COL_BOUND, COLUMNS };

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

/* The filter wants its graph's nodes first. The rest are isolated, so only their norm matters. */
static dif_status distance_on(call *self, side graph, const graph_model *settings,
                              dif_panel difference, double *distance) {
    size_t n = graph.model->graph->nodes;
    dif_filter *filter = NULL;
    DIF_SCRATCH(scratch);
    dif_panel x = {dif_take(self->ctx, &scratch, n + 1, sizeof(double)), n + 1, 1};
    double *rest = dif_take(self->ctx, &scratch, difference.rows, sizeof *rest);
    DIF_TRY(scratch.status);
    dif_panel_get(difference, 0, rest);
    for (size_t i = 0; i < n; i++) {
        x.values[i] = rest[graph.place[i]];
        rest[graph.place[i]] = 0;
    }
    x.values[n] = dif_norm(self->ctx, rest, NULL, difference.rows, settings->norm);
    DIF_TRY(model_filter(graph.model, &filter));
    DIF_TRY(dif_diffuse(self->ctx, filter, x, settings->norm, settings->tolerance));
    *distance = dif_norm(self->ctx, x.values, NULL, x.rows, settings->norm);
    return DIF_OK;
}

static dif_status run(call *self) {
    double *row = self->state;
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
    const dif_placed_graph placed[2] = {{sides[0].model->graph, sides[0].place},
                                        {sides[1].model->graph, sides[1].place}};
    DIF_TRY(dif_perturbation(self->ctx, placed, both.nodes.count, joined.norm, joined.tolerance,
                             &row[COL_PERTURBATION]));
    row[COL_BOUND] = joined.spec.alpha * row[COL_PERTURBATION] *
                     dif_norm(self->ctx, x.values, NULL, x.rows, joined.norm);
    if (!isfinite(row[COL_BOUND]))
        return fail(self->conn, "the bound exceeds 1e308; scale the signals or weights down");
    for (int s = 0; s < 2; s++) DIF_TRY(distance_on(self, sides[s], &joined, x, &row[s]));
    self->rows = 1;
    return DIF_OK;
}

static dif_status column(call *self, size_t row, int number) {
    (void)row;
    sqlite3_result_double(self->result, ((const double *)self->state)[number]);
    return DIF_OK;
}

const function diff_stability = {
    "diff_stability",
    {"graph", "perturbed", "r?", "s?", "[options]"},
    .state_bytes = COLUMNS * sizeof(double),
    .run = run,
    .columns = "distance REAL, perturbed_distance REAL, perturbation REAL, bound REAL",
    .column = column};
