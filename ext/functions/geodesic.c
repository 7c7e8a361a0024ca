/* diff_geodesic: the shortest path between two nodes. */
#include "core/nodes/geodesic.h"
#include "ext/calls/geometry.h"
#include "ext/calls/recall.h"

static dif_status build(connection *conn, cached *entry, void *model) {
    return dif_geodesics_new(&conn->ctx, &entry->pool, ((graph_model *)model)->graph,
                             (dif_geodesics **)&entry->value);
}

static const cache_kind SEARCHES = {sizeof(cached), .build = build};

static dif_status run(call *self) {
    node_pair pair;
    dif_geodesics *searches = NULL;
    double length = 0;
    recall_key asked;
    bool is_recalled = false;
    DIF_TRY(call_node_pair(self, -1, NULL, &pair));
    /* A pair is recalled in either order, so on a directed graph the second end is marked. */
    dif_digest ends[] = {{(uint64_t)pair.a, 0},
                         {(uint64_t)pair.b, pair.model->graph->reverse != NULL}};
    DIF_TRY(recall_find(self, ends, &asked, &is_recalled));
    if (is_recalled) {
        call_return_key(self, self->peeked);
        return DIF_OK;
    }
    cache_address address = {.kind = &SEARCHES, .parent = {&pair.model->keyed->entry}};
    DIF_TRY(call_cached(self, &address, pair.model, &searches));
    DIF_TRY(dif_geodesic(self->ctx, searches, pair.a, pair.b, &length));
    /* With weights, rounding depends on where the searches from both ends meet. */
    self->is_repeatable = !pair.model->graph->weight;
    call_return_real(self, length);
    return recall_keep(self, &asked, length);
}

const function diff_geodesic = {
    "diff_geodesic", {"graph", "a?", "b?"}, .takes_directed = true, .run = run};
