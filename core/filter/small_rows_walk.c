/* Heat and walks as sums of powers of a matrix P ≥ 0, in which nothing cancels. A walk is one
 * power; heat is e^(-tL) = Σ Poisson(k; t / slope) P^k with P = I - slope·L.
 *
 * The ratio of successive Poisson weights falls with k. So once a node's term is negligible
 * compared with its sum so far, so is all that the term would add to any node, and it can be
 * dropped. */
#include "core/filter/small_rows.h"

#include "core/filter/directed.h"

#include <math.h>

enum { NEGLIGIBLE_OCTAVES = 64 };
static constexpr double MOST_STEPS = 1e7;

typedef struct {
    dif_scaled_rows rows; /* Potentials; 0 but at the active nodes. */
    int32_t *active;
    size_t count;
} term;

static dif_status take_term(dif_ctx *ctx, dif_pool *pool, size_t n, size_t width, term *out) {
    *out = (term){.active = dif_take(ctx, pool, n, sizeof(int32_t))};
    return dif_scaled_rows_init(ctx, pool, n, width, &out->rows);
}

static void add_to_term(term *next, int32_t node, dif_scaled_rows from, size_t row, double factor) {
    bool is_new = *dif_scaled_row(next->rows, (size_t)node) == 0;
    if (factor > 0) dif_scaled_add(next->rows, (size_t)node, from, row, factor);
    if (is_new && *dif_scaled_row(next->rows, (size_t)node) != 0)
        next->active[next->count++] = node;
}

static bool is_negligible(dif_scaled_rows part, dif_scaled_rows whole, size_t row) {
    return part.exponent[row] + ilogb(*dif_scaled_row(part, row)) + NEGLIGIBLE_OCTAVES <
           whole.exponent[row] + ilogb(*dif_scaled_row(whole, row));
}

/* next := factor · P · now, which is left empty. Given a `sum`, `now` is added to it first. */
static dif_status take_step(dif_ctx *ctx, const dif_filter *filter, double slope, double factor,
                            term *now, term *next, const dif_scaled_rows *sum) {
    const dif_graph *graph = dif_downstream(filter, filter->laplacian);
    const double *mass = filter->laplacian.mass;
    for (size_t i = 0; i < now->count; i++) {
        int32_t node = now->active[i];
        DIF_TRY(dif_poll_sometimes(ctx, i));
        if (sum) dif_scaled_add(*sum, (size_t)node, now->rows, (size_t)node, 1);
        if (!sum || !is_negligible(now->rows, *sum, (size_t)node)) {
            add_to_term(next, node, now->rows, (size_t)node,
                        factor * (1 - slope * (graph->link[node] / mass[node])));
            for (int64_t e = graph->start[node]; e < graph->start[node + 1]; e++) {
                int32_t other = graph->neighbor[e];
                double share = factor * slope * (dif_edge_weight(graph, e) / mass[other]);
                add_to_term(next, other, now->rows, (size_t)node, DIF_MAX(share, 0x1p-1074));
            }
        }
        memset(dif_scaled_row(now->rows, (size_t)node), 0, now->rows.width * sizeof(double));
    }
    now->count = 0;
    return dif_poll(ctx);
}

static dif_status sum_heat(dif_ctx *ctx, const dif_filter *filter, term *terms,
                           dif_scaled_rows sum) {
    const dif_graph *graph = dif_downstream(filter, filter->laplacian);
    double fastest = 0;
    for (size_t i = 0; i < graph->nodes; i++)
        fastest = DIF_MAX(fastest, graph->link[i] / filter->laplacian.mass[i]);
    double steps = filter->spec.t * fastest;
    if (steps > MOST_STEPS)
        return dif_fail(ctx, DIF_NUMERIC,
                        "t is %g, too long to follow heat to the nodes that it barely reaches; use "
                        "a t up to %g, or kernel=resolvent",
                        filter->spec.t, MOST_STEPS / fastest);
    for (size_t k = 0; terms[k % 2].count > 0; k++)
        DIF_TRY(take_step(ctx, filter, 1 / fastest, steps / (double)(k + 1), &terms[k % 2],
                          &terms[1 - k % 2], &sum));
    double octaves = floor(steps / M_LN2);
    double rest = exp(octaves * M_LN2 - steps);
    for (size_t i = 0; i < graph->nodes; i++) {
        sum.exponent[i] -= (int64_t)octaves;
        for (size_t c = 0; c < sum.width; c++) dif_scaled_row(sum, i)[c] *= rest;
    }
    return DIF_OK;
}

/* Marks the components that have a small row which the input can reach. The other small rows are 0.
 */
static dif_status find_wanted_components(dif_ctx *ctx, const dif_graph *graph,
                                         dif_scaled_rows input, const bool *is_small,
                                         bool *is_wanted) {
    size_t end = 0;
    DIF_SCRATCH(scratch);
    bool *is_reached = dif_take(ctx, &scratch, graph->nodes, sizeof *is_reached);
    int32_t *queue = dif_take(ctx, &scratch, graph->nodes, sizeof *queue);
    DIF_TRY(scratch.status);
    for (size_t i = 0; i < graph->nodes; i++) {
        is_reached[i] = *dif_scaled_row(input, i) != 0;
        if (is_reached[i]) queue[end++] = (int32_t)i;
    }
    for (size_t head = 0; head < end; head++) {
        int32_t node = queue[head];
        DIF_TRY(dif_poll_sometimes(ctx, head));
        is_wanted[graph->component[node]] |= is_small[node];
        for (int64_t e = graph->start[node]; e < graph->start[node + 1]; e++) {
            if (!is_reached[graph->neighbor[e]]) queue[end++] = graph->neighbor[e];
            is_reached[graph->neighbor[e]] = true;
        }
    }
    return DIF_OK;
}

dif_status dif_walk_small_rows(dif_ctx *ctx, const dif_filter *filter, dif_scaled_rows input,
                               dif_scaled_rows output, const bool *is_small) {
    const dif_graph *graph = filter->graph;
    const double *left = filter->laplacian.left;
    size_t n = graph->nodes;
    term terms[2];
    dif_scaled_rows found;
    DIF_SCRATCH(scratch);
    bool *has_small = dif_take_zeroed(ctx, &scratch, graph->components, sizeof *has_small);
    DIF_TRY(take_term(ctx, &scratch, n, input.width, &terms[0]));
    DIF_TRY(take_term(ctx, &scratch, n, input.width, &terms[1]));
    DIF_TRY(find_wanted_components(ctx, dif_downstream(filter, filter->laplacian), input, is_small,
                                   has_small));
    for (size_t i = 0; i < n; i++)
        if (has_small[graph->component[i]])
            add_to_term(&terms[0], (int32_t)i, input, i, left ? 1 / left[i] : 1);
    if (terms[0].count == 0) return DIF_OK;
    if (filter->spec.kernel == DIF_HEAT) {
        DIF_TRY(dif_scaled_rows_init(ctx, &scratch, n, input.width, &found));
        DIF_TRY(sum_heat(ctx, filter, terms, found));
    } else {
        size_t steps = (size_t)filter->spec.t;
        for (size_t k = 0; k < steps; k++)
            DIF_TRY(take_step(ctx, filter, 1 - filter->spec.lazy, 1, &terms[k % 2],
                              &terms[1 - k % 2], NULL));
        found = terms[steps % 2].rows;
    }
    for (size_t i = 0; i < n; i++)
        if (is_small[i]) dif_scaled_add(output, i, found, i, left ? left[i] : 1);
    return DIF_OK;
}
