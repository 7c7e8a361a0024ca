/* eliminate.h: the values of a factor, given its structure. */
#ifndef DIF_ELIMINATE_H
#define DIF_ELIMINATE_H

#include "core/solve/supernode.h"
#include "core/solve/system.h"

/* The supernodes' `nodes` must hold steps, which `node_at` turns into nodes. */
[[nodiscard]] dif_status dif_eliminate(dif_ctx *ctx, const dif_system *system,
                                       const int32_t *node_at, const dif_supernode *supernodes,
                                       size_t count);

#endif
