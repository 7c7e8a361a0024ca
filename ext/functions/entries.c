/* Chosen entries of a signal: diff_value and diff_top. */
#include "core/learn/top.h"
#include "core/simd/operations.h"
#include "ext/calls/function.h"
#include "ext/values/signal_sum.h"

#include <math.h>

/* Data attached under a negative argument number belongs to the whole statement. */
enum { STATEMENT_DATA = -0xd1fe, RECENT_SIGNALS = 4, LEAST_INDEXED_BYTES = 512 };

/* Reading a signal checks all of it. So one that a statement asks about again, as in a join with a
 * table of nodes, is recognized by its digest and gets an index. */
typedef struct {
    dif_digest digest;
    bool is_indexed;
    dif_pool *pool;
    signal_sum index;
} recent_signal;

typedef struct {
    dif_pool pool;
    connection *conn;
    size_t seen;
    recent_signal signals[RECENT_SIGNALS];
} recent_signals;

static void discard(void *data) {
    recent_signals *recent = data;
    connection *conn = recent->conn;
    dif_pool_free(&recent->pool);
    connection_release(conn);
}

/* Gives NULL for a signal that is short, or new to the statement. */
static dif_status find_recent(call *self, recent_signal **out) {
    int type = sqlite3_value_type(self->arg[0]);
    span given = {"", 0};
    *out = NULL;
    if (type == SQLITE_TEXT || type == SQLITE_BLOB)
        DIF_TRY(sql_bytes(self->conn, self->arg[0], &given.bytes, &given.count));
    if (given.count < LEAST_INDEXED_BYTES) return DIF_OK;
    recent_signals *recent = sqlite3_get_auxdata(self->result, STATEMENT_DATA);
    if (!recent) {
        DIF_TRY(dif_object_new(self->ctx, sizeof *recent, &recent));
        recent->conn = connection_retain(self->conn);
        sqlite3_set_auxdata(self->result, STATEMENT_DATA, recent, discard);
        recent = sqlite3_get_auxdata(self->result, STATEMENT_DATA);
        if (!recent) return fail_no_memory(self->conn);
    }
    dif_digest digest = dif_digest_of(self->ctx, given.bytes, given.count, (uint64_t)type);
    for (int s = 0; s < RECENT_SIGNALS; s++) {
        if (!dif_digests_equal(recent->signals[s].digest, digest)) continue;
        *out = &recent->signals[s];
        return (*out)->pool ? DIF_OK : dif_subpool_new(self->ctx, &recent->pool, &(*out)->pool);
    }
    recent_signal *oldest = &recent->signals[recent->seen++ % RECENT_SIGNALS];
    if (oldest->pool) dif_pool_free(oldest->pool);
    *oldest = (recent_signal){digest, .pool = oldest->pool};
    return DIF_OK;
}

static double value_by_scan(const signal_view *signal, key node) {
    signal_cursor cursor = {0};
    signal_entry entry;
    char room[SPELLING_ROOM];
    key old_form = key_is_text_in_format_1(node) ? key_as_written(node, room) : node;
    if (signal->form != SIGNAL_LIST) {
        uint64_t at = (uint64_t)node.integer - (uint64_t)signal->first;
        if (node.kind != KEY_INTEGER || at >= (uint64_t)signal->vector.count) return 0;
        return dif_value_at(signal->vector.values, signal->vector.type, at);
    }
    double value = 0;
    while (signal_next(signal, &cursor, &entry)) {
        int order = key_compare(entry.node, old_form);
        if (order >= 0) return order == 0 ? entry.value : value;
        if (old_form.kind != node.kind && key_compare(entry.node, node) == 0) value = entry.value;
    }
    return value;
}

static dif_status value_run(call *self) {
    recent_signal *known = NULL;
    signal_view signal;
    key node;
    DIF_TRY(key_require(self->conn, self->arg[1], "a node", &node));
    DIF_TRY(find_recent(self, &known));
    if (!known || !known->is_indexed) DIF_TRY(call_signal(self, 0, &signal));
    if (known && !known->is_indexed) {
        DIF_TRY(signal_sum_add(self->conn, known->pool, &known->index, &signal, 1));
        known->is_indexed = true;
    }
    if (known ? known->index.has_dense : signal.form == SIGNAL_POSITIONAL)
        DIF_TRY(dense_require_node(self->conn, known ? known->index.length : signal.vector.count,
                                   node));
    sqlite3_result_double(self->result, known ? signal_sum_at(&known->index, node)
                                              : value_by_scan(&signal, node));
    return DIF_OK;
}

const function diff_value = {"diff_value", {"v?", "node?"}, PURE, .run = value_run};

enum { COL_NODE, COL_VALUE, COL_RANK };

typedef struct {
    dif_keyed *largest;
    key *nodes; /* Of the same entries. */
} top_entries;

static dif_status top_run(call *self) {
    top_entries *top = self->state;
    signal_view signal;
    size_t k = 0;
    DIF_TRY(call_count(self, 1, &k));
    DIF_TRY(signal_read_alone(self->conn, &self->pool, self->arg[0], &signal));
    if (signal.is_json_object) signal_spell_alike(&signal, false);
    size_t count = (size_t)signal.vector.count;
    k = DIF_MIN(DIF_MIN(k, self->limits.rank), count);
    DIF_SCRATCH(scratch);
    double *values = dif_take(self->ctx, &scratch, count, sizeof *values);
    int32_t *row_of = dif_take(self->ctx, &scratch, count, sizeof *row_of);
    top->largest = dif_take(self->ctx, &self->pool, k, sizeof *top->largest);
    top->nodes = dif_take(self->ctx, &self->pool, k, sizeof *top->nodes);
    DIF_TRY(scratch.status);
    DIF_TRY(self->pool.status);
    dif_vectors(self->ctx)->convert(&signal.vector, DIF_FLOAT64, values);
    for (size_t i = 0; i < count; i++) values[i] = values[i] != 0 ? values[i] : NAN;
    DIF_TRY(dif_top(self->ctx, values, count, k, (dif_ties){0}, top->largest, &self->rows));

    /* Keys can only be read in order. */
    memset(row_of, -1, count * sizeof *row_of);
    for (size_t row = 0; row < self->rows; row++) row_of[top->largest[row].item] = (int32_t)row;
    signal_cursor cursor = {0};
    signal_entry entry;
    for (size_t i = 0; signal_next(&signal, &cursor, &entry); i++)
        if (row_of[i] >= 0) top->nodes[row_of[i]] = entry.node;
    return DIF_OK;
}

static dif_status top_column(call *self, size_t row, int column) {
    const top_entries *top = self->state;
    if (column == COL_NODE) call_return_key(self, top->nodes[row]);
    if (column == COL_VALUE) call_return_real(self, top->largest[row].key);
    if (column == COL_RANK) call_return_integer(self, row + 1);
    return DIF_OK;
}

const function diff_top = {"diff_top",
                           {"v?", "k"},
                           PURE,
                           .state_bytes = sizeof(top_entries),
                           .run = top_run,
                           .columns = "node, value REAL, rank INTEGER",
                           .key_columns.keys = COLUMN_BIT(COL_NODE),
                           .column = top_column,
                           .limits.rank = COLUMN_BIT(COL_RANK),
                           .orders = {"2"}};
