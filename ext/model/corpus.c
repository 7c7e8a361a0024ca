#include "ext/model/corpus.h"

enum { BYTES_PER_ROW = 48 };

static const dif_vector NO_VALUES = {"", NULL, 0, DIF_UINT8};

table_version corpus_version(const corpus *self) {
    return self->history_count > 0 ? self->history[self->history_count - 1].version : self->base;
}

bool corpus_is_at(const corpus *self, table_version version) {
    return corpus_version(self).token == version.token && corpus_version(self).step == version.step;
}

bool corpus_ignores_unknown(const graph_model *model) {
    return model->graph_name && options_choice(&model->options, OPT_UNKNOWN) == UNKNOWN_IGNORE;
}

dif_status corpus_keep_signal(corpus *self, dif_vector vector, int32_t row) {
    void *copy = NULL;
    size_t bytes = dif_vector_bytes(&vector);
    DIF_TRY(dif_arena_take(&self->space.conn->ctx, &self->entry.pool, &self->arena, bytes, &copy));
    self->rows.vectors[row] = dif_vector_copy(&vector, copy);
    self->rows.absent--;
    self->resident_bytes += bytes;
    return DIF_OK;
}

/* Signals get a third of the budget, since they can be read again; the index and the work get the
 * rest. */
bool corpus_has_room(const corpus *self) {
    const dif_budget *budget = &self->space.conn->budget;
    size_t bookkeeping = BYTES_PER_ROW * DIF_MAX(self->expected_rows, self->rows.count);
    return self->resident_bytes + bookkeeping < budget->limit / 3;
}

int corpus_compare_rows(const dif_rows *rows, int32_t a, int32_t b) {
    const corpus *self = corpus_of(rows);
    return keyset_compare(&self->ids, self->id_of_row[a], self->id_of_row[b]);
}

dif_status corpus_sort(const corpus *self, int32_t *rows, size_t count) {
    for (size_t i = 0; i < count; i++) rows[i] = self->id_of_row[rows[i]];
    DIF_TRY(keyset_sort(&self->space.conn->ctx, &self->ids, rows, count));
    for (size_t i = 0; i < count; i++) rows[i] = self->row_of_id[rows[i]];
    return DIF_OK;
}

dif_status corpus_list_rows(const corpus *self, dif_pool *pool, bool only_labelled, int32_t **rows,
                            size_t *count) {
    *rows = dif_take(&self->space.conn->ctx, pool, self->living, sizeof **rows);
    DIF_TRY(pool->status);
    *count = 0;
    for (size_t id = 0; id < self->ids.count; id++) {
        int32_t row = self->row_of_id[id];
        if (row >= 0 && !(only_labelled && self->label_of_row[row] < 0)) (*rows)[(*count)++] = row;
    }
    return corpus_sort(self, *rows, *count);
}

dif_status corpus_reserve(corpus *self, size_t rows, size_t ids) {
    dif_ctx *ctx = &self->space.conn->ctx;
    dif_pool *pool = &self->entry.pool;
    if (rows > INT32_MAX) return fail(self->space.conn, "over the limit of 2147483647 signals");
    DIF_TRY(dif_reserve(ctx, pool, &self->rows.vectors, rows));
    DIF_TRY(dif_reserve(ctx, pool, &self->id_of_row, rows));
    DIF_TRY(dif_reserve(ctx, pool, &self->label_of_row, rows));
    DIF_TRY(dif_reserve(ctx, pool, &self->alive, dif_set_words(rows)));
    return dif_reserve(ctx, pool, &self->row_of_id, ids);
}

dif_status corpus_number_id(corpus *self, key id, int32_t *number) {
    size_t before = self->ids.count;
    DIF_TRY(corpus_reserve(self, self->rows.count + 1, before + 1));
    DIF_TRY(keyset_add(&self->space.conn->ctx, &self->entry.pool, &self->ids, id, number));
    if (self->ids.count > before) self->row_of_id[*number] = -1;
    return DIF_OK;
}

void corpus_retire(corpus *self, int32_t id) {
    int32_t row = self->row_of_id[id];
    if (row < 0) return;
    dif_set_put(self->alive, (size_t)row, false);
    self->row_of_id[id] = -1;
    self->living--;
    if (self->rows.vectors[row].values) return;
    self->rows.vectors[row] = NO_VALUES;
    self->rows.absent--;
}

dif_status corpus_take_row(corpus *self, key id_key, key label_key, dif_vector vector) {
    int32_t id = 0;
    int32_t label = -1;
    DIF_TRY(corpus_number_id(self, id_key, &id));
    if (label_key.kind != KEY_NONE)
        DIF_TRY(keyset_add(&self->space.conn->ctx, &self->entry.pool, &self->labels, label_key,
                           &label));
    self->rows.dimension = space_dimension(&self->space);
    keyset_respell(&self->ids, id, id_key);
    if (label >= 0) keyset_respell(&self->labels, label, label_key);

    self->has_unlabelled |= label < 0;
    int32_t row = self->row_of_id[id];
    if (row >= 0 && self->readers == 0 && self->rows.vectors[row].values &&
        dif_vectors_identical(&self->rows.vectors[row], &vector)) {
        self->label_of_row[row] = label;
        return DIF_OK;
    }
    corpus_retire(self, id);
    row = (int32_t)self->rows.count++;
    if (row % 64 == 0) self->alive[row / 64] = 0;
    dif_set_put(self->alive, (size_t)row, true);
    self->id_of_row[row] = id;
    self->label_of_row[row] = label;
    self->row_of_id[id] = row;
    self->living++;
    self->rows.entries += (size_t)vector.count;
    self->rows.vectors[row] = (dif_vector){0};
    self->rows.absent++;
    return corpus_has_room(self) ? corpus_keep_signal(self, vector, row) : DIF_OK;
}
