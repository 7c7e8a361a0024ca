/* diff_spread: labels every node from a few labelled ones. */
#include "core/learn/spread.h"
#include "ext/calls/function.h"
#include "ext/values/json.h"

enum { GRAPH, LABELS, OPTIONS };
enum { COL_NODE, COL_LABEL, COL_CONFIDENCE };

typedef struct {
    call *owner;
    graph_model *model;
    node_space space;
    keyset labels;
    int32_t *given;          /* Each node's label, or -1. */
    int32_t *by_rank;        /* The labels in their order. */
    dif_spread_label *found; /* With ranks for labels. */
} spreading;

static dif_status read_label(connection *conn, void *argument, sqlite3_value *name,
                             sqlite3_value *member) {
    spreading *state = argument;
    key node;
    key label;
    int32_t at = 0;
    int32_t number = 0;
    DIF_TRY(key_require(conn, name, "a node", &node));
    DIF_TRY(label_read(conn, member, &label));
    if (label.kind == KEY_NONE) return DIF_OK;
    DIF_TRY(space_place(&state->space, node, false, &at));
    if (at < 0) return DIF_OK;
    DIF_TRY(keyset_add(&conn->ctx, &state->owner->pool, &state->labels, label, &number));
    int32_t *given = &state->given[at];
    if (*given >= 0 && *given != number)
        return fail(conn, "node %s has two labels, %s and %s; keep one", show_key(node).text,
                    show_key(keyset_at(&state->labels, (size_t)*given)).text, show_key(label).text);
    *given = number;
    return DIF_OK;
}

/* A tie goes to the smaller label, so the core gets the labels' ranks. */
static dif_status rank_labels(call *self, spreading *state) {
    size_t count = state->labels.count;
    state->by_rank = dif_take(self->ctx, &self->pool, count, sizeof *state->by_rank);
    int32_t *rank_of = dif_take(self->ctx, &self->pool, count, sizeof *rank_of);
    DIF_TRY(self->pool.status);
    for (size_t i = 0; i < count; i++) state->by_rank[i] = (int32_t)i;
    DIF_TRY(keyset_sort(self->ctx, &state->labels, state->by_rank, count));
    for (size_t i = 0; i < count; i++) rank_of[state->by_rank[i]] = (int32_t)i;
    for (size_t i = 0; i < state->model->graph->nodes; i++)
        if (state->given[i] >= 0) state->given[i] = rank_of[state->given[i]];
    return DIF_OK;
}

static dif_status run(call *self) {
    spreading *state = self->state;
    dif_filter *filter = NULL;
    json_value json;
    state->owner = self;
    DIF_TRY(call_model(self, GRAPH, OPTIONS, NULL, &state->model));
    const dif_kernel_descriptor *kernel = dif_kernels[state->model->spec.kernel];
    if (!kernel->is_positive)
        return fail(self->conn,
                    "kernel=%s can give negative scores; spread labels with resolvent, heat, walk "
                    "or restart",
                    kernel->name);
    size_t n = state->model->graph->nodes;
    state->space = call_space(self, state->model);
    state->given = dif_take(self->ctx, &self->pool, n, sizeof *state->given);
    state->found = dif_take(self->ctx, &self->pool, n, sizeof *state->found);
    DIF_TRY(self->pool.status);
    memset(state->given, -1, n * sizeof *state->given);
    DIF_TRY(json_open(self->conn, self->arg[LABELS], &json));
    if (json.opening != '{')
        return fail(
            self->conn,
            "labels is %s; use a JSON object from node to label, as json_group_object makes",
            show_value(self->arg[LABELS]).text);
    DIF_TRY(json_visit(self->conn, json, "labels", read_label, state));
    DIF_TRY(rank_labels(self, state));
    DIF_TRY(model_filter(state->model, &filter));
    DIF_TRY(dif_spread(self->ctx, filter, state->given, state->labels.count,
                       state->model->tolerance, state->found));
    self->has_text_numbers = keyset_has_text_numbers(&state->model->keyed->nodes);
    self->rows = n;
    return DIF_OK;
}

static dif_status column(call *self, size_t row, int number) {
    const spreading *state = self->state;
    const dif_spread_label *node = &state->found[row];
    if (number == COL_NODE) call_return_key(self, keyset_at(&state->model->keyed->nodes, row));
    if (node->label < 0) return DIF_OK;
    if (number == COL_LABEL)
        call_return_key(self, keyset_at(&state->labels, (size_t)state->by_rank[node->label]));
    if (number == COL_CONFIDENCE) sqlite3_result_double(self->result, node->share);
    return DIF_OK;
}

const function diff_spread = {"diff_spread",
                              {"graph", "labels?", "[options]"},
                              .state_bytes = sizeof(spreading),
                              .takes_directed = true,
                              .run = run,
                              .columns = "node, label, confidence REAL",
                              .key_columns = {COLUMN_BIT(COL_NODE), COLUMN_BIT(COL_LABEL)},
                              .column = column,
                              .orders = {"0"}};
