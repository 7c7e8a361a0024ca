/* diff_knn and diff_predict: searches for one query. */
#include "core/search/stream.h"
#include "ext/calls/finder.h"

enum { SIGNALS, QUERY, K, OPTIONS, AMONG };
enum { COL_ID, COL_DISTANCE, COL_RANK, COL_LABEL };

typedef struct {
    finder finder;
    dif_stream stream;
} knn_state;

static dif_status knn_run(call *self) {
    knn_state *state = self->state;
    size_t k = 0;
    DIF_TRY(finder_open(self, OPTIONS, AMONG, false, &state->finder));
    DIF_TRY(finder_apply_limits(&state->finder, K, &k));
    state->stream = dif_stream_start(&state->finder.search, state->finder.allowed, k);
    self->look_ups_worth_all = k != SIZE_MAX;
    return finder_read_query(&state->finder, QUERY);
}

static dif_status knn_more(call *self) {
    knn_state *state = self->state;
    const dif_search *search = &state->finder.search;
    size_t count = 0;
    dif_keyed *records = NULL;
    while (count == 0 && dif_stream_plan(&state->stream)) {
        DIF_TRY(finder_search(&state->finder, NULL, 1, state->stream.k));
        count = dif_stream_collect(&state->stream);
    }
    DIF_TRY(call_add_rows(self, count, &records));
    for (size_t i = 0; i < count; i++) {
        records[i] = search->matches[state->stream.repeated + i];
        corpus_prefetch_id(state->finder.rows, records[i].item);
    }
    return DIF_OK;
}

static dif_status knn_column(call *self, size_t row, int column) {
    const knn_state *state = self->state;
    const corpus *rows = state->finder.rows;
    dif_keyed match = *(dif_keyed *)call_record(self, row);
    if (column == COL_ID) call_return_key(self, corpus_id(rows, match.item));
    if (column == COL_DISTANCE) call_return_real(self, match.key);
    if (column == COL_RANK) call_return_integer(self, row + 1);
    if (column == COL_LABEL)
        call_return_key(self, corpus_label(rows, rows->label_of_row[match.item]));
    return DIF_OK;
}

const function diff_knn = {
    "diff_knn",
    {"signals", "query?", "[k]", "[options]", "[among]"},
    .state_bytes = sizeof(knn_state),
    .takes_directed = true,
    .run = knn_run,
    .columns = "id, distance REAL, rank INTEGER, label",
    .key_columns = {COLUMN_BIT(COL_ID), COLUMN_BIT(COL_LABEL)},
    .column = knn_column,
    .more = knn_more,
    .record_bytes = sizeof(dif_keyed),
    .limits = {.distance = COLUMN_BIT(COL_DISTANCE), .rank = COLUMN_BIT(COL_RANK)},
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
                               .takes_directed = true,
                               .run = predict_run};
