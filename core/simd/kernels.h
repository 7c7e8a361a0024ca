/* kernels.h: the inner loops. Each is written once, compiled for every instruction set, and reached
 * through ctx->kernels. Kernels never fail, allocate or poll. */
#ifndef DIF_KERNELS_H
#define DIF_KERNELS_H

#include "core/base/digest.h"
#include "core/base/vector.h"

/* Stored vectors against working arrays. */
typedef struct {
    /* Σ|d|, Σd² or max|d| for p = 1, 2 or INFINITY, where d = x - y and y may be NULL. */
    double (*measure)(const double *x, const double *y, size_t count, double p);
    /* For each lane of a full panel, Σ|x| if `summed`, else max|x|. */
    void (*magnitudes)(const double *x, size_t rows, bool summed, double *out);
    /* panel[.., lane] += scale * v */
    void (*add)(const dif_vector *v, double scale, dif_panel panel, int lane);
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
} dif_vector_kernels;

/* Whole panels of doubles. */
typedef struct {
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
} dif_panel_kernels;

enum { DIF_SINGLE, DIF_PANEL, DIF_NARROW, DIF_BLOCK, DIF_SHAPES }; /* See lanes.h. */
static inline int dif_shape(int width) {
    return width == 1 ? DIF_SINGLE : width == DIF_BLOCK_WIDTH ? DIF_BLOCK : DIF_PANEL;
}

/* The other tables are declared beside the code that drives them. */
typedef struct dif_kernels {
    const char *name;
    const dif_vector_kernels *vector;
    const struct dif_tree_kernels *tree;
    const struct dif_copy_kernels *copies;
    const struct dif_tile_kernels *tiles;
    const struct dif_front_kernels *front;
    const struct dif_block_kernels *blocks;
    const dif_panel_kernels *panel[DIF_SHAPES];
    const struct dif_strip_kernels *strips[DIF_SHAPES];
    const struct dif_gradient_kernels *gradients[DIF_SHAPES];
    const struct dif_product_kernels *products[DIF_SHAPES];
} dif_kernels;

/* The kernels for the named instruction set, or with NULL the best that this processor runs.
 * NULL if it cannot run them. */
const dif_kernels *dif_kernels_named(const char *name);

/* The p-norm of x - y (of x, if y is NULL), free of overflow and underflow. */
double dif_norm(const dif_ctx *ctx, const double *x, const double *y, size_t count, double p);
/* The same for each of the first `count` lanes. */
void dif_panel_norms(const dif_ctx *ctx, dif_panel panel, int count, double p, double *norms);

static inline double dif_dot(const dif_ctx *ctx, const double *x, double *y, size_t count) {
    double sum = 0;
    ctx->kernels->vector->dot(&(dif_vector){x, NULL, (int32_t)count, DIF_FLOAT64},
                              (dif_panel){y, count, 1}, &sum);
    return sum;
}

/* `kind` tells apart equal bytes that stand for different things. */
static inline dif_digest dif_digest_of(const dif_ctx *ctx, const void *bytes, size_t count,
                                       uint64_t kind) {
    dif_digest digest = ctx->kernels->vector->digest(bytes, count);
    return (dif_digest){digest.low ^ kind, digest.high | 1};
}

/* y += scale · x */
static inline void dif_add(const dif_ctx *ctx, const double *x, double scale, double *y,
                           size_t count) {
    ctx->kernels->vector->add(&(dif_vector){x, NULL, (int32_t)count, DIF_FLOAT64}, scale,
                              (dif_panel){y, count, 1}, 0);
}

#endif
