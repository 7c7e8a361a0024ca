/* operations.h: the basic operations on vectors and panels, with vector instructions. */
#ifndef DIF_OPERATIONS_H
#define DIF_OPERATIONS_H

#include "core/base/digest.h"
#include "core/simd/dispatch.h"

/* Operations on stored vectors, of any type, and arrays of doubles. */
typedef struct dif_vector_loops {
    /* Σ|d|, Σd² or max|d| for p = 1, 2 or INFINITY, where d = x - y and y may be NULL. */
    double (*measure)(const double *x, const double *y, size_t count, double p);
    /* For each lane of a full panel, Σ|x| if `summed`, else max|x|. */
    void (*magnitudes)(const double *x, size_t rows, bool summed, double *out);
    /* panel[.., lane] += scale * v */
    void (*add)(const dif_vector *v, double scale, dif_panel panel, int lane);
    /* x /= divisor */
    void (*divide)(double *x, size_t count, double divisor);
    /* Fills the panel with `count` vectors, and the other lanes with 0. */
    void (*pack)(const dif_vector *vectors, int count, dif_panel panel);
    /* out[l] = v · panel[.., l] */
    void (*dot)(const dif_vector *v, dif_panel panel, double *out);
    /* Whether no value is NaN or larger in magnitude than `limit`, which is at least 255. */
    bool (*is_within)(const dif_vector *v, double limit);
    /* The narrowest type that holds the values exactly, and how many are not 0. False if one is NaN
     * or infinite. */
    bool (*classify)(const dif_vector *v, dif_type *narrowest, int32_t *nonzero);
    /* Writes the values as `type`. */
    void (*convert)(const dif_vector *v, dif_type type, void *out);
    dif_digest (*digest)(const void *bytes, size_t count);
} dif_vector_loops;
DIF_DECLARE_LOOPS(vector);

/* Whole panels of doubles. */
typedef struct dif_panel_loops {
    /* out[i] = scale[i] * x[order[i]]; either may be NULL, and without `order` out may be x. */
    void (*gather)(size_t rows, const double *x, const int32_t *order, const double *scale,
                   double *out);
    /* x[.., l] *= scale[l] */
    void (*scale_lanes)(size_t rows, const double *scale, double *x);
    /* out[l] = Σ_i (weight[i] * x[i, l])²; weight may be NULL. */
    void (*squares)(size_t rows, const double *x, const double *weight, double *out);
    /* The same without squaring. */
    void (*totals)(size_t rows, const double *x, const double *weight, double *out);
    /* x[i, l] += weight[i] * level[l]; weight may be NULL. */
    void (*raise_by)(size_t rows, const double *level, const double *weight, double *x);
} dif_panel_loops;
DIF_DECLARE_LOOPS(panel);

static inline const dif_vector_loops *dif_vectors(const dif_ctx *ctx) {
    return DIF_LOOPS(ctx, vector);
}

static inline const dif_panel_loops *dif_panels(const dif_ctx *ctx, int width) {
    return DIF_SHAPED_LOOPS(ctx, panel, dif_shape(width));
}

/* The p-norm of x - y (of x, if y is NULL), free of overflow and underflow. */
double dif_norm(const dif_ctx *ctx, const double *x, const double *y, size_t count, double p);
/* The same for each of the first `count` lanes. */
void dif_panel_norms(const dif_ctx *ctx, dif_panel panel, int count, double p, double *norms);

static inline double dif_dot(const dif_ctx *ctx, const double *x, double *y, size_t count) {
    double sum = 0;
    dif_vectors(ctx)->dot(&(dif_vector){x, NULL, (int32_t)count, DIF_FLOAT64},
                          (dif_panel){y, count, 1}, &sum);
    return sum;
}

/* `kind` tells apart equal bytes that stand for different things. */
static inline dif_digest dif_digest_of(const dif_ctx *ctx, const void *bytes, size_t count,
                                       uint64_t kind) {
    dif_digest digest = dif_vectors(ctx)->digest(bytes, count);
    return (dif_digest){digest.low ^ kind, digest.high | 1};
}

/* y += scale · x */
static inline void dif_add(const dif_ctx *ctx, const double *x, double scale, double *y,
                           size_t count) {
    dif_vectors(ctx)->add(&(dif_vector){x, NULL, (int32_t)count, DIF_FLOAT64}, scale,
                          (dif_panel){y, count, 1}, 0);
}

#endif
