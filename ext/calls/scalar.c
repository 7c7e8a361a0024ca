/* The driver of scalar and aggregate functions. */
#include "ext/calls/function.h"

static void report(call *self, dif_status status) {
    int code = connection_leave(self->conn, status, self->subject);
    if (code == SQLITE_NOMEM) {
        sqlite3_result_error_nomem(self->result);
    } else if (code != SQLITE_OK) {
        sqlite3_result_error(self->result, self->ctx->message, -1);
        sqlite3_result_error_code(self->result, code);
    }
}

static void run_row(call *self, dif_status status, sqlite3_context *result, int argc,
                    sqlite3_value **argv) {
    bool ran = false;
    self->result = result;
    for (int a = 0; a < argc; a++) self->arg[a] = argv[a];
    report(self, status == DIF_OK ? call_run(self, &ran) : status);
}

static void run_scalar(sqlite3_context *result, int argc, sqlite3_value **argv) {
    const registration *source = sqlite3_user_data(result);
    call self;
    run_row(&self, call_begin(&self, source->conn, source->spec), result, argc, argv);
    call_end(&self);
    call_remember_model(&self);
}

static void step_aggregate(sqlite3_context *result, int argc, sqlite3_value **argv) {
    const registration *source = sqlite3_user_data(result);
    call *self = sqlite3_aggregate_context(result, sizeof *self);
    if (!self) {
        sqlite3_result_error_nomem(result);
        return;
    }
    run_row(self, self->function ? DIF_OK : call_begin(self, source->conn, source->spec), result,
            argc, argv);
}

static void finish_aggregate(sqlite3_context *result) {
    const registration *source = sqlite3_user_data(result);
    call without_rows;
    call *self = sqlite3_aggregate_context(result, 0);
    if (!self) self = memset(&without_rows, 0, sizeof without_rows);
    dif_status status =
        self->function ? self->pool.status : call_begin(self, source->conn, source->spec);
    self->result = result;
    report(self, status == DIF_OK ? self->function->finish(self) : status);
    call_end(self);
}

int function_register_scalar(connection *conn, const function *spec) {
    static const int FLAGS[] = {[READS_TABLES] = SQLITE_INNOCUOUS,
                                [PURE] = SQLITE_INNOCUOUS | SQLITE_DETERMINISTIC,
                                [CHANGES_STATE] = SQLITE_DIRECTONLY};
    int code = SQLITE_OK;
    for (int argc = function_arguments(spec, true);
         code == SQLITE_OK && argc <= function_arguments(spec, false); argc++) {
        registration *source = registration_new(conn, spec);
        if (!source) return SQLITE_NOMEM;
        int flags = FLAGS[argc >= spec->writes_from && spec->writes_from > 0 ? CHANGES_STATE
                                                                             : spec->effect];
        code = sqlite3_create_function_v2(
            conn->db, spec->name, argc, SQLITE_UTF8 | flags, source,
            spec->finish ? NULL : run_scalar, spec->finish ? step_aggregate : NULL,
            spec->finish ? finish_aggregate : NULL, registration_free);
    }
    return code;
}
