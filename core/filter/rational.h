/* rational.h: f(L) outside the null space, from a rational approximation of f. Each of its shifts
 * is a filter of its own: a resolvent, or the pseudoinverse. */
#ifndef DIF_RATIONAL_H
#define DIF_RATIONAL_H

#include "core/filter/leja.h"

/* Sets the filter's stages, one for each shift. */
[[nodiscard]] dif_status dif_rational_start(dif_ctx *ctx, dif_filter *filter, const dif_leja *fit);
[[nodiscard]] dif_status dif_rational_expect(dif_ctx *ctx, dif_filter *filter, const dif_leja *fit,
                                             double panels, int width);
/* x := f(L)x, for an x with no part in the null space. Threads may share the filter. */
[[nodiscard]] dif_status dif_rational_apply(dif_ctx *ctx, dif_filter *filter, const dif_leja *fit,
                                            dif_laplacian laplacian, dif_panel x,
                                            dif_accuracy accuracy);
dif_work dif_rational_work(const dif_filter *filter, const dif_leja *fit, int width);

#endif
