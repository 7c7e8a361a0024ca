#include "ext/model/corpus_read.h"

#include "ext/tables/log.h"
#include "ext/tables/snapshot.h"

enum { ID, SIGNAL, LABEL, SPELLING }; /* The values of a stored row. */

dif_status corpus_blame_row(connection *conn, dif_status status, sqlite3_value *id) {
    return status == DIF_INVALID ? blame_damage(conn, "id %s: ", show_value(id).text) : status;
}

static dif_status read_id(connection *conn, sqlite3_value **row, key *out) {
    DIF_TRY(corpus_blame_row(conn, key_require_stored(conn, row[ID], "it", out), row[ID]));
    out->spelling = sqlite3_value_int(row[SPELLING]) & LAST_SPELLING;
    return DIF_OK;
}

/* The vector borrows from the statement's row, or lives in `pool`. */
static dif_status read_signal(node_space *space, dif_pool *pool, sqlite3_value **row,
                              dif_vector *out) {
    connection *conn = space->conn;
    signal_view signal;
    dif_status status = signal_read_stored(conn, row[SIGNAL], &signal);
    if (status == DIF_OK) status = space_bind(space, pool, &signal, out);
    return corpus_blame_row(conn, status, row[ID]);
}

/* The same for a row that we have seen before, which can bring no new node. */
static dif_status reread_signal(corpus *self, dif_pool *pool, sqlite3_value **row,
                                dif_vector *out) {
    node_space frozen = self->space;
    frozen.stored = &self->space.met;
    frozen.met = (keyset){0};
    if (frozen.unknown == UNKNOWN_ISOLATED) frozen.unknown = UNKNOWN_ERROR;
    return read_signal(&frozen, pool, row, out);
}

dif_status corpus_absorb(void *state, sqlite3_value **stored) {
    corpus *self = state;
    connection *conn = self->space.conn;
    DIF_SCRATCH(scratch);
    key id;
    key label;
    dif_vector vector = {0};
    DIF_TRY(read_id(conn, stored, &id));
    DIF_TRY(corpus_blame_row(conn, label_read(conn, stored[LABEL], &label), stored[ID]));
    DIF_TRY(read_signal(&self->space, &scratch, stored, &vector));
    return corpus_take_row(self, id, label, vector);
}

dif_status corpus_read_all(corpus *self) {
    SQL_BORROWED(counted);
    bool has_row = false;
    DIF_TRY(table_query(self->source, "SELECT count(*) FROM @rows", NULL, 0, &counted, &has_row));
    self->expected_rows = (size_t)sqlite3_column_int64(counted, 0);
    DIF_TRY(corpus_reserve(self, self->expected_rows, self->expected_rows));
    self->base = snapshot_version(self->source);
    return snapshot_visit(self->source, corpus_absorb, self);
}

/* After a rollback under an open cursor, a row can still be fetched unless an undone log entry
 * names it. */
static dif_status require_not_rolled_back(corpus *self, int32_t row) {
    connection *conn = self->space.conn;
    bool stands = self->rollbacks_seen == conn->rollbacks;
    while (!stands) {
        size_t kept = self->history_count - self->undone;
        DIF_TRY(log_has(self->source, kept > 0 ? self->history[kept - 1].version : self->base,
                        &stands));
        if (stands || kept == 0) break;
        self->undone++;
    }
    if (stands) self->rollbacks_seen = conn->rollbacks;
    for (size_t i = self->history_count - self->undone; stands && i < self->history_count; i++)
        stands = self->history[i].id != self->id_of_row[row];
    if (stands) return DIF_OK;
    return fail_with(conn, SQLITE_ABORT_ROLLBACK,
                     "the rows that this query reads were rolled back");
}

dif_status corpus_fetch(dif_ctx *ctx, dif_rows *rows, int32_t row, dif_vector *out) {
    corpus *self = corpus_of(rows);
    connection *conn = self->space.conn;
    bool found = false;
    DIF_TRY(require_not_rolled_back(self, row));
    SQL_BORROWED(stored);
    sqlite3_value *values[STORED_VALUES];
    DIF_TRY(snapshot_find(self->source, corpus_id(self, row), &stored, values, &found));
    if (!found)
        return fail_corrupt(conn, "its index lists id %s, which has no row; run diff_optimize",
                            show_key(corpus_id(self, row)).text);
    self->fetches++;
    dif_pool_free(self->fetched);
    DIF_TRY(reread_signal(self, self->fetched, values, out));
    void *copy = dif_take(ctx, self->fetched, dif_vector_bytes(out), 1);
    DIF_TRY(self->fetched->status);
    *out = dif_vector_copy(out, copy);
    return DIF_OK;
}

static dif_status keep_if_absent(void *state, sqlite3_value **stored) {
    corpus *self = state;
    connection *conn = self->space.conn;
    DIF_SCRATCH(scratch);
    key id;
    dif_vector vector;
    DIF_TRY(read_id(conn, stored, &id));
    int32_t row = corpus_row(self, id);
    if (row < 0 || self->rows.vectors[row].values || !corpus_has_room(self)) return DIF_OK;
    DIF_TRY(reread_signal(self, &scratch, stored, &vector));
    return corpus_keep_signal(self, vector, row);
}

dif_status corpus_make_resident(corpus *self) {
    return self->rows.absent > 0 && corpus_has_room(self)
               ? snapshot_visit(self->source, keep_if_absent, self)
               : DIF_OK;
}
