#include "core/nodes/nystrom.h"

#include "core/simd/operations.h"

#include <math.h>

/* A divisor 1 - λ or 1 - λ / d below this is 0 but for the eigenvalue's rounding. */
static constexpr double LEAST_DIVISOR = 1e-11;

typedef struct {
    size_t node;
    double weight; /* 0 if the link is left out. */
} new_edge;

static new_edge link_at(const dif_map *map, const dif_vector *links, size_t at) {
    size_t node = links->index ? (size_t)links->index[at] : at;
    bool is_mapped = node < map->graph->nodes && map->row_of_node[node] >= 0;
    /* The normalized Laplacian has no entry for a node of degree 0. */
    bool counts = is_mapped && (map->kind != DIF_NORMALIZED || map->graph->degree[node] > 0);
    return (new_edge){node, counts ? dif_value_at(links->values, links->type, at) : 0};
}

dif_status dif_map_place(dif_ctx *ctx, const dif_map *map, const dif_vector *links, double *place) {
    size_t count = (size_t)links->count;
    double unit = 0; /* The largest weight. In this unit the degree cannot overflow. */
    double degree = 0;
    memset(place, 0, map->dimensions * sizeof *place);
    for (size_t at = 0; at < count; at++) unit = fmax(unit, link_at(map, links, at).weight);
    if (unit == 0) return DIF_OK;
    for (size_t at = 0; at < count; at++) degree += link_at(map, links, at).weight / unit;
    for (size_t at = 0; at < count; at++) {
        new_edge to = link_at(map, links, at);
        DIF_TRY(dif_poll_sometimes(ctx, at));
        if (to.weight == 0) continue;
        double share = to.weight / unit / degree;
        if (map->kind == DIF_NORMALIZED)
            share *= sqrt(unit) * sqrt(degree) / sqrt(map->graph->degree[to.node]);
        dif_add(ctx, map->coordinates + (size_t)map->row_of_node[to.node] * map->dimensions, share,
                place, map->dimensions);
    }
    for (size_t i = 0; i < map->dimensions; i++) {
        double eigenvalue = map->eigenvalues[i];
        double divisor =
            1 - (map->kind == DIF_COMBINATORIAL ? eigenvalue / degree / unit : eigenvalue);
        place[i] =
            fabs(divisor) < LEAST_DIVISOR ? 0 : place[i] / divisor + 0.0; /* No negative zero. */
        if (!isfinite(place[i]))
            return dif_fail(ctx, DIF_NUMERIC, "the place exceeds 1e308; scale the links down");
    }
    return DIF_OK;
}
