/* diff_explain: which nodes make up a distance. */
#include "core/base/heap.h"
#include "core/filter/distance.h"
#include "core/simd/operations.h"
#include "ext/calls/function.h"

#include <math.h>
#include <stdlib.h>

enum { COL_NODE, COL_DIFFERENCE, COL_SHARE };

typedef struct {
    node_space space;
    dif_panel difference;
    double distance, p;
    /* Few rows are usually read, so they are sorted as they are asked for. Each item is a
     * coordinate; a row's record has its share as the key. */
    dif_heap waiting;
} explanation;

static int in_key_order(const void *left, const void *right, void *space) {
    const dif_keyed *a = left;
    const dif_keyed *b = right;
    return key_compare(space_key(space, (size_t)a->item), space_key(space, (size_t)b->item));
}

static double next_share(const explanation *state) {
    return pow(-state->waiting.entries[0].key / state->distance, state->p);
}

/* Adds the row with the largest share left, and any that tie with it up to rounding. */
static dif_status more(call *self) {
    explanation *state = self->state;
    dif_heap *waiting = &state->waiting;
    if (waiting->count == 0) return DIF_OK;
    double share = next_share(state);
    size_t first = self->rows;
    do {
        DIF_TRY(dif_poll_sometimes(self->ctx, waiting->count));
        dif_keyed *record = NULL;
        DIF_TRY(call_add_rows(self, 1, &record));
        *record = (dif_keyed){share, dif_heap_pop(waiting).item};
    } while (waiting->count > 0 && next_share(state) >= share * (1 - 1e-12));
    if (self->rows > first + 1)
        dif_os_sort(call_record(self, first), self->rows - first, sizeof(dif_keyed), in_key_order,
                    &state->space);
    return DIF_OK;
}

static dif_status run(call *self) {
    explanation *state = self->state;
    graph_model *model = NULL;
    dif_filter *filter = NULL;
    DIF_TRY(call_model(self, 0, 3, NULL, &model));
    double p = model->norm;
    if (p == DIF_COSINE || isinf(p))
        return fail(self->conn, "norm=%s has no shares; use a finite norm, such as norm=2",
                    isinf(p) ? "inf" : "cosine");
    DIF_TRY(call_difference(self, model, 1, 2, &state->space, &state->difference));
    DIF_TRY(model_filter(model, &filter));
    dif_panel x = state->difference;
    DIF_TRY(dif_diffuse(self->ctx, filter, x, p, model->tolerance));
    state->waiting.entries = dif_take(self->ctx, &self->pool, x.rows, sizeof(dif_keyed));
    DIF_TRY(self->pool.status);
    for (size_t i = 0; i < x.rows; i++)
        if (x.values[i] != 0)
            state->waiting.entries[state->waiting.count++] =
                (dif_keyed){-fabs(x.values[i]), (int32_t)i};
    dif_heap_arrange(&state->waiting);
    state->distance = dif_norm(self->ctx, x.values, NULL, x.rows, p);
    state->p = p;
    return DIF_OK;
}

static dif_status column(call *self, size_t row, int number) {
    const explanation *state = self->state;
    dif_keyed share = *(dif_keyed *)call_record(self, row);
    if (number == COL_NODE) call_return_key(self, space_key(&state->space, (size_t)share.item));
    if (number == COL_DIFFERENCE)
        sqlite3_result_double(self->result, state->difference.values[share.item]);
    if (number == COL_SHARE) sqlite3_result_double(self->result, share.key);
    return DIF_OK;
}

const function diff_explain = {"diff_explain",
                               {"graph", "r?", "s?", "[options]"},
                               .state_bytes = sizeof(explanation),
                               .takes_directed = true,
                               .run = run,
                               .columns = "node, difference REAL, share REAL",
                               .key_columns.keys = COLUMN_BIT(COL_NODE),
                               .column = column,
                               .more = more,
                               .record_bytes = sizeof(dif_keyed)};
