/* fronts.h: the plan for eliminating on several threads.
 *
 * A front is a run of supernodes that share their rows and are eliminated together. Its sources are
 * the earlier fronts that have a row among its columns. Rows and columns are numbered by step. */
#ifndef DIF_FRONTS_H
#define DIF_FRONTS_H

#include "core/base/cost.h"
#include "core/solve/supernode.h"

enum { DIF_FRONT_WIDTH = 64 }; /* Columns, at most. */

typedef struct {
    int32_t first, count; /* Its supernodes. */
} dif_front;

typedef struct {
    int32_t front;
    int32_t rows; /* The last so many of its rows, which start among the target's columns. */
} dif_source;

typedef struct {
    size_t count, tallest;
    dif_front *fronts;
    size_t *first_source; /* Of each front, and then one more for the end. */
    dif_source *sources;  /* In rising order for each front. */
    dif_work work;
    /* Task t is the fronts order[first_of_task[t]] to order[first_of_task[t + 1] - 1]. Whole
     * branches of the elimination tree come first, and need no other task. The trunk above them
     * follows. */
    size_t tasks;
    int32_t *order, *first_of_task;
} dif_front_plan;

/* The arrays live in `pool`. */
[[nodiscard]] dif_status dif_plan_fronts(dif_ctx *ctx, dif_pool *pool,
                                         const dif_supernode *supernodes, size_t count,
                                         size_t steps, dif_front_plan *plan);

#endif
