/* diff_map and diff_project: coordinates for every node, and for a new one. */
#include "core/nodes/nystrom.h"
#include "ext/calls/geometry.h"

enum { GRAPH };
enum { AXES = 3 /* The columns x, y and z. */, SIZES_SHOWN = 8 };

typedef struct {
    graph_model *model;
    dif_map_request request;
    dif_map *map;
    double *place; /* diff_project's one row. */
} mapping;

static dif_status refuse_components(const graph_model *model) {
    const dif_graph *graph = model->graph;
    shown sizes = {""};
    for (size_t c = 0; c < DIF_MIN(graph->components, (size_t)SIZES_SHOWN); c++)
        shown_append(&sizes, show_number((double)dif_component_size(graph, c)).text);
    return fail(model->conn,
                "the graph has %zu components, of %s%s nodes; use component=largest to map the "
                "first, or component=all",
                graph->components, sizes.text, graph->components > SIZES_SHOWN ? ", ..." : "");
}

static dif_status build(connection *conn, cached *entry, void *argument) {
    call *self = argument;
    mapping *state = self->state;
    dif_map_request *request = &state->request;
    if (!request->largest_only && state->model->graph->nodes > 1)
        DIF_TRY(require_all_walkable(state->model));
    DIF_TRY(call_modes(self, state->model, &request->modes));
    if (request->modes.kind == DIF_FORWARD) request->modes.kind = DIF_BACKWARD;
    entry->value = dif_take(&conn->ctx, &entry->pool, 1, sizeof(dif_map));
    DIF_TRY(entry->pool.status);
    return dif_map_init(&conn->ctx, &entry->pool, request, entry->value);
}

/* Cached, since diff_project and several statements often use one map. */
static const cache_kind MAP = {.size = sizeof(cached), .build = build};

/* The options are the argument after q. */
static dif_status find_map(call *self, int q_argument) {
    mapping *state = self->state;
    dif_map_request *request = &state->request;
    model_rules rules = node_kernel_rules(OPT_BIT(OPT_ORDER) | OPT_BIT(OPT_COMPONENT));
    DIF_TRY(call_model(self, GRAPH, q_argument + 1, &rules, &state->model));
    DIF_TRY(call_count(self, q_argument, &request->dimensions));
    graph_model *model = state->model;
    int component = options_choice(&model->options, OPT_COMPONENT);
    if (component == COMPONENT_ERROR && model->graph->components > 1)
        return refuse_components(model);
    request->spec = &model->spec;
    request->by_weight = options_choice(&model->options, OPT_ORDER) == ORDER_WEIGHT;
    request->largest_only = component == COMPONENT_LARGEST;
    uint64_t identity[] = {model_filter_fingerprint(model),
                           model->spec.method,
                           request->dimensions,
                           request->by_weight,
                           request->largest_only,
                           0};
    memcpy(&identity[DIF_COUNT(identity) - 1], &model->tolerance, sizeof(double));
    cache_address address = {&MAP, {&model->keyed->entry}, identity, sizeof identity};
    return call_cached(self, &address, self, &state->map);
}

/* Columns 0 to 2 are x, y and z, and the next is the signal. */
static dif_status return_place(call *self, const double *place, int column) {
    size_t dimensions = ((const mapping *)self->state)->map->dimensions;
    if (column == AXES) {
        dif_vector vector = {place, NULL, (int32_t)dimensions, DIF_FLOAT64};
        return call_return_signal(self, (signal_view){SIGNAL_POSITIONAL, .vector = vector});
    }
    if ((size_t)column < dimensions) sqlite3_result_double(self->result, place[column]);
    return DIF_OK;
}

static dif_status map_run(call *self) {
    enum { Q = 1 };
    const mapping *state = self->state;
    DIF_TRY(find_map(self, Q));
    self->rows = state->map->nodes;
    self->has_text_numbers = keyset_has_text_numbers(&state->model->keyed->nodes);
    return DIF_OK;
}

static dif_status map_column(call *self, size_t row, int column) {
    const mapping *state = self->state;
    const dif_map *map = state->map;
    if (column > 0) return return_place(self, map->coordinates + row * map->dimensions, column - 1);
    call_return_key(self, keyset_at(&state->model->keyed->nodes, (size_t)map->node_of_row[row]));
    return DIF_OK;
}

const function diff_map = {"diff_map",
                           {"graph", "q", "[options]"},
                           .state_bytes = sizeof(mapping),
                           .run = map_run,
                           .columns = "node, x REAL, y REAL, z REAL, signal BLOB",
                           .key_columns.keys = COLUMN_BIT(0),
                           .column = map_column,
                           .orders = {"0"}};

static dif_status read_links(call *self, int argument, dif_vector *links) {
    node_space space = call_space(self, ((mapping *)self->state)->model);
    DIF_TRY(space_read(&space, &self->pool, self->arg[argument], NULL, links));
    for (size_t at = 0; at < (size_t)links->count; at++) {
        double weight = dif_value_at(links->values, links->type, at);
        if (weight >= 0) continue;
        key node = space_key(&space, links->index ? (size_t)links->index[at] : at);
        return fail(self->conn,
                    "the link to node %s has weight %s; weights must not be negative: correct it "
                    "or leave the link out",
                    show_key(node).text, show_number(weight).text);
    }
    return DIF_OK;
}

static dif_status project_run(call *self) {
    enum { LINKS = 1, Q };
    mapping *state = self->state;
    dif_vector links;
    DIF_TRY(find_map(self, Q));
    DIF_TRY(read_links(self, LINKS, &links));
    state->place = dif_take(self->ctx, &self->pool, state->map->dimensions, sizeof(double));
    DIF_TRY(self->pool.status);
    DIF_TRY(dif_map_place(self->ctx, state->map, &links, state->place));
    self->rows = 1;
    return DIF_OK;
}

static dif_status project_column(call *self, size_t, int column) {
    return return_place(self, ((const mapping *)self->state)->place, column);
}

const function diff_project = {"diff_project",
                               {"graph", "links?", "q", "[options]"},
                               .state_bytes = sizeof(mapping),
                               .run = project_run,
                               .columns = "x REAL, y REAL, z REAL, signal BLOB",
                               .column = project_column};
