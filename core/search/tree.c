/* Bounds from a tree of principal coordinates. Diffused signals are smooth, so a few principal
 * coordinates, with the length of what they leave out, bound a Euclidean distance tightly from
 * below. Coordinates come in stages of 15, and a block of 16 rows reads the next stage only while
 * one of them could still be near enough. Blocks, and groups of 16 blocks, sit under bounding
 * boxes. New rows are appended. */
#include "core/search/arrange.h"
#include "core/search/basis.h"
#include "core/search/bounds.h"

/* The tree is used if its bounds rule out all but this share of the sample. */
static constexpr double LARGEST_SURVIVING_SHARE = 0.02;

enum {
    TRIED_ROWS = 256, /* Of the sample, to find the share that survives. */
    QUICKLY_SCANNED_DIMENSIONS = 256,
    GROUPS_PER_POLL = 8 * DIF_GROUPS_AT_ONCE,
};

static double surviving_share(const dif_sample *sample, const dif_basis *basis,
                              float (*stages)[DIF_AXES], size_t rows) {
    size_t survivors = 0;
    size_t last = basis->stages * DIF_FAN - 1;
    for (size_t q = 0; q < sample->queries; q++) {
        for (size_t r = sample->queries; r < rows; r++) {
            double bound = 0;
            for (size_t a = 0; a <= last; a++)
                if (a == last || a % DIF_FAN != DIF_FAN - 1)
                    bound += (double)(stages[q][a] - stages[r][a]) * (stages[q][a] - stages[r][a]);
            survivors += bound > 0 && sqrt(bound) < 0.999 * basis->scale * sample->nearest[q];
        }
    }
    return (double)survivors / (double)(sample->queries * rows);
}

static dif_status train(dif_ctx *ctx, dif_index *index, const dif_sample *sample) {
    size_t n = sample->dimension;
    if (!dif_index_is_euclidean(index)) return DIF_OK;
    /* Boxes prune nothing where most rows are nearly as close as the nearest. */
    if (n > DIF_FAN && n <= QUICKLY_SCANNED_DIMENSIONS &&
        2 * dif_sample_crowd(sample, 2, 0) > sample->count)
        return DIF_OK;
    DIF_SCRATCH(scratch);
    size_t tried = DIF_MIN(sample->count, TRIED_ROWS);
    float (*stages)[DIF_AXES] = dif_take(ctx, &scratch, tried, sizeof *stages);
    DIF_TRY(scratch.status);
    dif_tree *tree = dif_take_zeroed(ctx, index->bounds_pool, 1, sizeof *tree);
    DIF_TRY(index->bounds_pool->status);
    DIF_TRY(dif_basis_train(ctx, index->bounds_pool, sample, &tree->basis));
    for (size_t r = 0; r < tried; r++) {
        double spread = 0;
        dif_basis_project(ctx, &tree->basis, (dif_panel){sample->values + r * n, n, 1}, 1,
                          stages + r, &spread);
    }
    /* Leave half of the budget for the work itself. */
    double stage_bytes = 2.0 * DIF_FAN * sizeof(uint16_t) * (double)index->rows->count;
    while (tree->basis.stages > 1 && !dif_affordable(ctx, stage_bytes * (double)tree->basis.stages))
        tree->basis.stages--;
    if (surviving_share(sample, &tree->basis, stages, tried) <= LARGEST_SURVIVING_SHARE)
        index->state = tree;
    return DIF_OK;
}

static dif_status reserve(dif_ctx *ctx, dif_index *index) {
    dif_tree *tree = index->state;
    dif_pool *pool = index->bounds_pool;
    size_t blocks = dif_chunks(index->rows->count, DIF_FAN);
    size_t groups = dif_chunks(blocks, DIF_FAN);
    DIF_TRY(dif_reserve(ctx, pool, &tree->row_at, index->rows->count));
    DIF_TRY(dif_reserve(ctx, pool, &tree->block_boxes, groups));
    DIF_TRY(dif_reserve(ctx, pool, &tree->group_boxes, dif_chunks(groups, DIF_FAN)));
    for (size_t stage = 0; stage < tree->basis.stages; stage++) {
        DIF_TRY(dif_reserve(ctx, pool, &tree->tiles[stage], blocks));
        if (blocks > dif_chunks(index->covered, DIF_FAN))
            memset(tree->tiles[stage][blocks - 1], 0, sizeof(dif_tile));
    }
    return DIF_OK;
}

static dif_status add(dif_ctx *ctx, dif_index *index, size_t first, int count, dif_panel diffused) {
    dif_tree *tree = index->state;
    float stages[DIF_LANES][DIF_AXES];
    double spread[DIF_LANES];
    dif_basis_project(ctx, &tree->basis, diffused, count, stages, spread);
    for (size_t place = first; place < first + (size_t)count; place++) {
        tree->row_at[place] = (int32_t)place;
        uint16_t halves[DIF_AXES];
        for (size_t a = 0; a < DIF_AXES; a++) halves[a] = dif_to_half(stages[place - first][a]);
        for (size_t stage = 0; stage < tree->basis.stages; stage++) {
            dif_tile *tile = &tree->tiles[stage][place / DIF_FAN];
            for (size_t d = 0; d < DIF_FAN; d++)
                (*tile)[d][place % DIF_FAN] = halves[stage * DIF_FAN + d];
        }
    }
    return DIF_OK;
}

static dif_status finish(dif_ctx *ctx, dif_index *index) {
    dif_tree *tree = index->state;
    size_t count = index->rows->count;
    size_t first_changed = tree->places;
    if (count - tree->arranged > DIF_GROUP + count / 16) {
        DIF_TRY(dif_tree_arrange(ctx, tree, count));
        first_changed = 0;
    }
    tree->places = count;
    dif_tree_fit_boxes(tree, first_changed);
    return DIF_OK;
}

typedef struct {
    const dif_tree *tree;
    dif_query_panel *queries;
    dif_query *query;
    const float *stages;
    double stretch, margin; /* bound ≤ stretch · distance + margin */
    /* A queue of rows that have been prefetched, and wait to be measured. */
    dif_keyed loading[DIF_LOADING];
    size_t queued, measured;
} descent;

static float squared_reach(const descent *walk) {
    double reach = walk->stretch * walk->query->limit + walk->margin;
    return reach < 1e18 ? (float)(reach * reach) : INFINITY;
}

/* Moves those within the limit to the front, and counts them. */
static size_t keep_reachable(const descent *walk, dif_placed *bounds, size_t count) {
    float reach = squared_reach(walk);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        dif_placed next = bounds[i];
        bounds[kept] = next;
        kept += next.key <= reach;
    }
    return kept;
}

/* Measures the queue's rows until at most `left` wait. */
static dif_status measure_loaded(dif_ctx *ctx, descent *walk, size_t left) {
    while (walk->queued - walk->measured > left) {
        dif_keyed next = walk->loading[walk->measured++ % DIF_LOADING];
        dif_candidate candidate = {next.key, INFINITY, next.item, false};
        if (candidate.lower > walk->query->limit) continue;
        DIF_TRY(dif_query_measure(ctx, walk->query, &candidate));
        DIF_TRY(dif_query_offer(ctx, walk->query, candidate));
    }
    return DIF_OK;
}

/* Queues the rows that are within the limit. Here a `place` is a row. */
static dif_status consider(dif_ctx *ctx, descent *walk, dif_placed *rows, size_t count) {
    dif_query *query = walk->query;
    double shrink = 1 / walk->stretch;
    size_t kept = keep_reachable(walk, rows, count);
    for (size_t i = 0; i < kept; i++)
        __builtin_prefetch(&query->index->rows->vectors[rows[i].place]);
    for (size_t i = 0; i < kept; i++) {
        double lower = (sqrtf(rows[i].key) - walk->margin) * shrink;
        if (!(lower > 0 && isfinite(lower))) lower = 0;
        dif_index_prefetch(query->index, rows[i].place);
        DIF_TRY(measure_loaded(ctx, walk, DIF_LOADING - 1));
        walk->loading[walk->queued++ % DIF_LOADING] = (dif_keyed){lower, rows[i].place};
    }
    return DIF_OK;
}

static dif_status visit(dif_ctx *ctx, descent *walk, const dif_placed *groups, size_t group_count) {
    const dif_query *query = walk->query;
    dif_placed rows[DIF_GROUPS_AT_ONCE * DIF_GROUP + 1];
    size_t survivors = DIF_LOOPS(ctx, tree)->sift(walk->tree, groups, group_count, walk->stages,
                                                  squared_reach(walk), rows);
    size_t count = 0;
    for (size_t i = 0; i < survivors; i++) {
        rows[count] = (dif_placed){rows[i].key, walk->tree->row_at[rows[i].place]};
        count += dif_query_allows(query, rows[count].place);
    }
    DIF_TRY(measure_loaded(ctx, walk, 0));
    /* Measure the rows with the lowest bounds first, to get a tight limit early. */
    size_t lacking = query->search->k - query->uppers.count;
    size_t first = lacking < count ? lacking : 0;
    if (first > 0) {
        dif_select_smallest(rows, count, first);
        DIF_TRY(consider(ctx, walk, rows, first));
        DIF_TRY(measure_loaded(ctx, walk, 0));
    }
    return consider(ctx, walk, rows + first, count - first);
}

/* Visits the groups roughly nearest first, in rounds that grow as the limit settles. */
static dif_status descend(dif_ctx *ctx, descent *walk, float *reach, dif_placed *groups) {
    size_t left = dif_chunks(walk->tree->places, DIF_GROUP);
    DIF_LOOPS(ctx, tree)->reach_boxes(walk->tree->group_boxes, dif_chunks(left, DIF_FAN),
                                      walk->stages, reach);
    for (size_t g = 0; g < left; g++) groups[g] = (dif_placed){reach[g], (int32_t)g};
    for (size_t round = 1; left > 0; round = DIF_MIN(2 * round, left)) {
        dif_select_smallest(groups, left, round);
        for (size_t first = 0; first < round; first += DIF_GROUPS_AT_ONCE) {
            size_t count =
                keep_reachable(walk, groups + first, DIF_MIN(round - first, DIF_GROUPS_AT_ONCE));
            if (first > 0 && first % GROUPS_PER_POLL == 0) DIF_TRY(dif_poll(ctx));
            DIF_TRY(visit(ctx, walk, groups + first, count));
            DIF_TRY(dif_query_narrow(ctx, walk->queries, walk->query));
        }
        groups += round;
        left = keep_reachable(walk, groups, left - round);
    }
    return measure_loaded(ctx, walk, 0);
}

static dif_status propose(dif_ctx *ctx, const dif_index *index, dif_query_panel *queries) {
    const dif_tree *tree = index->state;
    size_t room = dif_chunks(tree->places, DIF_GROUP) + DIF_FAN;
    float stages[DIF_LANES][DIF_AXES];
    double spread[DIF_LANES];
    DIF_TRY(dif_queries_unpack(ctx, queries));
    DIF_TRY(dif_reserve(ctx, queries->pool, &queries->scratch[0], room * sizeof(float)));
    DIF_TRY(dif_reserve(ctx, queries->pool, &queries->scratch[1], room * sizeof(dif_placed)));
    dif_basis_project(ctx, &tree->basis, queries->diffused, queries->count, stages, spread);
    double stretch =
        (hypot(1, DIF_TREE_FLOOR) + DIF_TREE_SLACK + DIF_RELATIVE_NOISE) * tree->basis.scale;
    for (int l = 0; l < queries->count; l++) {
        double margin = DIF_TREE_SLACK * (2 * spread[l] + 1) + stretch * queries->lane[l].noise;
        descent walk = {tree, queries, &queries->lane[l], stages[l], stretch, margin, .queued = 0};
        DIF_TRY(
            descend(ctx, &walk, (float *)queries->scratch[0], (dif_placed *)queries->scratch[1]));
    }
    return DIF_OK;
}

static dif_status serialize(dif_ctx *ctx, dif_index *index, dif_archive *archive) {
    dif_pool *pool = index->bounds_pool;
    size_t count = index->rows->count;
    if (archive->loading) index->state = dif_take_zeroed(ctx, pool, 1, sizeof(dif_tree));
    DIF_TRY(pool->status);
    dif_tree *tree = index->state;
    dif_basis *basis = &tree->basis;
    DIF_TRY(archive->move(ctx, archive, basis, offsetof(dif_basis, mean)));
    DIF_TRY(archive->move(ctx, archive, &tree->arranged, sizeof tree->arranged));
    if (basis->dimension > index->rows->dimension || basis->stages - 1 >= DIF_STAGES ||
        tree->arranged > count || count == 0 || !dif_index_is_euclidean(index))
        return dif_damaged_index(ctx);
    DIF_TRY(dif_reserve(ctx, pool, &basis->mean, basis->dimension));
    DIF_TRY(dif_reserve(ctx, pool, &basis->axes, basis->dimension));
    DIF_TRY(reserve(ctx, index));
    DIF_TRY(archive->move(ctx, archive, basis->mean, basis->dimension * sizeof *basis->mean));
    DIF_TRY(archive->move(ctx, archive, basis->axes, basis->dimension * sizeof *basis->axes));
    DIF_TRY(archive->move(ctx, archive, tree->row_at, count * sizeof *tree->row_at));
    for (size_t stage = 0; stage < basis->stages; stage++)
        DIF_TRY(archive->move(ctx, archive, tree->tiles[stage],
                              dif_chunks(count, DIF_FAN) * sizeof(dif_tile)));
    if (!archive->loading) return DIF_OK;

    DIF_SCRATCH(scratch);
    bool *seen = dif_take_zeroed(ctx, &scratch, count, sizeof *seen);
    DIF_TRY(scratch.status);
    for (size_t place = 0; place < count; place++) {
        size_t row = (size_t)tree->row_at[place];
        if (row >= count || seen[row]) return dif_damaged_index(ctx);
        seen[row] = true;
    }
    tree->places = count;
    dif_tree_fit_boxes(tree, 0);
    return DIF_OK;
}

static const int32_t *rows_in_order(const dif_index *index) {
    return ((const dif_tree *)index->state)->row_at;
}

const dif_bounds dif_tree_bounds = {"tree", train,   reserve,   add,
                                    finish, propose, serialize, rows_in_order};
