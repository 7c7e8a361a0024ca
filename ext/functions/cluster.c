/* diff_cluster: k-means on a table's diffused signals, or on the nodes of a graph. */
#include "core/learn/spectral.h"
#include "ext/calls/function.h"
#include "ext/model/symmetry.h"

enum { TABLE, K, OPTIONS };
enum { COL_ID, COL_CLUSTER, COL_DISTANCE, COL_SILHOUETTE };

typedef struct {
    graph_model *model;
    corpus *signals; /* NULL for a graph. */
    int32_t *rows;   /* The signals in key order. */
    dif_membership *found;
} clustering;

static dif_status cluster_signals(call *self, table *source, dif_kmeans_request request) {
    clustering *state = self->state;
    graph_model *model = state->model;
    dif_signal_set set = {.norm = model->norm, .tolerance = model->tolerance};
    if (model->norm != 2 && model->norm != DIF_COSINE)
        return fail(self->conn,
                    "norm is %s, but k-means is Euclidean; pass the option norm=2 or norm=cosine",
                    isinf(model->norm) ? "inf" : show_number(model->norm).text);
    DIF_TRY(call_corpus(self, source, model, false, &state->signals));
    DIF_TRY(corpus_make_resident(state->signals));
    DIF_TRY(corpus_list_rows(state->signals, &self->pool, false, &state->rows, &set.count));
    DIF_TRY(dif_reserve(self->ctx, &self->pool, &state->found, set.count));
    DIF_TRY(model_filter(model, &set.filter));
    set.rows = &state->signals->rows;
    set.list = state->rows;
    DIF_TRY(dif_cluster_signals(self->ctx, &set, request, state->found));
    self->has_text_numbers = keyset_has_text_numbers(&state->signals->ids);
    self->rows = set.count;
    return DIF_OK;
}

static dif_status cluster_nodes(call *self, dif_kmeans_request request) {
    clustering *state = self->state;
    const graph_model *model = state->model;
    const dif_graph *graph = model->graph;
    DIF_TRY(symmetry_require(model, "diff_cluster of a graph's nodes"));
    int component = options_choice(&model->options, OPT_COMPONENT);
    if (options_give(&model->options, OPT_COMPONENT) && component == COMPONENT_ERROR)
        return fail(self->conn, "option component is 'error'; use one of largest, all");
    dif_node_set set = {graph, model->spec.method, model->tolerance,
                        component == COMPONENT_LARGEST};
    DIF_TRY(dif_reserve(self->ctx, &self->pool, &state->found, graph->nodes));
    DIF_TRY(dif_cluster_nodes(self->ctx, &set, request, state->found));
    self->has_text_numbers = keyset_has_text_numbers(&model->keyed->nodes);
    self->rows = graph->nodes;
    return DIF_OK;
}

static dif_status run(call *self) {
    clustering *state = self->state;
    table *source = NULL;
    dif_kmeans_request request;
    DIF_TRY(call_table(self, TABLE, NULL, &source));
    DIF_TRY(call_count(self, K, &request.k));
    if (request.k == 0) return fail(self->conn, "k is 0; use a whole number >= 1");
    model_rules rules = {.allowed = OPT_BIT(OPT_STARTS) | OPT_BIT(OPT_SEED)};
    rules.allowed |= source->kind->holds_signals
                         ? OPTS_COMMON
                         : OPT_BIT(OPT_TOLERANCE) | OPT_BIT(OPT_SOLVER) | OPT_BIT(OPT_COMPONENT);
    DIF_TRY(call_table_model(self, source, self->arg[OPTIONS], &rules, &state->model));
    request.starts = (size_t)options_number(&state->model->options, OPT_STARTS);
    request.seed = (uint64_t)options_number(&state->model->options, OPT_SEED);
    return source->kind->holds_signals ? cluster_signals(self, source, request)
                                       : cluster_nodes(self, request);
}

static dif_status column(call *self, size_t row, int number) {
    const clustering *state = self->state;
    const dif_membership *member = &state->found[row];
    if (number == COL_ID)
        call_return_key(self, state->signals ? corpus_id(state->signals, state->rows[row])
                                             : keyset_at(&state->model->keyed->nodes, row));
    if (member->cluster < 0) return DIF_OK;
    if (number == COL_CLUSTER) call_return_integer(self, (size_t)member->cluster);
    if (number == COL_DISTANCE)
        return call_return_finite(self, member->distance, SCALE_SIGNALS_DOWN);
    if (number == COL_SILHOUETTE && !isnan(member->silhouette))
        call_return_real(self, member->silhouette);
    return DIF_OK;
}

const function diff_cluster = {"diff_cluster",
                               {"table", "k", "[options]"},
                               .takes_directed = true,
                               .state_bytes = sizeof(clustering),
                               .run = run,
                               .columns = "id, cluster INTEGER, distance REAL, silhouette REAL",
                               .key_columns.keys = COLUMN_BIT(COL_ID),
                               .column = column,
                               .orders = {"0"}};
