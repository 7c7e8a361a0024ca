/* exponential.h: e^(-tL) as a series, for one t or several. */
#ifndef DIF_EXPONENTIAL_H
#define DIF_EXPONENTIAL_H

#include "core/filter/filter.h"
#include "core/filter/series.h"

/* Makes one sum for each of `count` rising times. Where the last is long, the first must be at
 * least a quarter of it. The series borrows `op` and the Laplacian, and lives in `pool`. Only the
 * solver's settings are taken from `spec`. */
[[nodiscard]] dif_status dif_exponential_init(dif_ctx *ctx, dif_pool *pool, const dif_operator *op,
                                              dif_laplacian laplacian, const dif_filter_spec *spec,
                                              const double *times, int count, dif_series *series);

#endif
