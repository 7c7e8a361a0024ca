#include "core/solve/inverse.h"

#include "core/base/parallel.h"
#include "core/simd/operations.h"

/* The block may have this many times as many entries as the factor. */
enum { LARGEST_BLOCK = 4 };

typedef struct {
    dif_supernode *supernodes; /* In elimination order. */
    size_t count;
    dif_factor_size size;
} factor_part;

struct dif_inverse {
    dif_pool pool;
    factor_part rest, trunk;
    size_t order;
    int32_t *nodes;        /* The trunk's `order` nodes. */
    int32_t *supernode_at; /* Of each of them, within the trunk. */
    double *block;         /* order × order */
    double reached;        /* Trunk nodes that a unit vector reaches, on average. */
};

/* The trunk is the supernodes with at least `height` rows below them, and those that depend on
 * them. `both` has room for all supernodes. */
static dif_status split(dif_ctx *ctx, const dif_factor *factor, int32_t height, dif_supernode *both,
                        dif_inverse *inverse) {
    DIF_SCRATCH(scratch);
    bool *in_trunk = dif_take_zeroed(ctx, &scratch, factor->count, sizeof *in_trunk);
    int32_t *reached = dif_take(ctx, &scratch, factor->count, sizeof *reached);
    DIF_TRY(scratch.status);
    size_t trunk_count = 0;
    for (size_t s = 0; s < factor->count; s++) {
        dif_supernode own = factor->supernodes[s];
        in_trunk[s] |= own.below >= height;
        if (in_trunk[s] && own.below > 0)
            in_trunk[factor->supernode_of_node[own.nodes[own.width]]] = true;
        trunk_count += in_trunk[s];
    }
    for (size_t s = factor->count; s-- > 0;) {
        dif_supernode own = factor->supernodes[s];
        int32_t parent = own.below > 0 ? factor->supernode_of_node[own.nodes[own.width]] : -1;
        reached[s] = in_trunk[s] ? 1 : parent < 0 || in_trunk[parent] ? own.below : reached[parent];
        inverse->reached += (double)reached[s] * own.width;
    }
    inverse->trunk.supernodes = both;
    inverse->rest.supernodes = both + trunk_count;
    for (size_t s = 0; s < factor->count; s++) {
        dif_supernode own = factor->supernodes[s];
        factor_part *part = in_trunk[s] ? &inverse->trunk : &inverse->rest;
        part->supernodes[part->count++] = own;
        part->size.nodes += own.width;
        part->size.entries += (double)own.width * (own.width + own.below);
    }
    inverse->order = (size_t)inverse->trunk.size.nodes;
    inverse->reached /= inverse->trunk.size.nodes + inverse->rest.size.nodes;
    return DIF_OK;
}

static size_t all_nodes(const dif_inverse *inverse) {
    return inverse->order + (size_t)inverse->rest.size.nodes;
}

/* Solves for one panel of the block's columns, from the diagonal down. Symmetry gives the rest. */
static dif_status invert_columns(dif_ctx *ctx, dif_worker *worker, void *job, size_t item) {
    const dif_inverse *inverse = job;
    size_t order = inverse->order;
    size_t first = item * DIF_LANES;
    size_t count = DIF_MIN(order - first, (size_t)DIF_LANES);
    if (!worker->state)
        worker->state =
            dif_take(ctx, &worker->pool, all_nodes(inverse), DIF_LANES * sizeof(double));
    DIF_TRY(worker->pool.status);
    double (*x)[DIF_LANES] = worker->state;
    for (size_t i = 0; i < order; i++) memset(x[inverse->nodes[i]], 0, sizeof *x);
    for (size_t l = 0; l < count; l++) x[inverse->nodes[first + l]][l] = 1;
    size_t skipped = (size_t)inverse->supernode_at[first];
    dif_factor rest = {.count = inverse->trunk.count - skipped,
                       .supernodes = inverse->trunk.supernodes + skipped};
    DIF_TRY(dif_factor_solve(ctx, &rest, (dif_panel){*x, all_nodes(inverse), DIF_LANES}));
    for (size_t i = first; i < order; i++)
        for (size_t l = 0; l < count; l++)
            inverse->block[i * order + first + l] = inverse->block[(first + l) * order + i] =
                x[inverse->nodes[i]][l];
    return DIF_OK;
}

static dif_work inversion_work(const dif_inverse *inverse) {
    return (double)dif_chunks(inverse->order, DIF_LANES) *
           dif_cost_substitution(inverse->trunk.size, DIF_LANES) / 2;
}

static dif_status invert(dif_ctx *ctx, dif_inverse *inverse) {
    size_t order = inverse->order;
    inverse->nodes = dif_take(ctx, &inverse->pool, order, sizeof(int32_t));
    inverse->supernode_at = dif_take(ctx, &inverse->pool, order, sizeof(int32_t));
    inverse->block = dif_take(ctx, &inverse->pool, order, order * sizeof(double));
    DIF_TRY(inverse->pool.status);
    for (size_t s = 0, i = 0; s < inverse->trunk.count; s++) {
        for (int32_t c = 0; c < inverse->trunk.supernodes[s].width; c++, i++) {
            inverse->nodes[i] = inverse->trunk.supernodes[s].nodes[c];
            inverse->supernode_at[i] = (int32_t)s;
        }
    }
    int threads =
        dif_threads_within_budget(ctx, (double)all_nodes(inverse) * DIF_LANES * sizeof(double));
    return dif_parallel_on(ctx, threads, dif_chunks(order, DIF_LANES), inversion_work(inverse),
                           invert_columns, inverse);
}

/* For a panel of unit vectors. */
static dif_work solve_work(const dif_inverse *inverse) {
    return dif_cost_substitution(inverse->rest.size, DIF_LANES) +
           dif_cost_streamed(DIF_LANES * (2 + inverse->reached) * (double)inverse->order);
}

/* Tries ever larger trunks. Gives 0 if none would be 1.5 times faster than the plain factor. */
static dif_status choose_height(dif_ctx *ctx, const dif_factor *factor, double panels,
                                dif_supernode *room, int32_t *best) {
    int32_t height = 0;
    dif_factor_size whole = {0, (double)factor->entries, 0};
    for (size_t s = 0; s < factor->count; s++) {
        height = DIF_MAX(height, factor->supernodes[s].below);
        whole.nodes += factor->supernodes[s].width;
    }
    dif_work least = panels * dif_cost_substitution(whole, DIF_LANES) / 1.5;
    for (*best = 0; (height /= 2) > 0;) {
        dif_inverse trial = {0};
        DIF_TRY(split(ctx, factor, height, room, &trial));
        double entries = (double)trial.order * (double)trial.order;
        if (entries > LARGEST_BLOCK * whole.entries ||
            !dif_affordable(ctx, 2 * (entries + 4 * DIF_LANES * whole.nodes) * sizeof(double)))
            break;
        dif_work work = inversion_work(&trial) + panels * solve_work(&trial);
        if (work < least) *best = height;
        least = DIF_MIN(least, work);
    }
    return DIF_OK;
}

dif_status dif_inverse_new(dif_ctx *ctx, dif_pool *pool, const dif_factor *factor, size_t count,
                           dif_inverse **out) {
    int32_t height = 0;
    *out = NULL;
    if (!dif_affordable(ctx, 4 * (double)factor->count * sizeof(dif_supernode))) return DIF_OK;
    DIF_NEW(ctx, dif_inverse, inverse);
    dif_supernode *both = dif_take(ctx, &inverse->pool, factor->count, sizeof *both);
    DIF_TRY(inverse->pool.status);
    DIF_TRY(choose_height(ctx, factor, (double)dif_chunks(count, DIF_LANES), both, &height));
    if (height == 0) return DIF_OK;
    DIF_TRY(split(ctx, factor, height, both, inverse));
    DIF_TRY(invert(ctx, inverse));
    *out = dif_adopt(pool, &inverse);
    return DIF_OK;
}

static bool is_zero(const dif_supernode *supernode, double (*x)[DIF_LANES]) {
    for (int32_t c = 0; c < supernode->width; c++) {
        int nonzero = 0;
        for (int l = 0; l < DIF_LANES; l++) nonzero |= x[supernode->nodes[c]][l] != 0;
        if (nonzero) return false;
    }
    return true;
}

dif_status dif_inverse_solve(dif_ctx *ctx, const dif_inverse *inverse, dif_panel panel) {
    const dif_supernode_loops *loops = DIF_LOOPS(ctx, supernode);
    const factor_part *rest = &inverse->rest;
    double (*x)[DIF_LANES] = (double (*)[DIF_LANES])panel.values;
    size_t order = inverse->order;
    DIF_SCRATCH(scratch);
    double *sums = dif_take_zeroed(ctx, &scratch, order, DIF_LANES * sizeof *sums);
    DIF_TRY(scratch.status);
    for (size_t s = 0; s < rest->count; s++)
        if (!is_zero(&rest->supernodes[s], x)) loops->forward(&rest->supernodes[s], 1, *x);
    for (size_t i = 0; i < order; i++) {
        DIF_TRY(dif_poll_sometimes(ctx, i));
        for (size_t l = 0; l < DIF_LANES; l++)
            if (x[inverse->nodes[i]][l] != 0)
                dif_add(ctx, inverse->block + i * order, x[inverse->nodes[i]][l], sums + l * order,
                        order);
    }
    for (size_t i = 0; i < order; i++)
        for (size_t l = 0; l < DIF_LANES; l++) x[inverse->nodes[i]][l] = sums[l * order + i];
    loops->backward(rest->supernodes, rest->count, *x);
    return DIF_OK;
}
