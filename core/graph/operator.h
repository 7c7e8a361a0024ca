/* operator.h: a Laplacian laid out for long recurrences of products.
 *
 * It multiplies by B = S⁻¹(D - A), in the row order of matrix.h. Each Laplacian of laplacian.h is
 * S^a B S^(-a), so a recurrence scales once on entering and once on leaving. B is symmetric in the
 * inner product weighted by S. */
#ifndef DIF_OPERATOR_H
#define DIF_OPERATOR_H

#include "core/graph/matrix.h"
#include "core/simd/dispatch.h"

typedef struct {
    const dif_graph *graph;
    const double *mass;
    dif_matrix matrix;
    double *diagonal, *gain; /* B's diagonal and 1 / S, by row. */
    double bound;            /* No eigenvalue is larger. */
} dif_operator;

/* Borrows the graph and `mass`, which is S, by node. The arrays live in `pool`. */
[[nodiscard]] dif_status dif_operator_init(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph,
                                           const double *mass, dif_operator *op);

/* As dif_take, for a panel that products can work on: a single vector must be padded. */
double *dif_operator_panel(dif_ctx *ctx, dif_pool *pool, const dif_operator *op, int width);

/* rows := x / left, from node order to row order; `left` is a dif_laplacian's S^a. */
void dif_operator_enter(const dif_ctx *ctx, const dif_operator *op, const double *left, dif_panel x,
                        double *rows);
/* x := left · rows, back in node order. */
void dif_operator_leave(const dif_ctx *ctx, const dif_operator *op, const double *left,
                        const double *rows, dif_panel x);

/* y := a·Bx + b·x + c·y on two distinct panels in row order. With c = 0, y is only written. */
typedef struct {
    double a, b, c;
    const void *x; /* Doubles, or floats for the loop of that shape. */
    void *y;
    int width;                       /* 1 or DIF_LANES. */
    const void *drive, *drive_scale; /* Optional: a third panel to add, and its factor by lane. */
} dif_product;

/* Polls, and uses threads on large graphs. Threads may share `op`. */
[[nodiscard]] dif_status dif_operator_multiply(dif_ctx *ctx, const dif_operator *op,
                                               const dif_product *product);

/* Does one step's work on rows `first` to `end` - 1, on any thread. */
typedef void dif_step(const dif_ctx *ctx, const void *job, size_t step, size_t first, size_t end);

/* Runs steps `first` to `end` - 1, each on all rows before the next, at about the cost of a product
 * of this width each. Threads are started once for all steps, so they help on far smaller graphs
 * than if each product started its own. */
[[nodiscard]] dif_status dif_operator_recur(dif_ctx *ctx, const dif_operator *op, int width,
                                            size_t first, size_t end, dif_step *step,
                                            const void *job);

typedef struct dif_product_loops {
    void (*multiply)(const dif_operator *op, const dif_product *product, size_t first, size_t end);
} dif_product_loops;
DIF_DECLARE_LOOPS(product);

#endif
