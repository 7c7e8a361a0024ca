/* row_sums.h: sums over the entries of a matrix, in the layout for this shape of lanes.h. */
#ifndef DIF_ROW_SUMS_H
#define DIF_ROW_SUMS_H

#include "core/graph/matrix.h"
#include "core/simd/lanes.h"

enum { FORWARDS = 1, BACKWARDS = -1 };

#ifdef DIF_SHAPE_single
typedef dif_sell layout;
enum { LAYERS_AHEAD = 64, WEIGHTS_AHEAD = 32 };
#define LAYOUT_OF(matrix) ((matrix).layouts->sell)

/* Part p of the values that a layer points to. */
DIF_INLINE part layer_values(const layout *entries, int64_t layer, const lanes *x, int p) {
    int32_t form = entries->form[layer];
    if (form >= 0) return ((const lanes *)((const real *)x + form))->parts[p];
    return gathered((const real *)x, entries->column + layer * CELLS + (int64_t)p * PART_CELLS);
}

/* Adds the terms of a layer to the rows that they belong to. */
DIF_INLINE void add_layer(int32_t form, const part *terms, part *sum) {
    if (__builtin_expect(form > DIF_LONG_ROW, 1)) {
        EACH_PART(p) sum[p] += terms[p];
        return;
    }
    static const real ONE_IN_THE_MIDDLE[2 * CELLS] = {[CELLS] = 1};
    const lanes *only_row = (const lanes *)(ONE_IN_THE_MIDDLE + CELLS - (DIF_LONG_ROW - form));
    part folded = terms[0];
    real total = 0;
    UNROLLED_FOR(int p = 1; p < PARTS; p++) folded += terms[p];
    UNROLLED_FOR(int l = 0; l < PART_CELLS; l++) total += folded[l];
    EACH_PART(p) sum[p] += total * only_row->parts[p];
}

/* sum = Σ_j w_ij x_j over the sides `first` to `last`, for a loop that takes rows in this order. */
DIF_INLINE void sum_entries(const layout *entries, size_t i, int first, int last, int order,
                            const lanes *x, part *sum) {
    const lanes *weight = (const lanes *)entries->weight;
    const int64_t *start = entries->start + i * DIF_SIDES;
    EACH_PART(p) sum[p] = (part){0};
    for (int64_t layer = start[first], end = start[last + 1]; layer < end; layer++) {
        part terms[PARTS];
        /* The scattered reads defeat the hardware prefetcher. */
        if (entries->form[layer] < 0)
            __builtin_prefetch(entries->column + (layer + (int64_t)order * LAYERS_AHEAD) * CELLS);
        EACH_PART(p) terms[p] = layer_values(entries, layer, x, p);
        if (weight) {
            dif_prefetch(weight + layer + (int64_t)order * WEIGHTS_AHEAD, sizeof *weight);
            EACH_PART(p) terms[p] *= weight[layer].parts[p];
        }
        add_layer(entries->form[layer], terms, sum);
    }
}

/* sum = Σ_j w_ij (x_i - x_j) */
DIF_INLINE void sum_differences(const dif_matrix *matrix, const layout *entries, size_t i,
                                const lanes *x, part *sum) {
    const lanes *weight = (const lanes *)entries->weight;
    const int64_t *start = entries->start + i * DIF_SIDES;
    int32_t gap = dif_gap_row(matrix->rows);
    EACH_PART(p) sum[p] = (part){0};
    for (int64_t layer = start[0]; layer < start[DIF_SIDES]; layer++) {
        int32_t form = entries->form[layer];
        lanes present;
        part terms[PARTS];
        if (!weight)
            for (int l = 0; l < CELLS; l++)
                present.lane[l] = (real)(entries->column[layer * CELLS + l] != gap);
        EACH_PART(p) {
            part own =
                form > DIF_LONG_ROW ? x[i].parts[p] : filled_with(x[i].lane[DIF_LONG_ROW - form]);
            terms[p] = (weight ? weight[layer].parts[p] : present.parts[p]) *
                       (own - layer_values(entries, layer, x, p));
        }
        add_layer(form, terms, sum);
    }
    if (entries->inner_start[i] == entries->inner_start[i + 1]) return;
    lanes flow = {{0}};
    for (int64_t e = entries->inner_start[i]; e < entries->inner_start[i + 1]; e++) {
        size_t row = (size_t)entries->inner[e].row % ROWS;
        size_t earlier = (size_t)entries->inner[e].earlier_row % ROWS;
        real along = entries->inner[e].weight * (x[i].lane[row] - x[i].lane[earlier]);
        flow.lane[row] += along;
        flow.lane[earlier] -= along;
    }
    EACH_PART(p) sum[p] += flow.parts[p];
}

/* Adds what sum_entries leaves out on this side: the edges within the i-th `lanes`. */
DIF_INLINE void add_within(const layout *entries, size_t i, int side, const lanes *x, part *sum) {
    if (entries->inner_start[i] == entries->inner_start[i + 1]) return;
    lanes extra = {{0}};
    for (int64_t e = entries->inner_start[i]; e < entries->inner_start[i + 1]; e++) {
        dif_inner_edge edge = entries->inner[e];
        size_t to = (size_t)(side == DIF_LEFT ? edge.row : edge.earlier_row);
        int32_t from = side == DIF_LEFT ? edge.earlier_row : edge.row;
        extra.lane[to % ROWS] += edge.weight * ((const real *)x)[from];
    }
    EACH_PART(p) sum[p] += extra.parts[p];
}

/* Finishes a sweep through the i-th `lanes`: x_r += gain_r w_rj x_j for its rows j on this side. */
DIF_INLINE void sweep_within(const layout *entries, size_t i, int side, const real *gain,
                             lanes *x) {
    real *values = (real *)x;
    int64_t first = entries->inner_start[i];
    int64_t end = entries->inner_start[i + 1];
    int32_t latest = -1; /* The row last written. Along a chain its value stays in a register. */
    real value = 0;
    for (int64_t e = first; e < end; e++) {
        dif_inner_edge edge = entries->inner[side == DIF_LEFT ? e : first + end - 1 - e];
        int32_t to = side == DIF_LEFT ? edge.row : edge.earlier_row;
        int32_t from = side == DIF_LEFT ? edge.earlier_row : edge.row;
        if (from != latest) value = values[from];
        value = values[to] += gain[to] * edge.weight * value;
        latest = to;
    }
}
#else
typedef dif_csr layout;
#define LAYOUT_OF(matrix) ((matrix).layouts->csr)

DIF_INLINE const real *weights_of(const layout *entries) {
    return sizeof(real) == sizeof(float) ? (const void *)entries->weight_float32
                                         : (const void *)entries->weight;
}

DIF_INLINE void sum_entries(const layout *entries, size_t i, int first, int last, int order,
                            const lanes *x, part *sum) {
    const int32_t *column = entries->column;
    (void)order;
    const real *weight = weights_of(entries);
    int64_t begin = first == DIF_LEFT ? entries->start[i] : entries->middle[i];
    int64_t end = last == DIF_RIGHT ? entries->start[i + 1] : entries->middle[i];
    EACH_PART(p) sum[p] = (part){0};
    if (weight) {
        for (int64_t e = begin; e < end; e++)
            EACH_PART(p) sum[p] += weight[e] * x[column[e]].parts[p];
    } else {
        for (int64_t e = begin; e < end; e++)
            EACH_PART(p) sum[p] += x[column[e]].parts[p];
    }
}

DIF_INLINE void sum_differences(const dif_matrix *, const layout *entries, size_t i, const lanes *x,
                                part *sum) {
    const real *weight = weights_of(entries);
    EACH_PART(p) sum[p] = (part){0};
    for (int64_t e = entries->start[i]; e < entries->start[i + 1]; e++)
        EACH_PART(p) {
            sum[p] += (weight ? weight[e] : 1) * (x[i].parts[p] - x[entries->column[e]].parts[p]);
        }
}

/* There is only one row. */
#define add_within(entries, i, side, x, sum) ((void)0)
#define sweep_within(entries, i, side, gain, x) ((void)0)
#endif

/* Runs over the `lanes` that hold rows `first` to `end` - 1. */
#define EACH_LANES(i, first, end)                                                                  \
    for (size_t i = (first) / ROWS; (i) < ((end) + ROWS - 1) / ROWS; (i)++)

#endif
