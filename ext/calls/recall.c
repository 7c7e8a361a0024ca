#include "ext/calls/recall.h"

#include "core/simd/operations.h"
#include "ext/calls/shared_blob.h"

/* Data attached under a negative argument number belongs to the whole statement, as for SQLite's
 * own JSON functions. Each run of a trigger has its own. */
enum { STATEMENT_DATA = -0xd1ff, RECENT_SIGNALS = 4 };

typedef struct recollection {
    dif_pool pool;
    connection *conn;
    uint64_t view;
    dif_digest_map numbers;
    size_t signals_kept;
    struct {
        dif_digest digest;
        shared_blob *blob;
    } signals[RECENT_SIGNALS];
} recollection;

static void forget(recollection *kept) {
    for (int s = 0; s < RECENT_SIGNALS; s++) shared_blob_release(kept->signals[s].blob);
    dif_release(&kept->pool, kept->numbers.slots);
    *kept = (recollection){kept->pool, kept->conn, .view = kept->conn->view};
}

static void discard(void *data) {
    recollection *kept = data;
    connection *conn = kept->conn;
    forget(kept);
    dif_pool_free(&kept->pool);
    connection_release(conn);
}

static dif_status digest_argument(call *self, int argument, dif_digest *out) {
    sqlite3_value *value = self->arg[argument];
    int type = value ? sqlite3_value_type(value) : SQLITE_NULL;
    span given = {"", 0};
    *out = (dif_digest){(uint64_t)type, 0};
    if (type == SQLITE_INTEGER) out->high = (uint64_t)sqlite3_value_int64(value);
    if (type == SQLITE_FLOAT)
        memcpy(&out->high, &(double){sqlite3_value_double(value)}, sizeof(double));
    if (type != SQLITE_TEXT && type != SQLITE_BLOB) return DIF_OK;
    DIF_TRY(sql_bytes(self->conn, value, &given.bytes, &given.count));
    *out = dif_digest_of(self->ctx, given.bytes, given.count, (uint64_t)type);
    return DIF_OK;
}

static dif_status digest_call(call *self, const dif_digest *pair, dif_digest *out) {
    dif_digest each[MOST_ARGUMENTS];
    for (int a = 0; a < MOST_ARGUMENTS; a++) {
        if (pair && (a == 1 || a == 2)) {
            each[a] = pair[a - 1];
        } else {
            DIF_TRY(digest_argument(self, a, &each[a]));
        }
    }
    if ((pair || self->function->recall == RECALLED_SYMMETRIC) &&
        memcmp(&each[1], &each[2], sizeof *each) > 0) {
        dif_digest first = each[1];
        each[1] = each[2];
        each[2] = first;
    }
    *out = dif_digest_of(self->ctx, each, sizeof each, (uintptr_t)self->function);
    return DIF_OK;
}

dif_status recall_find(call *self, const dif_digest *pair, recall_key *key_out, bool *found) {
    recollection *kept = key_out->kept = sqlite3_get_auxdata(self->result, STATEMENT_DATA);
    if (kept && kept->view != self->conn->view) forget(kept);
    DIF_TRY(digest_call(self, pair, &key_out->digest));
    const dif_digest_slot *known =
        kept && kept->numbers.used > 0 ? dif_digest_find(&kept->numbers, key_out->digest) : NULL;
    *found = known && known->digest.high != 0;
    if (*found) self->peeked = (key){.kind = KEY_REAL, .real = known->number};
    return DIF_OK;
}

static dif_status attach(call *self, recall_key *asked) {
    if (asked->kept) return DIF_OK;
    DIF_TRY(dif_object_new(self->ctx, sizeof *asked->kept, &asked->kept));
    asked->kept->conn = connection_retain(self->conn);
    asked->kept->view = self->conn->view;
    sqlite3_set_auxdata(self->result, STATEMENT_DATA, asked->kept, discard);
    asked->kept = sqlite3_get_auxdata(self->result, STATEMENT_DATA);
    return asked->kept ? DIF_OK : fail_no_memory(self->conn);
}

dif_status recall_keep(call *self, recall_key *asked, double value) {
    if (self->is_repeatable) return DIF_OK;
    DIF_TRY(attach(self, asked));
    dif_digest_map *numbers = &asked->kept->numbers;
    if (dif_digest_map_is_full(numbers)) {
        /* Starts again rather than take over a quarter of the budget. */
        if (2 * numbers->size * sizeof *numbers->slots > self->ctx->budget->limit / 4)
            forget(asked->kept);
        DIF_TRY(dif_digest_map_grow(self->ctx, &asked->kept->pool, numbers));
    }
    *dif_digest_find(numbers, asked->digest) = (dif_digest_slot){asked->digest, .number = value};
    numbers->used++;
    return DIF_OK;
}

dif_status recall_run(call *self) {
    recall_key asked;
    bool found = false;
    DIF_TRY(recall_find(self, NULL, &asked, &found));
    if (found) {
        call_return_key(self, self->peeked);
        return DIF_OK;
    }
    DIF_TRY(self->function->run(self));
    return recall_keep(self, &asked, self->peeked.real);
}

bool recall_signal(call *self, const recall_key *asked) {
    const recollection *kept = asked->kept;
    for (int s = 0; kept && s < RECENT_SIGNALS; s++) {
        if (!dif_digests_equal(kept->signals[s].digest, asked->digest)) continue;
        shared_blob_result(self->result, kept->signals[s].blob);
        return true;
    }
    return false;
}

dif_status recall_return_signal(call *self, recall_key *asked, signal_view signal) {
    DIF_SCRATCH(scratch);
    size_t bytes = 0;
    shared_blob *blob = NULL;
    DIF_TRY(attach(self, asked));
    DIF_TRY(call_measure_signal(self, &scratch, &signal, &bytes));
    DIF_TRY(shared_blob_new(self->conn, bytes, &blob));
    signal_encode(&signal, blob->bytes);
    size_t oldest = asked->kept->signals_kept++ % RECENT_SIGNALS;
    shared_blob_release(asked->kept->signals[oldest].blob);
    asked->kept->signals[oldest].digest = asked->digest;
    asked->kept->signals[oldest].blob = blob;
    shared_blob_result(self->result, blob);
    return DIF_OK;
}
