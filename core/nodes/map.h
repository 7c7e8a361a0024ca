/* map.h: diffusion maps. Coordinate i of a node is √wᵢ uᵢ(node). */
#ifndef DIF_MAP_H
#define DIF_MAP_H

#include "core/nodes/weights.h"

typedef struct {
    dif_modes modes; /* For a walk, DIF_BACKWARD, and no node has degree 0. */
    const dif_filter_spec *spec;
    size_t dimensions;
    bool by_weight;    /* Keeps the largest weights instead of the smallest eigenvalues. */
    bool largest_only; /* Maps the largest component as a graph of its own. */
} dif_map_request;

typedef struct {
    size_t nodes, dimensions; /* The nodes are those mapped, in order. */
    double *coordinates;      /* A row for each node. */
    double *eigenvalues;      /* Of each coordinate. */
    const dif_graph *graph;   /* The request's, borrowed. */
    dif_laplacian_kind kind;
    int32_t *node_of_row;
    int32_t *row_of_node; /* -1 for a node that is not mapped. */
} dif_map;

/* The arrays live in `pool`. */
[[nodiscard]] dif_status dif_map_init(dif_ctx *ctx, dif_pool *pool, const dif_map_request *request,
                                      dif_map *out);

#endif
