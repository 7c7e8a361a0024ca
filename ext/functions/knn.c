/* diff_knn and diff_predict: searches for one query. */
#include "ext/calls/finder.h"

#include <math.h>

enum { SIGNALS, QUERY, K, OPTIONS, AMONG };
enum { COL_ID, COL_DISTANCE, COL_RANK, COL_LABEL };
/* Without k, each search asks for this many times more rows than the last, and skips those it gave.
 */
enum { FIRST_STREAMED = 16, FIRST_STREAMED_IN_RADIUS = 1024, GROWTH = 4 };

typedef struct {
    finder finder;
    size_t k, returned;
    bool is_finished;
} knn_state;

static dif_status knn_run(call *self) {
    knn_state *state = self->state;
    DIF_TRY(finder_open(self, OPTIONS, AMONG, false, &state->finder));
    if (self->arg[K]) DIF_TRY(call_count(self, K, &state->k));
    finder_set_radius(&state->finder, 0);
    if (!self->arg[K])
        state->k = isinf(state->finder.search.radius) ? FIRST_STREAMED : FIRST_STREAMED_IN_RADIUS;
    return finder_read_query(&state->finder, QUERY);
}

static dif_status knn_more(call *self) {
    knn_state *state = self->state;
    const dif_search *search = &state->finder.search;
    if (state->is_finished) return DIF_OK;
    state->returned = search->found ? search->found[0] : 0;
    DIF_TRY(finder_search(&state->finder, NULL, 1, state->k));
    self->rows = DIF_MAX(search->found[0], state->returned) - state->returned;
    for (size_t row = 0; row < DIF_MIN(self->rows, FIRST_STREAMED); row++)
        corpus_prefetch_id(state->finder.rows, search->matches[state->returned + row].item);
    state->is_finished = self->arg[K] || search->found[0] < state->k;
    if (!state->is_finished) state->k *= GROWTH;
    return DIF_OK;
}

static dif_status knn_column(call *self, size_t row, int column) {
    const knn_state *state = self->state;
    const corpus *rows = state->finder.rows;
    size_t rank = state->returned + row;
    dif_keyed match = state->finder.search.matches[rank];
    if (column == COL_ID) call_return_key(self, corpus_id(rows, match.item));
    if (column == COL_DISTANCE) sqlite3_result_double(self->result, match.key);
    if (column == COL_RANK) sqlite3_result_int64(self->result, (int64_t)rank + 1);
    if (column == COL_LABEL)
        call_return_key(self, corpus_label(rows, rows->label_of_row[match.item]));
    return DIF_OK;
}

const function diff_knn = {"diff_knn",
                           {"signals", "query?", "[k]", "[options]", "[among]"},
                           .state_bytes = sizeof(knn_state),
                           .run = knn_run,
                           .columns = "id NUMERIC, distance REAL, rank INTEGER, label NUMERIC",
                           .column = knn_column,
                           .more = knn_more,
                           .filters = {{COL_DISTANCE, SQLITE_INDEX_CONSTRAINT_LE}},
                           .orders = {"2", "10", "12"}};

static dif_status predict_run(call *self) {
    finder *search = self->state;
    size_t k = 0;
    dif_verdict verdict;
    DIF_TRY(finder_open(self, OPTIONS, AMONG, true, search));
    DIF_TRY(call_count(self, K, &k));
    DIF_TRY(finder_read_query(search, QUERY));
    DIF_TRY(finder_search(search, NULL, 1, k));
    DIF_TRY(finder_vote(search, 0, &verdict));
    call_return_key(self, corpus_label(search->rows, verdict.label));
    return DIF_OK;
}

const function diff_predict = {"diff_predict",
                               {"signals", "query?", "k", "[options]", "[among]"},
                               .state_bytes = sizeof(finder),
                               .run = predict_run};
