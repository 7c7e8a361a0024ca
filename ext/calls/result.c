#include "ext/calls/result.h"

/* Rows computed on demand are kept up to these sizes, in case they are asked for again. */
enum { KEPT_BYTES = 32 << 20, KEPT_BYTES_IF_PURE = 64 << 10, INDEX_BYTES_PER_ROW = 64 };
enum { MOST_PINNED = 1024, PINNED_PARTS_OF_BUDGET = 8 };

void result_release(result *self) {
    if (!self || --self->references > 0) return;
    result **link = self->list;
    while (*link != self) link = &(*link)->next;
    *link = self->next;
    call_end(&self->running);
    dif_pool_free(&self->index_pool);
    for (int a = 0; a < MOST_ARGUMENTS; a++) {
        sqlite3_value_free(self->arguments[a]);
        shared_blob_release(self->shared[a]);
    }
    sqlite3_free(self);
}

void result_unpin_all(result **list) {
    for (result *each = *list, *next = NULL; each; each = next) {
        next = each->next;
        if (!each->is_pinned) continue;
        each->is_pinned = false;
        result_release(each);
    }
}

/* Keeps rows that an iterative solver gave until the statement ends. If the call were repeated
 * after the solver had factored, their last bits would differ. */
static void pin_result(result *self) {
    size_t count = 0;
    size_t bytes = 0;
    for (const result *each = *self->list; each; each = each->next) {
        count++;
        bytes += dif_pool_bytes(&each->running.pool);
    }
    if (count > MOST_PINNED || bytes > self->running.ctx->budget->limit / PINNED_PARTS_OF_BUDGET)
        return;
    self->is_pinned = self->keeps_rows = true;
    self->references++;
}

static bool is_same_value(sqlite3_value *kept, const shared_blob *source, sqlite3_value *given) {
    if (!kept || !given) return kept == given;
    int type = sqlite3_value_type(given);
    if (type != sqlite3_value_type(kept)) return false;
    if (type == SQLITE_INTEGER) return sqlite3_value_int64(kept) == sqlite3_value_int64(given);
    if (type == SQLITE_FLOAT) return sqlite3_value_double(kept) == sqlite3_value_double(given);
    int count = sqlite3_value_bytes(given);
    if (count != sqlite3_value_bytes(kept)) return false;
    if (count == 0) return type == SQLITE_NULL || type == SQLITE_BLOB;
    const void *bytes = sqlite3_value_blob(given);
    const void *kept_bytes = sqlite3_value_blob(kept);
    return bytes && kept_bytes &&
           ((source && bytes == source->bytes) || memcmp(bytes, kept_bytes, (size_t)count) == 0);
}

static bool is_same_call(const result *self, const request *asked, bool is_in_hand) {
    if (self->has_failed || (asked->spec->effect != PURE && self->view != asked->conn->view))
        return false;
    for (int a = 0; a < MOST_ARGUMENTS && !(is_in_hand && asked->repeats_arguments); a++)
        if (!is_same_value(self->arguments[a], self->shared[a], asked->arguments[a])) return false;
    return true;
}

static bool includes(const keyset *all, const keyset *some) {
    for (size_t i = 0; i < some->count; i++)
        if (keyset_find(all, keyset_at(some, i)) < 0) return false;
    return true;
}

/* 2 if it was computed under these limits, 1 if it has the rows among others, else 0. */
static int fit(const result *self, row_limits asked) {
    row_limits own = self->running.limits;
    if (own.distance < asked.distance || own.rank < asked.rank ||
        own.only_unlabelled > asked.only_unlabelled ||
        (own.ids && !(asked.ids && includes(own.ids, asked.ids))))
        return 0;
    if (own.distance == asked.distance && own.rank == asked.rank &&
        own.only_unlabelled == asked.only_unlabelled && !own.ids == !asked.ids)
        return 2;
    return self->running.look_ups_worth_all > 0;
}

static dif_status start(result *self, const request *asked, row_limits limits) {
    call *running = &self->running;
    connection *conn = asked->conn;
    DIF_TRY(call_begin(running, conn, asked->spec));
    for (int a = 0; a < MOST_ARGUMENTS; a++) {
        if (asked->arguments[a]) {
            running->arg[a] = self->arguments[a] = sqlite3_value_dup(asked->arguments[a]);
            if (!self->arguments[a]) return fail_no_memory(conn);
            self->shared[a] = shared_blob_behind(conn, asked->arguments[a]);
        } else if (a < function_arguments(asked->spec, true)) {
            span name = function_argument_name(asked->spec, a);
            return fail(conn, "argument %d, %.*s, is missing; give it", a + 1, (int)name.count,
                        name.bytes);
        }
    }
    running->limits = limits;
    if (limits.ids) running->limits.ids = &self->ids;
    for (size_t i = 0; limits.ids && i < limits.ids->count; i++)
        DIF_TRY(keyset_add(running->ctx, &running->pool, &self->ids, keyset_at(limits.ids, i),
                           &(int32_t){0}));
    bool ran = false;
    running->ctx->has_iterated = false;
    DIF_TRY(call_run(running, &ran));
    bool is_search = asked->spec->more && (asked->spec->limits.rank || asked->spec->limits.id);
    if (running->ctx->has_iterated && !is_search) pin_result(self);
    self->view = conn->view;
    self->is_complete = !ran || !asked->spec->more;
    return DIF_OK;
}

dif_status result_get(result **list, const request *asked, result **held) {
    result fresh = {.list = list, .references = 1};
    row_limits limits = asked->limits;
    result *best = NULL;
    bool takes_all_ids = false;
    int best_fit = 0;
    if (asked->spec->effect != PURE) sql_notice_end_of_insert(asked->conn);
    for (result *each = *list; each; each = each->next) {
        if (!is_same_call(each, asked, each == *held)) continue;
        int own_fit = fit(each, limits);
        if (own_fit > 0 && each->running.first_record > 0) {
            fresh.keeps_rows = true; /* It dropped rows that are now needed again. */
        } else if (own_fit > best_fit) {
            best = each;
            best_fit = own_fit;
        }
        if (!each->running.limits.ids) continue;
        fresh.look_ups = DIF_MAX(fresh.look_ups, each->look_ups + 1);
        size_t worth_all = each->running.look_ups_worth_all;
        if (worth_all > 0 && fresh.look_ups >= worth_all) takes_all_ids = true;
    }
    if (best) best->references++;
    result_release(*held);
    *held = best;
    if (best) {
        best->keeps_rows = true;
        return DIF_OK;
    }
    if (takes_all_ids) limits.ids = NULL;
    result *self = *held = sqlite3_malloc(sizeof *self);
    if (!self) return fail_no_memory(asked->conn);
    *self = fresh;
    self->next = *list;
    *list = self;
    dif_status status = start(self, asked, limits);
    self->has_failed = status != DIF_OK;
    return status;
}

static void let_go_if_long(result *self) {
    call *running = &self->running;
    size_t most = running->function->effect == PURE ? KEPT_BYTES_IF_PURE : KEPT_BYTES;
    size_t bytes = (running->rows - running->first_record) * running->record_bytes +
                   running->bytes_beside_records;
    if (!self->keeps_rows && bytes > DIF_MIN(most, running->ctx->budget->limit / 32))
        running->first_record = running->rows;
}

dif_status result_reach(result *self, size_t row) {
    call *running = &self->running;
    while (row >= running->rows && !self->is_complete) {
        size_t before = running->rows;
        size_t first_kept = running->first_record;
        if (self->has_failed)
            return fail_with(running->conn, SQLITE_ABORT,
                             "another statement that read the same rows has failed");
        let_go_if_long(self);
        dif_status status = running->function->more(running);
        self->has_failed = status != DIF_OK;
        if (self->has_failed) running->rows = before;
        DIF_TRY(status);
        self->is_complete = running->rows == before;
        if (self->is_complete) running->first_record = first_kept;
    }
    return DIF_OK;
}

dif_status result_peek(result *self, size_t row, int column, key *out) {
    call *running = &self->running;
    running->result = NULL;
    running->peeked.kind = KEY_NONE;
    DIF_TRY(running->function->column(running, row, column));
    *out = running->peeked;
    return DIF_OK;
}

static dif_status build_index(result *self, int column, key_index *index) {
    dif_ctx *ctx = self->running.ctx;
    dif_pool *pool = &self->index_pool;
    size_t rows = self->running.rows;
    DIF_TRY(dif_reserve(ctx, pool, &index->next_row, rows));
    size_t *last_row = NULL;
    DIF_SCRATCH(scratch);
    for (size_t row = 0; row < rows; row++) {
        size_t known = index->keys.count;
        int32_t number = 0;
        key found;
        DIF_TRY(dif_poll_sometimes(ctx, row));
        DIF_TRY(result_peek(self, row, column, &found));
        index->next_row[row] = NO_ROW;
        if (found.kind == KEY_NONE) continue;
        DIF_TRY(dif_reserve(ctx, pool, &index->first_row, known + 1));
        DIF_TRY(dif_reserve(ctx, &scratch, &last_row, known + 1));
        DIF_TRY(keyset_add(ctx, pool, &index->keys, found, &number));
        *((size_t)number == known ? &index->first_row[number]
                                  : &index->next_row[last_row[number]]) = row;
        last_row[number] = row;
    }
    index->is_built = true;
    return DIF_OK;
}

dif_status result_index(result *self, int column, const key_index **out) {
    dif_ctx *ctx = self->running.ctx;
    *out = NULL;
    if (!self->keeps_rows) return DIF_OK;
    if (!self->indexes) {
        DIF_TRY(dif_reserve(ctx, &self->index_pool, &self->indexes, MOST_COLUMNS));
        memset(self->indexes, 0, MOST_COLUMNS * sizeof *self->indexes);
    }
    key_index *index = &self->indexes[column];
    if (!index->is_built) {
        DIF_TRY(result_reach(self, NO_ROW));
        if (!dif_affordable(ctx, INDEX_BYTES_PER_ROW * (double)self->running.rows)) return DIF_OK;
        keyset_clear(&index->keys);
        DIF_TRY(build_index(self, column, index));
    }
    *out = index;
    return DIF_OK;
}
