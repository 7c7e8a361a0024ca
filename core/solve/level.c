/* Coarsening by aggregation (Vaněk, Mandel and Brezina, 1996). Merging each aggregate into one node
 * adds up masses and weights, so it gives another system of the same kind, with no subtraction.
 *
 * A node joins an aggregate only through an edge that is among its own heaviest. So a light edge
 * never ties two heavy nodes together, however far apart the weights lie. */
#include "core/solve/level.h"

enum { FREE = -1, LEFT_OUT = -2 };
enum { BYTES_PER_NODE = 100, BYTES_PER_EDGE = 64 }; /* Of all the coarse levels, generously. */
/* An edge is strong for a node if it has this share of the weight of that node's heaviest edge. */
static constexpr double STRONG_SHARE = 0.3;
/* Gauss-Seidel alone serves a node whose weights, times alpha, are at most this times its mass. */
static constexpr double LOCAL_RATIO = 2;
/* Coarse nodes get this share of their members' diagonals as extra mass. It keeps the coarse
 * systems regular, so that they cannot blow up the rounding errors in a residual. */
static constexpr double EXTRA_MASS = 1e-13;
/* Level k gets a second iteration if all its iterations then cost at most COST_PER_LEVEL^k times
 * one on the finest level. So a cycle takes linear time. */
static constexpr double COST_PER_LEVEL = 0.7;

dif_status dif_level_init(dif_ctx *ctx, dif_pool *pool, const dif_system *system,
                          dif_level *level) {
    const dif_graph *graph = system->graph;
    *level = (dif_level){.system = *system};
    DIF_TRY(dif_matrix_init(ctx, pool, graph, true, &level->matrix));
    size_t rows = dif_padded_rows(&level->matrix);
    /* One block, since a large one gets cheaper pages. */
    level->mass = dif_take(ctx, pool, rows, 3 * sizeof(double));
    DIF_TRY(pool->status);
    level->diagonal = level->mass + rows;
    level->gain = level->diagonal + rows;
    for (size_t i = 0; i < graph->nodes; i++) {
        size_t node = (size_t)graph->by_component[i];
        double mass = dif_system_mass(system, node);
        double diagonal = mass + system->alpha * graph->link[node];
        level->mass[i] = mass;
        level->diagonal[i] = diagonal == 0 ? 1 : diagonal;
        level->gain[i] = system->alpha / level->diagonal[i];
    }
    for (size_t i = graph->nodes; i < rows; i++) {
        level->mass[i] = level->gain[i] = 0;
        level->diagonal[i] = 1;
    }
    return DIF_OK;
}

typedef struct {
    const dif_system *system;
    int32_t *aggregate; /* Of each node; or FREE or LEFT_OUT. */
    double *strong;     /* The least weight that is strong for each node; NULL without weights. */
    int32_t count;
    /* Aggregate a has the nodes members[first_member[a]] to members[first_member[a + 1] - 1]. */
    int32_t *first_member, *members;
} aggregation;

static dif_status survey_nodes(dif_ctx *ctx, const aggregation *job) {
    const dif_graph *graph = job->system->graph;
    for (size_t node = 0; node < graph->nodes; node++) {
        bool is_local = job->system->alpha * graph->link[node] <=
                        LOCAL_RATIO * dif_system_mass(job->system, node);
        job->aggregate[node] = is_local ? LEFT_OUT : FREE;
        DIF_TRY(dif_poll_sometimes(ctx, node));
        if (!job->strong) continue;
        double heaviest = 0;
        for (int64_t e = graph->start[node]; e < graph->start[node + 1]; e++)
            heaviest = DIF_MAX(heaviest, graph->weight[e]);
        job->strong[node] = STRONG_SHARE * heaviest;
    }
    return DIF_OK;
}

static bool would_join(const aggregation *job, int64_t edge) {
    const dif_graph *graph = job->system->graph;
    int32_t other = graph->neighbor[edge];
    return job->aggregate[other] != LEFT_OUT &&
           (!job->strong || graph->weight[edge] >= job->strong[other]);
}

/* A node becomes the root of an aggregate if all the neighbours that would join it are free. */
static void try_as_root(aggregation *job, int32_t root) {
    const dif_graph *graph = job->system->graph;
    bool has_members = false;
    for (int64_t e = graph->start[root]; e < graph->start[root + 1]; e++) {
        if (!would_join(job, e)) continue;
        if (job->aggregate[graph->neighbor[e]] != FREE) return;
        has_members = true;
    }
    if (!has_members) return;
    for (int64_t e = graph->start[root]; e < graph->start[root + 1]; e++)
        if (would_join(job, e)) job->aggregate[graph->neighbor[e]] = job->count;
    job->aggregate[root] = job->count++;
}

/* The neighbour that a node left over should join: the heaviest strong one that is in an aggregate,
 * or else the heaviest of all. */
static int32_t best_neighbor(const aggregation *job, int32_t node) {
    const dif_graph *graph = job->system->graph;
    int32_t best = node;
    double best_weight = 0;
    bool has_aggregate = false;
    for (int64_t e = graph->start[node]; e < graph->start[node + 1]; e++) {
        double weight = dif_edge_weight(graph, e);
        bool serves = job->aggregate[graph->neighbor[e]] >= 0 &&
                      (!job->strong || weight >= job->strong[node]);
        if (serves == has_aggregate ? weight <= best_weight : has_aggregate) continue;
        best = graph->neighbor[e];
        best_weight = weight;
        has_aggregate = serves;
    }
    return best;
}

/* `choice` is room for a value for each node. */
static dif_status aggregate(dif_ctx *ctx, aggregation *job, int32_t *choice) {
    const dif_graph *graph = job->system->graph;
    size_t n = graph->nodes;
    int32_t *of = job->aggregate;
    DIF_TRY(survey_nodes(ctx, job));
    for (size_t i = 0; i < n; i++) {
        int32_t node = dif_prefetched_node(graph, graph->by_component, i, n);
        DIF_TRY(dif_poll_sometimes(ctx, i));
        if (of[node] == FREE) try_as_root(job, node);
    }
    /* All choose before any joins, or an aggregate could grow into a long chain. */
    for (size_t node = 0; node < n; node++) {
        DIF_TRY(dif_poll_sometimes(ctx, node));
        if (of[node] == FREE) choice[node] = best_neighbor(job, (int32_t)node);
    }
    for (size_t node = 0; node < n; node++) {
        if (of[node] != FREE) continue;
        if (of[choice[node]] == FREE) of[choice[node]] = job->count++;
        of[node] = of[choice[node]];
    }
    return DIF_OK;
}

/* A counting sort of the items by group. Those in none of the groups are left out. `first` has
 * room for groups + 2 zeros. */
static void list_members(const int32_t *group_of, size_t items, size_t groups, int32_t *first,
                         int32_t *members) {
    for (size_t i = 0; i < items; i++)
        if ((size_t)group_of[i] < groups) first[group_of[i] + 2]++;
    for (size_t g = 0; g < groups; g++) first[g + 2] += first[g + 1];
    for (size_t i = 0; i < items; i++)
        if ((size_t)group_of[i] < groups) members[first[group_of[i] + 1]++] = (int32_t)i;
}

/* An edge to a node that is left out becomes mass, since that node's value is taken to be 0. */
static dif_status merge(dif_ctx *ctx, dif_pool *pool, const aggregation *job, double extra_mass,
                        dif_system *out) {
    const dif_system *system = job->system;
    const dif_graph *graph = system->graph;
    size_t listed = 0;
    size_t members = (size_t)job->first_member[job->count];
    DIF_SCRATCH(scratch);
    dif_edge *edges = dif_take(ctx, &scratch, graph->edges / 3, sizeof *edges);
    /* Where the latest edge to each aggregate is listed, plus 1. */
    size_t *place = dif_take_zeroed(ctx, &scratch, (size_t)job->count, sizeof *place);
    DIF_TRY(scratch.status);
    double *mass = dif_take_zeroed(ctx, pool, (size_t)job->count, sizeof *mass);
    DIF_TRY(pool->status);
    for (size_t m = 0, own_edges = 0; m < members; m++) {
        int32_t node = dif_prefetched_node(graph, job->members, m, members);
        int32_t own = job->aggregate[node];
        if (m == (size_t)job->first_member[own]) own_edges = listed;
        DIF_TRY(dif_poll_sometimes(ctx, m));
        DIF_TRY(dif_reserve(ctx, &scratch, &edges,
                            listed + (size_t)(graph->start[node + 1] - graph->start[node])));
        double grounded = extra_mass * graph->link[node];
        for (int64_t e = graph->start[node]; e < graph->start[node + 1]; e++) {
            int32_t other = job->aggregate[graph->neighbor[e]];
            if (other == LEFT_OUT) grounded += dif_edge_weight(graph, e);
            if (other == LEFT_OUT || other >= own) continue;
            if (place[other] <= own_edges) {
                edges[listed] = (dif_edge){other, own, 0};
                place[other] = ++listed;
            }
            edges[place[other] - 1].weight += dif_edge_weight(graph, e);
        }
        mass[own] += dif_system_mass(system, (size_t)node) + system->alpha * grounded;
    }
    dif_graph *merged = NULL;
    DIF_TRY(dif_graph_new(ctx, pool, (size_t)job->count, edges, listed, &merged));
    *out = (dif_system){merged, mass, system->alpha};
    return DIF_OK;
}

/* Leaves `*out` alone if no node needs a coarser level. */
static dif_status coarsen_once(dif_ctx *ctx, dif_pool *pool, const dif_level *finer,
                               double extra_mass, dif_level **out) {
    const dif_graph *graph = finer->system.graph;
    size_t n = graph->nodes;
    DIF_SCRATCH(scratch);
    aggregation job = {&finer->system, .aggregate = dif_take(ctx, &scratch, n, sizeof(int32_t))};
    if (graph->weight) job.strong = dif_take(ctx, &scratch, n, sizeof(double));
    job.members = dif_take(ctx, &scratch, n, sizeof(int32_t));
    DIF_TRY(scratch.status);
    DIF_TRY(aggregate(ctx, &job, job.members));
    size_t count = (size_t)job.count;
    if (count == 0) return DIF_OK;
    job.first_member = dif_take_zeroed(ctx, &scratch, count + 2, sizeof(int32_t));
    DIF_TRY(scratch.status);
    list_members(job.aggregate, n, count, job.first_member, job.members);
    dif_system system;
    DIF_TRY(merge(ctx, pool, &job, extra_mass, &system));

    dif_level *level = dif_take(ctx, pool, 1, sizeof *level);
    DIF_TRY(pool->status);
    DIF_TRY(dif_level_init(ctx, pool, &system, level));
    level->aggregate_of = dif_take(ctx, pool, n, sizeof(int32_t));
    level->members = dif_take(ctx, pool, n, sizeof(int32_t));
    level->first_member = dif_take_zeroed(ctx, pool, count + 2, sizeof(int32_t));
    DIF_TRY(pool->status);
    for (size_t i = 0; i < n; i++) {
        int32_t own = job.aggregate[graph->by_component[i]];
        level->aggregate_of[i] =
            own == LEFT_OUT ? dif_gap_row(count) : level->matrix.row_of_node[own];
    }
    list_members(level->aggregate_of, n, count, level->first_member, level->members);
    *out = level;
    return DIF_OK;
}

dif_status dif_coarsen(dif_ctx *ctx, dif_pool *pool, const dif_level *finest,
                       const dif_level **out) {
    dif_work allowed = dif_cost_pcg_step(dif_size_of(finest->system.graph), 1);
    *out = NULL;
    DIF_TRY(dif_require_memory(ctx, (double)(BYTES_PER_NODE * finest->system.graph->nodes +
                                             BYTES_PER_EDGE * finest->system.graph->edges)));
    for (const dif_level *finer = finest;;) {
        dif_level *level = NULL;
        DIF_TRY(coarsen_once(ctx, pool, finer, finer == finest ? EXTRA_MASS : 0, &level));
        if (!level) return DIF_OK;
        const dif_graph *graph = level->system.graph;
        allowed *= COST_PER_LEVEL;
        bool can_repeat =
            graph->edges > 0 && 2 * dif_cost_pcg_step(dif_size_of(graph), 1) <= allowed;
        level->iterations = can_repeat ? 2 : 1;
        allowed /= level->iterations;
        *out = finer = level;
        out = &level->coarser;
    }
}
