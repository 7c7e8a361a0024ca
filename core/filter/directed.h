/* directed.h: the kernels on a directed graph. */
#ifndef DIF_FILTER_DIRECTED_H
#define DIF_FILTER_DIRECTED_H

#include "core/filter/filter.h"

/* For a descriptor's `directed`: the first for resolvents, and the second for walks and heat. */
extern const dif_kernel_descriptor dif_directed_resolvent, dif_directed_steps;

/* Whether a directed graph's Laplacian is `forward` rather than `backward`. */
static inline bool dif_runs_forward(dif_laplacian laplacian) {
    return laplacian.left != NULL;
}

/* Lists the nodes that each node's value moves to, with the weights that the filter works with. */
static inline const dif_graph *dif_downstream(const dif_filter *filter, dif_laplacian laplacian) {
    const dif_transitions *walk = filter->transitions;
    if (!walk) return filter->graph;
    return dif_runs_forward(laplacian) ? &walk->outgoing : &walk->incoming;
}

#endif
