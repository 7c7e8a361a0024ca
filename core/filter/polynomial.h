/* polynomial.h: what the kernels that are one series have in common. */
#ifndef DIF_POLYNOMIAL_H
#define DIF_POLYNOMIAL_H

#include "core/filter/filter.h"
#include "core/filter/series.h"

/* Such a kernel's state is this, or starts with it. */
typedef struct {
    dif_operator op;
    dif_series series;
} dif_polynomial;

/* Makes filter->state, of `size` bytes, with its operator and one Chebyshev sum yet to be set. */
[[nodiscard]] dif_status dif_polynomial_start(dif_ctx *ctx, dif_filter *filter, size_t size);

/* For dif_filter_ops. */
[[nodiscard]] dif_status dif_polynomial_expect(dif_ctx *ctx, dif_filter *filter, double panels,
                                               int width);
[[nodiscard]] dif_status dif_polynomial_apply(dif_ctx *ctx, dif_filter *filter,
                                              dif_laplacian laplacian, dif_panel x,
                                              dif_accuracy accuracy);
dif_work dif_polynomial_work(const dif_filter *filter, int width);

#endif
