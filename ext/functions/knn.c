/* diff_knn and diff_predict: searches for one query. */
#include "ext/calls/finder.h"

#include <math.h>

enum { SIGNALS, QUERY, K, OPTIONS, AMONG };
enum { COL_ID, COL_DISTANCE, COL_RANK, COL_LABEL };
/* Without k, the rows come from one search after another, each among the rows not yet given. Small
 * ones cost much the same, so they grow faster. */
enum { FIRST_STREAMED = 16, FIRST_STREAMED_IN_RADIUS = 1024, SMALL_SEARCH = 256 };

typedef struct {
    finder finder;
    size_t k;
    /* The rows given before the last search: those that it left out, and those it found again. */
    size_t excluded, repeated;
    double radius; /* That of the WHERE clause; a search may stop short of it. */
    bool is_streamed, is_finished;
} knn_state;

static dif_status knn_run(call *self) {
    knn_state *state = self->state;
    DIF_TRY(finder_open(self, OPTIONS, AMONG, false, &state->finder));
    DIF_TRY(finder_apply_limits(&state->finder, K, &state->k));
    state->is_streamed = state->k == SIZE_MAX;
    self->look_ups_worth_all = !state->is_streamed;
    state->radius = state->finder.search.radius;
    if (state->is_streamed)
        state->k = isinf(state->radius) ? FIRST_STREAMED : FIRST_STREAMED_IN_RADIUS;
    return finder_read_query(&state->finder, QUERY);
}

/* A radius that should hold `growth` times the rows given so far, if distance goes on rising as a
 * power of rank. A search that starts from it measures few rows in vain. */
static double guess_radius(const knn_state *state, double growth) {
    const dif_search *search = &state->finder.search;
    size_t last = search->found[0] - 1;
    if (last < FIRST_STREAMED) return INFINITY;
    size_t earlier = last / 4;
    double ranks = (double)(state->excluded + last + 1) / (double)(state->excluded + earlier + 1);
    double stretch =
        pow(search->matches[last].key / search->matches[earlier].key, log(growth) / log(ranks));
    return stretch > 1 + 1e-6 ? stretch * search->matches[last].key : INFINITY;
}

/* The last tie may go on beyond the rows found, so the next search must find it again. */
static void plan_next_search(knn_state *state) {
    dif_search *search = &state->finder.search;
    size_t found = search->found[0];
    size_t given = state->excluded + found;
    size_t growth = given < SMALL_SEARCH ? 4 : 2;
    size_t settled = found - 1;
    while (settled > 0 && search->matches[settled - 1].key == search->matches[settled].key)
        settled--;
    search->radius = fmin(guess_radius(state, (double)growth), state->radius);
    finder_exclude(&state->finder, search->matches, settled);
    state->excluded += settled;
    state->repeated = found - settled;
    state->k = state->repeated + growth * given;
}

static dif_status knn_more(call *self) {
    knn_state *state = self->state;
    const dif_search *search = &state->finder.search;
    size_t count = 0;
    dif_keyed *records = NULL;
    while (count == 0 && !state->is_finished) {
        if (search->found) plan_next_search(state);
        DIF_TRY(finder_search(&state->finder, NULL, 1, state->k));
        size_t *found = search->found;
        bool stops_short = search->radius < state->radius;
        /* Past the radius a tie may be incomplete. */
        while (stops_short && *found > state->repeated &&
               search->matches[*found - 1].key > search->radius)
            --*found;
        count = DIF_MAX(*found, state->repeated) - state->repeated;
        state->is_finished =
            !state->is_streamed || *found == 0 || (*found < state->k && !stops_short);
    }
    DIF_TRY(call_add_rows(self, count, &records));
    for (size_t i = 0; i < count; i++) {
        records[i] = search->matches[state->repeated + i];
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
                               .run = predict_run};
