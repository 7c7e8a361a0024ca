#include "core/base/vector.h"

#include "core/simd/kernels.h"

#include <math.h>

double dif_norm(const dif_ctx *ctx, const double *x, const double *y, size_t count, double p) {
    const dif_vector_kernels *kernels = ctx->kernels->vector;
    if (p == 1 || isinf(p)) return kernels->measure(x, y, count, p);
    if (p == 2) {
        double squares = kernels->measure(x, y, count, 2);
        if (squares > 1e-280 && squares < 1e280) return sqrt(squares);
    }
    double largest = kernels->measure(x, y, count, INFINITY);
    if (largest == 0 || !isfinite(largest)) return largest;
    bool small_whole = p <= 8 && p == floor(p);
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        double ratio = fabs(y ? x[i] - y[i] : x[i]) / largest;
        double power = small_whole ? ratio : pow(ratio, p);
        for (int times = 1; small_whole && times < p; times++) power *= ratio;
        sum += power;
    }
    return largest * pow(sum, 1 / p);
}
