#include "ext/host/connection.h"

#include "core/base/digest.h"

#include <stdio.h>

enum { BAR_WIDTH = 30 };
static constexpr double SECONDS_BEFORE_PROGRESS = 0.5;
static constexpr double SECONDS_BETWEEN_DRAWS = 0.1;

void connection_show_progress(dif_host *host, double fraction) {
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
