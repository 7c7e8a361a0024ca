/* eigenbasis.h: f(L) outside the null space, from every eigenpair. Dense in each component. */
#ifndef DIF_EIGENBASIS_H
#define DIF_EIGENBASIS_H

#include "core/filter/filter.h"
#include "core/graph/operator.h"

typedef struct {
    const dif_operator *op;
    double *vectors, *responses; /* Component after component. */
    double entries;              /* Of `vectors`. */
    double largest;              /* Of the responses' magnitudes. */
} dif_eigenbasis;

/* Borrows `op`. The arrays live in `pool`. */
DIF_NODISCARD dif_status dif_eigenbasis_init(dif_ctx *ctx, dif_pool *pool, const dif_operator *op,
                                             const double *mass, const dif_response *response,
                                             dif_eigenbasis *out);
/* x := f(L)x, with 0 for f(0). Threads may share `eigenbasis`. */
DIF_NODISCARD dif_status dif_eigenbasis_apply(dif_ctx *ctx, const dif_eigenbasis *eigenbasis,
                                              dif_laplacian laplacian, dif_panel x);

#endif
