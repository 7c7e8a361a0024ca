/* open.h: sets up a connection's state, and the callbacks by which the core reaches SQLite. */
#ifndef EXT_OPEN_H
#define EXT_OPEN_H

#include "ext/host/connection.h"

connection *connection_new(sqlite3 *db); /* NULL if out of memory. */

#endif
