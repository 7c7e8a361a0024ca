#include "core/solve/fronts.h"

enum { NONE = -1, BRANCHES_PER_THREAD = 16 };

typedef struct {
    dif_front_plan *plan;
    const dif_supernode *supernodes;
    int32_t *front_of_step;
} planning;

static void group_supernodes(const planning *job, size_t count) {
    dif_front_plan *plan = job->plan;
    for (size_t s = 0; s < count; s++) {
        const dif_supernode *supernode = &job->supernodes[s];
        bool shares_rows = s > 0 && supernode[-1].below > 0 &&
                           supernode->nodes == supernode[-1].nodes + DIF_SUPERNODE_WIDTH &&
                           supernode[-1].width == DIF_SUPERNODE_WIDTH;
        if (!shares_rows ||
            plan->fronts[plan->count - 1].count == DIF_FRONT_WIDTH / DIF_SUPERNODE_WIDTH)
            plan->fronts[plan->count++] = (dif_front){(int32_t)s, 0};
        plan->fronts[plan->count - 1].count++;
        plan->tallest = DIF_MAX(plan->tallest, (size_t)(supernode->width + supernode->below));
        for (int32_t c = 0; c < supernode->width; c++)
            job->front_of_step[supernode->nodes[c]] = (int32_t)plan->count - 1;
    }
}

static const dif_supernode *last_supernode(const planning *job, size_t front) {
    return &job->supernodes[job->plan->fronts[front].first + job->plan->fronts[front].count - 1];
}

/* Advances next[target] for each source, and writes the source there if `out` is set. */
static dif_status list_sources(dif_ctx *ctx, const planning *job, size_t *next, dif_source *out) {
    for (size_t f = 0; f < job->plan->count; f++) {
        const dif_supernode *last = last_supernode(job, f);
        int32_t previous = NONE;
        DIF_TRY(dif_poll_sometimes(ctx, f));
        for (int32_t r = 0; r < last->below; r++) {
            int32_t target = job->front_of_step[last->nodes[last->width + r]];
            if (target == previous) continue;
            if (out) out[next[target]] = (dif_source){(int32_t)f, last->below - r};
            next[target]++;
            previous = target;
        }
    }
    return DIF_OK;
}

static int32_t parent_of(const planning *job, size_t front) {
    const dif_supernode *last = last_supernode(job, front);
    return last->below > 0 ? job->front_of_step[last->nodes[last->width]] : NONE;
}

static dif_work work_of(const planning *job, size_t front) {
    const dif_supernode *head = &job->supernodes[job->plan->fronts[front].first];
    double height = head->width + head->below;
    double columns = height - last_supernode(job, front)->below;
    return dif_cost_factor((dif_factor_size){columns, columns * height, columns * height * height});
}

/* A front is in the trunk if its subtree has more work than a branch should. */
static void cut_tasks(const planning *job, int threads, dif_work *subtree) {
    dif_front_plan *plan = job->plan;
    for (size_t f = 0; f < plan->count; f++) {
        subtree[f] += work_of(job, f);
        *(parent_of(job, f) == NONE ? &plan->work : &subtree[parent_of(job, f)]) += subtree[f];
    }
    dif_work branch = plan->work / (BRANCHES_PER_THREAD * threads);
    dif_work in_task = 0;
    int32_t listed = plan->first_of_task[0] = 0;
    for (int in_trunk = false; in_trunk <= true; in_trunk++) {
        for (size_t f = 0; f < plan->count; f++) {
            if ((subtree[f] > branch) != in_trunk) continue;
            plan->order[listed++] = (int32_t)f;
            in_task += work_of(job, f);
            bool may_cut = parent_of(job, f) == NONE || subtree[parent_of(job, f)] > branch;
            if ((size_t)listed < plan->count && !(may_cut && in_task > DIF_WORK_FOR_A_THREAD))
                continue;
            plan->first_of_task[++plan->tasks] = listed;
            in_task = 0;
        }
    }
}

dif_status dif_plan_fronts(dif_ctx *ctx, dif_pool *pool, const dif_supernode *supernodes,
                           size_t count, size_t steps, dif_front_plan *plan) {
    DIF_SCRATCH(scratch);
    planning job = {plan, supernodes, dif_take(ctx, &scratch, steps, sizeof(int32_t))};
    dif_work *subtree = dif_take_zeroed(ctx, &scratch, count, sizeof *subtree);
    DIF_TRY(scratch.status);
    *plan = (dif_front_plan){.fronts = dif_take(ctx, pool, count, sizeof(dif_front))};
    size_t *first = plan->first_source = dif_take_zeroed(ctx, pool, count + 2, sizeof *first);
    plan->order = dif_take(ctx, pool, count, sizeof(int32_t));
    plan->first_of_task = dif_take(ctx, pool, count + 1, sizeof(int32_t));
    DIF_TRY(pool->status);
    group_supernodes(&job, count);
    cut_tasks(&job, ctx->threads, subtree);

    /* A counting sort. The counts start two places on, so that filling leaves each front's start.
     */
    DIF_TRY(list_sources(ctx, &job, first + 2, NULL));
    for (size_t f = 0; f < plan->count; f++) first[f + 2] += first[f + 1];
    DIF_TRY(dif_reserve(ctx, pool, &plan->sources, first[plan->count + 1]));
    return list_sources(ctx, &job, first + 1, plan->sources);
}
