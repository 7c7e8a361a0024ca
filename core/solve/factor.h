/* factor.h: M = (I - N) diag(pivot) (I - N)ᵀ, in a layout made for solving many right-hand sides.
 *
 * M has no positive entry off its diagonal, so N ≥ 0 and solves only ever add. Given accurate
 * entries, a solve is then good to rounding error times M⁻¹|b| however ill-conditioned M is, and
 * needs no refinement.
 *
 * The structure is CHOLMOD's. The values come from eliminate.c, because CHOLMOD's numeric phase
 * subtracts, cannot be interrupted, and starts threads that hang a forked child. */
#ifndef DIF_FACTOR_H
#define DIF_FACTOR_H

#include "core/solve/ordering.h"
#include "core/solve/supernode.h"
#include "core/solve/system.h"

typedef struct {
    dif_pool pool;
    size_t count, entries;
    dif_supernode *supernodes; /* In elimination order. */
    int32_t *supernode_of_node;
} dif_factor;

/* Borrows `system` and `ordering` for this call only. */
[[nodiscard]] dif_status dif_factor_new(dif_ctx *ctx, dif_pool *pool, const dif_system *system,
                                        const dif_ordering *ordering, dif_factor **out);
double dif_factor_bytes(dif_factor_size size); /* What that needs, roughly. */

/* x := M⁻¹x in O(entries). Threads may share a factor. */
[[nodiscard]] dif_status dif_factor_solve(dif_ctx *ctx, const dif_factor *factor, dif_panel x);

#endif
