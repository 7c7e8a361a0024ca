/* nystrom.h: the place of a new node in a diffusion map (Nyström's extension).
 *
 * Each eigenvector u is extended by the new node's row of Lu = λu. For edges w(j) that sum to d,
 *
 *     combinatorial   u = Σ w(j) u(j) / (d - λ)
 *     normalized      u = Σ w(j) u(j) / √(d degree(j)) / (1 - λ)
 *     a walk          u = Σ w(j) u(j) / d / (1 - λ)
 *
 * A coordinate is a multiple of its eigenvector, so the same holds for coordinates. */
#ifndef DIF_NYSTROM_H
#define DIF_NYSTROM_H

#include "core/nodes/map.h"

/* `links` has the weights by node, none negative. Those to nodes that are not in the map are left
 * out. A coordinate whose formula divides by 0 is 0. O(links · dimensions). */
[[nodiscard]] dif_status dif_map_place(dif_ctx *ctx, const dif_map *map, const dif_vector *links,
                                       double *place);

#endif
