/* p-norms. Where squares would overflow or underflow, the values are divided by the largest. */
#include "core/simd/operations.h"

#include <math.h>

static bool squares_are_safe(double squares) {
    return squares > 1e-280 && squares < 1e280;
}

static double scaled_norm(const double *x, const double *y, size_t count, size_t stride, double p) {
    double largest = 0;
    for (size_t i = 0; i < count * stride; i += stride)
        largest = DIF_MAX(largest, fabs(y ? x[i] - y[i] : x[i]));
    if (largest == 0 || !isfinite(largest)) return largest;
    int whole = p <= 8 && p == floor(p) ? (int)p : 0;
    double sum = 0;
    for (size_t i = 0; i < count * stride; i += stride) {
        double ratio = fabs(y ? x[i] - y[i] : x[i]) / largest;
        double power = whole ? ratio : pow(ratio, p);
        for (int times = 1; times < whole; times++) power *= ratio;
        sum += power;
    }
    return largest * pow(sum, 1 / p);
}

double dif_norm(const dif_ctx *ctx, const double *x, const double *y, size_t count, double p) {
    if (p == 1 || isinf(p)) return dif_vectors(ctx)->measure(x, y, count, p);
    double squares = p == 2 ? dif_vectors(ctx)->measure(x, y, count, 2) : 0;
    return squares_are_safe(squares) ? sqrt(squares) : scaled_norm(x, y, count, 1, p);
}

void dif_panel_norms(const dif_ctx *ctx, dif_panel panel, int count, double p, double *norms) {
    double sums[DIF_LANES] = {0};
    if (panel.width == 1) {
        norms[0] = dif_norm(ctx, panel.values, NULL, panel.rows, p);
    } else if (p == 1 || isinf(p)) {
        dif_vectors(ctx)->magnitudes(panel.values, panel.rows, p == 1, sums);
        memcpy(norms, sums, (size_t)count * sizeof *norms);
    } else {
        if (p == 2) dif_panels(ctx, DIF_LANES)->squares(panel.rows, panel.values, NULL, sums);
        for (int l = 0; l < count; l++)
            norms[l] = squares_are_safe(sums[l])
                           ? sqrt(sums[l])
                           : scaled_norm(panel.values + l, NULL, panel.rows, DIF_LANES, p);
    }
}
