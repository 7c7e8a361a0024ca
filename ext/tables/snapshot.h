/* snapshot.h: a table's rows as functions see them: during an INSERT, as they were when it began.
 *
 * UPDATE and DELETE need no such care, since SQLite works out all their rows before it writes any.
 */
#ifndef EXT_SNAPSHOT_H
#define EXT_SNAPSHOT_H

#include "ext/tables/table.h"

/* For the writer. Call the first before each row of an INSERT, on a refreshed table. */
void snapshot_before_insert(table *self);
[[nodiscard]] dif_status snapshot_note_added(table *self, int64_t place);
[[nodiscard]] dif_status snapshot_keep_row(table *self, int64_t place); /* Before it changes. */
void snapshot_free(table *self);

static inline bool snapshot_applies(const table *self) {
    return self->conn->insert.table == self;
}

static inline table_version snapshot_version(const table *self) {
    return snapshot_applies(self) ? self->snapshot.version : self->version;
}

static inline int64_t snapshot_dense_length(const table *self) {
    return snapshot_applies(self) ? self->snapshot.dense_length : self->dense_length;
}

/* A row is the STORED_VALUES that follow the place in the kind's `scan`. */
[[nodiscard]] dif_status snapshot_visit(table *self, sql_visitor *visit, void *state);
/* The row whose first column is this key. It lasts until `*statement` is reset. */
[[nodiscard]] dif_status snapshot_find(table *self, key first, sqlite3_stmt **statement,
                                       sqlite3_value **row, bool *found);

#endif
