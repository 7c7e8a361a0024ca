#include "ext/tables/log.h"

static int64_t offset_token(int64_t token, int64_t offset) {
    return (int64_t)((uint64_t)token + (uint64_t)offset);
}

static dif_status read_highest_rowid(table *self, int64_t *rowid) {
    SQL_BORROWED(highest);
    bool has_row = false;
    DIF_TRY(table_query(self, "SELECT max(rowid) FROM @rows", NULL, 0, &highest, &has_row));
    *rowid = sqlite3_column_int64(highest, 0);
    return DIF_OK;
}

/* These two take a statement that is on a log entry, with the columns token and id. */
static bool is_open(sqlite3_stmt *entry) {
    return sqlite3_column_type(entry, 1) == SQLITE_BLOB;
}

static dif_status read_token(table *self, sqlite3_stmt *entry, int64_t *token) {
    int64_t highest = 0;
    if (is_open(entry)) DIF_TRY(read_highest_rowid(self, &highest));
    *token = offset_token(sqlite3_column_int64(entry, 0), highest);
    return DIF_OK;
}

dif_status log_read_version(table *self, table_version *version) {
    SQL_BORROWED(last);
    bool has_row = false;
    DIF_TRY(table_query(self, "SELECT token, id, step FROM @log ORDER BY step DESC LIMIT 1", NULL,
                        0, &last, &has_row));
    version->step = has_row ? sqlite3_column_int64(last, 2) : 0;
    if (version->step <= 0 || version->step >= INT64_MAX / 2)
        return fail_corrupt(self->conn, "its log has no version");
    self->log = is_open(last) ? LOG_OPEN : LOG_SEALED;
    self->unread_changes = 0;
    return read_token(self, last, &version->token);
}

dif_status log_has(table *self, table_version version, bool *found) {
    SQL_BORROWED(entry);
    int64_t token = 0;
    DIF_TRY(table_query(self, "SELECT token, id FROM @log WHERE step = ?1",
                        (key[]){integer_key(version.step)}, 1, &entry, found));
    if (*found) DIF_TRY(read_token(self, entry, &token));
    *found = *found && token == version.token;
    return DIF_OK;
}

static dif_status rewrite_last(table *self, int64_t token) {
    DIF_TRY(table_run(self, "UPDATE @log SET token = ?1, id = NULL WHERE step = ?2",
                      (key[]){integer_key(token), integer_key(self->version.step)}, 2));
    if (self->log != LOG_SEALED) self->unread_changes = 0;
    self->log = LOG_SEALED;
    self->version.token = token;
    return DIF_OK;
}

dif_status log_seal(table *self) {
    return self->log == LOG_SEALED ? DIF_OK : rewrite_last(self, self->version.token);
}

static void count_change(table *self) {
    self->changes++;
    self->unread_changes++;
}

dif_status log_replace(table *self) {
    count_change(self);
    return rewrite_last(self, connection_token(self->conn));
}

dif_status log_add(table *self, key id) {
    key token = integer_key(connection_token(self->conn));
    DIF_TRY(log_seal(self));
    DIF_TRY(table_run(self, "INSERT INTO @log(token, id) VALUES (?1, ?2)", (key[]){token, id}, 2));
    self->version = (table_version){sqlite3_last_insert_rowid(self->conn->db), token.integer};
    count_change(self);
    return DIF_OK;
}

dif_status log_appended(table *self, int64_t rowid, bool may_open) {
    int64_t highest = 0;
    if (self->log == LOG_APPENDING) {
        self->version.token = offset_token(self->version.token, 1);
        count_change(self);
        return DIF_OK;
    }
    if (may_open) DIF_TRY(read_highest_rowid(self, &highest));
    /* Once the largest integer is taken, SQLite picks rowids at random. */
    if (highest != rowid || rowid <= 0 || rowid >= INT64_MAX / 2) return DIF_OK;
    key step = integer_key(self->version.step);
    DIF_TRY(table_run(self, "DELETE FROM @log WHERE step < ?1", &step, 1));
    DIF_TRY(table_run(self, "UPDATE @log SET token = ?1, id = x'' WHERE step = ?2",
                      (key[]){integer_key(offset_token(self->version.token, -rowid)), step}, 2));
    self->log = LOG_APPENDING;
    return DIF_OK;
}
