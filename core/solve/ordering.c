#include "core/solve/ordering.h"

#include "core/base/parallel.h"
#include "core/solve/cholmod_glue.h"

#include <stdlib.h>

static const double LONGEST_UNINTERRUPTED_SECONDS = 0.1;

double dif_ordering_seconds(const dif_graph *graph) {
    /* Minimum degree is about linear on meshes. On expanders, whose breadth-first levels are wide,
     * it spends its time on the huge cliques that make the factor useless as well. */
    double cycles = (double)(graph->edges + graph->components - graph->nodes);
    return 2e-7 * (double)(graph->nodes + graph->edges) + 2e-11 * cycles * (double)graph->breadth;
}

static void analyze(void *work) {
    dif_cholmod *cholmod = work;
    cholmod->common.method[0].ordering = CHOLMOD_AMD; /* METIS touches process-wide state. */
    cholmod->common.supernodal = CHOLMOD_SIMPLICIAL;
    cholmod->factor = cholmod_l_analyze(cholmod->matrix, &cholmod->common);
}

static void discard(void *work) {
    dif_cholmod_finish(work);
    free(work);
}

dif_status dif_ordering_init(dif_ctx *ctx, dif_pool *pool, const dif_system *system,
                             dif_ordering *out) {
    size_t n = system->graph->nodes;
    int64_t *node_at = NULL;
    dif_cholmod *work = malloc(sizeof *work);
    if (!work) return dif_fail(ctx, DIF_NOMEM, "out of memory");
    dif_status status = dif_cholmod_start(ctx, system->graph, work);
    if (status != DIF_OK) goto done;
    if (dif_ordering_seconds(system->graph) > LONGEST_UNINTERRUPTED_SECONDS) {
        DIF_TRY(dif_run_abandonable(ctx, analyze, discard, work, false));
    } else {
        analyze(work);
    }
    status = dif_cholmod_status(ctx, work);
    if (status != DIF_OK) goto done;
    status = dif_reserve(ctx, pool, &node_at, n);
    if (status != DIF_OK) goto done;
    memcpy(node_at, work->factor->Perm, n * sizeof *node_at);
    *out = (dif_ordering){n, node_at, work->common.lnz, work->common.fl};
done:
    discard(work);
    return status;
}
