/* superposition.h: the superposition norm, ∫₀^∞ e^(-t) ‖e^(-αLt) v‖ₚ dt. */
#ifndef DIF_SUPERPOSITION_H
#define DIF_SUPERPOSITION_H

#include "core/filter/filter.h"

/* Within 1e-6, relatively. `spec` gives α, the Laplacian and the solver. v has `rows` entries, and
 * those past the graph's nodes count as isolated nodes. */
[[nodiscard]] dif_status dif_superposition(dif_ctx *ctx, const dif_graph *graph,
                                           const dif_filter_spec *spec, const double *v,
                                           size_t rows, double p, double *out);

#endif
