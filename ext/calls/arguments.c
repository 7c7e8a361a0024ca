/* From a call's SQL values to tables, models, nodes and numbers. */
#include "core/simd/operations.h"
#include "ext/calls/function.h"
#include "ext/model/stored_index.h"
#include "ext/model/symmetry.h"

#include <math.h>

static dif_status refuse(call *self, int argument, const char *remedy) {
    span name = function_argument_name(self->function, argument);
    return fail(self->conn, "%.*s is %s; use %s", (int)name.count, name.bytes,
                show_value(self->arg[argument]).text, remedy);
}

static dif_status call_text(call *self, int argument, span *out) {
    if (sqlite3_value_type(self->arg[argument]) != SQLITE_TEXT)
        return refuse(self, argument, "text, in single quotes");
    return sql_bytes(self->conn, self->arg[argument], &out->bytes, &out->count);
}

dif_status call_choice(call *self, int argument, const char *const *words, int *out) {
    span text;
    shown allowed = {""};
    shown remedy;
    DIF_TRY(call_text(self, argument, &text));
    for (*out = 0; words[*out]; ++*out)
        if (span_is(span_trim(text), words[*out])) return DIF_OK;
    for (int w = 0; words[w]; w++)
        shown_append(&allowed, show_text((span){words[w], strlen(words[w])}).text);
    sqlite3_snprintf(sizeof remedy.text, remedy.text, "one of %s", allowed.text);
    return refuse(self, argument, remedy.text);
}

dif_status call_count(call *self, int argument, size_t *out) {
    double number = 0;
    bool is_number = false;
    DIF_TRY(value_to_number(self->conn, self->arg[argument], &number, &is_number));
    if (!is_number && sqlite3_value_type(self->arg[argument]) == SQLITE_TEXT) {
        span text;
        DIF_TRY(call_text(self, argument, &text));
        if (memchr(text.bytes, '=', text.count))
            return refuse(self, argument,
                          argument < function_arguments(self->function, true)
                              ? "a whole number >= 0, and put the options after it"
                              : "a whole number >= 0 or NULL, and put the options after it");
    }
    if (!is_number || number < 0 || number != floor(number))
        return refuse(self, argument, "a whole number >= 0");
    *out = (size_t)fmin(number, 0x1p62);
    return DIF_OK;
}

dif_status call_node(call *self, const graph_model *model, int argument, int32_t *out) {
    key node;
    DIF_TRY(key_require(self->conn, self->arg[argument], "a node", &node));
    *out = keyset_find(&model->keyed->nodes, node);
    if (*out >= 0) return DIF_OK;
    return fail(self->conn, "node %s is not in the graph; diff_nodes lists those that are",
                show_key(node).text);
}

/* A node that left the graph stays, as an isolated one, in the tables whose rows have it. */
static dif_status table_has_node(void *owner, key node, bool *tolerated) {
    graph_model *self = owner;
    SCOPED_PIN(held);
    corpus *rows = NULL;
    DIF_TRY(pin_table(self->conn, self->schema, self->name, &held));
    if (!held || !held->table->kind->holds_signals) return DIF_OK;
    DIF_TRY(corpus_get(held->table, self, NULL, &rows));
    *tolerated = keyset_find(&rows->space.met, node) >= 0;
    cache_release(self->conn, rows);
    return DIF_OK;
}

node_space call_space(call *self, graph_model *model) {
    node_space space = model_space(model, &self->pool);
    space.tolerates = model->is_signals ? table_has_node : NULL;
    space.owner = model;
    return space;
}

dif_status call_difference(call *self, graph_model *model, int first, int second, node_space *space,
                           dif_panel *out) {
    dif_vector r;
    dif_vector s = {"", NULL, 0, DIF_UINT8};
    *space = call_space(self, model);
    DIF_TRY(space_read(space, &self->pool, self->arg[first], NULL, &r));
    if (second >= 0) DIF_TRY(space_read(space, &self->pool, self->arg[second], NULL, &s));
    *out =
        (dif_panel){dif_take_zeroed(self->ctx, &self->pool, space_dimension(space), sizeof(double)),
                    space_dimension(space), 1};
    DIF_TRY(self->pool.status);
    dif_vectors(self->ctx)->add(&r, 1, *out, 0);
    dif_vectors(self->ctx)->add(&s, -1, *out, 0);
    if (isfinite(dif_norm(self->ctx, out->values, NULL, out->rows, INFINITY))) return DIF_OK;
    return fail(self->conn, "the signals differ by more than 1e308; scale them down");
}

/* A parsed JSON argument, as auxiliary data. SQLite keeps it while the argument is constant. */
typedef struct {
    dif_pool pool;
    signal_view signal;
    sqlite3_context *result;
    int argument;
} parsed_signal;

static void forget_signal(void *parsed) {
    dif_pool_free(&((parsed_signal *)parsed)->pool);
}

static void remember_signal(connection *, void *held) {
    parsed_signal *parsed = held;
    sqlite3_set_auxdata(parsed->result, parsed->argument, parsed, forget_signal);
}

dif_status call_signal(call *self, int argument, signal_view *out) {
    if (sqlite3_value_type(self->arg[argument]) != SQLITE_TEXT)
        return signal_read_alone(self->conn, &self->pool, self->arg[argument], out);
    parsed_signal *parsed = sqlite3_get_auxdata(self->result, argument);
    if (!parsed) {
        DIF_TRY(dif_object_new(self->ctx, sizeof *parsed, &parsed));
        dif_status status =
            signal_read_alone(self->conn, &parsed->pool, self->arg[argument], &parsed->signal);
        if (status != DIF_OK) {
            forget_signal(parsed);
            return status;
        }
        parsed->result = self->result;
        parsed->argument = argument;
        DIF_TRY(call_defer(self, remember_signal, parsed));
    }
    *out = parsed->signal;
    return DIF_OK;
}

static void release_pin(connection *, void *held) {
    pin_release(held);
}

dif_status call_table(call *self, int argument, const table_kind *kind, table **out) {
    span name;
    pin *held = NULL;
    DIF_TRY(call_text(self, argument, &name));
    bool is_first = self->subject == self->function->name;
    const char *subject = self->subject;
    self->subject = name.bytes;
    if (strlen(name.bytes) == name.count) DIF_TRY(pin_table(self->conn, NULL, name.bytes, &held));
    if (held) DIF_TRY(call_defer(self, release_pin, held));
    if (!held || !is_first) self->subject = subject;
    if (!held)
        return fail(self->conn, "there is no %s table named %s; check the name, or create it",
                    kind ? kind->module : "diff_edges or diff_signals", show_text(name).text);
    *out = held->table;
    if (!kind || held->table->kind == kind) return DIF_OK;
    return fail(self->conn, "%s needs a %s table, but %s is a %s table", self->function->name,
                kind->module, show_text(name).text, held->table->kind->module);
}

static void stop_reading(connection *conn, void *rows) {
    ((corpus *)rows)->readers--;
    cache_release(conn, rows);
}

dif_status call_corpus(call *self, table *source, graph_model *model, bool for_search,
                       corpus **out) {
    DIF_TRY(corpus_get(source, model, for_search ? stored_index_load : NULL, out));
    (*out)->readers++;
    return call_defer(self, stop_reading, *out);
}

/* A scalar function leaves its model with the statement, to spare the next row the look-ups. SQLite
 * keeps it only while the graph argument is constant, and a new view outdates it. */
typedef struct remembered_model {
    graph_model *model;
    uint64_t view;
    int argument;
    int options_type;
    span options; /* The text, or the bytes of the number. */
} remembered_model;

static void forget_model(void *remembered) {
    model_free(((remembered_model *)remembered)->model);
}

static void free_model(connection *, void *held) {
    model_free(held);
}

dif_status call_table_model(call *self, table *source, sqlite3_value *list,
                            const model_rules *rules, graph_model **out) {
    DIF_TRY(model_new(source, list, rules, out));
    DIF_TRY(call_defer(self, free_model, *out));
    return self->function->takes_directed ? DIF_OK : symmetry_require(*out, self->function->name);
}

void call_remember_model(call *self) {
    if (self->remembered)
        sqlite3_set_auxdata(self->result, self->remembered->argument, self->remembered,
                            forget_model);
}

dif_status call_model(call *self, int graph, int options_argument, const model_rules *rules,
                      graph_model **out) {
    sqlite3_value *list = options_argument >= 0 ? self->arg[options_argument] : NULL;
    bool may_remember = !self->function->columns && !self->remembered;
    double number = 0;
    remembered_model wanted = {NULL,
                               self->conn->view,
                               graph,
                               list ? sqlite3_value_type(list) : SQLITE_NULL,
                               {(const char *)&number, sizeof number}};
    if (wanted.options_type == SQLITE_TEXT) {
        DIF_TRY(sql_bytes(self->conn, list, &wanted.options.bytes, &wanted.options.count));
    } else if (list && wanted.options_type != SQLITE_BLOB) {
        number = sqlite3_value_double(list);
    }
    const remembered_model *kept = may_remember ? sqlite3_get_auxdata(self->result, graph) : NULL;
    if (kept && kept->view == wanted.view && kept->options_type == wanted.options_type &&
        kept->options.count == wanted.options.count &&
        memcmp(kept->options.bytes, wanted.options.bytes, wanted.options.count) == 0) {
        if (self->subject == self->function->name) self->subject = kept->model->name;
        *out = kept->model;
        return DIF_OK;
    }

    table *source = NULL;
    DIF_TRY(call_table(self, graph, NULL, &source));
    DIF_TRY(call_table_model(self, source, list, rules, out));
    if (!may_remember) return DIF_OK;
    remembered_model *keep =
        dif_take(self->ctx, &(*out)->pool, 1, sizeof *keep + wanted.options.count);
    DIF_TRY((*out)->pool.status);
    self->cleanups--; /* The statement frees it instead. */
    *keep = wanted;
    keep->model = *out;
    keep->view = self->conn->view;
    keep->options.bytes = memcpy(keep + 1, wanted.options.bytes, wanted.options.count);
    self->remembered = keep;
    return DIF_OK;
}
