/* diff_map: coordinates for every node. */
#include "core/nodes/map.h"
#include "ext/calls/geometry.h"

enum { GRAPH, DIMENSIONS, OPTIONS };
enum { COL_NODE, COL_X, COL_Y, COL_Z, COL_SIGNAL };
enum { SIZES_SHOWN = 8 };

/* Cached, since several statements often use one map. */
typedef struct {
    cached entry;
    dif_map map;
    int32_t *node_of_row;
} cached_map;

typedef struct {
    graph_model *model;
    dif_map_request request;
    cached_map *held;
} mapping;

static dif_status build(connection *conn, cached *entry, void *argument) {
    mapping *state = argument;
    const dif_graph *graph = state->model->graph;
    cached_map *built = entry->value = entry;
    DIF_TRY(dif_map_init(&conn->ctx, &entry->pool, &state->request, &built->map));
    built->node_of_row = dif_take(&conn->ctx, &entry->pool, built->map.nodes, sizeof(int32_t));
    DIF_TRY(entry->pool.status);
    for (size_t node = 0, row = 0; node < graph->nodes; node++)
        if (!state->request.largest_only || graph->component[node] == 0)
            built->node_of_row[row++] = (int32_t)node;
    return DIF_OK;
}

static const cache_kind MAP = {.size = sizeof(cached_map), .build = build};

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

static dif_status run(call *self) {
    mapping *state = self->state;
    dif_map_request *request = &state->request;
    model_rules rules = node_kernel_rules(OPT_BIT(OPT_ORDER) | OPT_BIT(OPT_COMPONENT));
    DIF_TRY(call_model(self, GRAPH, OPTIONS, &rules, &state->model));
    DIF_TRY(call_count(self, DIMENSIONS, &request->dimensions));
    graph_model *model = state->model;
    int component = options_choice(&model->options, OPT_COMPONENT);
    if (component == COMPONENT_ERROR && model->graph->components > 1)
        return refuse_components(model);
    if (component == COMPONENT_ALL && model->graph->nodes > 1) DIF_TRY(require_all_walkable(model));
    DIF_TRY(call_modes(self, model, &request->modes));
    if (request->modes.kind == DIF_FORWARD) request->modes.kind = DIF_BACKWARD;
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
    DIF_TRY(call_cached(self, &address, state, &state->held));
    self->rows = state->held->map.nodes;
    self->has_text_numbers = keyset_has_text_numbers(&model->keyed->nodes);
    return DIF_OK;
}

static dif_status column(call *self, size_t row, int number) {
    const mapping *state = self->state;
    const dif_map *map = &state->held->map;
    const double *place = map->coordinates + row * map->dimensions;
    if (number == COL_SIGNAL) {
        dif_vector vector = {place, NULL, (int32_t)map->dimensions, DIF_FLOAT64};
        return call_return_signal(self, (signal_view){SIGNAL_POSITIONAL, .vector = vector});
    }
    if (number == COL_NODE) {
        size_t node = (size_t)state->held->node_of_row[row];
        call_return_key(self, keyset_at(&state->model->keyed->nodes, node));
    } else if ((size_t)(number - COL_X) < map->dimensions) {
        sqlite3_result_double(self->result, place[number - COL_X]);
    }
    return DIF_OK;
}

const function diff_map = {"diff_map",
                           {"graph", "q", "[options]"},
                           .state_bytes = sizeof(mapping),
                           .run = run,
                           .columns = "node, x REAL, y REAL, z REAL, signal BLOB",
                           .key_columns.keys = COLUMN_BIT(COL_NODE),
                           .column = column,
                           .orders = {"0"}};
