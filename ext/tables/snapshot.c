#include "ext/tables/snapshot.h"

enum { BYTES_PER_VALUE = 64 }; /* What SQLite takes for a copy, besides its text or blob. */

void snapshot_free(table *self) {
    table_snapshot *before = &self->snapshot;
    for (size_t row = 0; row < before->places.count; row++)
        for (int v = 0; v < STORED_VALUES; v++) sqlite3_value_free(before->rows[row][v]);
    dif_pool_free(&before->pool);
    *before = (table_snapshot){.last_added = -1};
}

void snapshot_before_insert(table *self) {
    connection *conn = self->conn;
    if (snapshot_applies(self)) return;
    snapshot_free(self);
    self->snapshot.version = self->version;
    self->snapshot.dense_length = self->dense_length;
    conn->insert.table = self;
    conn->insert.name = self->name;
}

static bool was_appended(const table_snapshot *before, int64_t place) {
    return place >= before->first_added && place <= before->last_added;
}

/* Lists the place, with no values yet. `*row` is NULL if there is nothing to keep. */
static dif_status list_place(table *self, int64_t place, sqlite3_value ***row) {
    table_snapshot *before = &self->snapshot;
    dif_ctx *ctx = &self->conn->ctx;
    int32_t number = 0;
    *row = NULL;
    if (!snapshot_applies(self) || was_appended(before, place) ||
        keyset_find(&before->places, integer_key(place)) >= 0)
        return DIF_OK;
    /* Most statements never read the snapshot, so running short of memory is not an error here.
     * see_row reports it. */
    before->is_incomplete |= before->bytes + before->pool.own_bytes > ctx->budget->limit / 8;
    if (before->is_incomplete) return DIF_OK;
    dif_status status = dif_reserve(ctx, &before->pool, &before->rows, before->places.count + 1);
    if (status == DIF_OK)
        status = keyset_add(ctx, &before->pool, &before->places, integer_key(place), &number);
    before->is_incomplete = status != DIF_OK;
    if (status == DIF_OK) *row = memset(before->rows[number], 0, sizeof *before->rows);
    return status == DIF_NOMEM ? status : DIF_OK;
}

dif_status snapshot_note_added(table *self, int64_t place) {
    table_snapshot *before = &self->snapshot;
    sqlite3_value **absent = NULL;
    if (before->last_added < before->first_added) before->first_added = before->last_added = place;
    if (place > before->last_added && place - 1 == before->last_added) before->last_added = place;
    return list_place(self, place, &absent);
}

dif_status snapshot_keep_row(table *self, int64_t place) {
    SQL_BORROWED(stored);
    sqlite3_value **row = NULL;
    bool found = false;
    DIF_TRY(list_place(self, place, &row));
    if (!row) return DIF_OK;
    DIF_TRY(
        table_query(self, self->kind->by_place, (key[]){integer_key(place)}, 1, &stored, &found));
    for (int v = 0; found && v < STORED_VALUES; v++) {
        int type = sqlite3_column_type(stored, v + 1);
        row[v] = sqlite3_value_dup(sqlite3_column_value(stored, v + 1));
        if (!row[v]) return fail_no_memory(self->conn);
        self->snapshot.bytes += BYTES_PER_VALUE;
        if (type == SQLITE_BLOB) self->snapshot.bytes += (size_t)sqlite3_value_bytes(row[v]);
    }
    return DIF_OK;
}

/* Gives the values that the current row of `stored` had when the INSERT began. */
static dif_status see_row(table *self, sqlite3_stmt *stored, sqlite3_value **row, bool *existed) {
    const table_snapshot *before = &self->snapshot;
    *existed = true;
    for (int v = 0; v < STORED_VALUES; v++) row[v] = sqlite3_column_value(stored, v + 1);
    if (!snapshot_applies(self)) return DIF_OK;
    if (before->is_incomplete)
        return dif_fail(&self->conn->ctx, DIF_BUDGET,
                        "the statement has replaced more rows of %.200s than memory_mb can keep "
                        "for this call to see; select the new rows into a temporary table first",
                        self->name);
    int64_t place = sqlite3_column_int64(stored, 0);
    int32_t number = keyset_find(&before->places, integer_key(place));
    if (number >= 0) memcpy(row, before->rows[number], sizeof *before->rows);
    *existed = number >= 0 ? row[0] != NULL : !was_appended(before, place);
    return DIF_OK;
}

dif_status snapshot_visit(table *self, sql_visitor *visit, void *state) {
    SQL_BORROWED(stored);
    bool has_row = false;
    if (!snapshot_applies(self)) {
        DIF_TRY(table_statement(self, self->kind->visit, &stored));
        return sql_visit(self->conn, stored, visit, state);
    }
    DIF_TRY(table_query(self, self->kind->scan, NULL, 0, &stored, &has_row));
    while (has_row) {
        sqlite3_value *row[STORED_VALUES];
        bool existed = false;
        DIF_TRY(see_row(self, stored, row, &existed));
        if (existed) DIF_TRY(visit(state, row));
        DIF_TRY(sql_step(self->conn, stored, &has_row));
    }
    return DIF_OK;
}

dif_status snapshot_find(table *self, key first, sqlite3_stmt **statement, sqlite3_value **row,
                         bool *found) {
    DIF_TRY(table_query(self, self->kind->by_key[0], &first, 1, statement, found));
    return *found ? see_row(self, *statement, row, found) : DIF_OK;
}
