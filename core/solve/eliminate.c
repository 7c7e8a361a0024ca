/* Elimination without subtraction, after Grassmann, Taksar and Heyman (1985). Eliminating a node
 * leaves another system of the same kind, whose weights and masses only grow:
 *
 *     weight(i, j) += N(i, k) pivot(k) N(j, k)        mass(i) += N(i, k) mass(k)
 *
 * and each pivot is a node's mass plus its remaining weights. Nothing cancels, so every entry has
 * full relative accuracy for any alpha and weights. The code is left-looking: a front of up to
 * DIF_LANES columns gathers the updates of earlier strips as one panel.
 *
 * Threads take a branch of the elimination tree each, and the trunk above the branches comes last.
 * The branches do not depend on the number of threads, so neither does the factor. */
#include "core/base/parallel.h"
#include "core/simd/kernels.h"
#include "core/solve/factor.h"

enum { NONE = -1, HELD_BACK = -2, BRANCHES = 8, MOST_RUNS = 4 * BRANCHES + 1 };
static const double SECONDS_WORTH_BRANCHES = 2e-3;

typedef struct {
    const dif_system *system;
    dif_factor *factor;
    double *mass, *pivot;
    /* Each finished strip waits in the list of the strip that owns its next unused row. */
    int32_t *first_waiting, *next_waiting, *rows_used;
    size_t tallest;
    bool *in_trunk; /* Of each strip. */
    /* Runs of strips that, without those of the trunk, are whole branches. */
    size_t runs, run_end[MOST_RUNS];

    /* The rest is each thread's own. */
    bool on_trunk;
    int32_t *front_row; /* Of each node in the current front, else NONE. */
    int32_t *rows;      /* Where one source's rows fall in the front. */
    double *front;
} elimination;

static void wait_for_next_row(elimination *state, int32_t source, int32_t rows_used) {
    const dif_strip *strip = &state->factor->strips[source];
    if (rows_used == strip->width + strip->below) return;
    int32_t target = state->factor->strip_of_node[strip->nodes[rows_used]];
    state->rows_used[source] = rows_used;
    state->next_waiting[source] = HELD_BACK; /* Branches share the trunk's lists. */
    if (state->in_trunk[target] && !state->on_trunk) return;
    state->next_waiting[source] = state->first_waiting[target];
    state->first_waiting[target] = source;
}

static void add_update(const dif_ctx *ctx, elimination *state, int32_t source, int columns) {
    const dif_strip *strip = &state->factor->strips[source];
    int32_t used = state->rows_used[source];
    int32_t count = strip->width + strip->below - used;
    const double *values = strip->values + (size_t)used * (size_t)strip->width;
    double scaled[DIF_STRIP_WIDTH][DIF_LANES];
    memset(scaled, 0, (size_t)strip->width * sizeof *scaled);
    for (int32_t r = 0; r < count; r++) state->rows[r] = state->front_row[strip->nodes[used + r]];
    int32_t inside = 0;
    for (; inside < count && state->rows[inside] < columns; inside++) {
        for (int c = 0; c < strip->width; c++) {
            double multiplier = values[inside * strip->width + c];
            scaled[c][state->rows[inside]] = multiplier * state->pivot[strip->nodes[c]];
            state->mass[strip->nodes[used + inside]] += multiplier * state->mass[strip->nodes[c]];
        }
    }
    ctx->kernels->strips[DIF_PANEL]->spread(values, strip->width, *scaled, state->rows, count,
                                            state->front);
    wait_for_next_row(state, source, used + inside);
}

static void eliminate_column(const dif_ctx *ctx, elimination *state, const dif_strip *head,
                             int column, int columns) {
    int32_t height = head->width + head->below;
    int32_t node = head->nodes[column];
    const double *weight = state->front + column;
    double pivot = state->mass[node];
    for (int32_t r = column + 1; r < height; r++) pivot += weight[(size_t)r * DIF_LANES];
    double inverse = pivot > 0 ? 1 / pivot : 0;
    state->pivot[node] = pivot;

    const dif_strip *strip = head + column / DIF_STRIP_WIDTH;
    int32_t skipped = column - column % DIF_STRIP_WIDTH;
    double *out = strip->values + column % DIF_STRIP_WIDTH;
    out[(size_t)(column - skipped) * (size_t)strip->width] = inverse;
    /* The multipliers go to the strip, and again, contiguously, behind the front. */
    double *multiplier = state->front + (size_t)height * DIF_LANES;
    for (int32_t r = column + 1; r < height; r++) {
        multiplier[r] = weight[(size_t)r * DIF_LANES] * inverse;
        out[(size_t)(r - skipped) * (size_t)strip->width] = multiplier[r];
    }
    if (column + 1 == columns) return;
    double later[DIF_LANES] = {0};
    for (int c = column + 1; c < columns; c++) {
        later[c] = weight[(size_t)c * DIF_LANES];
        state->mass[head->nodes[c]] += multiplier[c] * state->mass[node];
    }
    ctx->kernels->strips[DIF_PANEL]->spread(multiplier + column + 1, 1, later,
                                            state->rows + column + 1, height - column - 1,
                                            state->front);
}

/* Eliminates strips `first` to `end` - 1, which belong to one supernode. */
static void eliminate_front(const dif_ctx *ctx, elimination *state, int32_t first, int32_t end) {
    const dif_graph *graph = state->system->graph;
    const dif_strip *head = &state->factor->strips[first];
    int32_t height = head->width + head->below;
    int columns = height - state->factor->strips[end - 1].below;
    for (int32_t r = 0; r < height; r++) state->front_row[head->nodes[r]] = r;
    dif_panel_clear((dif_panel){state->front, (size_t)height, DIF_LANES});
    for (int c = 0; c < columns; c++) {
        for (int64_t e = graph->start[head->nodes[c]]; e < graph->start[head->nodes[c] + 1]; e++) {
            int32_t row = state->front_row[graph->neighbor[e]];
            if (row > c)
                state->front[(size_t)row * DIF_LANES + c] =
                    state->system->alpha * dif_edge_weight(graph, e);
        }
    }
    for (int32_t target = first; target < end; target++) {
        for (int32_t source = state->first_waiting[target]; source != NONE;) {
            int32_t next = state->next_waiting[source];
            add_update(ctx, state, source, columns);
            source = next;
        }
    }
    for (int32_t r = 0; r < height; r++) state->rows[r] = r;
    for (int c = 0; c < columns; c++) eliminate_column(ctx, state, head, c, columns);
    for (int32_t r = 0; r < height; r++) state->front_row[head->nodes[r]] = NONE;
    for (int32_t s = first; s < end; s++)
        wait_for_next_row(state, s, columns - (s - first) * DIF_STRIP_WIDTH);
}

static dif_status take_front(dif_ctx *ctx, dif_pool *pool, elimination *state) {
    size_t n = state->system->graph->nodes;
    state->front_row = dif_take(ctx, pool, n, sizeof(int32_t));
    state->rows = dif_take(ctx, pool, state->tallest, sizeof(int32_t));
    state->front = dif_take(ctx, pool, state->tallest * (DIF_LANES + 1), sizeof(double));
    DIF_TRY(pool->status);
    memset(state->front_row, NONE, n * sizeof(int32_t));
    return DIF_OK;
}

/* Eliminates those of the strips that are in the trunk, or those that are not. */
static dif_status eliminate_strips(dif_ctx *ctx, elimination *state, size_t first, size_t end) {
    for (size_t fronts = 0; first < end; first++) {
        if (state->in_trunk[first] != state->on_trunk) continue;
        const dif_strip *strip = &state->factor->strips[first];
        bool paired = first + 1 < end && strip->width == DIF_STRIP_WIDTH && strip->below > 0 &&
                      strip[1].nodes == strip->nodes + DIF_STRIP_WIDTH &&
                      state->in_trunk[first + 1] == state->on_trunk;
        DIF_TRY(strip->below > 64 ? dif_poll(ctx) : dif_poll_sometimes(ctx, fronts++));
        eliminate_front(ctx, state, (int32_t)first, (int32_t)first + 1 + paired);
        first += paired;
    }
    return DIF_OK;
}

static dif_status eliminate_run(dif_ctx *ctx, dif_worker *worker, void *job, size_t run) {
    elimination *own = worker->state;
    if (!own) {
        own = worker->state = dif_take(ctx, &worker->pool, 1, sizeof *own);
        DIF_TRY(worker->pool.status);
        *own = *(const elimination *)job;
        DIF_TRY(take_front(ctx, &worker->pool, own));
    }
    return eliminate_strips(ctx, own, run > 0 ? own->run_end[run - 1] : 0, own->run_end[run]);
}

static double strip_seconds(const dif_strip *strip) {
    double height = strip->width + strip->below;
    return dif_factor_seconds(&(dif_ordering){.nodes = (size_t)strip->width,
                                              .entries = strip->width * height,
                                              .flops = strip->width * height * height});
}

/* The strip that the first row below belongs to, or 0, which is no strip's parent. */
static size_t parent_of(const dif_factor *factor, size_t s) {
    const dif_strip *strip = &factor->strips[s];
    return strip->below > 0 ? (size_t)factor->strip_of_node[strip->nodes[strip->width]] : 0;
}

/* The trunk is the strips whose subtrees hold a large share of the work. `subtree` is scratch. */
static void find_branches(elimination *state, double seconds, double *subtree) {
    const dif_factor *factor = state->factor;
    memset(subtree, 0, factor->count * sizeof *subtree);
    for (size_t s = 0; s < factor->count; s++) {
        subtree[s] += strip_seconds(&factor->strips[s]);
        state->in_trunk[s] = subtree[s] > seconds / BRANCHES;
        if (parent_of(factor, s)) subtree[parent_of(factor, s)] += subtree[s];
    }
    double in_run = 0;
    for (size_t s = 0, open_until = 0; s < factor->count; s++) {
        if (state->in_trunk[s]) continue;
        size_t parent = parent_of(factor, s);
        in_run += strip_seconds(&factor->strips[s]);
        if (!state->in_trunk[parent]) open_until = DIF_MAX(open_until, parent);
        if (open_until > s || in_run < seconds / (MOST_RUNS - 2)) continue;
        state->run_end[state->runs++] = s + 1;
        in_run = 0;
    }
    state->run_end[state->runs++] = factor->count;
}

dif_status dif_eliminate(dif_ctx *ctx, const dif_system *system, dif_factor *factor) {
    size_t n = system->graph->nodes;
    DIF_SCRATCH(scratch);
    elimination state = {.system = system, .factor = factor};
    state.mass = dif_take(ctx, &scratch, n, sizeof(double));
    state.pivot = dif_take(ctx, &scratch, n, sizeof(double));
    state.first_waiting = dif_take(ctx, &scratch, factor->count, sizeof(int32_t));
    state.next_waiting = dif_take(ctx, &scratch, factor->count, sizeof(int32_t));
    state.rows_used = dif_take(ctx, &scratch, factor->count, sizeof(int32_t));
    state.in_trunk = dif_take(ctx, &scratch, factor->count, sizeof(bool));
    DIF_TRY(scratch.status);
    for (size_t i = 0; i < n; i++) state.mass[i] = dif_system_mass(system, i);
    double seconds = 0;
    for (size_t s = 0; s < factor->count; s++) {
        const dif_strip *strip = &factor->strips[s];
        state.tallest = DIF_MAX(state.tallest, (size_t)(strip->width + strip->below));
        state.first_waiting[s] = state.next_waiting[s] = NONE;
        state.in_trunk[s] = true;
        seconds += strip_seconds(strip);
    }
    if (seconds > SECONDS_WORTH_BRANCHES) find_branches(&state, seconds, state.pivot);
    int threads = dif_threads_within_budget(ctx, 4 * (double)n + 140 * (double)state.tallest);
    DIF_TRY(dif_parallel_on(ctx, threads, state.runs, dif_quiet_seconds(seconds), eliminate_run,
                            &state));
    state.on_trunk = true;
    for (size_t s = 0; s < factor->count; s++)
        if (state.next_waiting[s] == HELD_BACK)
            wait_for_next_row(&state, (int32_t)s, state.rows_used[s]);
    DIF_TRY(take_front(ctx, &scratch, &state));
    return eliminate_strips(ctx, &state, 0, factor->count);
}
