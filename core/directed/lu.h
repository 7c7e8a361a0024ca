/* lu.h: the factors (I - N) diag(pivot) (I - U) of some blocks of a directed system.
 *
 * N and U have no negative entry, and each pivot is a sum of what is left in its row rather than a
 * difference (Grassmann, Taksar and Heyman, 1985). Nothing cancels, so a solve is accurate to
 * rounding error times M⁻¹|b| for any α and any weights. */
#ifndef DIF_LU_H
#define DIF_LU_H

#include "core/directed/equations.h"
#include "core/solve/ordering.h"

/* The edges within the small blocks, or within the large ones, without their directions. */
typedef struct {
    dif_graph *graph;
    int32_t *node_of; /* The system's node for each of the pattern's. */
} dif_block_pattern;

/* It lives in `pool`. */
[[nodiscard]] dif_status dif_block_pattern_init(dif_ctx *ctx, dif_pool *pool,
                                                const dif_graph *graph,
                                                const dif_strong_components *strong, bool of_large,
                                                dif_block_pattern *out);

typedef struct {
    dif_pool pool;
    dif_structure structure; /* Its node_at has the system's nodes. */
    size_t entries;          /* Of each triangle. */
    /* The columns of N and the rows of U, step after step, without the diagonal. */
    double *lower, *upper;
    size_t *first_entry; /* Of each supernode. */
    double *inverse_pivot;
    int32_t *first_supernode; /* Of each strong component in the pattern. */
} dif_lu;

/* Borrows its arguments for this call only. */
[[nodiscard]] dif_status dif_lu_new(dif_ctx *ctx, dif_pool *pool, const dif_directed_system *system,
                                    const dif_strong_components *strong,
                                    const dif_block_pattern *pattern, const dif_ordering *ordering,
                                    dif_lu **out);

/* Solves one block in place. x has all the rows of the equations, and `work` room for the block's.
 * Threads may share `lu`. */
[[nodiscard]] dif_status dif_lu_solve(dif_ctx *ctx, const dif_lu *lu,
                                      const dif_equations *equations, dif_block block, dif_panel x,
                                      double *work);

/* Row 0 of x belongs to step `base`. `values` is either triangle. */
typedef struct dif_lu_loops {
    /* Forward substitution through one supernode, and the division by its pivots. */
    void (*descend)(const dif_lu *lu, const double *values, size_t supernode, int32_t base,
                    double *x);
    void (*ascend)(const dif_lu *lu, const double *values, size_t supernode, int32_t base,
                   double *x); /* Back substitution. */
} dif_lu_loops;
DIF_DECLARE_LOOPS(lu);

#endif
