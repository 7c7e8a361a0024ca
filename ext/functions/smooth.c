/* diff_smooth: filters the features of samples over a graph whose nodes are the samples. */
#include "core/filter/smooth.h"
#include "ext/calls/function.h"

enum { GRAPH, SIGNALS, OPTIONS };
enum { COL_ID, COL_SIGNAL, COL_LABEL };
/* The solver bounds each column's error, but the promise is for each row, and rows differ in size.
 */
static const double ROW_MARGIN = 3;

typedef struct {
    corpus *samples;
    int32_t *sample_at; /* For each row of the matrix: the graph's nodes, then isolated samples. */
    int32_t *order;     /* The rows of the matrix, in key order of id. */
    dif_smoothed matrix;
} smoothing;

/* The whole stored signals, whatever graph their own table has, and whether or not that is missing.
 */
static dif_status read_samples(call *self, smoothing *state) {
    table *source = NULL;
    model *plain = NULL;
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

static dif_status match_nodes(call *self, model *with, smoothing *state) {
    const corpus *samples = state->samples;
    const keyset *nodes = &with->network->nodes;
    int unknown = model_space(with, NULL).unknown;
    state->sample_at =
        dif_take(self->ctx, &self->pool, nodes->count + samples->living, sizeof(int32_t));
    state->order = dif_take(self->ctx, &self->pool, samples->living, sizeof(int32_t));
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
    for (size_t id = 0; id < samples->ids.count; id++)
        if (samples->row_of_id[id] >= 0) state->order[listed++] = samples->row_of_id[id];
    DIF_TRY(corpus_sort(samples, state->order, listed));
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

static dif_status run(call *self) {
    smoothing *state = self->state;
    model *with = NULL;
    dif_filter *filter = NULL;
    DIF_TRY(call_model(self, GRAPH, OPTIONS, &(model_rules){.walks_backward = true}, &with));
    DIF_TRY(read_samples(self, state));
    DIF_TRY(match_nodes(self, with, state));
    DIF_TRY(model_filter(with, &filter));
    size_t n = with->graph->nodes;
    dif_vector *rows = dif_take(self->ctx, &self->pool, n, sizeof *rows);
    DIF_TRY(self->pool.status);
    for (size_t i = 0; i < n; i++) rows[i] = state->samples->rows.vectors[state->sample_at[i]];
    dif_accuracy accuracy = {0, DIF_MAX(with->tolerance / ROW_MARGIN, DIF_ROUNDING)};
    return dif_smooth(self->ctx, &self->pool, filter, rows, n, state->samples->rows.dimension,
                      accuracy, &state->matrix);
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
    dif_vector vector = row < state->matrix.rows ? dif_smoothed_row(&state->matrix, row)
                                                 : samples->rows.vectors[sample];
    return call_return_vector(self, &samples->where, &vector);
}

const function diff_smooth = {"diff_smooth",
                              {"graph", "signals", "[options]"},
                              .state_bytes = sizeof(smoothing),
                              .run = run,
                              .columns = "id NUMERIC, signal BLOB, label NUMERIC",
                              .column = column,
                              .orders = {"0"}};
