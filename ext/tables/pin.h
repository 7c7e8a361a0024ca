/* pin.h: finds one of our tables by name, as SQLite would, and holds a read transaction on it.
 *
 * A pin is the statement `SELECT 1 FROM name WHERE rowid = <pointer to the pin>`, left on its
 * one row. SQLite resolves the name, opens the transaction and keeps the table object alive; the
 * table recognises the pointer and writes itself into the pin. */
#ifndef EXT_PIN_H
#define EXT_PIN_H

#include "ext/tables/table.h"

typedef struct pin {
    table *table; /* table_refresh has been called on it. */
    connection *conn;
    sqlite3_stmt *probe;
    struct pin *next;
    const char *schema;
    char name[];
} pin;

/* Without a `schema`, the name may be qualified and quoted. `*out` is NULL if we have no such
 * table. */
[[nodiscard]] dif_status pin_table(connection *conn, const char *schema, const char *name,
                                   pin **out);
void pin_release(pin *held); /* Accepts NULL. */

static inline void pin_release_at_exit(pin **held) {
    pin_release(*held);
}
/* Declares a pin that is closed when it goes out of scope. */
#define SCOPED_PIN(name) pin *name __attribute__((cleanup(pin_release_at_exit))) = NULL

/* Called by a table with a rowid it is asked for; true if that was a pin's pointer. */
bool pin_answer(sqlite3_value *rowid, table *self);

#endif
