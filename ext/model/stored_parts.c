#include "ext/model/stored_parts.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    PART_BYTES = 256 << 10,
    LAYOUT = 2, /* Raise it with any change to what is stored: old parts are then ignored. */
};

typedef struct {
    dif_archive archive;
    table *signals;
    int64_t part;
} part_archive;

static stored_stamp stamp_of(const model *with) {
    return (stored_stamp){LAYOUT, (uint64_t)with->network->token, model_filter_fingerprint(with),
                          corpus_ignores_unknown(with), with->norm};
}

bool stored_is_built_for(const stored_header *header, const model *with) {
    stored_stamp wanted = stamp_of(with);
    return memcmp(&header->built_for, &wanted, offsetof(stored_stamp, norm)) == 0 &&
           header->built_for.norm == wanted.norm;
}

static int64_t checksum(const void *data, size_t bytes, int64_t part) {
    return (int64_t)XXH3_64bits_withSeed(data, bytes, (uint64_t)part);
}

static dif_status write_part(table *signals, int64_t part, const void *data, size_t bytes) {
    static const char sql[] = "INSERT INTO @index VALUES (?1, ?2, ?3)";
    sqlite3_stmt *insert = NULL;
    DIF_TRY(table_statement(signals, sql, &insert));
    DIF_TRY(sql_status(signals->conn, sqlite3_bind_blob64(insert, 3, data, bytes, SQLITE_STATIC)));
    return table_run(signals, sql,
                     (key[]){integer_key(part), integer_key(checksum(data, bytes, part))}, 2);
}

dif_status stored_part_data(connection *conn, sqlite3_stmt *row, span *data) {
    if (sqlite3_column_type(row, 2) != SQLITE_BLOB) return dif_damaged_index(&conn->ctx);
    DIF_TRY(sql_bytes(conn, sqlite3_column_value(row, 2), &data->bytes, &data->count));
    bool matches = checksum(data->bytes, data->count, sqlite3_column_int64(row, 0)) ==
                   sqlite3_column_int64(row, 1);
    return matches ? DIF_OK : dif_damaged_index(&conn->ctx);
}

static dif_status read_part(table *signals, int64_t part, void *out, size_t bytes) {
    SQL_BORROWED(row);
    bool found = false;
    span data = {"", 0};
    DIF_TRY(table_query(signals, "SELECT part, checksum, data FROM @index WHERE part = ?1",
                        (key[]){integer_key(part)}, 1, &row, &found));
    if (found) DIF_TRY(stored_part_data(signals->conn, row, &data));
    if (data.count != bytes) return dif_damaged_index(&signals->conn->ctx);
    memcpy(out, data.bytes, bytes);
    return DIF_OK;
}

static dif_status move(dif_ctx *ctx, dif_archive *archive, void *data, size_t bytes) {
    part_archive *parts = (part_archive *)archive;
    (void)ctx;
    for (size_t done = 0; done < bytes; done += PART_BYTES) {
        size_t now = DIF_MIN(bytes - done, PART_BYTES);
        DIF_TRY(archive->loading
                    ? read_part(parts->signals, parts->part, (char *)data + done, now)
                    : write_part(parts->signals, parts->part, (char *)data + done, now));
        parts->part++;
    }
    return DIF_OK;
}

/* Derives the rest of a loaded corpus, checking every number that will be used as a position. */
static dif_status adopt_rows(dif_ctx *ctx, corpus *self) {
    memset(self->row_of_id, -1, self->ids.count * sizeof *self->row_of_id);
    self->rows.dimension = space_dimension(&self->where);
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

dif_status stored_transfer(corpus *self, model *with, bool loading) {
    dif_ctx *ctx = &with->conn->ctx;
    dif_pool *pool = &self->entry.pool;
    part_archive parts = {{loading, move}, self->source, 0};
    dif_archive *archive = &parts.archive;
    stored_header header = {stamp_of(with), corpus_version(self), self->rows.count,
                            self->rows.entries};
    DIF_TRY(move(ctx, archive, &header, sizeof header));
    if (!stored_is_built_for(&header, with) || header.version.step < 0)
        return dif_damaged_index(ctx);
    DIF_TRY(keyset_transfer(ctx, pool, &self->ids, archive));
    DIF_TRY(keyset_transfer(ctx, pool, &self->labels, archive));
    DIF_TRY(keyset_transfer(ctx, pool, &self->where.met, archive));
    DIF_TRY(corpus_reserve(self, header.rows, self->ids.count));
    DIF_TRY(move(ctx, archive, self->id_of_row, header.rows * sizeof(int32_t)));
    DIF_TRY(move(ctx, archive, self->label_of_row, header.rows * sizeof(int32_t)));
    DIF_TRY(move(ctx, archive, self->alive, (header.rows + 63) / 64 * sizeof(uint64_t)));
    if (loading) {
        self->base = header.version;
        self->rows.count = header.rows;
        self->rows.entries = header.entries;
        DIF_TRY(adopt_rows(ctx, self));
    }
    cached_index *held = NULL;
    DIF_TRY(corpus_index(self, with, &held));
    dif_status status = dif_index_transfer(ctx, held->index, archive);
    cache_release(with->conn, held);
    return status;
}

dif_status stored_read_header(table *signals, stored_header *header) {
    return read_part(signals, 0, header, sizeof *header);
}
