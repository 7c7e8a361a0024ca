#include "core/search/arrange.h"

#include "core/base/digest.h"
#include "core/base/parallel.h"

#include <math.h>

enum { SAMPLED_POINTS = 64, MOST_BRANCHES = 64 };
static constexpr float EMPTY = 1e17F;

typedef float point[DIF_FAN];

typedef struct {
    size_t first, count;
} branch;

typedef struct {
    point *points;
    dif_placed *entries;
    branch branches[MOST_BRANCHES];
} arrangement;

static int widest_axis(const arrangement *work, branch part) {
    size_t step = DIF_MAX(part.count / SAMPLED_POINTS, 1);
    const float *origin = work->points[work->entries[part.first].place];
    point sum = {0};
    point squares = {0};
    float seen = 0;
    for (size_t i = part.first; i < part.first + part.count; i += step) {
        const float *x = work->points[work->entries[i].place];
        for (int d = 0; d < DIF_FAN; d++) {
            sum[d] += x[d] - origin[d];
            squares[d] += (x[d] - origin[d]) * (x[d] - origin[d]);
        }
        seen++;
    }
    int widest = 0;
    for (int d = 0; d < DIF_FAN; d++) {
        squares[d] -= sum[d] * sum[d] / seen;
        if (squares[d] > squares[widest]) widest = d;
    }
    return widest;
}

/* Moves the entries with a key below `pivot` (or equal, if asked) to the front. Testing each
 * first is quicker only where few will move. */
static inline size_t partition(dif_placed *entries, size_t count, float pivot, bool with_equal,
                               bool are_few) {
    size_t front = 0;
    for (size_t i = 0; i < count; i++) {
        dif_placed moved = entries[i];
        if (are_few && moved.key > pivot) continue;
        entries[i] = entries[front];
        entries[front] = moved;
        front += with_equal ? !(moved.key > pivot) : moved.key < pivot;
    }
    return front;
}

void dif_select_smallest(dif_placed *entries, size_t count, size_t wanted) {
    while (wanted > 0 && wanted < count) {
        /* The pivot is the least of some sampled keys: the fewer are wanted, the more are sampled.
         */
        size_t step = DIF_MIN(DIF_MAX(2 * wanted, count / 16), count);
        float pivot = INFINITY;
        for (size_t i = (size_t)((double)step * (1 + dif_noise(count + wanted)) / 2); i < count;
             i += step)
            pivot = DIF_MIN(pivot, entries[i].key);
        size_t front = 8 * step < count ? partition(entries, count, pivot, false, true)
                                        : partition(entries, count, pivot, false, false);
        if (front == 0) {
            front = partition(entries, count, pivot, true, false);
            if (front >= wanted) return;
        }
        if (front >= wanted) {
            count = front;
        } else {
            entries += front;
            count -= front;
            wanted -= front;
        }
    }
}

/* Cuts at a boundary of groups, or inside one group, of blocks. Returns the second part. */
static branch split(const arrangement *work, branch *part) {
    size_t unit = part->count > DIF_GROUP ? DIF_GROUP : DIF_FAN;
    size_t front = dif_chunks(part->count, unit) / 2 * unit;
    int axis = widest_axis(work, *part);
    dif_placed *entries = work->entries + part->first;
    for (size_t i = 0; i < part->count; i++) entries[i].key = work->points[entries[i].place][axis];
    dif_select_smallest(entries, part->count, front);
    branch back = {part->first + front, part->count - front};
    part->count = front;
    return back;
}

static dif_status sort_branch(dif_ctx *ctx, dif_worker *, void *job, size_t item) {
    const arrangement *work = job;
    branch stack[64] = {work->branches[item]};
    for (size_t depth = 1; depth > 0;) {
        branch *part = &stack[depth - 1];
        if (part->count > DIF_GROUP) DIF_TRY(dif_poll(ctx));
        if (part->count > DIF_FAN) {
            stack[depth++] = split(work, part);
        } else {
            depth--;
        }
    }
    return DIF_OK;
}

/* Puts one stage in the order of the entries. `rows` has room for a copy of it. */
static void permute(dif_tile *tiles, size_t places, const dif_placed *entries,
                    uint16_t (*rows)[DIF_FAN]) {
    for (size_t i = 0; i < places; i++)
#pragma GCC unroll 16
        for (int d = 0; d < DIF_FAN; d++) rows[i][d] = tiles[i / DIF_FAN][d][i % DIF_FAN];
    for (size_t i = 0; i < places; i++)
#pragma GCC unroll 16
        for (int d = 0; d < DIF_FAN; d++)
            tiles[i / DIF_FAN][d][i % DIF_FAN] = rows[entries[i].place][d];
}

dif_status dif_tree_arrange(dif_ctx *ctx, dif_tree *tree, size_t places) {
    DIF_SCRATCH(scratch);
    arrangement work = {.branches = {{0, places}}};
    work.points = dif_take(ctx, &scratch, places, sizeof *work.points);
    work.entries = dif_take(ctx, &scratch, places, sizeof *work.entries);
    DIF_TRY(scratch.status);
    for (size_t i = 0; i < places; i++) {
        work.entries[i].place = (int32_t)i;
        for (int d = 0; d < DIF_FAN; d++)
            work.points[i][d] = dif_from_half(tree->tiles[0][i / DIF_FAN][d][i % DIF_FAN]);
    }
    size_t branches = 1;
    for (; branches < (size_t)ctx->threads && 2 * branches <= MOST_BRANCHES &&
           places > branches * 4 * DIF_GROUP;
         branches *= 2)
        for (size_t b = 0; b < branches; b++)
            work.branches[branches + b] = split(&work, &work.branches[b]);
    DIF_TRY(dif_parallel(ctx, branches, dif_cost_sort((double)places), sort_branch, &work));

    for (size_t stage = 0; stage < tree->basis.stages; stage++)
        permute(tree->tiles[stage], places, work.entries, (void *)work.points);
    for (size_t i = 0; i < places; i++) work.entries[i].place = tree->row_at[work.entries[i].place];
    for (size_t i = 0; i < places; i++) tree->row_at[i] = work.entries[i].place;
    tree->arranged = places;
    return DIF_OK;
}

/* Sets box `number` to enclose the first `count` columns of the two. */
static void fit(dif_boxes *boxes, size_t number, float low[][DIF_FAN], float high[][DIF_FAN],
                size_t count) {
    dif_boxes *box = &boxes[number / DIF_FAN];
    for (int d = 0; d < DIF_FAN; d++) {
        float least = low[d][0];
        float most = high[d][0];
        for (size_t i = 1; i < count; i++) {
            least = DIF_MIN(least, low[d][i]);
            most = DIF_MAX(most, high[d][i]);
        }
        for (size_t i = 1; number % DIF_FAN == 0 && i < DIF_FAN; i++) {
            box->low[d][i] = EMPTY;
            box->high[d][i] = -EMPTY;
        }
        box->low[d][number % DIF_FAN] = least;
        box->high[d][number % DIF_FAN] = most;
    }
}

void dif_tree_fit_boxes(dif_tree *tree, size_t first) {
    size_t blocks = dif_chunks(tree->places, DIF_FAN);
    for (size_t b = first / DIF_FAN; b < blocks; b++) {
        float values[DIF_FAN][DIF_FAN];
        for (int d = 0; d < DIF_FAN; d++)
            for (int i = 0; i < DIF_FAN; i++) values[d][i] = dif_from_half(tree->tiles[0][b][d][i]);
        fit(tree->block_boxes, b, values, values, DIF_MIN(tree->places - b * DIF_FAN, DIF_FAN));
    }
    for (size_t g = first / DIF_GROUP; g < dif_chunks(blocks, DIF_FAN); g++)
        fit(tree->group_boxes, g, tree->block_boxes[g].low, tree->block_boxes[g].high,
            DIF_MIN(blocks - g * DIF_FAN, DIF_FAN));
}
