/* cholmod_glue.h: the graph's pattern as CHOLMOD takes it, for the ordering and the supernodes. */
#ifndef DIF_CHOLMOD_GLUE_H
#define DIF_CHOLMOD_GLUE_H

#include "core/solve/system.h"

#include <cholmod.h>

typedef struct {
    cholmod_common common;
    cholmod_sparse *matrix; /* The pattern of the upper triangle. */
    cholmod_factor *factor;
} dif_cholmod;

/* Call dif_cholmod_finish afterwards, even if this fails. */
DIF_NODISCARD dif_status dif_cholmod_start(dif_ctx *ctx, const dif_graph *graph, dif_cholmod *work);
void dif_cholmod_finish(dif_cholmod *work);

/* The outcome of the last CHOLMOD call. */
DIF_NODISCARD dif_status dif_cholmod_status(dif_ctx *ctx, const dif_cholmod *work);

#endif
