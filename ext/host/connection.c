#include "ext/host/connection.h"

#include "core/simd/operations.h"
#include "ext/host/cache.h"
#include "ext/host/statements.h"

#include "core/base/digest.h"
#include <stdio.h>

enum { BAR_WIDTH = 30 };
static const double SECONDS_BEFORE_PROGRESS = 0.5;
static const double SECONDS_BETWEEN_DRAWS = 0.1;

/* SQLite calls a progress handler only once every N opcodes. To reach it promptly, we poll with a
 * statement of about 200 opcodes, run once for each 2 ms of work since the last poll. */
#define TEN_TIMES(text) text text text text text text text text text text
static const char PING[] = "SELECT ?1" TEN_TIMES(TEN_TIMES("+?1"));
static const double SECONDS_PER_PING = 0.002;
enum { MOST_PINGS = 25 };

/* Steps a statement to detect an interrupt, since sqlite3_is_interrupted needs SQLite 3.41. */
static bool interrupted(dif_host *host) {
    connection *conn = (connection *)host;
    if (!conn->ping && sql_keep(conn, PING, &conn->ping) != DIF_OK)
        return sqlite3_errcode(conn->db) == SQLITE_INTERRUPT;
    double now = dif_os_seconds();
    double pings = conn->last_ping > 0 ? (now - conn->last_ping) / SECONDS_PER_PING : 1;
    conn->last_ping = now;
    int code = SQLITE_OK;
    pings = DIF_MAX(1, DIF_MIN(pings, MOST_PINGS));
    for (int ping = 1; code != SQLITE_INTERRUPT && ping <= pings; ping++) {
        code = sqlite3_step(conn->ping);
        sqlite3_reset(conn->ping);
    }
    return code == SQLITE_INTERRUPT;
}

static void show_progress(dif_host *host, double fraction) {
    connection *conn = (connection *)host;
    if (!conn->shows_progress) return;
    double now = dif_os_seconds();
    if (conn->progress_due == 0) conn->progress_due = now + SECONDS_BEFORE_PROGRESS;
    if (now < conn->progress_due) return;
    char bar[BAR_WIDTH + 1] = {0};
    for (int i = 0; i < BAR_WIDTH; i++) bar[i] = i < fraction * BAR_WIDTH ? '#' : '.';
    (void)fprintf(stderr, "\rdiffusion [%s] %3d%%", bar, (int)(100 * fraction));
    conn->progress_due = now + SECONDS_BETWEEN_DRAWS;
    conn->progress_drawn = true;
}

static bool evict(dif_host *host) {
    return cache_evict((connection *)host);
}

connection *connection_new(sqlite3 *db) {
    connection *conn = sqlite3_malloc(sizeof *conn);
    if (!conn) return NULL;
    *conn = (connection){.host = {interrupted, show_progress, evict}, .db = db, .references = 1};
    dif_os_limits allowed = dif_os_read_limits();
    conn->budget.limit = DIF_MAX(allowed.bytes / 2 >> 20, 1) << 20;
    conn->ctx = (dif_ctx){.budget = &conn->budget,
                          .instruction_set = dif_best_instruction_set(),
                          .host = &conn->host,
                          .threads = allowed.cores};
    conn->shows_progress = dif_os_stderr_is_terminal();
    conn->token_seed = dif_os_entropy(); /* SQLite's own generator repeats itself across fork(). */
    return conn;
}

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

dif_status connection_enter(connection *conn) {
    if (conn->inside_own_sql == 0) return DIF_OK;
    return fail(conn, "called from inside one of the extension's own statements; drop the trigger "
                      "or view that does so");
}

int connection_code(const connection *conn, dif_status status) {
    switch (status) {
    case DIF_OK: return SQLITE_OK;
    case DIF_NOMEM: return SQLITE_NOMEM;
    case DIF_INTERRUPTED: return SQLITE_INTERRUPT;
    case DIF_HOST: return conn->host_code;
    default: return SQLITE_ERROR;
    }
}

int connection_leave(connection *conn, dif_status status, const char *subject) {
    if (conn->progress_drawn) (void)fprintf(stderr, "\r%*s\r", BAR_WIDTH + 17, "");
    conn->progress_drawn = false;
    conn->progress_due = 0;
    int code = connection_code(conn, status);
    if (status == DIF_NOMEM || status == DIF_INTERRUPTED) {
        dif_describe(&conn->ctx, "%s", sqlite3_errstr(code));
    } else if (status != DIF_OK) {
        dif_prefix(&conn->ctx, "%.200s: ", subject);
    }
    return code;
}

int connection_leave_vtab(connection *conn, dif_status status, const char *subject,
                          char **message) {
    int code = connection_leave(conn, status, subject);
    if (code == SQLITE_OK) return code;
    sqlite3_free(*message);
    *message = sqlite3_mprintf("%s", conn->ctx.message);
    return *message ? code : SQLITE_NOMEM;
}

int64_t connection_token(connection *conn) {
    conn->tokens_drawn++;
    return (int64_t)dif_hash(&conn->tokens_drawn, sizeof(uint64_t), conn->token_seed);
}
