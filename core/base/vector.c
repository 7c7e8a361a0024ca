#include "core/base/vector.h"

#include "core/simd/kernels.h"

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
    if (p == 1 || isinf(p)) return ctx->kernels->vector->measure(x, y, count, p);
    double squares = p == 2 ? ctx->kernels->vector->measure(x, y, count, 2) : 0;
    return squares_are_safe(squares) ? sqrt(squares) : scaled_norm(x, y, count, 1, p);
}

void dif_panel_norms(const dif_ctx *ctx, dif_panel panel, int count, double p, double *norms) {
    double sums[DIF_LANES] = {0};
    if (panel.width == 1) {
        norms[0] = dif_norm(ctx, panel.values, NULL, panel.rows, p);
    } else if (p == 1 || isinf(p)) {
        ctx->kernels->vector->magnitudes(panel.values, panel.rows, p == 1, sums);
        memcpy(norms, sums, (size_t)count * sizeof *norms);
    } else {
        if (p == 2) ctx->kernels->panel[DIF_PANEL]->squares(panel.rows, panel.values, NULL, sums);
        for (int l = 0; l < count; l++)
            norms[l] = squares_are_safe(sums[l])
                           ? sqrt(sums[l])
                           : scaled_norm(panel.values + l, NULL, panel.rows, DIF_LANES, p);
    }
}

bool dif_vectors_identical(const dif_vector *a, const dif_vector *b) {
    size_t count = (size_t)a->count;
    if (a->count != b->count || a->type != b->type || !a->index != !b->index) return false;
    return count == 0 || (memcmp(a->values, b->values, count * dif_type_size(a->type)) == 0 &&
                          (!a->index || memcmp(a->index, b->index, count * sizeof(int32_t)) == 0));
}

size_t dif_vector_bytes(const dif_vector *v) {
    return (size_t)v->count * (dif_type_size(v->type) + (v->index ? sizeof *v->index : 0));
}

dif_vector dif_vector_copy(const dif_vector *v, void *out) {
    dif_vector copy = *v;
    size_t index_bytes = v->index ? (size_t)v->count * sizeof *v->index : 0;
    if (v->index) copy.index = memcpy(out, v->index, index_bytes);
    copy.values = memcpy((char *)out + index_bytes, v->values, dif_vector_bytes(v) - index_bytes);
    return copy;
}
