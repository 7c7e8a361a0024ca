/* Statements on a table's shadow tables, and the settings they hold. */
#include "ext/tables/log.h"

#include <string.h>

/* Replaces each `@name` as table.h says. */
static char *expand(const table *self, const char *sql) {
    sqlite3_str *out = sqlite3_str_new(NULL);
    for (const char *mark; (mark = strchr(sql, '@'));) {
        int length = (int)strspn(mark + 1, "abcdefghijklmnopqrstuvwxyz");
        sqlite3_str_append(out, sql, (int)(mark - sql));
        if (span_is((span){mark + 1, (size_t)length}, "spelling")) {
            sqlite3_str_appendall(out, self->format == 1 ? "NULL" : "spelling");
        } else {
            sqlite3_str_appendf(out, "\"%w\".\"%w_diff%.*s\"", self->schema, self->name, length,
                                mark + 1);
        }
        sql = mark + 1 + length;
    }
    sqlite3_str_appendall(out, sql);
    return sqlite3_str_finish(out);
}

dif_status table_exec(table *self, const char *script) {
    char *sql = expand(self, script);
    dif_status status = sql ? sql_exec(self->conn, "%s", sql) : fail_no_memory(self->conn);
    sqlite3_free(sql);
    return status;
}

static size_t slot_of(table *self, const char *sql) {
    size_t slot = 0;
    while (slot + 1 < MOST_TABLE_STATEMENTS && self->idle[slot].sql && self->idle[slot].sql != sql)
        slot++;
    return slot;
}

dif_status table_take(table *self, const char *sql, sqlite3_stmt **out) {
    size_t slot = slot_of(self, sql);
    if (self->idle[slot].sql == sql && self->idle[slot].statement) {
        *out = self->idle[slot].statement;
        self->idle[slot].statement = NULL;
        return DIF_OK;
    }
    char *expanded = expand(self, sql);
    /* A trigger could make the statement hold this very table, which would then never close. */
    unsigned flags = SQLITE_PREPARE_PERSISTENT | SQLITE_PREPARE_NO_VTAB;
    dif_status status = sql_status(
        self->conn, expanded ? sqlite3_prepare_v3(self->conn->db, expanded, -1, flags, out, NULL)
                             : SQLITE_NOMEM);
    sqlite3_free(expanded);
    bool is_unreadable = status == DIF_HOST && self->conn->host_code == SQLITE_ERROR;
    return is_unreadable ? blame_damage(self->conn, "") : status;
}

void table_hand_back(table *self, const char *sql, sqlite3_stmt *statement) {
    size_t slot = slot_of(self, sql);
    sqlite3_reset(statement);
    sqlite3_finalize(self->idle[slot].statement);
    self->idle[slot].sql = sql;
    self->idle[slot].statement = statement;
}

dif_status table_statement(table *self, const char *sql, sqlite3_stmt **out) {
    size_t slot = slot_of(self, sql);
    *out = self->idle[slot].sql == sql ? self->idle[slot].statement : NULL;
    if (*out) return DIF_OK;
    DIF_TRY(table_take(self, sql, out));
    table_hand_back(self, sql, *out);
    return DIF_OK;
}

void table_forget_statements(table *self) {
    for (size_t slot = 0; slot < MOST_TABLE_STATEMENTS; slot++)
        sqlite3_finalize(self->idle[slot].statement);
    memset(self->idle, 0, sizeof self->idle);
}

dif_status table_query(table *self, const char *sql, const key *parameters, int count,
                       sqlite3_stmt **out, bool *has_row) {
    DIF_TRY(table_statement(self, sql, out));
    for (int i = 0; i < count; i++)
        DIF_TRY(sql_status(self->conn, key_bind(*out, i + 1, parameters[i])));
    return sql_step(self->conn, *out, has_row);
}

dif_status table_run(table *self, const char *sql, const key *parameters, int count) {
    SQL_BORROWED(statement);
    bool has_row = false;
    return table_query(self, sql, parameters, count, &statement, &has_row);
}

dif_status table_set(table *self, const char *setting, key value) {
    key parameters[] = {{.kind = KEY_TEXT, .text = {setting, strlen(setting)}}, value};
    return table_run(self, "REPLACE INTO @config VALUES (?1, ?2)", parameters, 2);
}

dif_status table_store_options(table *self, const options *list) {
    sqlite3_str *out = sqlite3_str_new(NULL);
    options_print(list, out);
    span text = {sqlite3_str_value(out), (size_t)sqlite3_str_length(out)};
    if (text.count == 0) text.bytes = "";
    DIF_SCRATCH(scratch);
    options read_back = {0};
    dif_status status = sql_status(self->conn, sqlite3_str_errcode(out));
    if (status == DIF_OK) /* Printing may have taken the list over its length limit. */
        status = options_parse(self->conn, &scratch, text, self->kind->allowed_options, &read_back);
    if (status == DIF_OK) status = self->kind->note_options(self);
    if (status == DIF_OK)
        status = table_set(self, "options", (key){.kind = KEY_TEXT, .text = text});
    sqlite3_free(sqlite3_str_finish(out));
    self->is_known = false;
    return status;
}

/* Reads the numeric settings, and leaves `*row` on the setting 'options', which sorts after them. A
 * query that gave all settings in one row would take longer to prepare. */
static dif_status read_numbers(table *self, sqlite3_stmt **row, int64_t *format,
                               bool *has_options) {
    self->dense_length = self->index_due = self->began_with_text = 0;
    DIF_TRY(table_query(self, "SELECT name, value FROM @config ORDER BY name", NULL, 0, row,
                        has_options));
    while (*has_options) {
        span name = {"", 0};
        if (sqlite3_column_type(*row, 0) == SQLITE_TEXT)
            DIF_TRY(sql_bytes(self->conn, sqlite3_column_value(*row, 0), &name.bytes, &name.count));
        if (strcmp(name.bytes, "options") == 0) break;
        if (strcmp(name.bytes, "format") == 0 && sqlite3_column_type(*row, 1) == SQLITE_INTEGER)
            *format = sqlite3_column_int64(*row, 1);
        if (strcmp(name.bytes, "length") == 0) self->dense_length = sqlite3_column_int64(*row, 1);
        if (strcmp(name.bytes, "due") == 0) self->index_due = sqlite3_column_int64(*row, 1);
        if (strcmp(name.bytes, "as_text") == 0) self->began_with_text = sqlite3_column_int(*row, 1);
        DIF_TRY(sql_step(self->conn, *row, has_options));
    }
    return DIF_OK;
}

static dif_status read_settings(table *self) {
    connection *conn = self->conn;
    SQL_BORROWED(row);
    int64_t format = 0;
    bool has_options = false;
    DIF_TRY(read_numbers(self, &row, &format, &has_options));
    if (format > DIRECTED_FORMAT)
        return fail(conn,
                    "it is stored in format %lld, but this version of the extension reads up to "
                    "format %d; upgrade the extension",
                    (long long)format, DIRECTED_FORMAT);
    if (format < 1 || !has_options || sqlite3_column_type(row, 1) != SQLITE_TEXT ||
        self->dense_length < 0 || self->dense_length > INT32_MAX)
        return fail_corrupt(conn, "its settings are missing or make no sense");
    self->format = format;
    dif_pool_free(&self->options_pool);
    self->options = (options){0};
    dif_status status = options_read(conn, &self->options_pool, sqlite3_column_value(row, 1),
                                     self->kind->allowed_options, &self->options);
    if (status == DIF_INVALID) return fail_corrupt(conn, "its stored options cannot be read");
    DIF_TRY(status);
    if (options_choice(&self->options, OPT_DIRECTED) == table_is_directed(self)) return DIF_OK;
    return fail_corrupt(conn, "its format and its options disagree on whether it is directed");
}

dif_status table_refresh(table *self) {
    table_version version;
    bool was_known = self->is_known;
    self->is_known = false;
    /* The format comes first: a newer one may keep its version differently. */
    if (!was_known) DIF_TRY(read_settings(self));
    DIF_TRY(log_read_version(self, &version));
    if (was_known && (version.token != self->version.token || version.step != self->version.step))
        DIF_TRY(read_settings(self));
    self->version = version;
    self->is_known = true;
    return DIF_OK;
}

key_style table_key_style(const table *self) {
    key_style style = (key_style)options_choice(&self->options, OPT_KEYS);
    if (style != KEYS_WRITTEN || self->kind->holds_signals) return style;
    return self->began_with_text ? KEYS_TEXT : KEYS_INTEGER;
}

dif_status table_read_key(const table *self, sqlite3_value *value, const char *role,
                          bool is_required, key *out) {
    if (self->format > 1)
        return (is_required ? key_require : key_read)(self->conn, value, role, out);
    DIF_TRY((is_required ? key_require_stored : key_read_stored)(self->conn, value, role, out));
    out->spelling = SPELLED_INTEGER;
    return DIF_OK;
}
