#include "ext/host/lifetime.h"

#include "ext/host/cache.h"

connection *connection_retain(connection *conn) {
    conn->references++;
    return conn;
}

void connection_release(void *conn) {
    if (--((connection *)conn)->references > 0) return;
    cache_clear(conn);
    sqlite3_free(conn);
}

registration *registration_new(connection *conn, const void *spec) {
    registration *source = sqlite3_malloc(sizeof *source);
    if (source) *source = (registration){connection_retain(conn), spec};
    return source;
}

void registration_free(void *source) {
    connection_release(((registration *)source)->conn);
    sqlite3_free(source);
}
