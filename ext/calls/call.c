/* The life of a call, and its results. */
#include "ext/calls/recall.h"

#include <math.h>

span function_argument_name(const function *spec, int argument) {
    const char *name = spec->arguments[argument] + (*spec->arguments[argument] == '[');
    return (span){name, strcspn(name, "]?")};
}

int function_arguments(const function *spec, bool only_required) {
    int count = 0;
    while (count < MOST_ARGUMENTS && spec->arguments[count] &&
           !(only_required && *spec->arguments[count] == '['))
        count++;
    return count;
}

dif_status call_begin(call *self, connection *conn, const function *spec) {
    *self = (call){.function = spec, .conn = conn, .ctx = &conn->ctx, .subject = spec->name};
    self->record_bytes = spec->record_bytes;
    if (spec->state_bytes > 0)
        self->state = dif_take_zeroed(self->ctx, &self->pool, 1, spec->state_bytes);
    return self->pool.status;
}

dif_status call_run(call *self, bool *ran) {
    const function *spec = self->function;
    int refused = -1;
    *ran = false;
    DIF_TRY(connection_enter(self->conn));
    for (int a = 0; a < MOST_ARGUMENTS && !spec->finish; a++) {
        if (!self->arg[a] || sqlite3_value_type(self->arg[a]) != SQLITE_NULL) continue;
        self->arg[a] = NULL;
        if (strchr(spec->arguments[a], '?')) return DIF_OK;
        if (*spec->arguments[a] != '[' && refused < 0) refused = a;
    }
    if (refused >= 0) {
        span name = function_argument_name(spec, refused);
        return fail(self->conn, "%.*s is NULL; %s", (int)name.count, name.bytes,
                    spec->null_remedy ? spec->null_remedy : "give it a value");
    }
    *ran = true;
    if (spec->effect != PURE) sql_notice_end_of_insert(self->conn);
    return spec->recall ? recall_run(self) : spec->run(self);
}

dif_status call_add_rows(call *self, size_t count, void *records) {
    size_t kept = self->rows - self->first_record;
    DIF_TRY(
        dif_reserve(self->ctx, &self->pool, &self->records, (kept + count) * self->record_bytes));
    void *first = call_record(self, self->rows);
    memcpy(records, &first, sizeof first);
    self->rows += count;
    return DIF_OK;
}

dif_status call_defer(call *self, void (*release)(connection *conn, void *held), void *held) {
    if (self->cleanups == MOST_HELD) {
        release(self->conn, held);
        return fail_with(self->conn, SQLITE_INTERNAL,
                         "%s holds over %d resources; please report this", self->function->name,
                         MOST_HELD);
    }
    self->cleanup[self->cleanups].release = release;
    self->cleanup[self->cleanups++].held = held;
    return DIF_OK;
}

void call_end(call *self) {
    while (self->cleanups > 0) {
        self->cleanups--;
        self->cleanup[self->cleanups].release(self->conn, self->cleanup[self->cleanups].held);
    }
    dif_pool_free(&self->pool);
    self->rows = 0;
}

dif_status call_cached(call *self, const cache_address *address, void *argument, void *out) {
    cached *entry = NULL;
    DIF_TRY(cache_get(self->conn, address, argument, &entry));
    memcpy(out, &entry->value, sizeof entry->value);
    return call_defer(self, cache_release, entry);
}

dif_status call_return_finite(call *self, double value, const char *remedy) {
    if (!isfinite(value)) return fail(self->conn, "the result exceeds 1e308; %s", remedy);
    call_return_real(self, value);
    return DIF_OK;
}

dif_status call_measure_signal(call *self, dif_pool *pool, signal_view *signal, size_t *bytes) {
    DIF_TRY(signal_compact(self->conn, pool, signal));
    *bytes = signal_size(signal);
    if (*bytes <= (size_t)sqlite3_limit(self->conn->db, SQLITE_LIMIT_LENGTH, -1)) return DIF_OK;
    return fail_with(self->conn, SQLITE_TOOBIG,
                     "the signal needs %zu bytes, more than SQLite allows a blob", *bytes);
}

dif_status call_return_signal(call *self, signal_view signal) {
    DIF_SCRATCH(scratch);
    size_t bytes = 0;
    DIF_TRY(call_measure_signal(self, &scratch, &signal, &bytes));
    char *blob = sqlite3_malloc64(bytes);
    if (!blob) return fail_no_memory(self->conn);
    signal_encode(&signal, blob);
    sqlite3_result_blob64(self->result, blob, bytes, sqlite3_free);
    return DIF_OK;
}

dif_status call_return_vector(call *self, const node_space *space, const dif_vector *vector) {
    DIF_SCRATCH(scratch);
    signal_view signal;
    DIF_TRY(space_unbind(space, &scratch, vector, &signal));
    return call_return_signal(self, signal);
}

dif_status call_return_text(call *self, sqlite3_str *text) {
    int code = sqlite3_str_errcode(text);
    int length = sqlite3_str_length(text);
    char *bytes = sqlite3_str_finish(text);
    if (code != SQLITE_OK) {
        sqlite3_free(bytes);
        return sql_status(self->conn, code);
    }
    sqlite3_result_text(self->result, bytes ? bytes : "", length,
                        bytes ? sqlite3_free : SQLITE_STATIC);
    return DIF_OK;
}
