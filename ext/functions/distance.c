/* diff_distance, diff_norm and diff_apply. */
#include "core/filter/memo.h"
#include "core/simd/operations.h"
#include "ext/calls/recall.h"

enum { GRAPH, FIRST, SECOND };

static dif_status build_memo(connection *conn, cached *entry, void *) {
    return dif_memo_new(&conn->ctx, &entry->pool, (dif_memo **)&entry->value);
}

static const cache_kind MEMO = {sizeof(cached), .build = build_memo};

static dif_status return_norm_of_difference(call *self, graph_model *model, dif_filter *filter,
                                            int second) {
    node_space space;
    dif_panel x;
    DIF_TRY(call_difference(self, model, FIRST, second, &space, &x));
    self->is_repeatable = dif_filter_is_repeatable(filter) && x.rows == model->graph->nodes;
    DIF_TRY(dif_diffuse(self->ctx, filter, x, model->norm, model->tolerance));
    return call_return_finite(self, dif_norm(self->ctx, x.values, NULL, x.rows, model->norm),
                              SCALE_SIGNALS_DOWN);
}

typedef struct {
    dif_digest digest;
    bool seen;
    const dif_diffused *diffused;
    dif_diffused fresh;
    dif_vector vector;
} operand;

static dif_status look_up(call *self, const graph_model *model, dif_memo *memo, int argument,
                          operand *out) {
    int type = sqlite3_value_type(self->arg[argument]);
    span given = {"", 0};
    if (type == SQLITE_TEXT || type == SQLITE_BLOB)
        DIF_TRY(sql_bytes(self->conn, self->arg[argument], &given.bytes, &given.count));
    int meaning = type + 8 * options_choice(&model->options, OPT_DENSE) +
                  16 * options_choice(&model->options, OPT_UNKNOWN);
    out->digest = dif_digest_of(self->ctx, given.bytes, given.count, (uint64_t)meaning);
    out->diffused = dif_memo_find(memo, out->digest, &out->seen);
    return DIF_OK;
}

/* Diffuses the operands that the memo lacks. It holds only signals that lie within the graph. */
static dif_status diffuse_missing(call *self, graph_model *model, dif_filter *filter,
                                  dif_memo *memo, operand *pair) {
    node_space space = call_space(self, model);
    for (int o = 0; o < 2; o++)
        if (!pair[o].diffused)
            DIF_TRY(space_read(&space, &self->pool, self->arg[FIRST + o], NULL, &pair[o].vector));
    size_t rows = space_dimension(&space);
    for (int o = 0; o < 2; o++) {
        const dif_diffused *known = pair[o].diffused;
        if (known && known->rows == rows) continue;
        dif_panel x = {dif_take_zeroed(self->ctx, &self->pool, rows, sizeof(double)), rows, 1};
        DIF_TRY(self->pool.status);
        pair[o].diffused = &pair[o].fresh;
        if (known) {
            pair[o].fresh =
                (dif_diffused){memcpy(x.values, known->values, known->rows * sizeof(double)), rows,
                               .lengths = known->lengths};
            continue;
        }
        dif_vectors(self->ctx)->add(&pair[o].vector, 1, x, 0);
        DIF_TRY(dif_diffused_init(self->ctx, filter, x, &pair[o].fresh));
        pair[o].fresh.is_repeatable &= rows == model->graph->nodes;
        if (rows == model->graph->nodes && rows > 0)
            DIF_TRY(dif_memo_keep(self->ctx, memo, pair[o].digest, pair[o].seen, &pair[o].fresh));
    }
    return DIF_OK;
}

/* H(r - s) takes one solve. Keeping Hr and Hs takes two, to higher accuracy, so it pays only for
 * signals that recur. With a factor the extra accuracy is free, so one recurring signal suffices.
 */
static bool is_worth_keeping(const dif_filter *filter, const operand *pair) {
    return pair[0].seen + pair[1].seen >= (dif_filter_has_factor(filter) ? 1 : 2);
}

/* The result is repeatable only if both signals are kept: later calls then use ‖Hr - Hs‖ too. */
static dif_status measure_pair(call *self, graph_model *model, dif_filter *filter, dif_memo *memo,
                               operand *pair) {
    bool are_kept = false;
    if (model->norm == DIF_COSINE || is_worth_keeping(filter, pair)) {
        double distance = 0;
        if (!pair[0].diffused || !pair[1].diffused)
            DIF_TRY(diffuse_missing(self, model, filter, memo, pair));
        are_kept = pair[0].diffused->is_repeatable && pair[1].diffused->is_repeatable;
        self->is_repeatable = are_kept;
        if (dif_diffused_distance(self->ctx, pair[0].diffused, pair[1].diffused, model->norm,
                                  model->tolerance, &distance))
            return call_return_finite(self, distance, SCALE_SIGNALS_DOWN);
    }
    DIF_TRY(return_norm_of_difference(self, model, filter, SECOND));
    self->is_repeatable &= are_kept;
    return DIF_OK;
}

static dif_status distance_run(call *self) {
    graph_model *model = NULL;
    dif_filter *filter = NULL;
    dif_memo *memo = NULL;
    operand pair[2];
    recall_key asked;
    bool is_recalled = false;
    DIF_TRY(call_model(self, GRAPH, 3, NULL, &model));
    DIF_TRY(model_filter(model, &filter));
    DIF_TRY(
        call_cached(self, &(cache_address){.kind = &MEMO, .parent = {model->filter}}, NULL, &memo));
    DIF_TRY(dif_memo_prepare(self->ctx, memo));
    for (int o = 0; o < 2; o++) DIF_TRY(look_up(self, model, memo, FIRST + o, &pair[o]));
    DIF_TRY(
        recall_find(self, (dif_digest[]){pair[0].digest, pair[1].digest}, &asked, &is_recalled));
    if (is_recalled) return call_return_finite(self, self->peeked.real, SCALE_SIGNALS_DOWN);
    DIF_TRY(measure_pair(self, model, filter, memo, pair));
    return recall_keep(self, &asked, self->peeked.real);
}

const function diff_distance = {"diff_distance",
                                {"graph", "r?", "s?", "[options]"},
                                .takes_directed = true,
                                .run = distance_run};

static dif_status norm_run(call *self) {
    graph_model *model = NULL;
    dif_filter *filter = NULL;
    DIF_TRY(call_model(self, GRAPH, 2, NULL, &model));
    if (model->norm == DIF_COSINE)
        return fail(self->conn,
                    "norm=cosine compares two signals; give diff_norm a norm from 1 to inf");
    DIF_TRY(model_filter(model, &filter));
    return return_norm_of_difference(self, model, filter, -1);
}

const function diff_norm = {"diff_norm",
                            {"graph", "v?", "[options]"},
                            .recall = RECALLED,
                            .takes_directed = true,
                            .run = norm_run};

/* A statement cannot keep every result, so it notes which calls were solved by iteration, and
 * those iterate again even if there is a factor by then. */
static dif_status apply_run(call *self) {
    graph_model *model = NULL;
    dif_filter *filter = NULL;
    node_space space;
    dif_panel x;
    signal_view signal;
    recall_key asked;
    bool was_iterated = false;
    DIF_TRY(recall_find(self, NULL, &asked, &was_iterated));
    if (recall_signal(self, &asked)) return DIF_OK;
    DIF_TRY(call_model(self, GRAPH, 2, NULL, &model));
    dif_accuracy accuracy = {model->tolerance / 2, DIF_MAX(model->tolerance / 2, DIF_ROUNDING)};
    do { /* Again if it changed to a factor part of the way through. */
        DIF_TRY(call_difference(self, model, FIRST, -1, &space, &x));
        DIF_TRY(model_filter(model, &filter));
        DIF_TRY(dif_filter_expect(self->ctx, filter, 1, 1));
        self->is_repeatable = was_iterated || dif_filter_is_repeatable(filter);
        self->ctx->keeps_iterating = was_iterated;
        dif_status status = dif_filter_apply(self->ctx, filter, x, false, accuracy);
        self->ctx->keeps_iterating = false;
        DIF_TRY(status);
    } while (!self->is_repeatable && dif_filter_is_repeatable(filter));
    DIF_TRY(recall_keep(self, &asked, 0));
    DIF_TRY(space_unbind(&space, &self->pool,
                         &(dif_vector){x.values, NULL, (int32_t)x.rows, DIF_FLOAT64}, &signal));
    return recall_return_signal(self, &asked, signal);
}

const function diff_apply = {
    "diff_apply", {"graph", "v?", "[options]"}, .takes_directed = true, .run = apply_run};
