#include "ext/model/features.h"

#include <stdlib.h>

static dif_status mark_used(dif_ctx *ctx, corpus *rows, bool *is_used) {
    for (size_t row = 0; row < rows->rows.count; row++) {
        dif_vector v = {0};
        DIF_TRY(dif_poll_sometimes(ctx, row));
        if (dif_set_has(rows->alive, row))
            DIF_TRY(dif_rows_get(ctx, &rows->rows, (int32_t)row, &v));
        for (size_t i = 0; i < (size_t)v.count; i++)
            is_used[v.index ? (size_t)v.index[i] : i] |= dif_value_at(v.values, v.type, i) != 0;
    }
    return DIF_OK;
}

static int in_key_order(const void *left, const void *right, void *space) {
    return key_compare(space_key(space, (size_t)*(const int32_t *)left),
                       space_key(space, (size_t)*(const int32_t *)right));
}

static dif_status build(connection *conn, cached *entry, void *argument) {
    feature_list *self = (feature_list *)entry;
    corpus *rows = argument;
    size_t nodes = rows->space.nodes->count;
    self->dimension = space_dimension(&rows->space);
    DIF_SCRATCH(scratch);
    bool *is_used = dif_take_zeroed(&conn->ctx, &scratch, self->dimension, sizeof *is_used);
    int32_t *used = dif_take(&conn->ctx, &scratch, self->dimension, sizeof *used);
    DIF_TRY(scratch.status);
    DIF_TRY(dif_reserve(&conn->ctx, &entry->pool, &self->position, self->dimension));
    if (self->dimension > nodes) DIF_TRY(mark_used(&conn->ctx, rows, is_used));
    for (size_t c = 0; c < self->dimension; c++) {
        self->position[c] = -1;
        if (c < nodes || is_used[c]) used[self->count++] = (int32_t)c;
    }
    if (self->count > nodes)
        dif_os_sort(used, self->count, sizeof *used, in_key_order, &rows->space);
    for (size_t i = 0; i < self->count; i++) self->position[used[i]] = (int32_t)i;
    return DIF_OK;
}

static const cache_kind FEATURES = {.size = sizeof(feature_list), .build = build};

dif_status features_get(corpus *rows, feature_list **out) {
    connection *conn = rows->space.conn;
    table_version version = corpus_version(rows);
    cache_address address = {&FEATURES, {&rows->entry}, &version, sizeof version};
    *out = (feature_list *)cache_find(conn, &address);
    if (*out) return DIF_OK;
    cache_drop_children(conn, &rows->entry, &FEATURES);
    return cache_get(conn, &address, rows, out);
}
