/* lifetime.h: a connection's state lives as long as any table, function or result refers to it. */
#ifndef EXT_LIFETIME_H
#define EXT_LIFETIME_H

#include "ext/host/connection.h"

connection *connection_retain(connection *conn);
void connection_release(void *conn);

/* The user data of a registered module or function. It keeps the connection's state alive. */
typedef struct {
    connection *conn;
    const void *spec;
} registration;
registration *registration_new(connection *conn, const void *spec); /* NULL if out of memory. */
void registration_free(void *source);

#endif
