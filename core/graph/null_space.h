/* null_space.h: a signal's part in the null space of L, which the components give exactly. */
#ifndef DIF_NULL_SPACE_H
#define DIF_NULL_SPACE_H

#include "core/base/vector.h"
#include "core/graph/laplacian.h"

/* Writes how much of each component's null vector is in x: one panel row for each component. */
void dif_null_levels(const dif_ctx *ctx, const dif_graph *graph, dif_laplacian laplacian,
                     dif_panel x, double *levels);
/* x += scale · the null vectors at these levels. */
void dif_null_add(const dif_ctx *ctx, const dif_graph *graph, dif_laplacian laplacian,
                  const double *levels, double scale, dif_panel x);

#endif
