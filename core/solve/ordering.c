/* CHOLMOD orders by minimum degree (AMD) and does the symbolic analysis. */
#include "core/solve/ordering.h"

#include "core/base/parallel.h"
#include "core/solve/dissection.h"

#include <cholmod.h>
#include <stdlib.h>
#include <string.h>

/* What the libraries take at most, for each node and each edge. */
enum { CHOLMOD_BYTES_PER_NODE = 80, CHOLMOD_BYTES_PER_EDGE = 24, SCOTCH_SHARE = 4 };

/* All that one call into the libraries touches; see dif_library_call. */
typedef struct {
    cholmod_common common;
    cholmod_sparse pattern;
    cholmod_factor *factor;
    bool succeeded;
    int32_t *node_at;
    int32_t arrays[];
} analysis;

static void discard(void *data) {
    analysis *call = data;
    cholmod_free_factor(&call->factor, &call->common);
    cholmod_finish(&call->common);
    free(call);
}

static void discard_at_exit(analysis **call) {
    if (*call) discard(*call);
}
#define SCOPED_ANALYSIS(name) analysis *name __attribute__((cleanup(discard_at_exit))) = NULL

/* The libraries do not check their input, and a damaged file may list a neighbour twice. */
static void copy_pattern(const dif_graph *graph, analysis *call) {
    size_t n = graph->nodes;
    int32_t *start = call->arrays + n;
    int32_t *neighbor = start + n + 1;
    int32_t *last_seen = memset(call->arrays, -1, n * sizeof *last_seen);
    int32_t used = start[0] = 0;
    for (int32_t i = 0; (size_t)i < n; i++) {
        for (int64_t e = graph->start[i]; e < graph->start[i + 1]; e++) {
            if (last_seen[graph->neighbor[e]] != i) neighbor[used++] = graph->neighbor[e];
            last_seen[graph->neighbor[e]] = i;
        }
        start[i + 1] = used;
    }
    call->pattern = (cholmod_sparse){n,
                                     n,
                                     (size_t)used,
                                     start,
                                     neighbor,
                                     .stype = 1,
                                     .itype = CHOLMOD_INT,
                                     .xtype = CHOLMOD_PATTERN,
                                     .dtype = CHOLMOD_DOUBLE,
                                     .packed = true};
    call->node_at = call->arrays;
}

static dif_status refuse_size(dif_ctx *ctx) {
    return dif_fail(ctx, DIF_BUDGET, "the graph is too large to factor; use solver=iterative");
}

static dif_status prepare(dif_ctx *ctx, const dif_graph *graph, int share, analysis **out) {
    size_t n = graph->nodes;
    if (3 * graph->edges + 2 * n > INT32_MAX / 2) return refuse_size(ctx);
    DIF_TRY(dif_require_memory(
        ctx, share * (double)(CHOLMOD_BYTES_PER_NODE * n + CHOLMOD_BYTES_PER_EDGE * graph->edges)));
    analysis *call = *out = malloc(sizeof *call + (2 * n + 1 + 2 * graph->edges) * sizeof(int32_t));
    if (!call) return dif_fail(ctx, DIF_NOMEM, "out of memory");
    *call = (analysis){0};
    copy_pattern(graph, call);
    cholmod_start(&call->common);
    call->common.print = 0;
    call->common.nmethods = 1;
    call->common.method[0].ordering = CHOLMOD_GIVEN;
    return DIF_OK;
}

static dif_status run(dif_ctx *ctx, analysis **call, void (*step)(void *data), dif_work work) {
    analysis *own = *call;
    *call = NULL;
    DIF_TRY(dif_call_library(ctx, (dif_library_call){step, discard, own, work, 0}));
    *call = own;
    if (own->succeeded) return DIF_OK;
    return own->common.status == CHOLMOD_TOO_LARGE ? refuse_size(ctx)
                                                   : dif_fail(ctx, DIF_NOMEM, "out of memory");
}

static void order_by_degree(void *data) {
    analysis *call = data;
    call->succeeded = cholmod_amd(&call->pattern, NULL, 0, call->node_at, &call->common);
}

/* The variant for QR leaves out the offsets of the values, which we lay out ourselves, and which
 * would limit a factor to 2³¹ entries. */
static void analyze(analysis *call, int kind) {
    call->common.supernodal = kind;
    call->factor = cholmod_analyze_p2(CHOLMOD_ANALYZE_FOR_SPQR, &call->pattern, call->node_at, NULL,
                                      0, &call->common);
    call->succeeded = call->factor && call->common.status == CHOLMOD_OK;
}

static void order_by_dissection(void *data) {
    analysis *call = data;
    if (dif_dissect((int32_t)call->pattern.nrow, call->pattern.p, call->pattern.i, call->node_at))
        analyze(call, CHOLMOD_SIMPLICIAL); /* For the size of the factor. */
}

dif_status dif_order(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph,
                     dif_ordering_method method, dif_ordering *out) {
    SCOPED_ANALYSIS(call);
    bool dissects = method == DIF_NESTED_DISSECTION;
    int32_t *node_at = NULL;
    DIF_TRY(prepare(ctx, graph, dissects ? SCOTCH_SHARE : 1, &call));
    DIF_TRY(dissects
                ? run(ctx, &call, order_by_dissection, dif_cost_dissection(dif_size_of(graph)))
                : run(ctx, &call, order_by_degree, dif_cost_minimum_degree(dif_size_of(graph))));
    DIF_TRY(dif_reserve(ctx, pool, &node_at, graph->nodes));
    memcpy(node_at, call->node_at, graph->nodes * sizeof *node_at);
    *out =
        (dif_ordering){method, node_at, {(double)graph->nodes, call->common.lnz, call->common.fl}};
    return DIF_OK;
}

/* Merging supernodes stores some zeros, which every solve then pays for. So we allow fewer than
 * CHOLMOD does: 20% up to 8 columns, 10% up to 32, and 3% beyond. */
static void find_supernodes(void *data) {
    analysis *call = data;
    memcpy(call->common.nrelax, (size_t[]){0, 8, 32}, sizeof call->common.nrelax);
    memcpy(call->common.zrelax, (double[]){0.2, 0.1, 0.03}, sizeof call->common.zrelax);
    analyze(call, CHOLMOD_SUPERNODAL);
}

static int32_t *copy_of(dif_ctx *ctx, dif_pool *pool, const int32_t *array, size_t count) {
    int32_t *copy = dif_take(ctx, pool, count, sizeof *copy);
    return copy ? memcpy(copy, array, count * sizeof *copy) : NULL;
}

dif_status dif_analyze(dif_ctx *ctx, dif_pool *pool, dif_pool *scratch, const dif_graph *graph,
                       const dif_ordering *ordering, dif_structure *out) {
    SCOPED_ANALYSIS(call);
    DIF_TRY(prepare(ctx, graph, 1, &call));
    memcpy(call->node_at, ordering->node_at, graph->nodes * sizeof *call->node_at);
    DIF_TRY(run(ctx, &call, find_supernodes, dif_cost_minimum_degree(dif_size_of(graph))));
    const cholmod_factor *factor = call->factor;
    out->supernodes = factor->nsuper;
    out->node_at = copy_of(ctx, scratch, factor->Perm, graph->nodes);
    out->first_column = copy_of(ctx, scratch, factor->super, factor->nsuper + 1);
    out->first_row = copy_of(ctx, scratch, factor->pi, factor->nsuper + 1);
    out->rows = copy_of(ctx, pool, factor->s, factor->ssize);
    DIF_TRY(scratch->status);
    return pool->status;
}
