#include "ext/host/open.h"

#include "core/simd/dispatch.h"
#include "ext/host/cache.h"
#include "ext/host/statements.h"

/* SQLite calls a progress handler only once every N opcodes. To reach it promptly, we poll with a
 * statement of about 200 opcodes, run once for each 2 ms of work since the last poll. */
#define TEN_TIMES(text) text text text text text text text text text text
static const char PING[] = "SELECT ?1" TEN_TIMES(TEN_TIMES("+?1"));
static constexpr double SECONDS_PER_PING = 0.002;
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

static bool evict(dif_host *host) {
    return cache_evict((connection *)host);
}

connection *connection_new(sqlite3 *db) {
    connection *conn = sqlite3_malloc(sizeof *conn);
    if (!conn) return NULL;
    *conn = (connection){
        .host = {interrupted, connection_show_progress, evict}, .db = db, .references = 1};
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
