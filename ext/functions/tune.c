/* diff_tune: the leave-one-out accuracy of each candidate option list with each k. */
#include "core/base/parallel.h"
#include "core/learn/candidates.h"
#include "core/learn/tuning.h"
#include "ext/calls/finder.h"
#include "ext/values/json.h"

#include <math.h>
#include <stdlib.h>

enum { SIGNALS, CANDIDATES, KS, OPTIONS };
enum { COL_RANK, COL_OPTIONS, COL_K, COL_ACCURACY, COL_BALANCED, COL_HELD_OUT, COL_MAJORITY };

typedef struct {
    options list;
    char *text;           /* Names the whole filter, so it means the same on any table. */
    uint64_t fingerprint; /* Of the filter. */
} candidate;

typedef struct {
    call *owner;
    table *source;
    options shared; /* The call's options, which lie under each candidate's. */
    uint64_t table_fingerprint;
    candidate *candidates;
    size_t candidate_count;
    size_t *ks; /* Rising. */
    size_t k_count;
    dif_tuning *tuning;
    dif_tuning_result result;
} tuner;

/* Adds to `list` all that the model inherits of its filter and norm. */
static void spell_out(const graph_model *model, options *list) {
    const dif_filter_spec *spec = &model->spec;
    options_set(list, OPT_NORM, model->norm);
    if (!model->graph_name && !(list->given & OPTS_FILTER)) return;
    list->given &= ~OPTS_FILTER;
    if (spec->kernel == DIF_RESOLVENT && spec->alpha == 0) {
        options_set(list, OPT_ALPHA, 0);
        return;
    }
    options_set(list, OPT_KERNEL, spec->kernel);
    options_set(list, OPT_LAPLACIAN, spec->laplacian);
    for (int p = 0; p < DIF_NUMBERS; p++)
        if (dif_kernels[spec->kernel]->parameters & 1U << p)
            options_set(list, (option)(OPT_ALPHA + p), spec->numbers[p]);
    if (spec->kernel == DIF_CUSTOM) options_set(list, OPT_F, 0);
    list->f = model->options.f;
}

static dif_status describe(call *self, const graph_model *model, candidate *out) {
    options list = out->list;
    spell_out(model, &list);
    sqlite3_str *printed = sqlite3_str_new(self->conn->db);
    options_print(&list, printed);
    size_t length = (size_t)sqlite3_str_length(printed);
    out->fingerprint = model_filter_fingerprint(model);
    dif_status status = sql_status(self->conn, sqlite3_str_errcode(printed));
    if (status == DIF_OK) status = dif_reserve(self->ctx, &self->pool, &out->text, length + 1);
    if (status == DIF_OK) memcpy(out->text, sqlite3_str_value(printed), length + 1);
    sqlite3_free(sqlite3_str_finish(printed));
    return status;
}

/* Before any search, so that a mistake in the last candidate is reported at once. */
static dif_status check_candidates(tuner *state) {
    call *self = state->owner;
    for (size_t i = 0; i < state->candidate_count; i++) {
        graph_model *model = NULL;
        DIF_TRY(dif_poll(self->ctx));
        dif_status status =
            model_with_options(state->source, &state->candidates[i].list, NULL, &model);
        if (status == DIF_OK) status = describe(self, model, &state->candidates[i]);
        model_free(model);
        if (status == DIF_INVALID) dif_prefix(self->ctx, "candidate %zu: ", i + 1);
        DIF_TRY(status);
    }
    return DIF_OK;
}

static dif_status add_candidate(tuner *state, const options *own) {
    call *self = state->owner;
    options list = state->shared;
    options_override(&list, own);
    DIF_TRY(dif_reserve(self->ctx, &self->pool, &state->candidates, state->candidate_count + 1));
    state->candidates[state->candidate_count++] = (candidate){.list = list};
    return DIF_OK;
}

static dif_status read_candidate(connection *conn, void *argument, sqlite3_value *,
                                 sqlite3_value *member) {
    tuner *state = argument;
    options own = {0};
    dif_status status = options_read(conn, &state->owner->pool, member, OPTS_COMMON, &own);
    if (status == DIF_INVALID)
        dif_prefix(&conn->ctx, "candidate %zu: ", state->candidate_count + 1);
    DIF_TRY(status);
    return add_candidate(state, &own);
}

static dif_status add_with_both_norms(tuner *state, options list) {
    options_set(&list, OPT_NORM, 2);
    DIF_TRY(add_candidate(state, &list));
    options_set(&list, OPT_NORM, DIF_COSINE);
    return add_candidate(state, &list);
}

/* Rounded to three digits, for people to read. */
static double rounded(double number) {
    char text[NUMBER_ROOM];
    sqlite3_snprintf(sizeof text, text, "%.2e", number);
    span_to_number((span){text, strlen(text)}, &number);
    return number;
}

static dif_status add_default_candidates(tuner *state, const graph_model *model) {
    call *self = state->owner;
    dif_candidate_filter filters[DIF_MOST_CANDIDATE_FILTERS];
    size_t count = 0;
    options plain = {0};
    if (model->graph_name) options_set(&plain, OPT_ALPHA, 0);
    DIF_TRY(add_with_both_norms(state, plain));
    DIF_TRY(dif_candidate_filters(self->ctx, model->graph, filters, &count));
    shown *f = dif_take(self->ctx, &self->pool, count, sizeof *f);
    DIF_TRY(self->pool.status);
    for (size_t i = 0; i < count; i++) {
        double scale = rounded(filters[i].scale);
        sqlite3_snprintf(sizeof f->text, f[i].text, "(1+%.15g*x)*exp(-%.15g*x)", 4 * scale, scale);
        options list = {.f = f[i].text};
        options_set(&list, OPT_KERNEL, filters[i].is_band_pass ? DIF_CUSTOM : DIF_RESOLVENT);
        options_set(&list, filters[i].is_band_pass ? OPT_F : OPT_ALPHA, scale);
        options_set(&list, OPT_LAPLACIAN, filters[i].laplacian);
        DIF_TRY(add_with_both_norms(state, list));
    }
    return DIF_OK;
}

static dif_status add_k(tuner *state, size_t k) {
    DIF_TRY(dif_reserve(state->owner->ctx, &state->owner->pool, &state->ks, state->k_count + 1));
    state->ks[state->k_count++] = k;
    return DIF_OK;
}

static dif_status read_k(connection *conn, void *state, sqlite3_value *, sqlite3_value *member) {
    double k = 0;
    bool is_number = false;
    DIF_TRY(value_to_number(conn, member, &k, &is_number));
    if (!is_number || k < 0 || k != floor(k))
        return fail(conn, "ks has %s; use whole numbers >= 0", show_value(member).text);
    return add_k(state, (size_t)fmin(k, 0x1p62));
}

static dif_status visit_array(tuner *state, int argument, const char *example,
                              json_visitor *visit) {
    call *self = state->owner;
    const char *role = argument == KS ? "ks" : "candidates";
    json_value json;
    DIF_TRY(json_open(self->conn, self->arg[argument], &json));
    if (json.opening != '[')
        return fail(self->conn, "%s is %s; use a JSON array, such as '%s'", role,
                    show_value(self->arg[argument]).text, example);
    return json_visit(self->conn, json, role, visit, state);
}

static int smaller_first(const void *a, const void *b) {
    return DIF_COMPARE(*(const size_t *)a, *(const size_t *)b);
}

static dif_status read_ks(tuner *state) {
    static const size_t DEFAULTS[] = {1, 3, 5, 7, 15};
    if (state->owner->arg[KS]) {
        DIF_TRY(visit_array(state, KS, "[1, 3, 5]", read_k));
    } else {
        for (size_t i = 0; i < DIF_COUNT(DEFAULTS); i++) DIF_TRY(add_k(state, DEFAULTS[i]));
    }
    if (state->k_count < 2) return DIF_OK;
    qsort(state->ks, state->k_count, sizeof *state->ks, smaller_first);
    size_t distinct = 1;
    for (size_t i = 1; i < state->k_count; i++)
        if (state->ks[i] != state->ks[i - 1]) state->ks[distinct++] = state->ks[i];
    state->k_count = distinct;
    return DIF_OK;
}

static dif_status start_tuning(tuner *state, const corpus *all, bool is_balanced) {
    call *self = state->owner;
    DIF_SCRATCH(scratch);
    int32_t *labels = NULL;
    size_t count = 0;
    DIF_TRY(corpus_list_rows(all, &scratch, true, &labels, &count));
    if (count < 2)
        return fail(self->conn,
                    "%s row has a label, and tuning needs at least two; set their label column",
                    count ? "only one" : "no");
    for (size_t i = 0; i < count; i++) labels[i] = all->label_of_row[labels[i]];
    return dif_tuning_new(self->ctx, &self->pool, labels, count, all->labels.count, is_balanced,
                          &state->tuning);
}

/* One search for the largest k serves all: the nearest k are the first k that it finds. */
static dif_status score_candidate(tuner *state, size_t number, finder *search) {
    call *trial = search->owner;
    int32_t *samples = NULL;
    size_t count = 0;
    DIF_TRY(corpus_list_rows(search->rows, &trial->pool, true, &samples, &count));
    size_t words = dif_set_words(count);
    uint64_t *right =
        dif_take_zeroed(trial->ctx, &trial->pool, state->k_count, words * sizeof *right);
    DIF_TRY(trial->pool.status);
    size_t largest_k = DIF_MIN(state->ks[state->k_count - 1], count);
    size_t batch = finder_largest_batch(search, largest_k);
    for (size_t i = 0; i < count; i++) {
        if (i % batch == 0)
            DIF_TRY(finder_search(search, samples + i, DIF_MIN(batch, count - i), largest_k));
        for (size_t k = 0; k < state->k_count; k++) {
            dif_verdict verdict;
            DIF_TRY(finder_vote_of_nearest(search, i % batch, state->ks[k], &verdict));
            dif_set_put(right + k * words, i,
                        verdict.label == search->rows->label_of_row[samples[i]]);
            DIF_TRY(dif_poll_sometimes(trial->ctx, i * state->k_count + k));
        }
    }
    for (size_t k = 0; k < state->k_count; k++)
        DIF_TRY(dif_tuning_add(trial->ctx, state->tuning, number, state->ks[k], right + k * words));
    return DIF_OK;
}

/* Each candidate runs as a call of its own, which frees its memory. Its filter and index leave the
 * cache too, unless the table or the next candidate uses that filter. */
static dif_status try_candidate(dif_ctx *ctx, void *job, size_t number) {
    tuner *state = job;
    const candidate *tried = &state->candidates[number];
    bool keeps_filter =
        tried->fingerprint == state->table_fingerprint ||
        (number + 1 < state->candidate_count && tried->fingerprint == tried[1].fingerprint);
    call trial;
    finder search = {.owner = &trial, .source = state->source};
    dif_status status = call_begin(&trial, state->owner->conn, state->owner->function);
    if (status == DIF_OK)
        status = model_with_options(state->source, &tried->list, NULL, &search.model);
    if (status == DIF_OK) status = finder_open_model(&search, NULL, true);
    if (status == DIF_OK) status = score_candidate(state, number, &search);
    if (search.model && search.model->filter && !keeps_filter)
        cache_drop(trial.conn, search.model->filter);
    call_end(&trial);
    model_free(search.model);
    if (status == DIF_INVALID || status == DIF_NUMERIC || status == DIF_BUDGET)
        dif_prefix(ctx, "candidate %s: ", show_text((span){tried->text, strlen(tried->text)}).text);
    return status;
}

static dif_status run(call *self) {
    tuner *state = self->state;
    graph_model *model = NULL;
    corpus *rows = NULL;
    state->owner = self;
    DIF_TRY(call_table(self, SIGNALS, &signals_kind, &state->source));
    model_rules rules = {.allowed = OPTS_COMMON | OPT_BIT(OPT_SCORE)};
    DIF_TRY(call_table_model(self, state->source, self->arg[OPTIONS], &rules, &model));
    DIF_TRY(
        options_read(self->conn, &self->pool, self->arg[OPTIONS], rules.allowed, &state->shared));
    state->shared.given &= OPTS_COMMON;
    state->table_fingerprint = model_filter_fingerprint(model);
    DIF_TRY(read_ks(state));
    DIF_TRY(
        self->arg[CANDIDATES]
            ? visit_array(state, CANDIDATES, "[\"alpha=0\", \"alpha=2, norm=1\"]", read_candidate)
            : add_default_candidates(state, model));
    DIF_TRY(check_candidates(state));
    if (state->candidate_count == 0 || state->k_count == 0) return DIF_OK;
    DIF_TRY(call_corpus(self, state->source, model, true, &rows));
    DIF_TRY(
        start_tuning(state, rows, options_choice(&model->options, OPT_SCORE) == SCORE_BALANCED));
    DIF_TRY(dif_in_stages(self->ctx, state->candidate_count, try_candidate, state));
    state->result = dif_tuning_finish(state->tuning);
    self->rows = state->result.count;
    return DIF_OK;
}

static dif_status column(call *self, size_t row, int number) {
    const tuner *state = self->state;
    const dif_setting *setting = &state->result.settings[row];
    if (number == COL_RANK) call_return_integer(self, row + 1);
    if (number == COL_OPTIONS)
        sqlite3_result_text(self->result, state->candidates[setting->candidate].text, -1,
                            SQLITE_TRANSIENT);
    if (number == COL_K) call_return_integer(self, setting->k);
    if (number == COL_ACCURACY) call_return_real(self, setting->accuracy);
    if (number == COL_BALANCED) call_return_real(self, setting->balanced_accuracy);
    if (number == COL_HELD_OUT) call_return_real(self, state->result.held_out);
    if (number == COL_MAJORITY) call_return_real(self, state->result.majority);
    return DIF_OK;
}

const function diff_tune = {"diff_tune",
                            {"signals", "[candidates]", "[ks]", "[options]"},
                            .takes_directed = true,
                            .state_bytes = sizeof(tuner),
                            .run = run,
                            .columns = "rank INTEGER, options TEXT, k INTEGER, accuracy REAL, "
                                       "balanced_accuracy REAL, held_out REAL, majority REAL",
                            .column = column,
                            .orders = {"0"}};
