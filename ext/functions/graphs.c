/* Listing a graph's nodes, and making edges: diff_nodes, diff_grid and diff_paths. */
#include "core/graph/paths.h"
#include "ext/calls/function.h"

enum { COL_NODE, COL_POSITION, COL_DEGREE, COL_COMPONENT, COL_STATIONARY };

static dif_status nodes_run(call *self) {
    graph_model **model = self->state;
    DIF_TRY(call_model(self, 0, -1, NULL, model));
    self->rows = (*model)->graph->nodes;
    self->has_text_numbers = keyset_has_text_numbers(&(*model)->keyed->nodes);
    return DIF_OK;
}

static dif_status nodes_column(call *self, size_t row, int column) {
    const graph_model *model = *(graph_model **)self->state;
    const dif_graph *graph = model->graph;
    if (column == COL_NODE) call_return_key(self, keyset_at(&model->keyed->nodes, row));
    if (column == COL_POSITION) call_return_integer(self, row);
    if (column == COL_DEGREE) sqlite3_result_double(self->result, graph->degree[row]);
    if (column == COL_COMPONENT) sqlite3_result_int(self->result, graph->component[row]);
    if (column == COL_STATIONARY && !graph->reverse)
        sqlite3_result_double(
            self->result, graph->degree[row] > 0 ? graph->degree[row] / graph->total_degree : 0);
    return DIF_OK;
}

const function diff_nodes = {
    "diff_nodes",
    {"graph"},
    .takes_directed = true,
    .state_bytes = sizeof(graph_model *),
    .run = nodes_run,
    .columns = "node, position INTEGER, degree REAL, component INTEGER, stationary REAL",
    .key_columns.keys = COLUMN_BIT(COL_NODE),
    .column = nodes_column,
    .orders = {"0", "1"}};

enum { COL_SRC, COL_DST, COL_WEIGHT };
#define EDGE_COLUMNS "src, dst, weight REAL"
enum { EDGE_ENDS = COLUMN_BIT(COL_SRC) | COLUMN_BIT(COL_DST) };

typedef struct {
    size_t rows, columns;
} grid;

static dif_status grid_run(call *self) {
    grid *size = self->state;
    DIF_TRY(call_count(self, 0, &size->rows));
    DIF_TRY(call_count(self, 1, &size->columns));
    if ((double)size->rows * (double)size->columns > INT32_MAX)
        return fail(self->conn,
                    "%zu x %zu is over the limit of 2147483647 nodes; use a smaller grid",
                    size->rows, size->columns);
    size_t nodes = size->rows * size->columns;
    self->rows = nodes <= 1 ? nodes : 2 * nodes - size->rows - size->columns;
    return DIF_OK;
}

/* Each node gives its edge to the right, then the one down. A single pixel is a lone node. */
static dif_status grid_column(call *self, size_t edge, int column) {
    const grid *size = self->state;
    size_t row = edge / (2 * size->columns - 1);
    size_t within = edge % (2 * size->columns - 1);
    bool is_last_row = row + 1 == size->rows;
    bool goes_down = !is_last_row && (within % 2 == 1 || within / 2 + 1 == size->columns);
    size_t src = row * size->columns + (is_last_row ? within : within / 2);
    if (column == COL_SRC) call_return_integer(self, src);
    if (size->rows * size->columns == 1) return DIF_OK;
    if (column == COL_DST) call_return_integer(self, src + (goes_down ? size->columns : 1));
    if (column == COL_WEIGHT) sqlite3_result_double(self->result, 1);
    return DIF_OK;
}

const function diff_grid = {"diff_grid",
                            {"rows", "columns"},
                            PURE,
                            .state_bytes = sizeof(grid),
                            .run = grid_run,
                            .columns = EDGE_COLUMNS,
                            .key_columns.keys = EDGE_ENDS,
                            .column = grid_column};

enum { FIRST_SOURCES = 16, PAIRS_AT_ONCE = 1 << 18 };
typedef struct {
    graph_model *model;
    double threshold;
    size_t next_source, sources;
    dif_edge *pairs;
} paths;

static dif_status paths_run(call *self) {
    paths *state = self->state;
    bool is_number = false;
    DIF_TRY(call_model(self, 0, -1, NULL, &state->model));
    DIF_TRY(value_to_number(self->conn, self->arg[1], &state->threshold, &is_number));
    if (!is_number || state->threshold <= 0)
        return fail(self->conn, "threshold is %s; use a number > 0", show_value(self->arg[1]).text);
    const dif_graph *graph = state->model->graph;
    const keyset *nodes = &state->model->keyed->nodes;
    for (size_t i = 0; i < graph->nodes; i++) {
        dif_edge heaviest = {(int32_t)i, (int32_t)i, graph->loop[i]};
        for (int64_t e = graph->start[i]; graph->weight && e < graph->start[i + 1]; e++)
            if (graph->weight[e] > heaviest.weight)
                heaviest = (dif_edge){(int32_t)i, graph->neighbor[e], graph->weight[e]};
        if (heaviest.weight > 1)
            return fail(self->conn,
                        "the edge %s - %s has weight %s, but paths multiply weights of at most 1; "
                        "divide them by the largest",
                        show_key(keyset_at(nodes, i)).text,
                        show_key(keyset_at(nodes, (size_t)heaviest.b)).text,
                        show_number(heaviest.weight).text);
    }
    state->sources = FIRST_SOURCES;
    self->has_text_numbers = keyset_has_text_numbers(nodes);
    return DIF_OK;
}

static dif_status paths_more(call *self) {
    paths *state = self->state;
    const dif_graph *graph = state->model->graph;
    size_t count = 0;
    dif_edge *records = NULL;
    while (count == 0 && state->next_source < graph->nodes) {
        size_t first = state->next_source;
        state->next_source = DIF_MIN(graph->nodes, first + state->sources);
        DIF_TRY(dif_best_paths(self->ctx, &self->pool, graph, state->threshold, first,
                               state->next_source, &state->pairs, &count));
        state->sources = count < PAIRS_AT_ONCE ? 2 * state->sources : state->sources / 2 + 1;
    }
    DIF_TRY(call_add_rows(self, count, &records));
    if (count > 0) memcpy(records, state->pairs, count * sizeof *records);
    return DIF_OK;
}

static dif_status paths_column(call *self, size_t row, int column) {
    const paths *state = self->state;
    dif_edge pair = *(dif_edge *)call_record(self, row);
    if (column == COL_WEIGHT) sqlite3_result_double(self->result, pair.weight);
    if (column != COL_WEIGHT)
        call_return_key(self, keyset_at(&state->model->keyed->nodes,
                                        (size_t)(column == COL_SRC ? pair.a : pair.b)));
    return DIF_OK;
}

const function diff_paths = {
    "diff_paths",           {"graph", "threshold"},  .state_bytes = sizeof(paths),
    .run = paths_run,       .columns = EDGE_COLUMNS, .key_columns.keys = EDGE_ENDS,
    .column = paths_column, .more = paths_more,      .record_bytes = sizeof(dif_edge),
    .orders = {"01"}};
