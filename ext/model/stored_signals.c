#include "ext/model/stored_signals.h"

#include "core/simd/operations.h"

#include <float.h>

/* Each row is this header, its coordinates if it lists them, and its values, padded to 4 bytes. */
typedef struct {
    int32_t count;
    uint16_t type, lists_coordinates;
} row_header;

static size_t record_bytes(row_header header) {
    size_t each = dif_type_size(header.type) + (header.lists_coordinates ? sizeof(int32_t) : 0);
    return sizeof header + ((size_t)header.count * each + 3) / 4 * 4;
}

static row_header header_of(const corpus *self, size_t row) {
    const dif_vector *v = &self->rows.vectors[row];
    if (!dif_set_has(self->alive, row)) return (row_header){};
    return (row_header){v->count, (uint16_t)v->type, v->index != NULL};
}

dif_status stored_signals_save(const corpus *self, chunk_stream *out) {
    dif_ctx *ctx = &self->space.conn->ctx;
    uint64_t bytes = 0;
    if (self->rows.absent > 0) return DIF_OK;
    for (size_t row = 0; row < self->rows.count; row++) bytes += record_bytes(header_of(self, row));
    if (!dif_affordable(ctx, 2.0 * (double)bytes)) return DIF_OK;
    DIF_SCRATCH(scratch);
    char *records = dif_take_zeroed(ctx, &scratch, bytes, 1);
    DIF_TRY(scratch.status);
    for (size_t row = 0, at = 0; row < self->rows.count; row++) {
        row_header header = header_of(self, row);
        memcpy(records + at, &header, sizeof header);
        if (header.count > 0)
            dif_vector_copy(&self->rows.vectors[row], records + at + sizeof header);
        at += record_bytes(header);
    }
    DIF_TRY(chunks_move(out, &bytes, sizeof bytes));
    return chunks_move(out, records, bytes);
}

/* Reads the record at `*at` and steps past it. False if it makes no sense. */
static bool next_record(const corpus *self, span records, size_t *at, dif_vector *out) {
    row_header header;
    if (records.count - *at < sizeof header) return false;
    memcpy(&header, records.bytes + *at, sizeof header);
    if ((size_t)header.count > self->rows.dimension || header.type > DIF_FLOAT64 ||
        record_bytes(header) > records.count - *at)
        return false;
    const int32_t *data = (const int32_t *)(records.bytes + *at + sizeof header);
    *out = header.lists_coordinates
               ? (dif_vector){data + header.count, data, header.count, header.type}
               : (dif_vector){data, NULL, header.count, header.type};
    *at += record_bytes(header);
    return true;
}

static bool are_sound(const corpus *self, span records) {
    const dif_vector_loops *loops = dif_vectors(&self->space.conn->ctx);
    for (size_t row = 0, at = 0; row < self->rows.count; row++) {
        dif_vector v;
        if (!next_record(self, records, &at, &v) || !loops->is_within(&v, DBL_MAX)) return false;
        for (int32_t i = 0; v.index && i < v.count; i++)
            if ((size_t)v.index[i] >= self->rows.dimension) return false;
    }
    return true;
}

dif_status stored_signals_load(corpus *self, chunk_stream *in) {
    dif_ctx *ctx = &self->space.conn->ctx;
    uint64_t bytes = 0;
    char *records = NULL;
    dif_status status = chunks_move(in, &bytes, sizeof bytes);
    if (status != DIF_OK) return status == DIF_INVALID ? DIF_OK : status;
    /* Well within the share of the budget that corpus_has_room gives to signals. */
    if (bytes > ctx->budget->limit / 8 || !dif_affordable(ctx, (double)bytes)) return DIF_OK;
    DIF_TRY(dif_reserve(ctx, &self->entry.pool, &records, bytes));
    status = chunks_move(in, records, bytes);
    if (status != DIF_OK || !are_sound(self, (span){records, bytes})) {
        dif_release(&self->entry.pool, records);
        return status == DIF_INVALID ? DIF_OK : status;
    }
    for (size_t row = 0, at = 0; row < self->rows.count; row++)
        next_record(self, (span){records, bytes}, &at, &self->rows.vectors[row]);
    self->rows.absent = 0;
    self->resident_bytes += bytes;
    return DIF_OK;
}
