/* shared_blob.h: a blob that is returned to SQLite without a copy. A function that receives it as
 * an argument recognizes it by its address, without comparing bytes. */
#ifndef EXT_SHARED_BLOB_H
#define EXT_SHARED_BLOB_H

#include "ext/host/connection.h"

typedef struct shared_blob {
    connection *conn;
    struct shared_blob *next;
    size_t references, count;
    char bytes[];
} shared_blob;

/* These two give the caller a reference. The second gives NULL for any other value. */
[[nodiscard]] dif_status shared_blob_new(connection *conn, size_t count, shared_blob **out);
shared_blob *shared_blob_behind(connection *conn, sqlite3_value *value);
void shared_blob_release(shared_blob *blob); /* Accepts NULL. */

void shared_blob_result(sqlite3_context *result, shared_blob *blob);

#endif
