/* level.h: a system laid out for iteration, and the coarser systems that multigrid adds to it. */
#ifndef DIF_LEVEL_H
#define DIF_LEVEL_H

#include "core/graph/matrix.h"
#include "core/solve/system.h"

typedef struct dif_level {
    dif_system system;
    dif_matrix matrix;
    /* In the matrix's numbering, and padded. */
    double *mass, *diagonal;
    double *gain; /* alpha / diagonal */

    /* The rest is only for coarse levels, each of whose rows is an aggregate of finer rows. */
    int32_t *aggregate_of; /* For each finer row. One that is left out has a row of padding. */
    int32_t *first_member, *members;
    int iterations; /* On this level, for each one on the finer level. */
    const struct dif_level *coarser;
} dif_level;

/* Borrows what `system` borrows, and `pool`, in which the arrays live. */
[[nodiscard]] dif_status dif_level_init(dif_ctx *ctx, dif_pool *pool, const dif_system *system,
                                        dif_level *level);

/* Makes all the levels coarser than `finest`. There may be none. O(nodes + edges). */
[[nodiscard]] dif_status dif_coarsen(dif_ctx *ctx, dif_pool *pool, const dif_level *finest,
                                     const dif_level **out);

#endif
