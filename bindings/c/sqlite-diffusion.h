/* sqlite-diffusion.h: for applications that link the extension in; see docs/install.md. */
#ifndef SQLITE_DIFFUSION_H
#define SQLITE_DIFFUSION_H

#include <sqlite3.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Adds the tables and functions to `db`, and returns an SQLite result code. On failure it may set
 * *message, for sqlite3_free. With the static library `message` and `api` may be NULL. To serve
 * every new connection, pass this function to sqlite3_auto_extension. */
int sqlite3_diffusion_init(sqlite3 *db, char **message, const sqlite3_api_routines *api);

#ifdef __cplusplus
}
#endif

#endif
