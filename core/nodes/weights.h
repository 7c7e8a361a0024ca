/* weights.h: the weight w that a kernel on nodes gives each eigenvalue: H's response, or for a walk
 * its square. */
#ifndef DIF_WEIGHTS_H
#define DIF_WEIGHTS_H

#include "core/filter/filter.h"
#include "core/nodes/modes.h"

/* √w, with the sign of a walk's response. A negative weight is an error. */
[[nodiscard]] dif_status dif_weight_root(dif_ctx *ctx, const dif_filter_spec *spec,
                                         double eigenvalue, double *root);

typedef enum {
    DIF_WEIGHT_FALLS,     /* It never rises with the eigenvalue. */
    DIF_WEIGHT_VALLEY,    /* Once it rises, it never falls again. */
    DIF_WEIGHT_IRREGULAR, /* Anything else that is a weight throughout. */
    DIF_WEIGHT_UNSOUND,   /* It may be negative or undefined somewhere. */
} dif_weight_shape;

/* Judges w between two eigenvalues, from a few thousand samples and its landmarks. */
[[nodiscard]] dif_status dif_weight_survey(dif_ctx *ctx, const dif_filter_spec *spec, double low,
                                           double high, dif_weight_shape *shape);

/* For DIF_CUSTOM: fails if any eigenvalue but u₀'s has a negative weight. */
[[nodiscard]] dif_status dif_weights_check(dif_ctx *ctx, const dif_modes *modes,
                                           const dif_filter_spec *spec);

#endif
