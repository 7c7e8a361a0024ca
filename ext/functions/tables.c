/* Looking after tables: diff_info, diff_options and diff_optimize. */
#include "ext/calls/function.h"
#include "ext/model/features.h"

/* The table's signals, and how many nodes outside the graph they name. */
static dif_status count_signals(call *self, table *source, graph_model *model, size_t *signals,
                                size_t *strangers) {
    corpus *rows = NULL;
    options_set(&model->options, OPT_UNKNOWN, UNKNOWN_ISOLATED);
    DIF_TRY(call_corpus(self, source, model, false, &rows));
    *signals = rows->living;
    if (!model->graph_name) return DIF_OK;
    feature_list *features = NULL;
    DIF_TRY(features_get(rows, &features));
    *strangers = features->count - model->graph->nodes;
    cache_release(self->conn, features);
    return DIF_OK;
}

static void append_route(sqlite3_str *out, const char *name, const char *route) {
    sqlite3_str_appendf(out, route ? ",\"%s\":\"%s\"" : ",\"%s\":null", name, route);
}

static dif_status info_run(call *self) {
    table *source = NULL;
    graph_model *model = NULL;
    dif_filter *filter = NULL;
    size_t signals = 0;
    size_t strangers = 0;
    DIF_TRY(call_table(self, 0, NULL, &source));
    DIF_TRY(call_table_model(self, source, NULL, NULL, &model));
    DIF_TRY(model_filter(model, &filter));
    if (model->is_signals) DIF_TRY(count_signals(self, source, model, &signals, &strangers));
    const dif_graph *graph = model->graph;
    size_t edges = graph->edges;
    for (size_t i = 0; i < graph->nodes; i++) edges += graph->loop[i] > 0;
    sqlite3_str *out = sqlite3_str_new(self->conn->db);
    sqlite3_str_appendf(
        out,
        "{\"nodes\":%lld,\"edges\":%lld,\"components\":%lld,\"mean_degree\":%s,\"solver\":\"%s\","
        "\"factorizations\":%lld,\"cache_bytes\":%lld",
        (long long)graph->nodes, (long long)edges, (long long)graph->components,
        show_number(graph->total_degree / (double)DIF_MAX(graph->nodes, 1)).text,
        dif_filter_is_direct(filter) ? "direct" : "iterative",
        (long long)graph->routes->factorizations,
        (long long)cache_bytes_under(self->conn, &source->home->entry, &model->keyed->entry));
    sqlite3_str_appendf(out, ",\"directed\":%s", graph->reverse ? "true" : "false");
    append_route(out, "ordering", graph->routes->ordering);
    sqlite3_str_appendf(out, ",\"factor_entries\":%lld", (long long)graph->routes->factor_entries);
    append_route(out, "preconditioner", graph->routes->preconditioner);
    append_route(out, "eigen_method", graph->routes->eigen_method);
    if (model->is_signals) append_route(out, "search_index", source->home->search_index);
    if (model->is_signals)
        sqlite3_str_appendf(out, ",\"signals\":%lld,\"unknown_nodes\":%lld", (long long)signals,
                            (long long)strangers);
    sqlite3_str_appendall(out, "}");
    return call_return_text(self, out);
}

const function diff_info = {"diff_info", {"table"}, .takes_directed = true, .run = info_run};

/* The kernel in use may be the graph's. A graph that is missing is reported later. */
static dif_status keep_parameters(table *source, options *own, pin **graph) {
    options in_use = {0};
    if (!options_give(own, OPT_KERNEL)) return DIF_OK;
    if (options_give(&source->options, OPT_GRAPH)) {
        dif_status status = model_pin_graph(source, source->options.graph, graph);
        if (status != DIF_INVALID) DIF_TRY(status);
        if (status == DIF_OK) in_use = (*graph)->table->options;
    }
    options_override(&in_use, &source->options);
    options_keep_parameters(own, &in_use);
    return DIF_OK;
}

static dif_status change_options(table *source, void *changes) {
    DIF_SCRATCH(scratch);
    SCOPED_PIN(graph);
    options own = {0};
    options list = source->options;
    DIF_TRY(options_read(source->conn, &scratch, changes, source->kind->allowed_options, &own));
    DIF_TRY(keep_parameters(source, &own, &graph));
    options_override(&list, &own);
    DIF_TRY(source->kind->check_options(source, &list, own.given));
    return table_store_options(source, &list);
}

static dif_status options_run(call *self) {
    table *source = NULL;
    DIF_TRY(call_table(self, 0, NULL, &source));
    if (self->arg[1]) {
        DIF_TRY(table_perform(source,
                              &(table_command){.run = change_options, .argument = self->arg[1]}));
        DIF_TRY(table_refresh(source));
    }
    sqlite3_str *out = sqlite3_str_new(self->conn->db);
    options_print(&source->options, out);
    return call_return_text(self, out);
}

const function diff_options = {
    "diff_options", {"table", "[options]"}, .writes_from = 2, .run = options_run};

static dif_status rebuild(table *source, void *) {
    return source->kind->optimize(source);
}

static dif_status optimize_run(call *self) {
    table *source = NULL;
    DIF_TRY(call_table(self, 0, NULL, &source));
    DIF_TRY(table_perform(source, &(table_command){.run = rebuild}));
    sqlite3_result_text(self->result, "ok", -1, SQLITE_STATIC);
    return DIF_OK;
}

const function diff_optimize = {"diff_optimize", {"table"}, CHANGES_STATE, .run = optimize_run};
