/* diff_neighbors and diff_classify: a search for each stored signal, a batch at a time. */
#include "ext/calls/finder.h"

enum { SIGNALS, K, OPTIONS, AMONG };
/* Batches start small, so that LIMIT stops early, and grow, since large ones run faster. */
enum { FIRST_BATCH = 64, BATCH_GROWTH = 16, MOST_KEPT_RECORDS = 1 << 24 };
enum { BATCHED_PER_SINGLE = 16 }; /* Queries in a batch that cost what one does alone. */

typedef struct {
    finder finder;
    size_t k;
    int32_t *queries;
    size_t query_count, batch_start, batch_size;
} batches;

static dif_status start(call *self, bool only_labelled) {
    batches *state = self->state;
    DIF_TRY(finder_open(self, OPTIONS, AMONG, only_labelled, &state->finder));
    DIF_TRY(finder_apply_limits(&state->finder, K, &state->k));
    size_t living = state->finder.rows->living;
    state->k = DIF_MIN(state->k, state->finder.search.allowed_count);
    double records = (double)living * (double)(only_labelled ? 1 : state->k);
    if (records < DIF_MIN(MOST_KEPT_RECORDS, (double)self->ctx->budget->limit / 1024))
        self->look_ups_worth_all = living / BATCHED_PER_SINGLE + 1;
    return finder_list_rows(&state->finder, &state->queries, &state->query_count);
}

/* Leaves batch_size 0 at the end. */
static dif_status search_next_batch(call *self) {
    batches *state = self->state;
    size_t size = DIF_MIN(DIF_MAX(state->batch_size * BATCH_GROWTH, FIRST_BATCH),
                          finder_largest_batch(&state->finder, state->k));
    state->batch_start += state->batch_size;
    state->batch_size = DIF_MIN(size, state->query_count - state->batch_start);
    if (state->batch_size == 0) return DIF_OK;
    return finder_search(&state->finder, state->queries + state->batch_start, state->batch_size,
                         state->k);
}

enum { COL_ID, COL_NEIGHBOR, COL_DISTANCE, COL_RANK, COL_NEIGHBOR_LABEL };

typedef struct {
    dif_keyed match;
    int32_t own, rank;
} neighbor;

static dif_status neighbors_run(call *self) {
    return start(self, false);
}

static dif_status neighbors_more(call *self) {
    batches *state = self->state;
    const dif_search *search = &state->finder.search;
    neighbor *next = NULL;
    size_t count = 0;
    do {
        DIF_TRY(search_next_batch(self));
        for (size_t q = 0; q < state->batch_size; q++) count += search->found[q];
    } while (count == 0 && state->batch_size > 0);
    DIF_TRY(call_add_rows(self, count, &next));
    for (size_t q = 0; q < state->batch_size; q++)
        for (size_t i = 0; i < search->found[q]; i++)
            *next++ = (neighbor){search->matches[q * search->k + i], search->query_rows[q],
                                 (int32_t)i + 1};
    return DIF_OK;
}

static int64_t neighbors_rowid(call *self, size_t row) {
    const neighbor *found = call_record(self, row);
    return (int64_t)found->own << 32 | found->rank;
}

static dif_status neighbors_column(call *self, size_t row, int column) {
    const corpus *rows = ((batches *)self->state)->finder.rows;
    const neighbor *found = call_record(self, row);
    if (column == COL_ID) call_return_key(self, corpus_id(rows, found->own));
    if (column == COL_NEIGHBOR) call_return_key(self, corpus_id(rows, found->match.item));
    if (column == COL_DISTANCE) call_return_real(self, found->match.key);
    if (column == COL_RANK) call_return_integer(self, (size_t)found->rank);
    if (column == COL_NEIGHBOR_LABEL)
        call_return_key(self, corpus_label(rows, rows->label_of_row[found->match.item]));
    return DIF_OK;
}

const function diff_neighbors = {
    "diff_neighbors",
    {"signals", "[k]", "[options]", "[among]"},
    .state_bytes = sizeof(batches),
    .takes_directed = true,
    .run = neighbors_run,
    .columns = "id, neighbor, distance REAL, rank INTEGER, label",
    .key_columns = {COLUMN_BIT(COL_ID) | COLUMN_BIT(COL_NEIGHBOR), COLUMN_BIT(COL_NEIGHBOR_LABEL)},
    .column = neighbors_column,
    .more = neighbors_more,
    .record_bytes = sizeof(neighbor),
    .limits = {.id = COLUMN_BIT(COL_ID),
               .distance = COLUMN_BIT(COL_DISTANCE),
               .rank = COLUMN_BIT(COL_RANK)},
    .rowid = neighbors_rowid,
    .orders = {"03", "021", "023"}};

enum { COL_LABEL = 1, COL_PREDICTED, COL_CONFIDENCE };

typedef struct {
    dif_verdict verdict;
    int32_t own;
} classified;

static dif_status classify_run(call *self) {
    return start(self, true);
}

static dif_status classify_more(call *self) {
    batches *state = self->state;
    classified *records = NULL;
    DIF_TRY(search_next_batch(self));
    DIF_TRY(call_add_rows(self, state->batch_size, &records));
    for (size_t q = 0; q < state->batch_size; q++) {
        records[q].own = state->queries[state->batch_start + q];
        DIF_TRY(finder_vote(&state->finder, q, &records[q].verdict));
    }
    return DIF_OK;
}

static int64_t classify_rowid(call *self, size_t row) {
    return ((classified *)call_record(self, row))->own;
}

static dif_status classify_column(call *self, size_t row, int column) {
    const corpus *rows = ((batches *)self->state)->finder.rows;
    const classified *found = call_record(self, row);
    if (column == COL_ID) call_return_key(self, corpus_id(rows, found->own));
    if (column == COL_LABEL)
        call_return_key(self, corpus_label(rows, rows->label_of_row[found->own]));
    if (column == COL_PREDICTED) call_return_key(self, corpus_label(rows, found->verdict.label));
    if (column == COL_CONFIDENCE && found->verdict.label >= 0)
        call_return_real(self, found->verdict.share);
    return DIF_OK;
}

const function diff_classify = {
    "diff_classify",
    {"signals", "k", "[options]", "[among]"},
    .state_bytes = sizeof(batches),
    .takes_directed = true,
    .run = classify_run,
    .columns = "id, label, predicted, confidence REAL",
    .key_columns = {COLUMN_BIT(COL_ID), COLUMN_BIT(COL_LABEL) | COLUMN_BIT(COL_PREDICTED)},
    .column = classify_column,
    .more = classify_more,
    .record_bytes = sizeof(classified),
    .limits = {.id = COLUMN_BIT(COL_ID), .label = COLUMN_BIT(COL_LABEL)},
    .rowid = classify_rowid,
    .orders = {"0"}};
