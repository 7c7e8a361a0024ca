/* diff_apply_all: diffuses the stored signals in panels and on all threads. For 500 signals on a
 * gene network, that is twice as fast as diff_apply on each. */
#include "core/search/diffused_rows.h"
#include "ext/calls/finder.h"

#include <math.h>

enum { SIGNALS, OPTIONS };
enum { COL_ID, COL_SIGNAL, COL_LABEL };
/* Batches start small, so that LIMIT stops early, and grow, since large ones keep threads busy. */
enum { FIRST_BATCH = 64, LARGEST_BATCH = 1024, BATCH_PARTS_OF_BUDGET = 16 };

/* The record of a row is its diffused signal, as `dimension` doubles. */
typedef struct {
    table *source;
    corpus *stored;
    dif_filter *filter;
    double tolerance;
    int32_t *list;
    size_t count, dimension;
} application;

static dif_status run(call *self) {
    application *state = self->state;
    graph_model *model = nullptr;
    DIF_TRY(call_table(self, SIGNALS, &signals_kind, &state->source));
    DIF_TRY(call_table_model(self, state->source, self->arg[OPTIONS], nullptr, &model));
    DIF_TRY(call_corpus(self, state->source, model, false, &state->stored));
    DIF_TRY(finder_list_rows(&(finder){self, .rows = state->stored}, &state->list, &state->count));
    if (!self->limits.ids) DIF_TRY(corpus_make_resident(state->stored));
    DIF_TRY(model_filter(model, &state->filter));
    state->tolerance = model->tolerance;
    state->dimension = state->stored->rows.dimension;
    self->record_bytes = DIF_MAX(state->dimension, 1) * sizeof(double);
    self->has_text_numbers = keyset_has_text_numbers(&state->stored->ids);
    int width = dif_panel_width(state->count);
    return dif_filter_expect(self->ctx, state->filter, ceil((double)state->count / width), width);
}

static dif_status more(call *self) {
    const application *state = self->state;
    size_t affordable = self->ctx->budget->limit / BATCH_PARTS_OF_BUDGET / self->record_bytes + 1;
    size_t most = DIF_MIN(affordable, DIF_MIN(self->rows + FIRST_BATCH, LARGEST_BATCH));
    dif_diffused_rows batch = {.rows = &state->stored->rows,
                               .list = state->list + self->rows,
                               .count = DIF_MIN(most, state->count - self->rows),
                               .dimension = state->dimension};
    if (batch.count == 0) return DIF_OK;
    state->stored->source = state->source;
    DIF_TRY(call_add_rows(self, batch.count, &batch.values));
    return dif_diffuse_rows(self->ctx, state->filter, state->tolerance, &batch);
}

static int64_t rowid(call *self, size_t row) {
    return ((const application *)self->state)->list[row];
}

static dif_status column(call *self, size_t row, int number) {
    const application *state = self->state;
    const corpus *stored = state->stored;
    int32_t own = state->list[row];
    if (number == COL_ID) call_return_key(self, corpus_id(stored, own));
    if (number == COL_LABEL) call_return_key(self, corpus_label(stored, stored->label_of_row[own]));
    if (number != COL_SIGNAL) return DIF_OK;
    dif_vector vector = {call_record(self, row), nullptr, (int32_t)state->dimension, DIF_FLOAT64};
    return call_return_vector(self, &stored->space, &vector);
}

const function diff_apply_all = {"diff_apply_all",
                                 {"signals", "[options]"},
                                 .takes_directed = true,
                                 .state_bytes = sizeof(application),
                                 .run = run,
                                 .columns = "id, signal BLOB, label",
                                 .key_columns = {COLUMN_BIT(COL_ID), COLUMN_BIT(COL_LABEL)},
                                 .column = column,
                                 .more = more,
                                 .limits.id = COLUMN_BIT(COL_ID),
                                 .rowid = rowid,
                                 .orders = {"0"}};
