/* diff_check: returns a description of any damage, instead of failing on it. */
#include "ext/calls/function.h"
#include "ext/kinds/audit.h"

static dif_status check_run(call *self) {
    table *source = NULL;
    dif_status status = call_table(self, 0, NULL, &source);
    if (status == DIF_OK) status = table_audit(source, false);
    if (status != DIF_OK && !is_corruption(self->conn, status)) return status;
    sqlite3_result_text(self->result, status == DIF_OK ? "ok" : self->ctx->message, -1,
                        SQLITE_TRANSIENT);
    return DIF_OK;
}

const function diff_check = {"diff_check", {"table"}, .run = check_run};
