/* connection.h: everything we keep for one SQLite connection, and errors in SQLite's terms.
 *
 * All of ext/ returns dif_status, with the message in conn->ctx. Entry points turn that into an
 * SQLite code with connection_leave. */
#ifndef EXT_CONNECTION_H
#define EXT_CONNECTION_H

#include "core/base/pool.h"

#include <sqlite3ext.h>
SQLITE_EXTENSION_INIT3

#define DIFFUSION_VERSION "0.2.0"

typedef struct connection {
    dif_host host;
    dif_ctx ctx;
    dif_budget budget;
    sqlite3 *db;
    int references;
    int host_code;      /* The SQLite code behind DIF_HOST. */
    int inside_own_sql; /* Statements of ours that are running. */
    /* Rises whenever this connection may have changed one of our tables. */
    uint64_t epoch;
    /* Rises whenever those changes become visible to functions: for an INSERT, at its end. */
    uint64_t view;
    struct {
        const void *table; /* Of the INSERT under way, or NULL. */
        const char *name;
        int64_t total_changes; /* sqlite3_total_changes64 when it wrote its latest row. */
    } insert;
    uint64_t rollbacks;
    uint64_t token_seed, tokens_drawn;

    bool has_keeper; /* Whether the table that finalizes these statements is connected. */
    sqlite3_stmt *ping, *json_members;
    double last_ping;
    struct pin *idle_pins;
    void (*discard_pins)(struct connection *conn);
    struct shared_blob *shared_blobs;
    struct cached *cache;
    uint64_t cache_clock;

    bool shows_progress;
    double progress_due; /* When to draw next; 0 until the current call first reports. */
    bool progress_drawn;
} connection;

/* The connection that a core callback was made from. */
static inline connection *connection_of(const dif_ctx *ctx) {
    return (connection *)ctx->host;
}

void connection_show_progress(dif_host *host, double fraction); /* Draws the bar, if it is due. */

/* Starts a call from SQLite. Fails if our own SQL made it, through a trigger on a shadow table. */
[[nodiscard]] dif_status connection_enter(connection *conn);
int connection_code(const connection *conn, dif_status status);
/* Ends a call from SQLite: returns its code, and on failure starts the message with `subject`. */
int connection_leave(connection *conn, dif_status status, const char *subject);
/* The same, for a virtual table's method. */
int connection_leave_vtab(connection *conn, dif_status status, const char *subject, char **message);

/* Lets functions see all that has been written. */
static inline void connection_show_writes(connection *conn) {
    conn->insert.table = NULL;
    conn->view++;
}

/* A number that no other write, by any connection, has drawn. */
int64_t connection_token(connection *conn);

#define fail(conn, ...) dif_fail(&(conn)->ctx, DIF_INVALID, __VA_ARGS__)
#define fail_with(conn, code, ...)                                                                 \
    ((conn)->host_code = (code), dif_fail(&(conn)->ctx, DIF_HOST, __VA_ARGS__))
#define fail_corrupt(conn, ...) fail_with(conn, SQLITE_CORRUPT_VTAB, "damaged: " __VA_ARGS__)
/* Turns the last error into SQLITE_CORRUPT_VTAB, and prefixes its message with these words. */
#define blame_damage(conn, ...)                                                                    \
    ((conn)->host_code = SQLITE_CORRUPT_VTAB, dif_prefix(&(conn)->ctx, "damaged: " __VA_ARGS__),   \
     DIF_HOST)
#define fail_no_memory(conn) dif_fail(&(conn)->ctx, DIF_NOMEM, "out of memory")

static inline bool is_corruption(const connection *conn, dif_status status) {
    return status == DIF_HOST && (conn->host_code & 0xff) == SQLITE_CORRUPT;
}

#endif
