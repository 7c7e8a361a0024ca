/* diff_smooth: filters the features of samples over a graph whose nodes are the samples. */
#include "core/filter/smooth.h"
#include "ext/calls/function.h"
#include "ext/values/json.h"

enum { GRAPH, SIGNALS, OPTIONS, FEATURES };
enum { COL_ID, COL_SIGNAL, COL_LABEL };

typedef struct {
    corpus *samples;
    int32_t *sample_at; /* For each row of the matrix: the graph's nodes, then isolated samples. */
    int32_t *order;     /* The rows of the matrix, in key order of id. */
    dif_vector *rows;   /* Of the matrix: the input, and then the result. */
    bool *is_chosen;    /* For each feature; NULL for all. */
} smoothing;

/* Reads the signals as stored, ignoring their own table's graph, which may be missing. */
static dif_status read_samples(call *self, smoothing *state) {
    table *source = NULL;
    graph_model *plain = NULL;
    DIF_TRY(call_table(self, SIGNALS, &signals_kind, &source));
    DIF_TRY(call_table_model(self, source, NULL, &(model_rules){.as_stored = true}, &plain));
    DIF_TRY(call_corpus(self, source, plain, false, &state->samples));
    DIF_TRY(corpus_make_resident(state->samples));
    if (state->samples->rows.absent == 0) return DIF_OK;
    return dif_fail(
        self->ctx, DIF_BUDGET,
        "the signals of %.200s must all be in memory, but memory_mb is %zu; raise it with "
        "diff_config('memory_mb', ...)",
        source->name, self->ctx->budget->limit >> 20);
}

static dif_status match_nodes(call *self, graph_model *model, smoothing *state) {
    const corpus *samples = state->samples;
    const keyset *nodes = &model->keyed->nodes;
    int unknown = model_space(model, NULL).unknown;
    state->sample_at =
        dif_take(self->ctx, &self->pool, nodes->count + samples->living, sizeof(int32_t));
    DIF_TRY(self->pool.status);
    for (size_t i = 0; i < nodes->count; i++) {
        state->sample_at[i] = corpus_row(samples, keyset_at(nodes, i));
        if (state->sample_at[i] < 0)
            return fail(
                self->conn,
                "node %s has no signal in %.200s; insert one with that id, or remove the node",
                show_key(keyset_at(nodes, i)).text, samples->source->name);
    }
    size_t listed = 0;
    DIF_TRY(corpus_list_rows(samples, &self->pool, false, &state->order, &listed));
    size_t count = nodes->count;
    for (size_t i = 0; i < listed; i++) {
        int32_t sample = state->order[i];
        int32_t row = keyset_find(nodes, corpus_id(samples, sample));
        if (row < 0 && unknown == UNKNOWN_ERROR)
            return fail(
                self->conn,
                "id %s of %.200s is not a node; add it, or set unknown=ignore or unknown=isolated",
                show_key(corpus_id(samples, sample)).text, samples->source->name);
        if (row < 0 && unknown == UNKNOWN_IGNORE) continue;
        if (row < 0) state->sample_at[row = (int32_t)count++] = sample;
        state->order[self->rows++] = row;
    }
    return DIF_OK;
}

static dif_status choose_feature(connection *conn, void *argument, sqlite3_value *,
                                 sqlite3_value *member) {
    const smoothing *state = argument;
    const node_space *space = &state->samples->space;
    key feature;
    DIF_TRY(key_require(conn, member, "a feature", &feature));
    int32_t numbered = keyset_find(space->nodes, feature);
    int32_t named = keyset_find(&space->met, feature);
    if (numbered >= 0) state->is_chosen[numbered] = true;
    if (named >= 0) state->is_chosen[space->nodes->count + (size_t)named] = true;
    return DIF_OK;
}

static dif_status read_features(call *self, smoothing *state) {
    json_value json;
    DIF_TRY(json_open(self->conn, self->arg[FEATURES], &json));
    if (json.opening != '[')
        return fail(self->conn, "features is %s; use a JSON array, as json_group_array makes",
                    show_value(self->arg[FEATURES]).text);
    state->is_chosen = dif_take_zeroed(self->ctx, &self->pool,
                                       space_dimension(&state->samples->space), sizeof(bool));
    DIF_TRY(self->pool.status);
    return json_visit(self->conn, json, "features", choose_feature, state);
}

static dif_status keep_chosen(call *self, const bool *is_chosen, dif_arena *arena, dif_vector *v) {
    size_t kept = 0;
    double *values = NULL;
    for (int32_t i = 0; i < v->count; i++) kept += is_chosen[v->index ? v->index[i] : i];
    DIF_TRY(dif_arena_take(self->ctx, &self->pool, arena, kept * (sizeof(double) + sizeof(int32_t)),
                           &values));
    int32_t *index = (int32_t *)(values + kept);
    dif_vector chosen = {values, index, 0, DIF_FLOAT64};
    for (int32_t i = 0; i < v->count; i++) {
        if (!is_chosen[v->index ? v->index[i] : i]) continue;
        index[chosen.count] = v->index ? v->index[i] : i;
        values[chosen.count++] = dif_value_at(v->values, v->type, (size_t)i);
    }
    *v = chosen;
    return DIF_OK;
}

static dif_status run(call *self) {
    smoothing *state = self->state;
    graph_model *model = NULL;
    dif_filter *filter = NULL;
    DIF_TRY(call_model(self, GRAPH, OPTIONS, &(model_rules){.walks_backward = true}, &model));
    DIF_TRY(read_samples(self, state));
    DIF_TRY(match_nodes(self, model, state));
    DIF_TRY(model_filter(model, &filter));
    if (self->arg[FEATURES]) DIF_TRY(read_features(self, state));
    state->rows = dif_take(self->ctx, &self->pool, self->rows, sizeof *state->rows);
    DIF_TRY(self->pool.status);
    dif_arena arena = {0};
    for (size_t i = 0; i < self->rows; i++) {
        state->rows[i] = state->samples->rows.vectors[state->sample_at[i]];
        DIF_TRY(dif_poll_sometimes(self->ctx, i));
        if (state->is_chosen) DIF_TRY(keep_chosen(self, state->is_chosen, &arena, &state->rows[i]));
    }
    self->has_text_numbers = keyset_has_text_numbers(&state->samples->ids);
    dif_coordinates features;
    DIF_TRY(space_in_key_order(&state->samples->space, &self->pool, &features));
    return dif_smooth(self->ctx, &self->pool, filter, state->rows, features, model->tolerance);
}

static dif_status column(call *self, size_t turn, int number) {
    const smoothing *state = self->state;
    const corpus *samples = state->samples;
    size_t row = (size_t)state->order[turn];
    int32_t sample = state->sample_at[row];
    if (number == COL_ID) call_return_key(self, corpus_id(samples, sample));
    if (number == COL_LABEL)
        call_return_key(self, corpus_label(samples, samples->label_of_row[sample]));
    if (number != COL_SIGNAL) return DIF_OK;
    return call_return_vector(self, &samples->space, &state->rows[row]);
}

const function diff_smooth = {"diff_smooth",
                              {"graph", "signals", "[options]", "[features]"},
                              .state_bytes = sizeof(smoothing),
                              .takes_directed = true,
                              .run = run,
                              .columns = "id, signal BLOB, label",
                              .key_columns = {COLUMN_BIT(COL_ID), COLUMN_BIT(COL_LABEL)},
                              .column = column,
                              .orders = {"0"}};
