/* A multifrontal elimination on CHOLMOD's supernodes. A front is a dense matrix of -M's entries, by
 * rows, with one more column for M's row sums. Eliminating step k is then
 *
 *     pivot = Σ_(j > k) F_kj,    F_ij += F_ik F_kj / pivot  for i, j > k,
 *
 * with j running over that column too. A front's diagonal is never read. */
#include "core/directed/lu.h"

#include "core/base/lapack.h"
#include "core/base/parallel.h"
#include "core/simd/operations.h"

enum { PANEL_STEPS = 32, ROWS_PER_TASK = 256, LEAST_BLAS_HEIGHT = 24, LEAST_VECTOR = 16 };

static dif_status list_pairs(dif_ctx *ctx, const dif_graph *graph, const int32_t *component,
                             const int32_t *node_of, size_t count, dif_edge *pairs,
                             size_t *listed) {
    DIF_SCRATCH(scratch);
    int32_t *place = dif_take(ctx, &scratch, graph->nodes, sizeof *place);
    int32_t *paired_with = dif_take_zeroed(ctx, &scratch, count, sizeof *paired_with);
    DIF_TRY(scratch.status);
    for (size_t i = 0; i < count; i++) place[node_of[i]] = (int32_t)i;
    for (int32_t i = 1; (size_t)i < count; i++) {
        int32_t node = node_of[i];
        DIF_TRY(dif_poll_sometimes(ctx, (size_t)i));
        for (int side = 0; side < 2; side++) {
            const dif_graph *lists = side ? graph->reverse : graph;
            for (int64_t e = lists->start[node]; e < lists->start[node + 1]; e++) {
                int32_t other = lists->neighbor[e];
                if (component[other] != component[node] || place[other] > i ||
                    paired_with[place[other]] == i)
                    continue;
                paired_with[place[other]] = i;
                pairs[(*listed)++] = (dif_edge){place[other], i, 1};
            }
        }
    }
    return DIF_OK;
}

dif_status dif_block_pattern_init(dif_ctx *ctx, dif_pool *pool, const dif_graph *graph,
                                  const dif_strong_components *strong, bool of_large,
                                  dif_block_pattern *out) {
    size_t count = 0;
    size_t edges = 0;
    size_t listed = 0;
    DIF_TRY(dif_reserve(ctx, pool, &out->node_of, graph->nodes));
    for (size_t node = 0; node < graph->nodes; node++) {
        size_t size = dif_strong_size(strong, (size_t)strong->component[node]);
        if (size == 1 || (size > DIF_SMALL_BLOCK) != of_large) continue;
        out->node_of[count++] = (int32_t)node;
        edges += (size_t)(graph->start[node + 1] - graph->start[node]);
    }
    DIF_SCRATCH(scratch);
    dif_edge *pairs = dif_take(ctx, &scratch, edges, sizeof *pairs);
    DIF_TRY(scratch.status);
    DIF_TRY(list_pairs(ctx, graph, strong->component, out->node_of, count, pairs, &listed));
    return dif_graph_new(ctx, pool, count, pairs, listed, &out->graph);
}

typedef struct {
    dif_lu *lu;
    const dif_directed_system *system;
    const int32_t *component;
    int32_t *step_of_node;
    int32_t *place; /* Of each step, in the present front. */

    const int32_t *rows; /* The front's steps. */
    size_t height, columns;
    double *front;
    size_t panel, panel_end; /* The steps of the front that are being eliminated together. */

    /* What is left of earlier fronts, until their parents take it. */
    double *stack;
    int32_t *stacked;
    size_t stack_used, stack_depth;
} elimination;

static double *front_row(const elimination *run, size_t row) {
    return run->front + row * (run->height + 1);
}

static void add_own_entries(const elimination *run, size_t k) {
    const dif_directed_system *system = run->system;
    int32_t node = run->lu->structure.node_at[run->rows[k]];
    double leaving = system->lost[node];
    for (int is_incoming = 0; is_incoming < 2; is_incoming++) {
        const dif_graph *lists = is_incoming ? system->graph->reverse : system->graph;
        for (int64_t e = lists->start[node]; e < lists->start[node + 1]; e++) {
            int32_t other = lists->neighbor[e];
            if (run->component[other] != run->component[node]) {
                if (!is_incoming) leaving += dif_edge_weight(lists, e);
            } else if (run->step_of_node[other] > run->rows[k]) {
                size_t j = (size_t)run->place[run->step_of_node[other]];
                *(is_incoming ? front_row(run, j) + k : front_row(run, k) + j) +=
                    system->alpha * dif_edge_weight(lists, e);
            }
        }
    }
    front_row(run, k)[run->height] += system->mass[node] + system->alpha * leaving;
}

/* The steps below a supernode's own. */
static const int32_t *remaining_rows(const dif_structure *structure, size_t supernode,
                                     size_t *count) {
    int32_t first = structure->first_row[supernode] + structure->first_column[supernode + 1] -
                    structure->first_column[supernode];
    *count = (size_t)(structure->first_row[supernode + 1] - first);
    return structure->rows + first;
}

/* Supernodes come in postorder, so the front's children are on top of the stack. */
static void add_children(elimination *run) {
    for (; run->stack_depth > 0; run->stack_depth--) {
        size_t count = 0;
        const int32_t *rows =
            remaining_rows(&run->lu->structure, (size_t)run->stacked[run->stack_depth - 1], &count);
        if (rows[0] > run->rows[run->columns - 1]) return;
        run->stack_used -= count * (count + 1);
        const double *value = run->stack + run->stack_used;
        for (size_t i = 0; i < count; i++) {
            double *row = front_row(run, (size_t)run->place[rows[i]]);
            for (size_t j = 0; j < count; j++) row[run->place[rows[j]]] += *value++;
            row[run->height] += *value++;
        }
    }
}

/* Updates a row, up to column `end`, by the panel's steps before `stop`. */
static void update_row(const dif_ctx *ctx, const elimination *run, size_t i, size_t stop,
                       size_t end) {
    double *row = front_row(run, i);
    for (size_t k = run->panel; k < stop; k++) {
        const double *upper = front_row(run, k);
        double factor = row[k];
        if (factor == 0) continue;
        if (end - k > LEAST_VECTOR) {
            dif_add(ctx, upper + k + 1, factor, row + k + 1, end - k - 1);
        } else {
            for (size_t j = k + 1; j < end; j++) row[j] += factor * upper[j];
        }
    }
}

static dif_status update_rows_below(dif_ctx *ctx, void *job, size_t first, size_t end) {
    const elimination *run = job;
    const double one = 1;
    int stride = (int)run->height + 1;
    int width = stride - (int)run->panel_end;
    int count = (int)(end - first);
    int steps = (int)(run->panel_end - run->panel);
    double *rows = front_row(run, run->panel_end + first);
    for (size_t i = first; i < end; i++)
        update_row(ctx, run, run->panel_end + i, run->panel_end, run->panel_end);
    DIF_USE_BLAS(ctx, ROWS_PER_TASK);
    dgemm_("N", "N", &width, &count, &steps, &one, front_row(run, run->panel) + run->panel_end,
           &stride, rows + run->panel, &stride, &one, rows + run->panel_end, &stride, 1, 1);
    return DIF_OK;
}

static dif_status eliminate_panel(dif_ctx *ctx, elimination *run) {
    size_t stride = run->height + 1;
    size_t below = run->height - run->panel_end;
    for (size_t k = run->panel; k < run->panel_end; k++) {
        double *row = front_row(run, k);
        double pivot = 0;
        update_row(ctx, run, k, k, stride);
        for (size_t j = k + 1; j < stride; j++) pivot += row[j];
        double inverse = run->lu->inverse_pivot[run->rows[k]] = 1 / pivot;
        for (size_t j = k + 1; j < stride; j++) row[j] *= inverse;
    }
    if (below >= LEAST_BLAS_HEIGHT) {
        DIF_TRY(dif_poll(ctx));
        return dif_parallel_ranges(ctx, below, ROWS_PER_TASK,
                                   dif_cost_flops(2.0 * PANEL_STEPS * (double)(below * below)),
                                   update_rows_below, run);
    }
    for (size_t i = run->panel_end; i < run->height; i++)
        update_row(ctx, run, i, run->panel_end, stride);
    return DIF_OK;
}

static dif_status store_front(dif_ctx *ctx, dif_pool *scratch, elimination *run, size_t supernode) {
    dif_lu *lu = run->lu;
    size_t at = lu->first_entry[supernode];
    size_t rest = run->height - run->columns;
    for (size_t k = 0; k < run->columns; k++) {
        if (k % PANEL_STEPS == PANEL_STEPS - 1) DIF_TRY(dif_poll(ctx));
        for (size_t i = k + 1; i < run->height; i++, at++) {
            lu->upper[at] = front_row(run, k)[i];
            lu->lower[at] = front_row(run, i)[k] * lu->inverse_pivot[run->rows[k]];
        }
    }
    if (rest == 0) return DIF_OK;
    DIF_TRY(dif_reserve(ctx, scratch, &run->stack, run->stack_used + rest * (rest + 1)));
    for (size_t i = run->columns; i < run->height; i++, run->stack_used += rest + 1)
        memcpy(run->stack + run->stack_used, front_row(run, i) + run->columns,
               (rest + 1) * sizeof(double));
    run->stacked[run->stack_depth++] = (int32_t)supernode;
    return DIF_OK;
}

static dif_status eliminate_supernode(dif_ctx *ctx, dif_pool *scratch, elimination *run,
                                      size_t supernode) {
    const dif_structure *structure = &run->lu->structure;
    run->rows = structure->rows + structure->first_row[supernode];
    run->height = (size_t)(structure->first_row[supernode + 1] - structure->first_row[supernode]);
    run->columns =
        (size_t)(structure->first_column[supernode + 1] - structure->first_column[supernode]);
    for (size_t i = 0; i < run->height; i++) {
        if (i % ROWS_PER_TASK == ROWS_PER_TASK - 1) DIF_TRY(dif_poll(ctx));
        memset(front_row(run, i), 0, (run->height + 1) * sizeof(double));
        run->place[run->rows[i]] = (int32_t)i;
    }
    for (size_t k = 0; k < run->columns; k++) add_own_entries(run, k);
    add_children(run);
    for (run->panel = 0; run->panel < run->columns; run->panel = run->panel_end) {
        run->panel_end = DIF_MIN(run->panel + PANEL_STEPS, run->columns);
        DIF_TRY(eliminate_panel(ctx, run));
    }
    return store_front(ctx, scratch, run, supernode);
}

/* Lays out the factor, and finds the tallest front. */
static dif_status lay_out(dif_ctx *ctx, dif_lu *lu, const dif_strong_components *strong,
                          size_t steps, size_t *tallest) {
    const dif_structure *structure = &lu->structure;
    lu->first_entry = dif_take(ctx, &lu->pool, structure->supernodes + 1, sizeof(size_t));
    lu->first_supernode = dif_take(ctx, &lu->pool, strong->count, sizeof(int32_t));
    lu->inverse_pivot = dif_take(ctx, &lu->pool, steps, sizeof(double));
    DIF_TRY(lu->pool.status);
    lu->first_entry[0] = 0;
    for (size_t s = 0, rest = 0; s < structure->supernodes; s++) {
        size_t columns = (size_t)(structure->first_column[s + 1] - structure->first_column[s]);
        remaining_rows(structure, s, &rest);
        lu->first_entry[s + 1] = lu->entries += columns * rest + columns * (columns - 1) / 2;
        *tallest = DIF_MAX(*tallest, columns + rest);
    }
    for (size_t s = structure->supernodes; s-- > 0;)
        lu->first_supernode[strong->component[structure->node_at[structure->first_column[s]]]] =
            (int32_t)s;
    lu->lower = dif_take(ctx, &lu->pool, lu->entries, sizeof(double));
    lu->upper = dif_take(ctx, &lu->pool, lu->entries, sizeof(double));
    return lu->pool.status;
}

dif_status dif_lu_new(dif_ctx *ctx, dif_pool *pool, const dif_directed_system *system,
                      const dif_strong_components *strong, const dif_block_pattern *pattern,
                      const dif_ordering *ordering, dif_lu **out) {
    size_t steps = pattern->graph->nodes;
    size_t tallest = 0;
    DIF_NEW(ctx, dif_lu, lu);
    DIF_SCRATCH(scratch);
    elimination run = {lu, system, .component = strong->component};
    run.step_of_node = dif_take(ctx, &scratch, system->graph->nodes, sizeof(int32_t));
    run.place = dif_take(ctx, &scratch, steps, sizeof(int32_t));
    run.stacked = dif_take(ctx, &scratch, steps, sizeof(int32_t));
    DIF_TRY(scratch.status);
    DIF_TRY(dif_analyze(ctx, &lu->pool, &lu->pool, pattern->graph, ordering, &lu->structure));
    int32_t *node_at = lu->structure.node_at;
    for (size_t step = 0; step < steps; step++) {
        node_at[step] = pattern->node_of[node_at[step]];
        run.step_of_node[node_at[step]] = (int32_t)step;
    }
    DIF_TRY(lay_out(ctx, lu, strong, steps, &tallest));
    run.front = dif_take(ctx, &scratch, tallest * (tallest + 1), sizeof(double));
    DIF_TRY(scratch.status);
    for (size_t s = 0; s < lu->structure.supernodes; s++) {
        DIF_TRY(dif_poll_sometimes(ctx, s));
        DIF_TRY(eliminate_supernode(ctx, &scratch, &run, s));
    }
    *out = dif_adopt(pool, &lu);
    return DIF_OK;
}

/* A clock reading costs more than a small supernode, so this polls by the entries passed. */
static dif_status poll_after(dif_ctx *ctx, const dif_lu *lu, size_t supernode) {
    return lu->first_entry[supernode] >> 16 == lu->first_entry[supernode + 1] >> 16 ? DIF_OK
                                                                                    : dif_poll(ctx);
}

dif_status dif_lu_solve(dif_ctx *ctx, const dif_lu *lu, const dif_equations *equations,
                        dif_block block, dif_panel x, double *work) {
    const dif_lu_loops *loops = DIF_SHAPED_LOOPS(ctx, lu, dif_shape(x.width));
    const dif_structure *structure = &lu->structure;
    size_t width = (size_t)x.width;
    size_t first = (size_t)lu->first_supernode[block.component];
    size_t end = first;
    int32_t base = structure->first_column[first];
    const int32_t *nodes = structure->node_at + base;
    for (size_t i = 0; i < block.rows; i++) {
        size_t row = (size_t)equations->row_of_node[nodes[i]];
        double diagonal = 1 / equations->inverse_diagonal[row];
        for (size_t l = 0; l < width; l++)
            work[i * width + l] = diagonal * x.values[row * width + l];
    }
    for (; (size_t)(structure->first_column[end] - base) < block.rows; end++) {
        loops->descend(lu, equations->is_transposed ? lu->upper : lu->lower, end, base, work);
        DIF_TRY(poll_after(ctx, lu, end));
    }
    while (end-- > first) {
        loops->ascend(lu, equations->is_transposed ? lu->lower : lu->upper, end, base, work);
        DIF_TRY(poll_after(ctx, lu, end));
    }
    for (size_t i = 0; i < block.rows; i++) {
        double *row = x.values + (size_t)equations->row_of_node[nodes[i]] * width;
        for (size_t l = 0; l < width; l++) row[l] = work[i * width + l];
    }
    return DIF_OK;
}
