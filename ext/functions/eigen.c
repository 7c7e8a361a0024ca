/* diff_eigen: the smallest eigenpairs of the Laplacian. */
#include "ext/calls/geometry.h"

enum { GRAPH, COUNT, OPTIONS };
enum { COL_RANK, COL_EIGENVALUE, COL_SIGNAL };

/* Cached, since several statements often use the same pairs. */
typedef struct {
    cached entry;
    dif_eigenpairs nulls, rest;
} cached_pairs;

typedef struct {
    dif_modes modes;
    size_t count;
    node_space space;
    cached_pairs *pairs;
} listing;

static dif_status build(connection *conn, cached *entry, void *argument) {
    const listing *state = argument;
    cached_pairs *pairs = entry->value = entry;
    DIF_TRY(dif_null_modes(&conn->ctx, &entry->pool, &state->modes, state->count, &pairs->nulls));
    return dif_end_modes(&conn->ctx, &entry->pool, &state->modes, state->count - pairs->nulls.count,
                         false, &pairs->rest);
}

static const cache_kind PAIRS = {.size = sizeof(cached_pairs), .build = build};

/* The null vectors of nodes without an edge come after those of all other components. */
static bool reaches_lone_node(const dif_graph *graph, size_t count) {
    size_t others = graph->components;
    for (size_t node = 0; node < graph->nodes; node++) others -= graph->degree[node] == 0;
    return count > others;
}

static dif_status run(call *self) {
    listing *state = self->state;
    graph_model *model = NULL;
    DIF_TRY(call_model(self, GRAPH, OPTIONS, NULL, &model));
    DIF_TRY(call_count(self, COUNT, &state->count));
    state->count = DIF_MIN(state->count, model->graph->nodes);
    if (reaches_lone_node(model->graph, state->count)) DIF_TRY(require_all_walkable(model));
    DIF_TRY(call_modes(self, model, &state->modes));
    double identity[] = {(double)state->count, model->spec.laplacian, model->spec.method,
                         model->tolerance};
    cache_address address = {&PAIRS, {&model->keyed->entry}, identity, sizeof identity};
    DIF_TRY(call_cached(self, &address, state, &state->pairs));
    state->space = model_space(model, &self->pool);
    self->rows = state->count;
    return DIF_OK;
}

static dif_status column(call *self, size_t row, int number) {
    const listing *state = self->state;
    size_t n = state->modes.graph->nodes;
    size_t nulls = state->pairs->nulls.count;
    const dif_eigenpairs *pairs = row < nulls ? &state->pairs->nulls : &state->pairs->rest;
    size_t at = row < nulls ? row : row - nulls;
    if (number == COL_RANK) sqlite3_result_int64(self->result, (int64_t)row);
    if (number == COL_EIGENVALUE) sqlite3_result_double(self->result, pairs->values[at]);
    if (number != COL_SIGNAL) return DIF_OK;
    dif_vector vector = {pairs->vectors + at * n, NULL, (int32_t)n, DIF_FLOAT64};
    return call_return_vector(self, &state->space, &vector);
}

const function diff_eigen = {"diff_eigen",
                             {"graph", "q", "[options]"},
                             .state_bytes = sizeof(listing),
                             .run = run,
                             .columns = "rank INTEGER, eigenvalue REAL, signal BLOB",
                             .column = column,
                             .orders = {"0"}};
