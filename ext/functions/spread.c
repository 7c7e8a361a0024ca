/* diff_spread: labels every node from a few labelled ones. */
#include "core/filter/batch.h"
#include "ext/calls/function.h"
#include "ext/values/json.h"

enum { GRAPH, LABELS, OPTIONS };
enum { COL_NODE, COL_LABEL, COL_CONFIDENCE };
enum { LABELS_AT_ONCE = 64, ROWS_IN_CACHE = 256 };
static const double LEAST_SCORE = 1e-8;
static const double TIE = 1e-9;

typedef struct {
    int32_t label; /* -1 for none. */
    bool is_given;
    double best, total;
} standing;

typedef struct {
    call *owner;
    model *with;
    space where;
    keyset labels;
    standing *nodes;
} spreading;

static dif_status read_label(connection *conn, void *argument, sqlite3_value *name,
                             sqlite3_value *member) {
    spreading *state = argument;
    key node;
    key label;
    int32_t at = 0;
    int32_t number = 0;
    DIF_TRY(key_require(conn, name, "a node", &node));
    DIF_TRY(label_read(conn, member, &label));
    if (label.kind == KEY_NONE) return DIF_OK;
    DIF_TRY(space_place(&state->where, node, false, &at));
    if (at < 0) return DIF_OK;
    DIF_TRY(keyset_add(&conn->ctx, &state->owner->pool, &state->labels, label, &number));
    standing *given = &state->nodes[at];
    if (given->is_given && given->label != number)
        return fail(conn, "node %s has two labels, %s and %s; keep one", show_key(node).text,
                    show_key(keyset_at(&state->labels, (size_t)given->label)).text,
                    show_key(label).text);
    *given = (standing){number, true, 1, 1};
    return DIF_OK;
}

/* The labels whose ranks, in label order, start at `first`. */
typedef struct {
    const standing *nodes;
    const int32_t *rank_of;
    size_t first;
    double *scores; /* Label after label. */
} scoring;

static dif_status fill_indicators(dif_ctx *ctx, void *job, const dif_slice *slice) {
    const scoring *group = job;
    (void)ctx;
    dif_panel_clear(slice->panel);
    for (size_t i = 0; i < slice->panel.rows; i++) {
        if (!group->nodes[i].is_given) continue;
        size_t lane = (size_t)group->rank_of[group->nodes[i].label] - group->first - slice->first;
        if (lane < (size_t)slice->count) slice->panel.values[i * slice->panel.width + lane] = 1;
    }
    return DIF_OK;
}

static dif_status keep_scores(dif_ctx *ctx, void *job, const dif_slice *slice) {
    const scoring *group = job;
    dif_panel panel = slice->panel;
    double *out = group->scores + slice->first * panel.rows;
    (void)ctx;
    for (size_t first = 0; first < panel.rows; first += ROWS_IN_CACHE) {
        dif_panel part = {panel.values + first * panel.width,
                          DIF_MIN(panel.rows - first, (size_t)ROWS_IN_CACHE), panel.width};
        for (int l = 0; l < slice->count; l++) dif_panel_get(part, l, out + l * panel.rows + first);
    }
    return DIF_OK;
}

static dif_status score_labels(spreading *state, dif_filter *filter, const int32_t *by_rank,
                               const int32_t *rank_of, size_t first) {
    dif_ctx *ctx = state->owner->ctx;
    size_t n = state->with->graph->nodes;
    size_t count = DIF_MIN(state->labels.count - first, (size_t)LABELS_AT_ONCE);
    DIF_SCRATCH(scratch);
    scoring group = {state->nodes, rank_of, first,
                     dif_take(ctx, &scratch, n, count * sizeof(double))};
    DIF_TRY(scratch.status);
    dif_batch batch = {.filter = filter,
                       .rows = n,
                       .count = count,
                       .accuracy = {0, DIF_ROUNDING},
                       .fill = fill_indicators,
                       .drain = keep_scores,
                       .job = &group};
    DIF_TRY(dif_batch_run(ctx, &batch));
    for (size_t i = 0; i < n; i++) {
        standing node = state->nodes[i];
        for (size_t c = 0; !node.is_given && c < count; c++) {
            double score = group.scores[c * n + i];
            node.total += DIF_MAX(score, 0);
            if (score < LEAST_SCORE || score <= node.best * (1 + TIE) + DIF_ROUNDING) continue;
            node.best = score;
            node.label = by_rank[first + c];
        }
        state->nodes[i] = node;
    }
    return DIF_OK;
}

static dif_status run(call *self) {
    spreading *state = self->state;
    dif_filter *filter = NULL;
    span text;
    char opening = 0;
    state->owner = self;
    DIF_TRY(call_model(self, GRAPH, OPTIONS, NULL, &state->with));
    dif_kernel kernel = state->with->spec.kernel;
    if (kernel == DIF_PINV || kernel == DIF_CUSTOM)
        return fail(self->conn,
                    "kernel=%s can give negative scores; spread labels with resolvent, heat, walk "
                    "or restart",
                    kernel == DIF_PINV ? "pinv" : "custom");
    size_t n = state->with->graph->nodes;
    state->where = call_space(self, state->with);
    state->nodes = dif_take(self->ctx, &self->pool, n, sizeof *state->nodes);
    DIF_TRY(self->pool.status);
    for (size_t i = 0; i < n; i++) state->nodes[i] = (standing){.label = -1};
    DIF_TRY(json_opening(self->conn, self->arg[LABELS], &text, &opening));
    if (opening != '{')
        return fail(
            self->conn,
            "labels is %s; use a JSON object from node to label, as json_group_object makes",
            show_value(self->arg[LABELS]).text);
    DIF_TRY(json_visit(self->conn, text, "labels", read_label, state));

    size_t count = state->labels.count;
    int32_t *by_rank = dif_take(self->ctx, &self->pool, count, sizeof *by_rank);
    int32_t *rank_of = dif_take(self->ctx, &self->pool, count, sizeof *rank_of);
    DIF_TRY(self->pool.status);
    for (size_t i = 0; i < count; i++) by_rank[i] = (int32_t)i;
    DIF_TRY(keyset_sort(self->ctx, &state->labels, by_rank, count));
    for (size_t i = 0; i < count; i++) rank_of[by_rank[i]] = (int32_t)i;
    DIF_TRY(model_filter(state->with, &filter));
    for (size_t first = 0; first < count; first += LABELS_AT_ONCE) {
        DIF_TRY(dif_poll(self->ctx));
        DIF_TRY(score_labels(state, filter, by_rank, rank_of, first));
    }
    self->rows = n;
    return DIF_OK;
}

static dif_status column(call *self, size_t row, int number) {
    const spreading *state = self->state;
    const standing *node = &state->nodes[row];
    if (number == COL_NODE) call_return_key(self, keyset_at(&state->with->network->nodes, row));
    if (node->label < 0) return DIF_OK;
    if (number == COL_LABEL) call_return_key(self, keyset_at(&state->labels, (size_t)node->label));
    if (number == COL_CONFIDENCE) sqlite3_result_double(self->result, node->best / node->total);
    return DIF_OK;
}

const function diff_spread = {"diff_spread",
                              {"graph", "labels?", "[options]"},
                              .state_bytes = sizeof(spreading),
                              .run = run,
                              .columns = "node NUMERIC, label NUMERIC, confidence REAL",
                              .column = column,
                              .orders = {"0"}};
