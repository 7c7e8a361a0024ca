#include "ext/calls/finder.h"

#include "ext/model/among.h"
#include "ext/model/corpus_index.h"
#include "ext/tables/snapshot.h"

#include <math.h>

/* Fetching one signal costs about what reading this many in order does. */
enum { ROWS_PER_FETCH = 8, FETCHES_PER_QUERY = 32, QUERIES_BEFORE_LOADING = 8 };

static dif_status choose_candidates(finder *self, sqlite3_value *among, bool only_labelled) {
    call *owner = self->owner;
    const corpus *rows = self->rows;
    size_t count = rows->rows.count;
    size_t allowed = rows->living;
    self->allowed =
        dif_take_zeroed(owner->ctx, &owner->pool, dif_set_words(count), sizeof(uint64_t));
    DIF_TRY(owner->pool.status);
    if (among) {
        DIF_TRY(among_mark(self->rows, among, self->allowed, &allowed));
    } else {
        memcpy(self->allowed, rows->alive, (count + 63) / 64 * sizeof(uint64_t));
    }
    for (size_t row = 0; only_labelled && rows->has_unlabelled && row < count; row++) {
        if (rows->label_of_row[row] >= 0 || !dif_set_has(self->allowed, row)) continue;
        dif_set_put(self->allowed, row, false);
        allowed--;
    }
    self->search = (dif_search){.allowed = self->allowed,
                                .row_limit = count,
                                .allowed_count = allowed,
                                .radius = INFINITY,
                                .tolerance = self->model->tolerance};
    return DIF_OK;
}

dif_status finder_open(call *owner, int options_argument, int among_argument, bool only_labelled,
                       finder *self) {
    self->owner = owner;
    DIF_TRY(call_table(owner, 0, &signals_kind, &self->source));
    DIF_TRY(
        call_table_model(owner, self->source, owner->arg[options_argument], NULL, &self->model));
    return finder_open_model(self, owner->arg[among_argument], only_labelled);
}

dif_status finder_open_model(finder *self, sqlite3_value *among, bool only_labelled) {
    call *owner = self->owner;
    cached *index = NULL;
    DIF_TRY(call_corpus(owner, self->source, self->model, true, &self->rows));
    DIF_TRY(corpus_index(self->rows, self->model, &index));
    DIF_TRY(call_defer(owner, cache_release, index));
    self->index = index->value;
    return choose_candidates(self, among, only_labelled);
}

/* Gives a better message for a query that is no signal, if it is the id of one. */
static dif_status explain_bad_query(finder *self, sqlite3_value *query) {
    connection *conn = self->owner->conn;
    char cause[sizeof conn->ctx.message];
    key id;
    memcpy(cause, conn->ctx.message, sizeof cause);
    dif_status status = key_read(conn, query, "the query", &id);
    if (status != DIF_INVALID) DIF_TRY(status);
    if (status != DIF_OK || corpus_row(self->rows, id) < 0) return fail(conn, "%s", cause);
    return fail(conn,
                "the query is %s, which is an id and not a signal; for a stored signal use "
                "diff_neighbors or diff_classify, with WHERE id = %s",
                show_value(query).text, show_value(query).text);
}

dif_status finder_read_query(finder *self, int argument) {
    node_space space = model_space(self->model, &self->owner->pool);
    space.stored = &self->rows->space.met;
    sqlite3_value *query = self->owner->arg[argument];
    dif_status status = space_read(&space, &self->owner->pool, query, NULL, &self->query);
    DIF_TRY(status == DIF_INVALID ? explain_bad_query(self, query) : status);
    self->search.dimension = space_dimension(&space);
    self->query_extras = space.met.count;
    return DIF_OK;
}

/* Nodes that only the query has are numbered after the table's. If rows written since have added
 * nodes to the table, renumber the query's. */
static dif_status move_query_extras(finder *self) {
    dif_search *search = &self->search;
    size_t first_extra = search->dimension - self->query_extras;
    size_t shift = self->rows->rows.dimension - first_extra;
    search->dimension += shift;
    if (shift == 0 || self->query_extras == 0) return DIF_OK;
    int32_t *index =
        dif_take(self->owner->ctx, &self->owner->pool, (size_t)self->query.count, sizeof *index);
    DIF_TRY(self->owner->pool.status);
    for (int32_t i = 0; i < self->query.count; i++) {
        index[i] = self->query.index ? self->query.index[i] : i;
        if ((size_t)index[i] >= first_extra) index[i] += (int32_t)shift;
    }
    self->query.index = index;
    return DIF_OK;
}

/* Loads all signals into memory when that is cheaper than fetching them one by one. */
static dif_status load_if_busy(finder *self, size_t queries) {
    corpus *rows = self->rows;
    size_t expected =
        queries * (FETCHES_PER_QUERY + self->search.k) + rows->rows.count - self->index->covered;
    bool is_busy = (rows->fetches + expected) * ROWS_PER_FETCH > rows->rows.absent ||
                   ++rows->searches > QUERIES_BEFORE_LOADING;
    if (rows->rows.absent == 0 || !is_busy) return DIF_OK;
    sql_notice_end_of_insert(self->owner->conn);
    DIF_TRY(table_refresh(self->source));
    return corpus_is_at(rows, snapshot_version(self->source)) ? corpus_make_resident(rows) : DIF_OK;
}

dif_status finder_search(finder *self, const int32_t *query_rows, size_t count, size_t k) {
    call *owner = self->owner;
    dif_search *search = &self->search;
    self->rows->source = self->source;
    DIF_TRY(move_query_extras(self));
    search->count = count;
    search->queries = query_rows ? NULL : &self->query;
    search->query_rows = query_rows;
    search->k = DIF_MIN(k, search->allowed_count);
    DIF_TRY(dif_reserve(owner->ctx, &owner->pool, &search->matches, count * search->k));
    DIF_TRY(dif_reserve(owner->ctx, &owner->pool, &search->found, count));
    DIF_TRY(load_if_busy(self, count));
    DIF_TRY(dif_search_run(owner->ctx, self->index, search));
    self->source->home->search_index = dif_index_kind(self->index);
    return DIF_OK;
}

size_t finder_largest_batch(const finder *self, size_t k) {
    enum { MOST_MATCHES = 1 << 20 };
    return DIF_MIN(MOST_MATCHES, self->owner->ctx->budget->limit / 256) / (k + 1) + 1;
}

dif_status finder_vote_of_nearest(finder *self, size_t query, size_t k, dif_verdict *out) {
    call *owner = self->owner;
    const dif_search *search = &self->search;
    if (!self->tally)
        self->tally =
            dif_take_zeroed(owner->ctx, &owner->pool, self->rows->labels.count, sizeof(double));
    DIF_TRY(owner->pool.status);
    *out = dif_vote(search->matches + query * search->k, DIF_MIN(k, search->found[query]),
                    self->rows->label_of_row,
                    options_choice(&self->model->options, OPT_VOTE) == VOTE_DISTANCE, self->tally);
    return DIF_OK;
}

dif_status finder_list_rows(finder *self, int32_t **rows, size_t *count) {
    call *owner = self->owner;
    const corpus *all = self->rows;
    const keyset *wanted = owner->limits.ids;
    size_t candidates = wanted ? wanted->count : all->ids.count;
    *rows = dif_take(owner->ctx, &owner->pool, candidates, sizeof **rows);
    DIF_TRY(owner->pool.status);
    *count = 0;
    for (size_t i = 0; i < candidates; i++) {
        int32_t row = wanted ? corpus_row(all, key_in_style(keyset_at(wanted, i), KEYS_INTEGER))
                             : all->row_of_id[i];
        if (row >= 0 && !(owner->limits.only_unlabelled && all->label_of_row[row] >= 0))
            (*rows)[(*count)++] = row;
    }
    return corpus_sort(all, *rows, *count);
}

dif_status finder_apply_limits(finder *self, int k_argument, size_t *k) {
    call *owner = self->owner;
    *k = SIZE_MAX;
    if (owner->arg[k_argument]) DIF_TRY(call_count(owner, k_argument, k));
    *k = DIF_MIN(*k, owner->limits.rank);
    self->search.radius = owner->limits.distance;
    owner->has_text_numbers = keyset_has_text_numbers(&self->rows->ids);
    return DIF_OK;
}
