/* diff_geodesic: the shortest path between two nodes. */
#include "core/nodes/geodesic.h"
#include "ext/calls/geometry.h"

typedef struct {
    cached entry;
    dif_geodesics *searches;
} cached_searches;

static dif_status build(connection *conn, cached *entry, void *with) {
    return dif_geodesics_new(&conn->ctx, ((model *)with)->graph,
                             &((cached_searches *)entry)->searches);
}

static void clear(cached *entry) {
    dif_geodesics_free(((cached_searches *)entry)->searches);
}

static size_t bytes(const cached *entry) {
    const dif_geodesics *searches = ((const cached_searches *)entry)->searches;
    return searches ? dif_geodesics_bytes(searches) : 0;
}

static const cache_kind SEARCHES = {sizeof(cached_searches), build, clear, bytes, false};

static dif_status run(call *self) {
    node_pair pair;
    cached_searches *held = NULL;
    double length = 0;
    DIF_TRY(call_node_pair(self, -1, NULL, &pair));
    cache_address address = {.kind = &SEARCHES, .parent = {&pair.with->network->entry}};
    DIF_TRY(call_cached(self, &address, pair.with, &held));
    DIF_TRY(dif_geodesic(self->ctx, held->searches, pair.a, pair.b, &length));
    self->is_repeatable = !pair.with->graph->weight; /* Other sums depend on where searches meet. */
    call_return_real(self, length);
    return DIF_OK;
}

const function diff_geodesic = {
    "diff_geodesic", {"graph", "a?", "b?"}, .recall = RECALLED_SYMMETRIC, .run = run};
