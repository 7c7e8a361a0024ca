/* diff_rank and diff_rank_all: the nodes at which a diffused signal is highest. */
#include "core/learn/rank.h"
#include "ext/calls/finder.h"

#include <math.h>

/* The arguments of diff_rank_all. diff_rank has the signal before k. */
enum { TABLE, K, OPTIONS, SIGNAL = 1 };
enum { COL_NODE, COL_SCORE, COL_Z, COL_RANK }; /* diff_rank_all has the id before these. */
/* Batches start small, so that LIMIT stops early, and grow, since large ones run faster. */
enum { FIRST_BATCH = 64, BATCH_GROWTH = 16, MOST_BATCH_BYTES = 32 << 20 };
enum { BATCHED_PER_SINGLE = 8 }; /* Signals in a batch that cost what one does alone. */

static const model_rules RULES = {.allowed = OPTS_COMMON | OPT_BIT(OPT_SEEDS) | OPT_BIT(OPT_NULL) |
                                             OPT_BIT(OPT_BIN)};

typedef struct {
    dif_ranking ranking;
    node_space space;
    /* For diff_rank_all. */
    table *source;
    corpus *stored;
    int32_t *queries;
    size_t query_count, done, batch_size;
} ranker;

typedef struct {
    dif_filter *filter;
    size_t least;
} bin_request;

static dif_status build_shuffles(connection *conn, cached *entry, void *argument) {
    const bin_request *asked = argument;
    return dif_shuffles_new(&conn->ctx, &entry->pool, asked->filter, asked->least,
                            (dif_shuffles **)&entry->value);
}

static const cache_kind SHUFFLES = {sizeof(cached), .build = build_shuffles};

static dif_status find_shuffles(call *self, graph_model *model, dif_ranking *ranking) {
    const options *list = &model->options;
    size_t nodes = model->graph->nodes;
    bin_request asked = {ranking->filter, (size_t)options_number(list, OPT_BIN)};
    if (options_choice(list, OPT_NULL) == NULL_UNIFORM || asked.least > nodes / 2)
        asked.least = nodes + 1;
    cache_address address = {&SHUFFLES, {model->filter}, &asked.least, sizeof asked.least};
    return call_cached(self, &address, &asked, &ranking->shuffles);
}

/* Readies the ranking of `count` signals of the state's space. */
static dif_status prepare(call *self, graph_model *model, int k_argument, size_t count) {
    ranker *state = self->state;
    dif_ranking *ranking = &state->ranking;
    int null = options_choice(&model->options, OPT_NULL);
    if (options_give(&model->options, OPT_BIN) && null != NULL_DEGREE)
        return fail(self->conn, "option bin sets the size of the degree bins; add null=degree");
    ranking->k = space_dimension(&state->space);
    if (self->arg[k_argument]) DIF_TRY(call_count(self, k_argument, &ranking->k));
    ranking->k = DIF_MIN(DIF_MIN(ranking->k, self->limits.rank), space_dimension(&state->space));
    if (ranking->k == 0 || count == 0) return DIF_OK;
    ranking->excludes_seeds = options_choice(&model->options, OPT_SEEDS) == SEEDS_EXCLUDE;
    DIF_TRY(space_in_key_order(&state->space, &self->pool, &ranking->coordinates));
    DIF_TRY(model_filter(model, &ranking->filter));
    if (null != NULL_NONE) DIF_TRY(find_shuffles(self, model, ranking));
    return dif_rank_expect(self->ctx, ranking, count);
}

static void return_ranked(call *self, const dif_ranked *ranked, size_t rank, int column) {
    const ranker *state = self->state;
    if (column == COL_NODE) call_return_key(self, space_key(&state->space, (size_t)ranked->node));
    if (column == COL_SCORE) call_return_real(self, ranked->score);
    if (column == COL_Z && isfinite(ranked->z)) call_return_real(self, ranked->z);
    if (column == COL_RANK) call_return_integer(self, rank);
}

static dif_status rank_run(call *self) {
    ranker *state = self->state;
    dif_ranking *ranking = &state->ranking;
    graph_model *model = NULL;
    dif_vector signal;
    DIF_TRY(call_model(self, TABLE, OPTIONS + 1, &RULES, &model));
    state->space = call_space(self, model);
    DIF_TRY(space_read(&state->space, &self->pool, self->arg[SIGNAL], NULL, &signal));
    DIF_TRY(prepare(self, model, K + 1, 1));
    if (ranking->k == 0) return DIF_OK;
    DIF_TRY(dif_reserve(self->ctx, &self->pool, &ranking->ranked, ranking->k));
    dif_ranking one = *ranking;
    one.signals = &signal;
    one.count = 1;
    one.found = &self->rows;
    return dif_rank(self->ctx, &one);
}

static dif_status rank_column(call *self, size_t row, int column) {
    return_ranked(self, &((ranker *)self->state)->ranking.ranked[row], row + 1, column);
    return DIF_OK;
}

const function diff_rank = {"diff_rank",
                            {"graph", "signal?", "[k]", "[options]"},
                            .state_bytes = sizeof(ranker),
                            .takes_directed = true,
                            .run = rank_run,
                            .columns = "node, score REAL, z REAL, rank INTEGER",
                            .key_columns.keys = COLUMN_BIT(COL_NODE),
                            .column = rank_column,
                            .limits.rank = COLUMN_BIT(COL_RANK),
                            .orders = {"3"}};

typedef struct {
    dif_ranked ranked;
    int32_t own, rank;
} ranked_row;

static dif_status rank_all_run(call *self) {
    ranker *state = self->state;
    graph_model *model = NULL;
    DIF_TRY(call_table(self, TABLE, &signals_kind, &state->source));
    DIF_TRY(call_table_model(self, state->source, self->arg[OPTIONS], &RULES, &model));
    DIF_TRY(call_corpus(self, state->source, model, false, &state->stored));
    state->space = model_space(model, NULL);
    state->space.stored = &state->stored->space.met;
    DIF_TRY(finder_list_rows(&(finder){self, .rows = state->stored}, &state->queries,
                             &state->query_count));
    DIF_TRY(prepare(self, model, K, state->query_count));
    size_t living = state->stored->living;
    if ((double)living * (double)state->ranking.k * sizeof(ranked_row) <
        (double)self->ctx->budget->limit / 32)
        self->look_ups_worth_all = living / BATCHED_PER_SINGLE + 1;
    self->has_text_numbers = keyset_has_text_numbers(&state->stored->ids);
    return DIF_OK;
}

/* Takes the next signals, and copies those that are not in memory, so that threads can read them.
 */
static dif_status read_batch(call *self, dif_pool *pool, dif_ranking *batch) {
    ranker *state = self->state;
    dif_rows *rows = &state->stored->rows;
    size_t room = DIF_MIN(MOST_BATCH_BYTES, self->ctx->budget->limit / 16);
    size_t most = DIF_MAX(state->batch_size * BATCH_GROWTH, FIRST_BATCH);
    dif_vector *signals = NULL;
    dif_arena arena = {0};
    state->stored->source = state->source;
    for (size_t bytes = 0;
         bytes < room && batch->count < most && state->done + batch->count < state->query_count;
         bytes += batch->k * sizeof(ranked_row) + sizeof(dif_vector)) {
        int32_t row = state->queries[state->done + batch->count];
        DIF_TRY(dif_reserve(self->ctx, pool, &signals, batch->count + 1));
        dif_vector *signal = &signals[batch->count++];
        DIF_TRY(dif_rows_get(self->ctx, rows, row, signal));
        if (rows->vectors[row].values) continue;
        void *copy = NULL;
        DIF_TRY(dif_arena_take(self->ctx, pool, &arena, dif_vector_bytes(signal), &copy));
        *signal = dif_vector_copy(signal, copy);
        bytes += dif_vector_bytes(signal);
    }
    batch->signals = signals;
    state->batch_size = batch->count;
    return DIF_OK;
}

static dif_status rank_next_batch(call *self) {
    ranker *state = self->state;
    dif_ranking batch = state->ranking;
    DIF_SCRATCH(scratch);
    DIF_TRY(read_batch(self, &scratch, &batch));
    batch.ranked = dif_take(self->ctx, &scratch, batch.count * batch.k, sizeof *batch.ranked);
    batch.found = dif_take(self->ctx, &scratch, batch.count, sizeof *batch.found);
    DIF_TRY(scratch.status);
    DIF_TRY(dif_rank(self->ctx, &batch));
    for (size_t q = 0; q < batch.count; q++) {
        ranked_row *rows = NULL;
        DIF_TRY(call_add_rows(self, batch.found[q], &rows));
        for (size_t r = 0; r < batch.found[q]; r++)
            rows[r] = (ranked_row){batch.ranked[q * batch.k + r], state->queries[state->done + q],
                                   (int32_t)r + 1};
    }
    state->done += batch.count;
    return DIF_OK;
}

static dif_status rank_all_more(call *self) {
    const ranker *state = self->state;
    size_t before = self->rows;
    while (self->rows == before && state->ranking.k > 0 && state->done < state->query_count)
        DIF_TRY(rank_next_batch(self));
    return DIF_OK;
}

static int64_t rank_all_rowid(call *self, size_t row) {
    const ranked_row *found = call_record(self, row);
    return (int64_t)found->own << 32 | found->rank;
}

static dif_status rank_all_column(call *self, size_t row, int column) {
    const ranked_row *found = call_record(self, row);
    if (column == 0) call_return_key(self, corpus_id(((ranker *)self->state)->stored, found->own));
    return_ranked(self, &found->ranked, (size_t)found->rank, column - 1);
    return DIF_OK;
}

const function diff_rank_all = {"diff_rank_all",
                                {"signals", "[k]", "[options]"},
                                .state_bytes = sizeof(ranker),
                                .takes_directed = true,
                                .run = rank_all_run,
                                .columns = "id, node, score REAL, z REAL, rank INTEGER",
                                .key_columns.keys = COLUMN_BIT(0) | COLUMN_BIT(1 + COL_NODE),
                                .column = rank_all_column,
                                .more = rank_all_more,
                                .record_bytes = sizeof(ranked_row),
                                .limits = {.id = COLUMN_BIT(0), .rank = COLUMN_BIT(1 + COL_RANK)},
                                .rowid = rank_all_rowid,
                                .orders = {"04"}};
