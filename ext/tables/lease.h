/* lease.h: finds one of our tables by name, as SQLite would, and holds a read transaction on it.
 *
 * A lease is the statement `SELECT 1 FROM name WHERE rowid = <pointer to the lease>`, left on its
 * one row. SQLite resolves the name, opens the transaction and keeps the table object alive; the
 * table recognises the pointer and writes itself into the lease. */
#ifndef EXT_LEASE_H
#define EXT_LEASE_H

#include "ext/tables/table.h"

typedef struct lease {
    table *table; /* Refreshed. */
    connection *conn;
    sqlite3_stmt *probe;
    struct lease *next;
    const char *schema;
    char name[];
} lease;

/* Without a `schema`, the name may be qualified and quoted. `*out` is NULL if we have no such
 * table. */
DIF_NODISCARD dif_status lease_open(connection *conn, const char *schema, const char *name,
                                    lease **out);
void lease_close(lease *held); /* Accepts NULL. */

static inline void lease_close_at_exit(lease **held) {
    lease_close(*held);
}
/* Declares a lease that is closed when it goes out of scope. */
#define SCOPED_LEASE(name) lease *name __attribute__((cleanup(lease_close_at_exit))) = NULL

/* Called by a table with a rowid it is asked for; true if that was a lease's pointer. */
bool lease_answer(sqlite3_value *rowid, table *self);

#endif
