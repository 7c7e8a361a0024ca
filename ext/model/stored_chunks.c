#include "ext/model/stored_chunks.h"

#include "ext/model/stored_signals.h"

enum { LAYOUT = 2 }; /* Raise it with any change to what is stored: old chunks are then ignored. */

static stored_stamp stamp_of(const graph_model *model) {
    return (stored_stamp){LAYOUT, (uint64_t)model->keyed->token, model_filter_fingerprint(model),
                          corpus_ignores_unknown(model), model->norm};
}

bool stored_is_built_for(const stored_header *header, const graph_model *model) {
    stored_stamp wanted = stamp_of(model);
    return memcmp(&header->built_for, &wanted, offsetof(stored_stamp, norm)) == 0 &&
           header->built_for.norm == wanted.norm;
}

/* Derives the rest of a loaded corpus, checking every number that will be used as a position. */
static dif_status adopt_rows(dif_ctx *ctx, corpus *self) {
    memset(self->row_of_id, -1, self->ids.count * sizeof *self->row_of_id);
    self->rows.dimension = space_dimension(&self->space);
    for (size_t row = 0; row < self->rows.count; row++) {
        size_t id = (size_t)self->id_of_row[row];
        bool is_alive = dif_set_has(self->alive, row);
        if (id >= self->ids.count || (size_t)self->label_of_row[row] + 1 > self->labels.count ||
            (is_alive && self->row_of_id[id] >= 0))
            return dif_damaged_index(ctx);
        self->rows.vectors[row] = (dif_vector){is_alive ? NULL : "", NULL, 0, DIF_UINT8};
        if (is_alive) self->row_of_id[id] = (int32_t)row;
        self->living += is_alive;
        self->has_unlabelled |= self->label_of_row[row] < 0;
    }
    self->rows.absent = self->living;
    return DIF_OK;
}

dif_status stored_serialize(corpus *self, graph_model *model, bool loading) {
    dif_ctx *ctx = &model->conn->ctx;
    dif_pool *pool = &self->entry.pool;
    chunk_stream stored = chunks_start(self->source, loading ? CHUNKS_LOAD : CHUNKS_SAVE);
    dif_archive *archive = &stored.archive;
    stored_header header = {stamp_of(model), corpus_version(self), self->rows.count,
                            self->rows.entries};
    DIF_TRY(chunks_move(&stored, &header, sizeof header));
    if (!stored_is_built_for(&header, model) || header.version.step < 0)
        return dif_damaged_index(ctx);
    DIF_TRY(keyset_serialize(ctx, pool, &self->ids, archive));
    DIF_TRY(keyset_serialize(ctx, pool, &self->labels, archive));
    DIF_TRY(keyset_serialize(ctx, pool, &self->space.met, archive));
    DIF_TRY(corpus_reserve(self, header.rows, self->ids.count));
    DIF_TRY(chunks_move(&stored, self->id_of_row, header.rows * sizeof(int32_t)));
    DIF_TRY(chunks_move(&stored, self->label_of_row, header.rows * sizeof(int32_t)));
    DIF_TRY(chunks_move(&stored, self->alive, (header.rows + 63) / 64 * sizeof(uint64_t)));
    if (loading) {
        self->base = header.version;
        self->rows.count = header.rows;
        self->rows.entries = header.entries;
        DIF_TRY(adopt_rows(ctx, self));
    }
    cached *held = NULL;
    DIF_TRY(corpus_index(self, model, &held));
    dif_status status = dif_index_serialize(ctx, held->value, archive);
    if (status == DIF_OK && dif_index_scans_sparse_rows(held->value))
        status = loading ? stored_signals_load(self, &stored) : stored_signals_save(self, &stored);
    cache_release(model->conn, held);
    return status;
}

dif_status stored_read_header(table *signals, stored_header *header) {
    chunk_stream stored = chunks_start(signals, CHUNKS_LOAD);
    return chunks_move(&stored, header, sizeof *header);
}
