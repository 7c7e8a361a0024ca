#include "core/filter/columns.h"

#include "core/base/index_set.h"

typedef struct {
    dif_coordinates coordinates;
    dif_index_set listed;
    int32_t *places, *column_at; /* The listed places in order, and the column of each place. */
    dif_pool *pool, *scratch;
    dif_arena lasting, passing;
} numbering;

static size_t place_of(const numbering *run, dif_vector row, int32_t entry) {
    return dif_place_of(run->coordinates, (size_t)(row.index ? row.index[entry] : entry));
}

/* A row that lists the first places in order has the first columns too. */
static bool is_leading(const numbering *run, dif_vector row) {
    return !row.index && !run->coordinates.place;
}

static dif_status list_columns(dif_ctx *ctx, numbering *run, const dif_vector *rows,
                               const int32_t *nodes, size_t count, struct dif_column_list *out) {
    int32_t leading = 0;
    for (size_t i = 0; i < count; i++) {
        dif_vector row = rows[nodes[i]];
        DIF_TRY(dif_poll_sometimes(ctx, i));
        if (is_leading(run, row)) {
            leading = DIF_MAX(leading, row.count);
            continue;
        }
        for (int32_t e = 0; e < row.count; e++)
            dif_index_set_add(run->listed, place_of(run, row, e));
    }
    for (int32_t place = 0; place < leading; place++) dif_index_set_add(run->listed, (size_t)place);
    *out = (struct dif_column_list){(int32_t)dif_index_set_empty(run->listed, run->places), NULL};
    for (int32_t c = 0; c < out->count; c++) run->column_at[run->places[c]] = c;
    const int32_t *order = run->coordinates.order;
    if (out->count == 0 || (!order && run->places[out->count - 1] == out->count - 1)) return DIF_OK;
    int32_t *coordinates = NULL;
    DIF_TRY(dif_arena_take(ctx, run->pool, &run->lasting, (size_t)out->count * sizeof(int32_t),
                           &coordinates));
    for (int32_t c = 0; c < out->count; c++)
        coordinates[c] = order ? order[run->places[c]] : run->places[c];
    out->coordinates = coordinates;
    return DIF_OK;
}

static dif_status renumber(dif_ctx *ctx, numbering *run, dif_vector *row) {
    int32_t *index = NULL;
    if (is_leading(run, *row) || row->count == 0) return DIF_OK;
    DIF_TRY(dif_arena_take(ctx, run->scratch, &run->passing, (size_t)row->count * sizeof *index,
                           &index));
    for (int32_t e = 0; e < row->count; e++) index[e] = run->column_at[place_of(run, *row, e)];
    row->index = index;
    return DIF_OK;
}

dif_status dif_columns_init(dif_ctx *ctx, dif_pool *pool, dif_pool *scratch, const dif_graph *graph,
                            bool by_component, const dif_vector *rows, dif_coordinates coordinates,
                            dif_columns *out) {
    size_t parts = by_component ? graph->components : 1;
    numbering run = {coordinates, .pool = pool, .scratch = scratch};
    *out = (dif_columns){.part_of = by_component ? graph->component : NULL};
    out->rows = dif_take(ctx, scratch, graph->nodes, sizeof *out->rows);
    out->lists = dif_take(ctx, scratch, parts, sizeof *out->lists);
    run.places = dif_take(ctx, scratch, coordinates.count, sizeof(int32_t));
    run.column_at = dif_take(ctx, scratch, coordinates.count, sizeof(int32_t));
    DIF_TRY(dif_index_set_init(ctx, scratch, coordinates.count, &run.listed));
    memcpy(out->rows, rows, graph->nodes * sizeof *rows);
    for (size_t p = 0; p < parts; p++) {
        size_t first = by_component ? (size_t)graph->component_start[p] : 0;
        size_t count = by_component ? dif_component_size(graph, p) : graph->nodes;
        const int32_t *nodes = graph->by_component + first;
        DIF_TRY(list_columns(ctx, &run, rows, nodes, count, &out->lists[p]));
        out->count = DIF_MAX(out->count, (size_t)out->lists[p].count);
        for (size_t i = 0; i < count; i++) {
            DIF_TRY(dif_poll_sometimes(ctx, first + i));
            if (out->lists[p].coordinates) DIF_TRY(renumber(ctx, &run, &out->rows[nodes[i]]));
        }
    }
    return DIF_OK;
}
