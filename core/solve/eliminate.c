/* Elimination without subtraction, after Grassmann, Taksar and Heyman (1985). Eliminating a node
 * leaves another system of the same kind, whose weights and masses only grow:
 *
 *     weight(i, j) += N(i, k) pivot(k) N(j, k)        mass(i) += N(i, k) mass(k)
 *
 * and each pivot is a node's mass plus its remaining weights. Nothing cancels, so every entry has
 * full relative accuracy for any alpha and weights.
 *
 * The method is left-looking: a front gathers the updates of its sources, as dense matrix products,
 * and then eliminates its own columns. Threads work on different fronts, and wait only for a source
 * that is not finished yet. Sources are always added in the same order, so the factor does not
 * depend on the number of threads. */
#include "core/solve/eliminate.h"

#include "core/base/parallel.h"
#include "core/simd/operations.h"
#include "core/solve/fronts.h"

enum { SUPERNODES_PER_PANEL = DIF_LANES / DIF_SUPERNODE_WIDTH, ROWS_WORTH_A_POLL = 256 };

/* Rows and columns are numbered by step. */
typedef struct {
    const dif_system *system;
    const int32_t *node_at;
    int32_t *step_of;
    const dif_supernode *supernodes;
    dif_front_plan plan;
    double *mass, *pivot;
    atomic_size_t *is_finished; /* Of each front. */
} elimination;

/* One thread's front: the weights below the diagonal, in panels of DIF_LANES columns. */
typedef struct {
    int32_t columns, height;
    double *weights;
    int32_t *row_of_step;
    int32_t *target; /* The row of the front that each row of a source is added to. */
} workspace;

static double *panel_of(const workspace *front, int32_t column) {
    return front->weights + (size_t)(column - column % DIF_LANES) * (size_t)front->height;
}

static void load_edges(const elimination *job, workspace *front, const int32_t *steps) {
    const dif_graph *graph = job->system->graph;
    for (int32_t r = 0; r < front->height; r++) front->row_of_step[steps[r]] = r;
    dif_panel_clear((dif_panel){
        front->weights, dif_chunks((size_t)front->columns, DIF_LANES) * (size_t)front->height,
        DIF_LANES});
    for (int32_t c = 0; c < front->columns; c++) {
        int32_t node = job->node_at[steps[c]];
        double *column = panel_of(front, c) + c % DIF_LANES;
        job->mass[steps[c]] = dif_system_mass(job->system, (size_t)node);
        for (int64_t e = graph->start[node]; e < graph->start[node + 1]; e++) {
            int32_t other = job->step_of[graph->neighbor[e]];
            if (other > steps[c])
                column[(size_t)front->row_of_step[other] * DIF_LANES] =
                    job->system->alpha * dif_edge_weight(graph, e);
        }
    }
}

/* Adds what `count` finished supernodes contribute through their last `rows` rows. */
static void add_updates(const dif_ctx *ctx, const elimination *job, const workspace *front,
                        const dif_supernode *supernodes, int count, int32_t rows) {
    const int32_t *steps = supernodes->nodes + supernodes->width + supernodes->below - rows;
    const double *pivot = job->pivot + *supernodes->nodes;
    const double *mass = job->mass + *supernodes->nodes;
    int32_t *target = front->target;
    int width = (count - 1) * DIF_SUPERNODE_WIDTH + supernodes[count - 1].width;
    for (int32_t r = 0; r < rows; r++) target[r] = front->row_of_step[steps[r]];
    for (int32_t first = 0, r = 0; r < rows && target[r] < front->columns; first = r) {
        int32_t end = DIF_MIN((target[first] / DIF_LANES + 1) * DIF_LANES, front->columns);
        alignas(64) double scaled[DIF_FRONT_WIDTH][DIF_LANES]; /* pivot(k) N(j, k) */
        memset(scaled, 0, (size_t)width * sizeof *scaled);
        for (; r < rows && target[r] < end; r++) {
            double gained = 0;
            for (int s = 0, k = 0; s < count; s++) {
                const double *multiplier = dif_last_rows(&supernodes[s], rows - r);
                for (int c = 0; c < supernodes[s].width; c++, k++) {
                    scaled[k][target[r] % DIF_LANES] = multiplier[c] * pivot[k];
                    gained += multiplier[c] * mass[k];
                }
            }
            job->mass[steps[r]] += gained;
        }
        DIF_LOOPS(ctx, front)
            ->update(supernodes, count, rows - first, target + first,
                     (const double (*)[DIF_LANES])scaled, panel_of(front, target[first]));
    }
}

static double *entry_of(const dif_supernode *supernodes, int row, int column) {
    const dif_supernode *own = &supernodes[column / DIF_SUPERNODE_WIDTH];
    return own->values + (size_t)((row - (column - column % DIF_SUPERNODE_WIDTH)) * own->width +
                                  column % DIF_SUPERNODE_WIDTH);
}

/* Eliminates the columns of one panel, whose rows from the diagonal on are `weights`. The pivots
 * need only the sums of the rows below the square on the diagonal. So that square is eliminated
 * alone, and the rows below then take one product with `transform` = (I - N)⁻ᵀ diag(1 / pivot). */
static void eliminate_panel(const dif_ctx *ctx, const elimination *job,
                            const dif_supernode *supernodes, int count,
                            double (*weights)[DIF_LANES]) {
    int columns = (count - 1) * DIF_SUPERNODE_WIDTH + supernodes[count - 1].width;
    int32_t rows = supernodes[count - 1].below;
    double *mass = job->mass + *supernodes->nodes;
    double below[DIF_LANES];
    alignas(64) double transform[DIF_LANES][DIF_LANES];
    dif_panels(ctx, DIF_LANES)->totals((size_t)rows, weights[columns], NULL, below);
    memset(transform, 0, (size_t)columns * sizeof *transform);
    for (int c = 0; c < columns; c++) {
        double pivot = mass[c] + below[c];
        for (int r = c + 1; r < columns; r++) pivot += weights[r][c];
        double inverse = pivot > 0 ? 1 / pivot : 0;
        job->pivot[*supernodes->nodes + c] = pivot;
        *entry_of(supernodes, c, c) = inverse;
        transform[c][c] = 1;
        for (int r = c + 1; r < columns; r++) {
            double multiplier = *entry_of(supernodes, r, c) = weights[r][c] * inverse;
            mass[r] += multiplier * mass[c];
            below[r] += multiplier * below[c];
            for (int j = c + 1; j < r; j++) weights[r][j] += multiplier * weights[j][c];
            for (int k = 0; k <= c; k++) transform[k][r] += multiplier * transform[k][c];
        }
        for (int k = 0; k <= c; k++) transform[k][c] *= inverse;
    }
    DIF_LOOPS(ctx, front)
        ->store(supernodes, count, rows, (const double (*)[DIF_LANES])transform, weights[columns]);
}

static dif_status eliminate_front(dif_ctx *ctx, const elimination *job, workspace *front,
                                  int32_t number) {
    const dif_front_plan *plan = &job->plan;
    const dif_supernode *supernodes = job->supernodes + plan->fronts[number].first;
    int count = plan->fronts[number].count;
    front->height = supernodes->width + supernodes->below;
    front->columns = front->height - supernodes[count - 1].below;
    load_edges(job, front, supernodes->nodes);
    for (size_t s = plan->first_source[number]; s < plan->first_source[number + 1]; s++) {
        dif_source source = plan->sources[s];
        dif_front from = plan->fronts[source.front];
        DIF_TRY(dif_wait_for(ctx, &job->is_finished[source.front], true));
        if (source.rows > ROWS_WORTH_A_POLL) DIF_TRY(dif_poll(ctx));
        add_updates(ctx, job, front, job->supernodes + from.first, from.count, source.rows);
    }
    for (int s = 0; s < count; s += SUPERNODES_PER_PANEL) {
        int32_t column = s * DIF_SUPERNODE_WIDTH;
        int own = DIF_MIN(count - s, SUPERNODES_PER_PANEL);
        eliminate_panel(ctx, job, supernodes + s, own,
                        (double (*)[DIF_LANES])panel_of(front, column) + column);
        if (s + own < count)
            add_updates(ctx, job, front, supernodes + s, own, supernodes[s + own - 1].below);
    }
    atomic_store_explicit(&job->is_finished[number], true, memory_order_release);
    return DIF_OK;
}

static dif_status run_task(dif_ctx *ctx, dif_worker *worker, void *argument, size_t task) {
    const elimination *job = argument;
    const dif_front_plan *plan = &job->plan;
    workspace *front = worker->state;
    if (!front) {
        workspace fresh = {.weights = dif_take(ctx, &worker->pool, plan->tallest * DIF_FRONT_WIDTH,
                                               sizeof(double))};
        fresh.row_of_step =
            dif_take(ctx, &worker->pool, job->system->graph->nodes, sizeof(int32_t));
        fresh.target = dif_take(ctx, &worker->pool, plan->tallest, sizeof(int32_t));
        front = worker->state = dif_take(ctx, &worker->pool, 1, sizeof *front);
        DIF_TRY(worker->pool.status);
        *front = fresh;
    }
    for (int32_t i = plan->first_of_task[task]; i < plan->first_of_task[task + 1]; i++) {
        DIF_TRY(dif_poll_sometimes(ctx, (size_t)i));
        DIF_TRY(eliminate_front(ctx, job, front, plan->order[i]));
    }
    return DIF_OK;
}

dif_status dif_eliminate(dif_ctx *ctx, const dif_system *system, const int32_t *node_at,
                         const dif_supernode *supernodes, size_t count) {
    size_t n = system->graph->nodes;
    DIF_SCRATCH(scratch);
    elimination job = {system, node_at, .supernodes = supernodes};
    DIF_TRY(dif_plan_fronts(ctx, &scratch, supernodes, count, n, &job.plan));
    job.step_of = dif_take(ctx, &scratch, n, sizeof *job.step_of);
    job.mass = dif_take(ctx, &scratch, n, sizeof *job.mass);
    job.pivot = dif_take(ctx, &scratch, n, sizeof *job.pivot);
    job.is_finished = dif_take_zeroed(ctx, &scratch, job.plan.count, sizeof *job.is_finished);
    DIF_TRY(scratch.status);
    for (size_t step = 0; step < n; step++) job.step_of[node_at[step]] = (int32_t)step;
    size_t bytes = n * sizeof(int32_t) + job.plan.tallest * (DIF_FRONT_WIDTH + 1) * sizeof(double);
    return dif_parallel_on(ctx, dif_threads_within_budget(ctx, (double)bytes), job.plan.tasks,
                           dif_without_progress(job.plan.work), run_task, &job);
}
