/* diff_explain: which nodes make up a distance. */
#include "core/base/heap.h"
#include "core/filter/distance.h"
#include "core/simd/kernels.h"
#include "ext/calls/function.h"

#include <math.h>
#include <stdlib.h>

enum { COL_NODE, COL_DIFFERENCE, COL_SHARE };

typedef struct {
    space where;
    dif_panel difference;
    dif_keyed *shares; /* By falling share; each item is a coordinate. */
} explanation;

static int larger_first(const void *left, const void *right, void *where) {
    const dif_keyed *a = left;
    const dif_keyed *b = right;
    if (a->key != b->key) return DIF_COMPARE(b->key, a->key);
    return key_compare(space_key(where, (size_t)a->item), space_key(where, (size_t)b->item));
}

/* Shares that only rounding tells apart become equal, so that they go in key order. */
static void merge_ties(explanation *state, size_t count) {
    dif_keyed *shares = state->shares;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && shares[end].key >= shares[first].key * (1 - 1e-12))
            shares[end++].key = shares[first].key;
        if (end > first + 1)
            qsort_r(shares + first, end - first, sizeof *shares, larger_first, &state->where);
    }
}

static dif_status run(call *self) {
    explanation *state = self->state;
    model *with = NULL;
    dif_filter *filter = NULL;
    DIF_TRY(call_model(self, 0, 3, NULL, &with));
    double p = with->norm;
    if (p == DIF_COSINE || isinf(p))
        return fail(self->conn, "norm=%s has no shares; use a finite norm, such as norm=2",
                    isinf(p) ? "inf" : "cosine");
    DIF_TRY(call_difference(self, with, 1, 2, &state->where, &state->difference));
    DIF_TRY(model_filter(with, &filter));
    dif_panel x = state->difference;
    DIF_TRY(dif_diffuse(self->ctx, filter, x, p, with->tolerance));
    state->shares = dif_take(self->ctx, &self->pool, x.rows, sizeof *state->shares);
    DIF_TRY(self->pool.status);
    double distance = dif_norm(self->ctx, x.values, NULL, x.rows, p);
    for (size_t i = 0; i < x.rows; i++)
        if (x.values[i] != 0)
            state->shares[self->rows++] =
                (dif_keyed){pow(fabs(x.values[i]) / distance, p), (int32_t)i};
    qsort_r(state->shares, self->rows, sizeof *state->shares, larger_first, &state->where);
    merge_ties(state, self->rows);
    return DIF_OK;
}

static dif_status column(call *self, size_t row, int number) {
    const explanation *state = self->state;
    dif_keyed share = state->shares[row];
    if (number == COL_NODE) call_return_key(self, space_key(&state->where, (size_t)share.item));
    if (number == COL_DIFFERENCE)
        sqlite3_result_double(self->result, state->difference.values[share.item]);
    if (number == COL_SHARE) sqlite3_result_double(self->result, share.key);
    return DIF_OK;
}

const function diff_explain = {"diff_explain",
                               {"graph", "r?", "s?", "[options]"},
                               .state_bytes = sizeof(explanation),
                               .run = run,
                               .columns = "node NUMERIC, difference REAL, share REAL",
                               .column = column};
