/* diff_affinity: the edges of a nearest-neighbour graph whose nodes are the stored signals. */
#include "core/learn/affinity.h"
#include "ext/calls/finder.h"

enum { SIGNALS, K, OPTIONS };
enum { COL_SRC, COL_DST, COL_WEIGHT };

typedef struct {
    finder finder;
    int32_t *row_of_sample; /* Samples are numbered in key order. */
    dif_edge *edges;
} sample_graph;

/* Makes the matches name samples instead of rows. */
static dif_status renumber_matches(call *self, size_t samples) {
    const sample_graph *state = self->state;
    const dif_search *search = &state->finder.search;
    DIF_SCRATCH(scratch);
    int32_t *sample_of_row = dif_take(self->ctx, &scratch, search->row_limit, sizeof(int32_t));
    DIF_TRY(scratch.status);
    for (size_t s = 0; s < samples; s++) {
        int32_t row = state->row_of_sample[s];
        sample_of_row[row] = (int32_t)s;
        /* Only a damaged index can hide rows from the search. */
        if (search->found[s] < search->k)
            return fail_stored(state->finder.source, "finds too few neighbours of id %s",
                               show_key(corpus_id(state->finder.rows, row)).text);
    }
    for (size_t i = 0; i < samples * search->k; i++) {
        DIF_TRY(dif_poll_sometimes(self->ctx, i));
        search->matches[i].item = sample_of_row[search->matches[i].item];
    }
    return DIF_OK;
}

static dif_status run(call *self) {
    static const model_rules rules = {.allowed = OPTS_COMMON | OPT_BIT(OPT_DENSITY)};
    sample_graph *state = self->state;
    finder *nearest = &state->finder;
    dif_affinity request = {};
    nearest->owner = self;
    DIF_TRY(call_table(self, SIGNALS, &signals_kind, &nearest->source));
    DIF_TRY(call_table_model(self, nearest->source, self->arg[OPTIONS], &rules, &nearest->model));
    DIF_TRY(finder_open_model(nearest, NULL, false));
    DIF_TRY(call_count(self, K, &request.k));
    DIF_TRY(finder_list_rows(nearest, &state->row_of_sample, &request.samples));
    if (request.samples < 2 || request.k == 0) return DIF_OK;
    request.k = DIF_MIN(request.k, request.samples - 1);
    DIF_TRY(dif_require_memory(self->ctx, (double)request.samples * (double)request.k *
                                              (sizeof(dif_keyed) + sizeof(dif_edge))));
    DIF_TRY(finder_search(nearest, state->row_of_sample, request.samples, request.k));
    DIF_TRY(renumber_matches(self, request.samples));
    request.nearest = nearest->search.matches;
    request.density = options_number(&nearest->model->options, OPT_DENSITY);
    size_t count = 0;
    DIF_TRY(dif_affinity_edges(self->ctx, &self->pool, &request, &state->edges, &count));
    dif_release(&self->pool, nearest->search.matches);
    self->rows = count;
    self->has_text_numbers = keyset_has_text_numbers(&nearest->rows->ids);
    return DIF_OK;
}

static dif_status column(call *self, size_t row, int number) {
    const sample_graph *state = self->state;
    dif_edge edge = state->edges[row];
    if (number == COL_WEIGHT) {
        sqlite3_result_double(self->result, edge.weight);
    } else {
        int32_t sample = number == COL_SRC ? edge.a : edge.b;
        call_return_key(self, corpus_id(state->finder.rows, state->row_of_sample[sample]));
    }
    return DIF_OK;
}

const function diff_affinity = {"diff_affinity",
                                {"signals", "k", "[options]"},
                                .takes_directed = true,
                                .state_bytes = sizeof(sample_graph),
                                .run = run,
                                .columns = "src, dst, weight REAL",
                                .key_columns.keys = COLUMN_BIT(COL_SRC) | COLUMN_BIT(COL_DST),
                                .column = column,
                                .orders = {"01"}};
