/* Elimination without subtraction, after Grassmann, Taksar and Heyman (1985). Eliminating a node
 * leaves another system of the same kind, whose weights and masses only grow:
 *
 *     weight(i, j) += N(i, k) pivot(k) N(j, k)        mass(i) += N(i, k) mass(k)
 *
 * and each pivot is a node's mass plus its remaining weights. Nothing cancels, so every entry has
 * full relative accuracy for any alpha and weights. The code is left-looking: a front of up to
 * DIF_LANES columns gathers the updates of earlier strips as one panel. */
#include "core/simd/kernels.h"
#include "core/solve/factor.h"

enum { NONE = -1 };

typedef struct {
    const dif_system *system;
    dif_factor *factor;
    double *mass, *pivot;
    int32_t *front_row; /* Of each node in the current front, else NONE. */
    int32_t *rows;      /* Where one source's rows fall in the front. */
    /* Each finished strip waits in the list of the strip that owns its next unused row. */
    int32_t *first_waiting, *next_waiting, *rows_used;
    double *front;
} elimination;

static void wait_for_next_row(elimination *state, int32_t source, int32_t rows_used) {
    const dif_strip *strip = &state->factor->strips[source];
    if (rows_used == strip->width + strip->below) return;
    int32_t target = state->factor->strip_of_node[strip->nodes[rows_used]];
    state->rows_used[source] = rows_used;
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

dif_status dif_eliminate(dif_ctx *ctx, const dif_system *system, dif_factor *factor) {
    size_t n = system->graph->nodes;
    size_t tallest = 0;
    for (size_t s = 0; s < factor->count; s++)
        tallest = DIF_MAX(tallest, (size_t)(factor->strips[s].width + factor->strips[s].below));
    DIF_SCRATCH(scratch);
    elimination state = {.system = system, .factor = factor};
    state.mass = dif_take(ctx, &scratch, n, sizeof(double));
    state.pivot = dif_take(ctx, &scratch, n, sizeof(double));
    state.front_row = dif_take(ctx, &scratch, n, sizeof(int32_t));
    state.rows = dif_take(ctx, &scratch, tallest, sizeof(int32_t));
    state.first_waiting = dif_take(ctx, &scratch, factor->count, sizeof(int32_t));
    state.next_waiting = dif_take(ctx, &scratch, factor->count, sizeof(int32_t));
    state.rows_used = dif_take(ctx, &scratch, factor->count, sizeof(int32_t));
    state.front = dif_take(ctx, &scratch, tallest * (DIF_LANES + 1), sizeof(double));
    DIF_TRY(scratch.status);
    for (size_t i = 0; i < n; i++) {
        state.mass[i] = dif_system_mass(system, i);
        state.front_row[i] = NONE;
    }
    for (size_t s = 0; s < factor->count; s++) state.first_waiting[s] = NONE;

    for (size_t first = 0; first < factor->count;) {
        const dif_strip *strip = &factor->strips[first];
        bool paired = first + 1 < factor->count && strip->width == DIF_STRIP_WIDTH &&
                      strip->below > 0 && strip[1].nodes == strip->nodes + DIF_STRIP_WIDTH;
        DIF_TRY(strip->below > 64 ? dif_poll(ctx) : dif_poll_sometimes(ctx, first));
        eliminate_front(ctx, &state, (int32_t)first, (int32_t)first + 1 + paired);
        first += 1 + paired;
    }
    return DIF_OK;
}
