#include "ext/tables/chunks.h"

#include "core/base/digest.h"

static int64_t checksum(const void *data, size_t bytes, int64_t part) {
    return (int64_t)dif_hash(data, bytes, (uint64_t)part);
}

static dif_status write_part(table *owner, int64_t part, const void *data, size_t bytes) {
    static const char sql[] = "REPLACE INTO @index VALUES (?1, ?2, ?3)";
    sqlite3_stmt *insert = NULL;
    DIF_TRY(table_statement(owner, sql, &insert));
    DIF_TRY(sql_status(owner->conn, sqlite3_bind_blob64(insert, 3, data, bytes, SQLITE_STATIC)));
    return table_run(owner, sql,
                     (key[]){integer_key(part), integer_key(checksum(data, bytes, part))}, 2);
}

/* `row` has the columns part, checksum and data. */
static dif_status checked_data(connection *conn, sqlite3_stmt *row, span *data) {
    if (sqlite3_column_type(row, 2) != SQLITE_BLOB) return dif_damaged_index(&conn->ctx);
    DIF_TRY(sql_bytes(conn, sqlite3_column_value(row, 2), &data->bytes, &data->count));
    bool matches = checksum(data->bytes, data->count, sqlite3_column_int64(row, 0)) ==
                   sqlite3_column_int64(row, 1);
    return matches ? DIF_OK : dif_damaged_index(&conn->ctx);
}

static dif_status read_part(chunk_stream *self, void *out, size_t bytes) {
    connection *conn = self->owner->conn;
    SQL_BORROWED(row);
    bool found = false;
    span data = {"", 0};
    DIF_TRY(table_query(self->owner, "SELECT part, checksum, data FROM @index WHERE part = ?1",
                        (key[]){integer_key(self->next)}, 1, &row, &found));
    if (found) DIF_TRY(checked_data(conn, row, &data));
    if (data.count != bytes || (self->use == CHUNKS_COMPARE && memcmp(out, data.bytes, bytes) != 0))
        return dif_damaged_index(&conn->ctx);
    if (self->use == CHUNKS_LOAD) memcpy(out, data.bytes, bytes);
    return DIF_OK;
}

dif_status chunks_move(chunk_stream *self, void *data, size_t bytes) {
    for (size_t done = 0; done < bytes; done += CHUNK_BYTES, self->next++) {
        size_t now = DIF_MIN(bytes - done, CHUNK_BYTES);
        DIF_TRY(self->use == CHUNKS_SAVE
                    ? write_part(self->owner, self->next, (char *)data + done, now)
                    : read_part(self, (char *)data + done, now));
    }
    return DIF_OK;
}

static dif_status move(dif_ctx *, dif_archive *archive, void *data, size_t bytes) {
    return chunks_move((chunk_stream *)archive, data, bytes);
}

chunk_stream chunks_start(table *owner, chunks_use use) {
    return (chunk_stream){{use == CHUNKS_LOAD, move}, owner, use, 0};
}

dif_status chunks_have_table(table *owner, bool *exists) {
    char *name = sqlite3_mprintf("%s_diffindex", owner->name);
    int code = name ? sqlite3_table_column_metadata(owner->conn->db, owner->schema, name,
                                                    "checksum", NULL, NULL, NULL, NULL, NULL)
                    : SQLITE_NOMEM;
    sqlite3_free(name);
    *exists = code == SQLITE_OK;
    return code == SQLITE_ERROR ? DIF_OK : sql_status(owner->conn, code);
}

dif_status chunks_create_table(table *owner) {
    bool exists = false;
    DIF_TRY(chunks_have_table(owner, &exists));
    if (exists) return DIF_OK;
    return table_exec(owner,
                      "CREATE TABLE @index(part INTEGER PRIMARY KEY, checksum INTEGER, data BLOB)");
}

dif_status chunks_clear(table *owner) {
    return table_run(owner, "DELETE FROM @index", NULL, 0);
}

bool chunks_are_useful(const table *owner) {
    sqlite3 *db = owner->conn->db;
    const char *file = sqlite3_db_filename(db, owner->schema);
    return file && *file && sqlite3_limit(db, SQLITE_LIMIT_LENGTH, -1) >= 2 * CHUNK_BYTES;
}

dif_status chunks_forgive(const table *owner, dif_status status) {
    bool is_fatal = status == DIF_HOST ? owner->conn->host_code != SQLITE_CORRUPT_VTAB
                                       : status == DIF_NOMEM || status == DIF_INTERRUPTED;
    return is_fatal ? status : DIF_OK;
}

dif_status chunks_verify(table *owner, int64_t first) {
    SQL_BORROWED(row);
    bool has_row = false;
    DIF_TRY(table_query(owner,
                        "SELECT part, checksum, data FROM @index WHERE part >= ?1 ORDER BY part",
                        (key[]){integer_key(first)}, 1, &row, &has_row));
    for (long long part = first; has_row; part++) {
        span data;
        if (sqlite3_column_int64(row, 0) != part)
            return fail_stored(owner, "lacks part %lld", part);
        dif_status status = checked_data(owner->conn, row, &data);
        if (status == DIF_INVALID)
            return fail_stored(owner, "has a wrong checksum in part %lld", part);
        DIF_TRY(status);
        DIF_TRY(sql_step(owner->conn, row, &has_row));
    }
    return DIF_OK;
}
