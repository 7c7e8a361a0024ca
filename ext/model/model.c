#include "ext/model/model.h"

#include "ext/model/symmetry.h"
#include "ext/values/expression.h"

dif_status model_pin_graph(table *signals, const char *name, pin **out) {
    connection *conn = signals->conn;
    size_t schema_length = strlen(signals->schema);
    dif_status status = pin_table(conn, signals->schema, name, out);
    if (status == DIF_OK && !*out &&
        sqlite3_strnicmp(name, signals->schema, (int)schema_length) == 0 &&
        name[schema_length] == '.')
        status = pin_table(conn, signals->schema, name + schema_length + 1, out);
    if (status != DIF_OK) dif_prefix(&conn->ctx, "graph %.200s: ", name);
    DIF_TRY(status);
    if (*out && !(*out)->table->kind->holds_signals) return DIF_OK;
    return fail(conn,
                "its graph %s is missing; create a diff_edges table of that name in schema %.200s, "
                "or name another with the option graph",
                show_text((span){name, strlen(name)}).text, signals->schema);
}

static const char *copy_text(graph_model *self, const char *text) {
    char *copy = dif_take(&self->conn->ctx, &self->pool, strlen(text) + 1, 1);
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

static dif_status assemble(graph_model *self, table *source, const options *own,
                           model_rules rules) {
    connection *conn = self->conn;
    SCOPED_PIN(linked);
    options *list = &self->options;
    self->is_signals = source->kind->holds_signals;
    if (options_give(&source->options, OPT_GRAPH) && !rules.as_stored) {
        DIF_TRY(model_pin_graph(source, source->options.graph, &linked));
        *list = linked->table->options;
    }
    if (!rules.as_stored) options_override(list, &source->options);
    list->given &= ~rules.not_inherited;
    if (!options_give(list, OPT_KERNEL)) options_set(list, OPT_KERNEL, rules.default_kernel);
    options_override(list, own);
    DIF_TRY(options_check(conn, list, own->given));

    table *edges = linked ? linked->table : source;
    DIF_TRY(symmetry_check_options(edges, list));
    self->schema = copy_text(self, source->schema);
    self->name = copy_text(self, source->name);
    if (!edges->kind->holds_signals) self->graph_name = copy_text(self, edges->name);
    list->graph = self->graph_name;
    list->f = options_choice(list, OPT_KERNEL) == DIF_CUSTOM ? copy_text(self, list->f) : "";
    DIF_TRY(self->pool.status);
    dif_status status = keyed_graph_get(edges, &self->keyed);
    if (status != DIF_OK && linked) dif_prefix(&conn->ctx, "graph %.200s: ", edges->name);
    DIF_TRY(status);
    self->graph = self->keyed->graph;
    self->spec = options_filter(list, rules.walks_backward ? DIF_BACKWARD : DIF_FORWARD);
    if (self->spec.kernel == DIF_CUSTOM)
        DIF_TRY(expression_open(conn, &self->pool, list->f, &self->spec.response));
    self->norm = options_number(list, OPT_NORM);
    self->tolerance = options_number(list, OPT_TOLERANCE);
    return DIF_OK;
}

dif_status model_new(table *source, sqlite3_value *call_options, const model_rules *rules,
                     graph_model **out) {
    DIF_SCRATCH(scratch);
    options own = {0};
    DIF_TRY(options_read(source->conn, &scratch, call_options,
                         rules && rules->allowed ? rules->allowed : OPTS_COMMON, &own));
    return model_with_options(source, &own, rules, out);
}

dif_status model_with_options(table *source, const options *own, const model_rules *rules,
                              graph_model **out) {
    DIF_TRY(dif_object_new(&source->conn->ctx, sizeof **out, out));
    (*out)->conn = connection_retain(source->conn);
    dif_status status = assemble(*out, source, own, rules ? *rules : (model_rules){0});
    if (status != DIF_OK) {
        model_free(*out);
        *out = NULL;
    }
    return status;
}

void model_free(graph_model *self) {
    if (!self) return;
    connection *conn = self->conn;
    expression_close(&self->spec.response);
    cache_release(conn, self->filter);
    cache_release(conn, self->keyed);
    dif_pool_free(&self->pool);
    connection_release(conn);
}

static dif_status build_filter(connection *conn, cached *entry, void *argument) {
    const graph_model *self = argument;
    return dif_filter_new(&conn->ctx, &entry->pool, self->graph, &self->spec,
                          (dif_filter **)&entry->value);
}

static const cache_kind FILTER = {sizeof(cached), .build = build_filter};

uint64_t model_filter_fingerprint(const graph_model *self) {
    return dif_filter_fingerprint(&self->spec, self->options.f);
}

dif_status model_filter(graph_model *self, dif_filter **out) {
    if (!self->filter) {
        uint64_t identity[] = {model_filter_fingerprint(self), self->spec.method};
        cache_address address = {&FILTER, {&self->keyed->entry}, identity, sizeof identity};
        DIF_TRY(cache_get(self->conn, &address, self, &self->filter));
    }
    *out = self->filter->value;
    return DIF_OK;
}

dif_status symmetry_require(const graph_model *model, const char *what) {
    if (!model->graph->reverse) return DIF_OK;
    return symmetry_refuse(model->conn, model->schema, model->graph_name, what, "");
}

node_space model_space(graph_model *self, dif_pool *pool) {
    return (node_space){.conn = self->conn,
                        .pool = pool,
                        .nodes = &self->keyed->nodes,
                        .graph_name = self->graph_name,
                        .unknown = self->graph_name ? options_choice(&self->options, OPT_UNKNOWN)
                                                    : UNKNOWN_ISOLATED,
                        .allows_key_order =
                            options_choice(&self->options, OPT_DENSE) == DENSE_KEY_ORDER};
}
