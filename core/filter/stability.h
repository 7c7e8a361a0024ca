/* stability.h: one distance on two graphs, and the bound α ‖L′ - L‖ ‖r - s‖ on how far it moves. */
#ifndef DIF_STABILITY_H
#define DIF_STABILITY_H

#include "core/filter/filter.h"
#include "core/graph/perturbation.h"

typedef struct {
    dif_placed_graph graphs[2];
    dif_filter *filters[2]; /* Their resolvents of D - A, with one α. */
    size_t nodes;           /* Of both graphs together. */
    dif_panel difference;   /* r - s: on those nodes, then on isolated ones. */
    double norm, tolerance;
} dif_stability_request;

typedef struct {
    double distances[2], perturbation, bound;
} dif_stability;

[[nodiscard]] dif_status dif_measure_stability(dif_ctx *ctx, const dif_stability_request *request,
                                               dif_stability *out);

#endif
