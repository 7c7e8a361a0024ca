#include "core/solve/ordering.h"

#include "core/base/parallel.h"

#include <amd.h>
#include <stdlib.h>

enum { NONE = -1 };
static const double LONGEST_UNINTERRUPTED_SECONDS = 0.1;

double dif_ordering_seconds(const dif_graph *graph) {
    /* Minimum degree is about linear on meshes. On expanders, whose breadth-first levels are wide,
     * it spends its time on the huge cliques that make the factor useless as well. */
    double cycles = (double)(graph->edges + graph->components - graph->nodes);
    return 1e-7 * (double)(graph->nodes + graph->edges) + 2e-11 * cycles * (double)graph->breadth;
}

/* A call of AMD that owns all it touches, since it may outlive an interrupt. */
typedef struct {
    int nodes, used, room;
    int arrays[]; /* Those below, of one int for each node, and then the lists. */
} amd_call;
enum { START, LENGTH, PIVOTS, STEP_OF, NODE_AT, HEAD, ELEMENTS, DEGREE, MARK, LISTS };

static int *array_of(amd_call *call, int which) {
    return call->arrays + (size_t)which * (size_t)call->nodes;
}

static void run_amd(void *work) {
    amd_call *call = work;
    amd_2(call->nodes, array_of(call, START), array_of(call, LISTS), array_of(call, LENGTH),
          call->room, call->used, array_of(call, PIVOTS), array_of(call, STEP_OF),
          array_of(call, NODE_AT), array_of(call, HEAD), array_of(call, ELEMENTS),
          array_of(call, DEGREE), array_of(call, MARK), NULL, NULL);
}

/* AMD does not check its input, and a damaged file may list a neighbour twice. */
static void copy_lists(const dif_graph *graph, amd_call *call) {
    int *lists = array_of(call, LISTS);
    int *last_seen = memset(array_of(call, MARK), NONE, graph->nodes * sizeof(int));
    int used = 0;
    for (int i = 0; (size_t)i < graph->nodes; i++) {
        array_of(call, START)[i] = used;
        for (int64_t e = graph->start[i]; e < graph->start[i + 1]; e++) {
            int32_t other = graph->neighbor[e];
            if (last_seen[other] != i) lists[used++] = other;
            last_seen[other] = i;
        }
        array_of(call, LENGTH)[i] = used - array_of(call, START)[i];
    }
    call->used = used;
}

/* AMD eliminates nodes in groups, each of which ends in the one that counts its pivots. Nodes that
 * it leaves for last, as too dense, belong to none. */
static void adopt_groups(amd_call *call, dif_ordering *out) {
    memcpy(out->node_at, array_of(call, NODE_AT), out->nodes * sizeof(int));
    for (int32_t step = 0, first = 0; step < call->nodes; step++) {
        int32_t node = out->node_at[step];
        if (array_of(call, PIVOTS)[node] == 0 && array_of(call, START)[node] != NONE) continue;
        out->supernodes[out->count++] = (dif_supernode){first, step + 1 - first, 0};
        first = step + 1;
    }
}

static dif_status order_by_degree(dif_ctx *ctx, const dif_graph *graph, dif_ordering *out) {
    size_t n = graph->nodes;
    size_t room = 3 * graph->edges + 2 * n;
    size_t bytes = sizeof(amd_call) + (LISTS * n + room) * sizeof(int);
    if (room > INT32_MAX / 2)
        return dif_fail(ctx, DIF_BUDGET, "the graph is too large to factor; use solver=iterative");
    DIF_TRY(dif_require_memory(ctx, (double)bytes));
    amd_call *call = malloc(bytes);
    if (!call) return dif_fail(ctx, DIF_NOMEM, "out of memory");
    *call = (amd_call){(int)n, 0, (int)room};
    copy_lists(graph, call);
    if (dif_ordering_seconds(graph) > LONGEST_UNINTERRUPTED_SECONDS) {
        DIF_TRY(dif_run_abandonable(ctx, run_amd, free, call, 0));
    } else if (n > 0) {
        run_amd(call);
    }
    adopt_groups(call, out);
    free(call);
    return DIF_OK;
}

typedef struct {
    int32_t parent; /* The supernode of the first row below this one, or NONE. */
    int32_t rows, last_row;
} branch;

/* A row has entries in the supernodes on the paths from its earlier neighbours up to itself (Liu,
 * 1990). Taking the rows in order also discovers those paths. `lists` may be NULL. */
static dif_status climb_tree(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph,
                             const dif_ordering *ordering, int32_t **lists, branch **out) {
    int32_t *supernode_of = dif_take(ctx, pool, graph->nodes, sizeof *supernode_of);
    branch *tree = *out = dif_take(ctx, pool, ordering->count, sizeof *tree);
    DIF_TRY(pool->status);
    for (size_t s = 0; s < ordering->count; s++) {
        dif_supernode supernode = ordering->supernodes[s];
        for (int32_t c = 0; c < supernode.columns; c++)
            supernode_of[ordering->node_at[supernode.first + c]] = (int32_t)s;
        tree[s] = (branch){NONE, 0, NONE};
    }
    for (size_t step = 0; step < graph->nodes; step++) {
        int32_t node = ordering->node_at[step];
        int32_t own = supernode_of[node];
        if (step % 256 == 255) DIF_TRY(dif_poll(ctx));
        for (int64_t e = graph->start[node]; e < graph->start[node + 1]; e++) {
            for (int32_t s = supernode_of[graph->neighbor[e]]; s < own && tree[s].last_row != node;
                 s = tree[s].parent) {
                if (tree[s].parent == NONE) tree[s].parent = own;
                if (lists) lists[s][tree[s].rows] = node;
                tree[s].rows++;
                tree[s].last_row = node;
            }
        }
    }
    return DIF_OK;
}

dif_status dif_list_rows(dif_ctx *ctx, const dif_graph *graph, const dif_ordering *ordering,
                         int32_t **lists) {
    branch *tree = NULL;
    DIF_SCRATCH(scratch);
    return climb_tree(ctx, &scratch, graph, ordering, lists, &tree);
}

static double entries_of(dif_supernode supernode) {
    return supernode.columns * ((supernode.columns + 1.0) / 2 + supernode.below);
}

/* Wider supernodes are quicker by the entry, but every solve pays for their padding. */
static bool padding_pays(int32_t columns, double share) {
    return share < (columns <= 8 ? 0.2 : columns <= 32 ? 0.1 : 0.03);
}

/* Joins supernodes to their parents, where those come next. */
static void join_supernodes(dif_ordering *ordering, const branch *tree) {
    dif_supernode *supernodes = ordering->supernodes;
    size_t kept = ordering->count;
    double needed = 0; /* Entries of the supernode last kept, without padding. */
    for (size_t s = ordering->count, end = 0; s-- > 0;) {
        dif_supernode own = supernodes[s];
        own.below = tree[s].rows;
        if (tree[s].parent != NONE && (size_t)tree[s].parent < end) {
            dif_supernode joined = {own.first, own.columns + supernodes[kept].columns,
                                    supernodes[kept].below};
            if (padding_pays(joined.columns, 1 - (needed + entries_of(own)) / entries_of(joined))) {
                supernodes[kept] = joined;
                needed += entries_of(own);
                continue;
            }
        }
        supernodes[--kept] = own;
        needed = entries_of(own);
        end = s + 1;
    }
    ordering->count -= kept;
    memmove(supernodes, supernodes + kept, ordering->count * sizeof *supernodes);
}

dif_status dif_ordering_init(dif_ctx *ctx, dif_pool *pool, const dif_system *system,
                             dif_ordering *out) {
    size_t n = system->graph->nodes;
    DIF_SCRATCH(scratch);
    dif_ordering found = {.nodes = n};
    found.node_at = dif_take(ctx, &scratch, n, sizeof *found.node_at);
    found.supernodes = dif_take(ctx, &scratch, n, sizeof *found.supernodes);
    DIF_TRY(scratch.status);
    DIF_TRY(order_by_degree(ctx, system->graph, &found));
    branch *tree = NULL;
    DIF_TRY(climb_tree(ctx, &scratch, system->graph, &found, NULL, &tree));
    join_supernodes(&found, tree);
    for (size_t s = 0; s < found.count; s++) {
        dif_supernode own = found.supernodes[s];
        found.entries += entries_of(own);
        for (int32_t c = 1; c <= own.columns; c++)
            found.flops += (double)(own.below + c) * (own.below + c);
    }
    dif_supernode *kept = NULL; /* With the nodes behind them, so that a failure leaves nothing. */
    DIF_TRY(
        dif_reserve_bytes(ctx, pool, &kept, found.count * sizeof *kept + n * sizeof(int32_t), 1));
    *out = found;
    out->supernodes = memcpy(kept, found.supernodes, found.count * sizeof *kept);
    out->node_at = memcpy(kept + found.count, found.node_at, n * sizeof(int32_t));
    return DIF_OK;
}
