#include "ext/model/stored_index.h"

#include "core/search/verify.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    PART_BYTES = 256 << 10,
    FEWEST_CHANGES = 1000,  /* Between two stores at commit; also 1/16 of the rows. */
    LOG_ENTRIES_KEPT = 512, /* So that other connections can still catch up. */
    LAYOUT = 2, /* Raise it with any change to what is stored: old parts are then ignored. */
};
/* A commit builds an index only if diffusing a value costs about what writing it does. */
static const double MOST_SECONDS_PER_VALUE = 1e-7;

typedef struct {
    dif_archive archive;
    table *signals;
    int64_t part;
} part_archive;

typedef struct {
    uint64_t layout, graph_token, filter, ignores_unknown;
    double norm;
} stamp;

/* Part 0. */
typedef struct {
    stamp built_for;
    table_version version;
    uint64_t rows, entries;
} index_header;

static stamp stamp_of(const model *with) {
    return (stamp){LAYOUT, (uint64_t)with->network->token, model_filter_fingerprint(with),
                   corpus_ignores_unknown(with), with->norm};
}

static bool is_built_for(const index_header *header, const model *with) {
    stamp wanted = stamp_of(with);
    return memcmp(&header->built_for, &wanted, offsetof(stamp, norm)) == 0 &&
           header->built_for.norm == wanted.norm;
}

static int64_t checksum(const void *data, size_t bytes, int64_t part) {
    return (int64_t)XXH3_64bits_withSeed(data, bytes, (uint64_t)part);
}

static dif_status write_part(table *signals, int64_t part, const void *data, size_t bytes) {
    static const char sql[] = "INSERT INTO @index VALUES (?1, ?2, ?3)";
    sqlite3_stmt *insert = NULL;
    DIF_TRY(table_statement(signals, sql, &insert));
    DIF_TRY(sql_status(signals->conn, sqlite3_bind_blob64(insert, 3, data, bytes, SQLITE_STATIC)));
    return table_run(signals, sql,
                     (key[]){integer_key(part), integer_key(checksum(data, bytes, part))}, 2);
}

/* Takes a row of part, checksum and data. */
static dif_status sound_part(connection *conn, sqlite3_stmt *row, span *data) {
    if (sqlite3_column_type(row, 2) != SQLITE_BLOB) return dif_damaged_index(&conn->ctx);
    DIF_TRY(sql_bytes(conn, sqlite3_column_value(row, 2), &data->bytes, &data->count));
    bool matches = checksum(data->bytes, data->count, sqlite3_column_int64(row, 0)) ==
                   sqlite3_column_int64(row, 1);
    return matches ? DIF_OK : dif_damaged_index(&conn->ctx);
}

static dif_status read_part(table *signals, int64_t part, void *out, size_t bytes) {
    SQL_BORROWED(row);
    bool found = false;
    span data = {"", 0};
    DIF_TRY(table_query(signals, "SELECT part, checksum, data FROM @index WHERE part = ?1",
                        (key[]){integer_key(part)}, 1, &row, &found));
    if (found) DIF_TRY(sound_part(signals->conn, row, &data));
    if (data.count != bytes) return dif_damaged_index(&signals->conn->ctx);
    memcpy(out, data.bytes, bytes);
    return DIF_OK;
}

static dif_status move(dif_ctx *ctx, dif_archive *archive, void *data, size_t bytes) {
    part_archive *parts = (part_archive *)archive;
    (void)ctx;
    for (size_t done = 0; done < bytes; done += PART_BYTES) {
        size_t now = DIF_MIN(bytes - done, PART_BYTES);
        DIF_TRY(archive->loading
                    ? read_part(parts->signals, parts->part, (char *)data + done, now)
                    : write_part(parts->signals, parts->part, (char *)data + done, now));
        parts->part++;
    }
    return DIF_OK;
}

/* Derives the rest of a loaded corpus, checking every number that will be used as a position. */
static dif_status adopt_rows(dif_ctx *ctx, corpus *self) {
    memset(self->row_of_id, -1, self->ids.count * sizeof *self->row_of_id);
    self->rows.dimension = space_dimension(&self->where);
    for (size_t row = 0; row < self->rows.count; row++) {
        size_t id = (size_t)self->id_of_row[row];
        bool is_alive = dif_set_has(self->alive, row);
        if (id >= self->ids.count || (size_t)self->label_of_row[row] + 1 > self->labels.count ||
            (is_alive && self->row_of_id[id] >= 0))
            return dif_damaged_index(ctx);
        self->rows.vectors[row] = (dif_vector){is_alive ? NULL : "", NULL, 0, DIF_UINT8};
        if (is_alive) self->row_of_id[id] = (int32_t)row;
        self->living += is_alive;
        self->has_unlabelled |= self->label_of_row[row] < 0;
    }
    self->rows.absent = self->living;
    return DIF_OK;
}

/* DIF_INVALID when loading finds nothing that fits. */
static dif_status transfer(corpus *self, model *with, bool loading) {
    dif_ctx *ctx = &with->conn->ctx;
    dif_pool *pool = &self->entry.pool;
    part_archive parts = {{loading, move}, self->source, 0};
    dif_archive *archive = &parts.archive;
    index_header header = {stamp_of(with), corpus_version(self), self->rows.count,
                           self->rows.entries};
    DIF_TRY(move(ctx, archive, &header, sizeof header));
    if (!is_built_for(&header, with) || header.version.step < 0) return dif_damaged_index(ctx);
    DIF_TRY(keyset_transfer(ctx, pool, &self->ids, archive));
    DIF_TRY(keyset_transfer(ctx, pool, &self->labels, archive));
    DIF_TRY(keyset_transfer(ctx, pool, &self->where.met, archive));
    DIF_TRY(corpus_reserve(self, header.rows, self->ids.count));
    DIF_TRY(move(ctx, archive, self->id_of_row, header.rows * sizeof(int32_t)));
    DIF_TRY(move(ctx, archive, self->label_of_row, header.rows * sizeof(int32_t)));
    DIF_TRY(move(ctx, archive, self->alive, (header.rows + 63) / 64 * sizeof(uint64_t)));
    if (loading) {
        self->base = header.version;
        self->rows.count = header.rows;
        self->rows.entries = header.entries;
        DIF_TRY(adopt_rows(ctx, self));
    }
    cached_index *held = NULL;
    DIF_TRY(corpus_index(self, with, &held));
    dif_status status = dif_index_transfer(ctx, held->index, archive);
    cache_release(with->conn, held);
    return status;
}

dif_status stored_index_load(corpus *empty, model *with, bool *usable) {
    dif_status status = transfer(empty, with, true);
    *usable = status == DIF_OK;
    return status == DIF_INVALID || status == DIF_BUDGET ? DIF_OK : status;
}

static dif_status is_cheap_to_index(const corpus *self, model *with, bool *is_cheap) {
    dif_filter *filter = NULL;
    DIF_TRY(model_filter(with, &filter));
    double values = (double)self->rows.entries / (double)DIF_MAX(self->rows.count, 1);
    double seconds = dif_filter_seconds(filter, self->rows.dimension, DIF_LANES) / DIF_LANES;
    *is_cheap = self->living >= FEWEST_CHANGES && seconds < MOST_SECONDS_PER_VALUE * (values + 50);
    return DIF_OK;
}

typedef struct {
    model *with;
    corpus *rows;
    cached_index *index;
} built_index;

/* Leaves `index` NULL if it is optional and not worth the wait. */
static dif_status build(table *signals, bool is_optional, built_index *out) {
    bool is_cheap = true;
    DIF_TRY(model_new(signals, NULL, NULL, &out->with));
    DIF_TRY(corpus_get(signals, out->with, is_optional, &out->rows));
    if (is_optional) DIF_TRY(is_cheap_to_index(out->rows, out->with, &is_cheap));
    if (!is_cheap) return DIF_OK;
    DIF_TRY(corpus_index(out->rows, out->with, &out->index));
    return dif_index_extend(&signals->conn->ctx, out->index->index);
}

static dif_status trim_log(table *signals, size_t rows) {
    int64_t due = signals->version.step + (int64_t)DIF_MAX(FEWEST_CHANGES, rows / 16);
    DIF_TRY(table_run(signals, "DELETE FROM @log WHERE step < ?1",
                      (key[]){integer_key(signals->version.step - LOG_ENTRIES_KEPT)}, 1));
    DIF_TRY(table_set(signals, "due", integer_key(due)));
    signals->index_due = due;
    return table_run(signals, "DELETE FROM @index", NULL, 0);
}

static dif_status store(table *signals, bool is_optional) {
    built_index built = {0};
    /* A database without a file has no next process. */
    const char *file = sqlite3_db_filename(signals->conn->db, signals->schema);
    dif_status status =
        is_optional && !(file && *file) ? DIF_OK : build(signals, is_optional, &built);
    bool is_built = status == DIF_OK && built.rows && built.index;
    /* Whatever stops an optional index, such as a missing graph, is for queries to report. */
    if (is_optional && status != DIF_HOST && status != DIF_NOMEM && status != DIF_INTERRUPTED)
        status = DIF_OK;
    if (is_optional && status == DIF_HOST && signals->conn->host_code == SQLITE_CORRUPT_VTAB)
        status = DIF_OK;
    if (status == DIF_OK) status = trim_log(signals, built.rows ? built.rows->living : 0);
    if (status == DIF_OK && is_built) status = transfer(built.rows, built.with, false);
    cache_release(signals->conn, built.index);
    cache_release(signals->conn, built.rows);
    model_free(built.with);
    return status;
}

dif_status stored_index_rebuild(table *signals) {
    cache_drop_children(signals->conn, &signals->home->entry, NULL);
    return store(signals, false);
}

static bool is_due(const table *signals) {
    return signals->version.step >= DIF_MAX(signals->index_due, FEWEST_CHANGES);
}

dif_status stored_index_before_commit(table *signals) {
    SCOPED_LEASE(current);
    if (!is_due(signals)) return DIF_OK;
    /* After a schema change, `signals` may stand for a table that is gone. */
    signals->is_known = false;
    DIF_TRY(lease_open(signals->conn, signals->schema, signals->name, &current));
    bool still_due = current && current->table->kind == &signals_kind && is_due(current->table);
    return still_due ? store(current->table, true) : DIF_OK;
}

#define fail_index(conn, problem, ...)                                                             \
    fail_corrupt(conn, "its stored index " problem "; run diff_optimize", __VA_ARGS__)

static dif_status verify_parts(table *signals) {
    connection *conn = signals->conn;
    SQL_BORROWED(row);
    bool has_row = false;
    DIF_TRY(table_query(signals, "SELECT part, checksum, data FROM @index ORDER BY part", NULL, 0,
                        &row, &has_row));
    for (long long part = 0; has_row; part++) {
        span data;
        if (sqlite3_column_int64(row, 0) != part) return fail_index(conn, "lacks part %lld", part);
        dif_status status = sound_part(conn, row, &data);
        if (status == DIF_INVALID)
            return fail_index(conn, "has a wrong checksum in part %lld", part);
        DIF_TRY(status);
        DIF_TRY(sql_step(conn, row, &has_row));
    }
    return DIF_OK;
}

static dif_status verify_ids_and_labels(const corpus *loaded) {
    connection *conn = loaded->where.conn;
    SQL_BORROWED(stored);
    bool has_row = false;
    size_t count = 0;
    DIF_TRY(table_query(loaded->source, "SELECT id, label FROM @rows", NULL, 0, &stored, &has_row));
    for (; has_row; count++) {
        key id;
        key label;
        DIF_TRY(key_require(conn, sqlite3_column_value(stored, 0), "id", &id));
        DIF_TRY(label_read(conn, sqlite3_column_value(stored, 1), &label));
        int32_t row = corpus_row(loaded, id);
        if (row < 0) return fail_index(conn, "lacks id %s", show_key(id).text);
        if (key_compare(label, corpus_label(loaded, loaded->label_of_row[row])) != 0)
            return fail_index(conn, "has another label for id %s", show_key(id).text);
        DIF_TRY(sql_step(conn, stored, &has_row));
    }
    if (count == loaded->living) return DIF_OK;
    return fail_index(conn, "lists %zu signals, but there are %zu", loaded->living, count);
}

static dif_status verify_signals(corpus *loaded, model *with) {
    cached_index *held = NULL;
    int32_t wrong = -1;
    DIF_TRY(corpus_index(loaded, with, &held));
    dif_status status = corpus_make_resident(loaded);
    if (status == DIF_OK)
        status = dif_index_verify(&with->conn->ctx, held->index, loaded->alive, &wrong);
    cache_release(with->conn, held);
    if (status != DIF_OK || wrong < 0) return status;
    return fail_index(with->conn, "does not describe the signal of id %s",
                      show_key(corpus_id(loaded, wrong)).text);
}

/* Loads the index as a new process would, and compares what that gives with the rows. */
static dif_status verify_loaded(corpus *empty, model *with) {
    bool is_current = false;
    dif_status status = transfer(empty, with, true);
    if (status == DIF_INVALID)
        return fail_index(with->conn, "%s", "is cut short or makes no sense");
    DIF_TRY(status);
    DIF_TRY(corpus_catch_up(empty, &is_current));
    if (!is_current) return DIF_OK;
    DIF_TRY(verify_ids_and_labels(empty));
    return verify_signals(empty, with);
}

static dif_status verify_against_rows(table *signals) {
    model *with = NULL;
    corpus *loaded = NULL;
    index_header header;
    DIF_TRY(read_part(signals, 0, &header, sizeof header));
    dif_status status = model_new(signals, NULL, NULL, &with);
    if (is_corruption(signals->conn, status)) return DIF_OK; /* The graph's own check says so. */
    DIF_TRY(status);
    if (is_built_for(&header, with)) status = corpus_new_private(signals, with, &loaded);
    if (loaded) {
        status = verify_loaded(loaded, with);
        cache_drop(signals->conn, &loaded->entry);
        cache_release(signals->conn, loaded);
    }
    model_free(with);
    return status;
}

dif_status stored_index_verify(table *signals, bool against_rows) {
    DIF_TRY(verify_parts(signals));
    dif_status status = against_rows ? verify_against_rows(signals) : DIF_OK;
    /* No index, no graph, or no way to apply the filter: a search would not use the index either.
     */
    return status == DIF_INVALID || status == DIF_BUDGET || status == DIF_NUMERIC ? DIF_OK : status;
}
