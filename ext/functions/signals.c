/* Making signals and taking them apart. */
#include "core/simd/operations.h"
#include "ext/calls/function.h"
#include "ext/model/features.h"
#include "ext/values/raw.h"
#include "ext/values/signal_sum.h"

#include <float.h>
#include <math.h>

static dif_status signal_step(call *self) {
    key node;
    DIF_TRY(key_read(self->conn, self->arg[0], "a node", &node));
    if (node.kind == KEY_NONE) return DIF_OK;
    return signal_builder_add(self->conn, &self->pool, self->state, node, self->arg[1]);
}

static dif_status signal_finish(call *self) {
    signal_view signal;
    DIF_TRY(signal_builder_finish(self->conn, &self->pool, self->state, &signal));
    return call_return_signal(self, signal);
}

const function diff_signal = {
    "diff_signal",      {"node", "value"},      PURE, .state_bytes = sizeof(signal_builder),
    .run = signal_step, .finish = signal_finish};

static dif_status vector_run(call *self) {
    int type = 0;
    span raw;
    signal_view signal;
    DIF_TRY(call_choice(self, 1, RAW_TYPES, &type));
    if (sqlite3_value_type(self->arg[0]) != SQLITE_BLOB)
        return fail(self->conn, "blob is %s; use a BLOB of raw numbers",
                    show_value(self->arg[0]).text);
    DIF_TRY(sql_bytes(self->conn, self->arg[0], &raw.bytes, &raw.count));
    DIF_TRY(raw_read(self->conn, &self->pool, raw, type, &signal));
    return call_return_signal(self, signal);
}

const function diff_vector = {"diff_vector", {"blob?", "type"}, PURE, .run = vector_run};

static inline bool next_nonzero(const signal_view *signal, signal_cursor *cursor,
                                signal_entry *entry) {
    while (signal_next(signal, cursor, entry))
        if (entry->value != 0) return true;
    return false;
}

enum { ENTRIES_AT_ONCE = 1024 };
typedef struct {
    signal_view signal;
    signal_cursor cursor;
} each_state;

static dif_status each_run(call *self) {
    signal_view *signal = &((each_state *)self->state)->signal;
    DIF_TRY(signal_read_alone(self->conn, &self->pool, self->arg[0], signal));
    if (signal->is_json_object) signal_spell_alike(signal, false);
    self->has_text_numbers = signal->has_text_numbers || signal->spellings;
    return DIF_OK;
}

static dif_status each_more(call *self) {
    each_state *state = self->state;
    const signal_view signal = state->signal;
    signal_cursor cursor = state->cursor;
    size_t room = (size_t)DIF_MIN(signal.vector.count - cursor.at, ENTRIES_AT_ONCE);
    signal_entry *entries = NULL;
    DIF_TRY(call_add_rows(self, room, &entries));
    while (room > 0 && next_nonzero(&signal, &cursor, entries++)) room--;
    state->cursor = cursor;
    self->rows -= room;
    return DIF_OK;
}

static dif_status each_column(call *self, size_t row, int column) {
    const signal_entry *entry = call_record(self, row);
    if (column == 0) call_return_key(self, entry->node);
    if (column == 1) sqlite3_result_double(self->result, entry->value);
    return DIF_OK;
}

const function diff_each = {"diff_each",
                            {"signal?"},
                            PURE,
                            .state_bytes = sizeof(each_state),
                            .run = each_run,
                            .columns = "node, value REAL",
                            .key_columns.keys = COLUMN_BIT(0),
                            .column = each_column,
                            .more = each_more,
                            .record_bytes = sizeof(signal_entry),
                            .orders = {"0"}};

static void append_member(sqlite3_str *out, const signal_entry *entry) {
    char text[2 * NUMBER_ROOM];
    char *end = text;
    if (entry->node.kind == KEY_TEXT) {
        append_json_text(out, entry->node.text);
    } else {
        *end++ = '"';
        end = write_integer(end, entry->node.integer);
        *end++ = '"';
    }
    *end++ = ':';
    sqlite3_str_append(out, text, (int)(write_number(end, entry->value) - text));
}

static dif_status json_run(call *self) {
    signal_view signal;
    signal_cursor cursor = {0};
    signal_entry entry;
    DIF_TRY(signal_read_alone(self->conn, &self->pool, self->arg[0], &signal));
    sqlite3_str *out = sqlite3_str_new(self->conn->db);
    sqlite3_str_appendall(out, "{");
    for (bool first = true; next_nonzero(&signal, &cursor, &entry); first = false) {
        if (!first) sqlite3_str_appendchar(out, 1, ',');
        append_member(out, &entry);
    }
    sqlite3_str_appendall(out, "}");
    return call_return_text(self, out);
}

const function diff_json = {"diff_json", {"signal?"}, PURE, .run = json_run};

/* Converts a vector to a dense, aligned one of doubles. */
static dif_status spread_out(call *self, size_t nodes, dif_vector *vector) {
    dif_panel all = {dif_take_zeroed(self->ctx, &self->pool, nodes, sizeof(double)), nodes, 1};
    DIF_TRY(self->pool.status);
    dif_vectors(self->ctx)->add(vector, 1, all, 0);
    *vector = (dif_vector){all.values, NULL, (int32_t)nodes, DIF_FLOAT64};
    return DIF_OK;
}

/* Without a graph, the nodes are those of the table's signals. */
static dif_status read_on_features(call *self, graph_model *model, dif_vector *x) {
    table *source = NULL;
    corpus *rows = NULL;
    feature_list *features = NULL;
    DIF_TRY(call_table(self, 0, NULL, &source));
    DIF_TRY(call_corpus(self, source, model, false, &rows));
    DIF_TRY(features_get(rows, &features));
    DIF_TRY(call_defer(self, cache_release, features));
    node_space space = model_space(model, &self->pool);
    space.stored = &rows->space.met;
    DIF_TRY(space_read(&space, &self->pool, self->arg[1], NULL, x));
    double *values = dif_take_zeroed(self->ctx, &self->pool, features->count, sizeof *values);
    DIF_TRY(self->pool.status);
    for (size_t i = 0; i < (size_t)x->count; i++) {
        size_t coordinate = x->index ? (size_t)x->index[i] : i;
        int32_t position = coordinate < features->dimension ? features->position[coordinate] : -1;
        double value = dif_value_at(x->values, x->type, i);
        if (position >= 0) values[position] = value;
        if (position < 0 && value != 0)
            return fail(self->conn,
                        "node %s is in none of the table's signals, so it has no place in the "
                        "blob; store the signal first",
                        show_key(space_key(&space, coordinate)).text);
    }
    *x = (dif_vector){values, NULL, (int32_t)features->count, DIF_FLOAT64};
    return DIF_OK;
}

static dif_status read_on_graph(call *self, graph_model *model, dif_vector *x) {
    node_space space = call_space(self, model);
    size_t n = model->graph->nodes;
    DIF_TRY(space_read(&space, &self->pool, self->arg[1], NULL, x));
    if (space_dimension(&space) > n)
        return fail(self->conn,
                    "node %s is not in the graph, so it has no place in the blob; add it, or set "
                    "unknown=ignore",
                    show_key(space_key(&space, n)).text);
    return x->index || (size_t)x->count < n ? spread_out(self, n, x) : DIF_OK;
}

static dif_status blob_run(call *self) {
    static const char *const FLOAT_TYPES[] = {"float32", "float64", NULL};
    const dif_vector_loops *loops = dif_vectors(self->ctx);
    graph_model *model = NULL;
    dif_vector x;
    int wide = false;
    DIF_TRY(call_model(self, 0, -1, NULL, &model));
    if (self->arg[2]) DIF_TRY(call_choice(self, 2, FLOAT_TYPES, &wide));
    DIF_TRY(model->graph_name ? read_on_graph(self, model, &x) : read_on_features(self, model, &x));
    size_t n = (size_t)x.count;
    if (!wide && x.type == DIF_FLOAT64 && !loops->is_within(&x, FLT_MAX)) {
        DIF_TRY(spread_out(self, n, &x)); /* dif_norm needs aligned doubles. */
        return fail(self->conn, "the value %s is too large for float32; use 'float64'",
                    show_number(dif_norm(self->ctx, x.values, NULL, n, INFINITY)).text);
    }
    dif_type type = wide ? DIF_FLOAT64 : DIF_FLOAT32;
    void *blob = sqlite3_malloc64(n * dif_type_size(type) + 1);
    if (!blob) return fail_no_memory(self->conn);
    loops->convert(&x, type, blob);
    sqlite3_result_blob64(self->result, blob, n * dif_type_size(type), sqlite3_free);
    return DIF_OK;
}

const function diff_blob = {
    "diff_blob", {"graph", "signal?", "[type]"}, .takes_directed = true, .run = blob_run};

static double dot_lists(const signal_view *r, const signal_view *s) {
    signal_cursor in_r = {0};
    signal_cursor in_s = {0};
    signal_entry a = {0};
    signal_entry b = {0};
    double sum = 0;
    for (int order = 0;
         (order > 0 || signal_next(r, &in_r, &a)) && (order < 0 || signal_next(s, &in_s, &b));) {
        order = key_compare(a.node, b.node);
        if (order == 0) sum += a.value * b.value;
    }
    return sum;
}

/* Looks up the entries of `any` in a signal that is not a list. */
static double dot_by_position(const signal_view *any, const signal_view *dense) {
    signal_cursor cursor = {0};
    signal_entry entry;
    double sum = 0;
    while (signal_next(any, &cursor, &entry) && entry.node.kind == KEY_INTEGER) {
        uint64_t at = (uint64_t)entry.node.integer - (uint64_t)dense->first;
        if (at < (uint64_t)dense->vector.count)
            sum += entry.value * dif_value_at(dense->vector.values, dense->vector.type, at);
    }
    return sum;
}

/* One signal may hold '7.00' as text, from a table of format 1, and the other as a whole number. */
static dif_status dot_by_key(call *self, const signal_view *spelled, const signal_view *other,
                             double *sum) {
    keyset nodes = {0};
    signal_cursor cursor = {0};
    signal_entry entry;
    while (signal_next(other, &cursor, &entry)) {
        entry.node.spelling = SPELLED_INTEGER;
        DIF_TRY(keyset_add(self->ctx, &self->pool, &nodes, entry.node, &(int32_t){0}));
    }
    for (cursor = (signal_cursor){0}; signal_next(spelled, &cursor, &entry);) {
        int32_t at = keyset_find(&nodes, entry.node);
        if (at >= 0)
            *sum +=
                entry.value * dif_value_at(other->vector.values, other->vector.type, (size_t)at);
    }
    return DIF_OK;
}

static dif_status dot_run(call *self) {
    signal_view r;
    signal_view s;
    double sum = 0;
    DIF_TRY(call_signal(self, 0, &r));
    DIF_TRY(call_signal(self, 1, &s));
    if (r.form == SIGNAL_POSITIONAL) DIF_TRY(dense_require_nodes(self->conn, r.vector.count, &s));
    if (s.form == SIGNAL_POSITIONAL) DIF_TRY(dense_require_nodes(self->conn, s.vector.count, &r));
    if (r.spellings || s.spellings) {
        DIF_TRY(dot_by_key(self, r.spellings ? &r : &s, r.spellings ? &s : &r, &sum));
    } else if (s.form == SIGNAL_LIST) {
        sum = r.form == SIGNAL_LIST ? dot_lists(&r, &s) : dot_by_position(&s, &r);
    } else if (r.form == SIGNAL_LIST || r.first != s.first) {
        sum = dot_by_position(&r, &s);
    } else {
        r.vector.count = s.vector.count = DIF_MIN(r.vector.count, s.vector.count);
        dif_panel wide = {dif_take(self->ctx, &self->pool, (size_t)s.vector.count, sizeof(double)),
                          0, 1};
        DIF_TRY(self->pool.status);
        dif_vectors(self->ctx)->convert(&s.vector, DIF_FLOAT64, wide.values);
        dif_vectors(self->ctx)->dot(&r.vector, wide, &sum);
    }
    return call_return_finite(self, sum, SCALE_SIGNALS_DOWN);
}

const function diff_dot = {"diff_dot", {"r?", "s?"}, PURE, .run = dot_run};
