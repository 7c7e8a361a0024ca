/* diff_neighbors and diff_classify: a search for each stored signal, a batch at a time. */
#include "ext/calls/finder.h"

enum { SIGNALS, K, OPTIONS, AMONG };
enum { FILTER_ID, FILTER_SECOND };
/* Batches start small, so that LIMIT stops early, and grow, since large ones run faster. */
enum { FIRST_BATCH = 64, BATCH_GROWTH = 16, MOST_MATCHES = 1 << 20 };

typedef struct {
    finder finder;
    size_t k;
    int32_t *queries;
    size_t query_count, batch_start, batch_size;
    size_t *row_ends;      /* diff_neighbors: for each query of the batch, where its rows end. */
    size_t current;        /* The query that the last row asked for belongs to. */
    dif_verdict *verdicts; /* diff_classify */
} batches;

static dif_status start(call *self, bool only_labelled) {
    batches *state = self->state;
    state->k = SIZE_MAX;
    DIF_TRY(finder_open(self, OPTIONS, AMONG, only_labelled, &state->finder));
    if (self->arg[K]) DIF_TRY(call_count(self, K, &state->k));
    state->k = DIF_MIN(state->k, state->finder.search.allowed_count);
    return finder_list_rows(&state->finder, FILTER_ID, &state->queries, &state->query_count);
}

/* Leaves batch_size 0 at the end. */
static dif_status search_next_batch(call *self) {
    batches *state = self->state;
    size_t most_matches = DIF_MIN(MOST_MATCHES, self->ctx->budget->limit / 256);
    size_t size = DIF_MIN(DIF_MAX(state->batch_size * BATCH_GROWTH, FIRST_BATCH),
                          most_matches / (state->k + 1) + 1);
    state->batch_start += state->batch_size;
    state->batch_size = DIF_MIN(size, state->query_count - state->batch_start);
    if (state->batch_size == 0) return DIF_OK;
    return finder_search(&state->finder, state->queries + state->batch_start, state->batch_size,
                         state->k);
}

enum { COL_ID, COL_NEIGHBOR, COL_DISTANCE, COL_RANK, COL_NEIGHBOR_LABEL };

static dif_status neighbors_run(call *self) {
    DIF_TRY(start(self, false));
    finder_set_radius(&((batches *)self->state)->finder, FILTER_SECOND);
    return DIF_OK;
}

static dif_status neighbors_more(call *self) {
    batches *state = self->state;
    state->current = 0;
    do {
        DIF_TRY(search_next_batch(self));
        DIF_TRY(dif_reserve(self->ctx, &self->pool, &state->row_ends, state->batch_size));
        for (size_t q = 0; q < state->batch_size; q++)
            state->row_ends[q] = self->rows += state->finder.search.found[q];
    } while (self->rows == 0 && state->batch_size > 0);
    return DIF_OK;
}

/* Moves `current` on to the row's query, and returns the row's rank there, from 0. */
static size_t seek_row(batches *state, size_t row) {
    while (row >= state->row_ends[state->current]) state->current++;
    return row - (state->row_ends[state->current] - state->finder.search.found[state->current]);
}

static int64_t neighbors_rowid(call *self, size_t row) {
    batches *state = self->state;
    int64_t rank = (int64_t)seek_row(state, row);
    return (int64_t)state->finder.search.query_rows[state->current] << 32 | rank;
}

static dif_status neighbors_column(call *self, size_t row, int column) {
    batches *state = self->state;
    const corpus *rows = state->finder.rows;
    const dif_search *search = &state->finder.search;
    size_t rank = seek_row(state, row);
    dif_keyed match = search->matches[state->current * search->k + rank];
    if (column == COL_ID)
        call_return_key(self, corpus_id(rows, search->query_rows[state->current]));
    if (column == COL_NEIGHBOR) call_return_key(self, corpus_id(rows, match.item));
    if (column == COL_DISTANCE) sqlite3_result_double(self->result, match.key);
    if (column == COL_RANK) sqlite3_result_int64(self->result, (int64_t)rank + 1);
    if (column == COL_NEIGHBOR_LABEL)
        call_return_key(self, corpus_label(rows, rows->label_of_row[match.item]));
    return DIF_OK;
}

const function diff_neighbors = {
    "diff_neighbors",
    {"signals", "[k]", "[options]", "[among]"},
    .state_bytes = sizeof(batches),
    .run = neighbors_run,
    .columns = "id NUMERIC, neighbor NUMERIC, distance REAL, rank INTEGER, label NUMERIC",
    .column = neighbors_column,
    .more = neighbors_more,
    .filters = {{COL_ID, SQLITE_INDEX_CONSTRAINT_EQ}, {COL_DISTANCE, SQLITE_INDEX_CONSTRAINT_LE}},
    .rowid = neighbors_rowid,
    .orders = {"03", "021", "023"}};

enum { COL_LABEL = 1, COL_PREDICTED, COL_CONFIDENCE };

static dif_status classify_run(call *self) {
    batches *state = self->state;
    DIF_TRY(start(self, true));
    if (!self->filter[FILTER_SECOND]) return DIF_OK;
    size_t kept = 0;
    for (size_t q = 0; q < state->query_count; q++)
        if (state->finder.rows->label_of_row[state->queries[q]] < 0)
            state->queries[kept++] = state->queries[q];
    state->query_count = kept;
    return DIF_OK;
}

static dif_status classify_more(call *self) {
    batches *state = self->state;
    DIF_TRY(search_next_batch(self));
    DIF_TRY(dif_reserve(self->ctx, &self->pool, &state->verdicts, state->batch_size));
    for (size_t q = 0; q < state->batch_size; q++)
        DIF_TRY(finder_vote(&state->finder, q, &state->verdicts[q]));
    self->rows = state->batch_size;
    return DIF_OK;
}

static int64_t classify_rowid(call *self, size_t row) {
    const batches *state = self->state;
    return state->queries[state->batch_start + row];
}

static dif_status classify_column(call *self, size_t row, int column) {
    const batches *state = self->state;
    const corpus *rows = state->finder.rows;
    int32_t own = state->queries[state->batch_start + row];
    dif_verdict verdict = state->verdicts[row];
    if (column == COL_ID) call_return_key(self, corpus_id(rows, own));
    if (column == COL_LABEL) call_return_key(self, corpus_label(rows, rows->label_of_row[own]));
    if (column == COL_PREDICTED) call_return_key(self, corpus_label(rows, verdict.label));
    if (column == COL_CONFIDENCE && verdict.label >= 0)
        sqlite3_result_double(self->result, verdict.share);
    return DIF_OK;
}

const function diff_classify = {
    "diff_classify",
    {"signals", "k", "[options]", "[among]"},
    .state_bytes = sizeof(batches),
    .run = classify_run,
    .columns = "id NUMERIC, label NUMERIC, predicted NUMERIC, confidence REAL",
    .column = classify_column,
    .more = classify_more,
    .filters = {{COL_ID, SQLITE_INDEX_CONSTRAINT_EQ}, {COL_LABEL, SQLITE_INDEX_CONSTRAINT_ISNULL}},
    .rowid = classify_rowid,
    .orders = {"0"}};
