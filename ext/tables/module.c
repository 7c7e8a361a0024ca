/* The life cycle, writes and transactions of both kinds of table. */
#include "ext/tables/chunks.h"
#include "ext/tables/log.h"
#include "ext/tables/pin.h"
#include "ext/tables/snapshot.h"

static const char *const SHADOWS[] = {"rows", "log", "config", "index"};
static const char COMMAND_TYPE[] = "diffusion_command";
static const cache_kind HOME = {.size = sizeof(table_home), .is_permanent = true};

static void forget_writer(table *self) {
    if (self->writer) self->kind->free_writer(self->writer);
    self->writer = NULL;
    self->highest_id.kind = KEY_NONE;
    self->has_whole_nodes = false;
    keyset_clear(&self->known_labels);
    self->conn->epoch++;
}

static void end_writes(table *self) {
    forget_writer(self);
    connection_show_writes(self->conn);
    snapshot_free(self);
    dif_pool_free(&self->write_pool);
    self->known_labels = self->moved_ids = (keyset){0};
}

static int disconnect(sqlite3_vtab *vtab) {
    table *self = (table *)vtab;
    connection *conn = self->conn;
    end_writes(self);
    table_forget_statements(self);
    cache_release(conn, self->home);
    dif_pool_free(&self->options_pool);
    sqlite3_free(self->base.zErrMsg);
    dif_pool_free(&self->pool);
    connection_release(conn);
    return SQLITE_OK;
}

static dif_status open_table(const registration *source, const char *schema, const char *name,
                             table **out) {
    connection *conn = source->conn;
    size_t schema_bytes = strlen(schema) + 1;
    size_t both_bytes = schema_bytes + strlen(name) + 1;
    dif_pool pool = {0};
    table *self = dif_take_zeroed(&conn->ctx, &pool, 1, sizeof *self + both_bytes);
    DIF_TRY(pool.status);
    self->pool = pool;
    self->conn = connection_retain(conn);
    self->kind = source->spec;
    self->schema = memcpy(self + 1, schema, schema_bytes);
    self->name = memcpy(self->schema + schema_bytes, name, both_bytes - schema_bytes);
    *out = self;
    conn->epoch++;
    DIF_TRY(cache_get(conn, &(cache_address){&HOME, .key = self->schema, both_bytes}, NULL,
                      &self->home));
    DIF_TRY(sql_status(conn, sqlite3_declare_vtab(conn->db, self->kind->declaration)));
    sqlite3_vtab_config(conn->db, SQLITE_VTAB_CONSTRAINT_SUPPORT, 1);
    sqlite3_vtab_config(conn->db, SQLITE_VTAB_INNOCUOUS);
    return DIF_OK;
}

static dif_status create_storage(table *self, int argc, const char *const *argv) {
    connection *conn = self->conn;
    options list = {0};
    DIF_SCRATCH(scratch);
    for (int i = 0; i < argc; i++) {
        /* A whole list may come as one quoted argument, as functions take it. */
        char *text = dif_take(&conn->ctx, &scratch, strlen(argv[i]) + 1, 1);
        DIF_TRY(scratch.status);
        span_unquote((span){argv[i], strlen(argv[i])}, text);
        DIF_TRY(options_parse(conn, &scratch, (span){text, strlen(text)},
                              self->kind->allowed_options, &list));
    }
    self->format = options_choice(&list, OPT_DIRECTED) ? DIRECTED_FORMAT : FORMAT_VERSION;
    DIF_TRY(self->kind->check_options(self, &list, list.given));
    DIF_TRY(table_exec(self, "CREATE TABLE @config(name TEXT PRIMARY KEY, value) WITHOUT ROWID;"
                             "CREATE TABLE @log(step INTEGER PRIMARY KEY, token INTEGER, id)"));
    DIF_TRY(table_exec(self, self->kind->storage));
    DIF_TRY(chunks_create_table(self));
    DIF_TRY(table_set(self, "format", integer_key(self->format)));
    return table_store_options(self, &list);
}

static int start(void *source, int argc, const char *const *argv, bool creates, sqlite3_vtab **out,
                 char **message) {
    connection *conn = ((registration *)source)->conn;
    table *self = NULL;
    int64_t last_rowid = sqlite3_last_insert_rowid(conn->db);
    dif_status status = open_table(source, argv[1], argv[2], &self);
    if (status == DIF_OK && creates) status = create_storage(self, argc - 3, argv + 3);
    sqlite3_set_last_insert_rowid(conn->db, last_rowid);
    /* A failed statement may have rolled back the schema that `argv` belongs to. */
    int code = connection_leave_vtab(conn, status, self ? self->name : argv[2], message);
    if (code == SQLITE_OK) *out = &self->base;
    if (code != SQLITE_OK && self) disconnect(&self->base);
    return code;
}

static int create(sqlite3 *, void *source, int argc, const char *const *argv, sqlite3_vtab **out,
                  char **message) {
    return start(source, argc, argv, true, out, message);
}

static int reconnect(sqlite3 *, void *source, int argc, const char *const *argv, sqlite3_vtab **out,
                     char **message) {
    return start(source, argc, argv, false, out, message);
}

/* Renames the shadow tables, or with NULL drops them. */
static dif_status move_storage(table *self, const char *name) {
    bool has_index = self->kind->holds_signals;
    if (!has_index) DIF_TRY(chunks_have_table(self, &has_index));
    size_t count = DIF_COUNT(SHADOWS) - !has_index;
    end_writes(self);
    table_forget_statements(self);
    cache_drop_children(self->conn, &self->home->entry, NULL);
    *self->home = (table_home){.entry = self->home->entry};
    for (size_t s = 0; s < count; s++)
        DIF_TRY(sql_exec(self->conn,
                         name ? "ALTER TABLE \"%w\".\"%w_diff%s\" RENAME TO \"%w_diff%s\""
                              : "DROP TABLE IF EXISTS \"%w\".\"%w_diff%s\"",
                         self->schema, self->name, SHADOWS[s], name, SHADOWS[s]));
    return DIF_OK;
}

static int destroy(sqlite3_vtab *vtab) {
    int code = table_leave((table *)vtab, move_storage((table *)vtab, NULL));
    return code == SQLITE_OK ? disconnect(vtab) : code;
}

static int rename_to(sqlite3_vtab *vtab, const char *name) {
    table *self = (table *)vtab;
    /* This object stays in the transaction, and at commit looks the table up by name. */
    char *copy = NULL;
    /* A newer format may have shadow tables that we do not know; a damaged table can be moved. */
    dif_status status = table_refresh(self);
    if (status == DIF_OK || is_corruption(self->conn, status))
        status = dif_reserve(&self->conn->ctx, &self->pool, &copy, strlen(name) + 1);
    if (status == DIF_OK) status = move_storage(self, name);
    if (status == DIF_OK) self->name = memcpy(copy, name, strlen(name) + 1);
    return table_leave(self, status);
}

static dif_status change_row(table *self, int argc, sqlite3_value **argv, int64_t *rowid) {
    connection *conn = self->conn;
    table_command *command = argc > 1 ? sqlite3_value_pointer(argv[2], COMMAND_TYPE) : NULL;
    bool inserts = argc > 1 && !command && sqlite3_value_type(argv[0]) == SQLITE_NULL;
    DIF_TRY(connection_enter(conn));
    if (!inserts || (conn->insert.table && !(snapshot_applies(self) && sql_insert_goes_on(conn))))
        connection_show_writes(conn);
    if (self->write_epoch != conn->epoch || !self->is_known) {
        forget_writer(self);
        DIF_TRY(table_refresh(self));
    }
    if (argc == 1) return self->kind->erase(self, sqlite3_value_int64(argv[0]));
    if (command) return command->run(self, command->argument);
    if (inserts) snapshot_before_insert(self);
    table_write row = {!inserts, sqlite3_value_int64(argv[0]), argv[1], argv + 2,
                       sqlite3_vtab_on_conflict(conn->db)};
    if (row.is_update && (sqlite3_value_type(argv[1]) != SQLITE_INTEGER ||
                          sqlite3_value_int64(argv[1]) != row.old_rowid))
        return fail(conn, "rowid %lld cannot be changed; %s", (long long)row.old_rowid,
                    self->kind->holds_signals ? "change the id"
                                              : "it is only the row's place in storage");
    return self->kind->write(self, &row, rowid);
}

static int update(sqlite3_vtab *vtab, int argc, sqlite3_value **argv, sqlite3_int64 *rowid) {
    table *self = (table *)vtab;
    int64_t before = sqlite3_last_insert_rowid(self->conn->db);
    int64_t inserted = before;
    dif_status status = change_row(self, argc, argv, &inserted);
    sqlite3_set_last_insert_rowid(self->conn->db, before);
    *rowid = inserted;
    self->write_epoch = ++self->conn->epoch;
    self->conn->insert.total_changes = sqlite3_total_changes64(self->conn->db);
    /* Under OR IGNORE the statement goes on after a broken constraint. */
    if (status != DIF_OK && (connection_code(self->conn, status) & 0xff) != SQLITE_CONSTRAINT)
        connection_show_writes(self->conn);
    table_command *command = argc > 1 ? sqlite3_value_pointer(argv[2], COMMAND_TYPE) : NULL;
    if (!command) return table_leave(self, status);
    command->status = status; /* The function that gave the command words the error. */
    return connection_code(self->conn, status);
}

dif_status table_perform(table *self, table_command *command) {
    connection *conn = self->conn;
    sqlite3_stmt *insert = NULL;
    char *sql = sqlite3_mprintf("INSERT INTO \"%w\".\"%w\" VALUES (?1, NULL, NULL)", self->schema,
                                self->name);
    dif_status status = sql ? sql_prepare(conn, sql, &insert) : fail_no_memory(conn);
    sqlite3_free(sql);
    DIF_TRY(status);
    sqlite3_bind_pointer(insert, 1, command, COMMAND_TYPE, NULL);
    int code = sqlite3_step(insert);
    status = command->status != DIF_OK ? command->status : sql_status(conn, code);
    sqlite3_finalize(insert);
    return status;
}

static int on_boundary(sqlite3_vtab *vtab) {
    end_writes((table *)vtab);
    return SQLITE_OK;
}

static dif_status finish_changes(table *self) {
    SCOPED_PIN(current);
    int64_t changes = self->changes;
    self->changes = 0;
    if (self->log == LOG_SEALED && !self->kind->is_due(self, changes)) return DIF_OK;
    /* After a schema change, `self` may stand for a table that is gone. */
    self->is_known = false;
    DIF_TRY(pin_table(self->conn, self->schema, self->name, &current));
    if (!current || current->table->kind != self->kind) return DIF_OK;
    DIF_TRY(log_seal(current->table));
    if (!self->kind->is_due(current->table, changes)) return DIF_OK;
    return self->kind->store_derived(current->table, changes);
}

static int before_commit(sqlite3_vtab *vtab) {
    table *self = (table *)vtab;
    int64_t last_rowid = sqlite3_last_insert_rowid(self->conn->db);
    connection_show_writes(self->conn);
    dif_status status = finish_changes(self);
    sqlite3_set_last_insert_rowid(self->conn->db, last_rowid);
    return table_leave(self, status);
}

static int on_rollback(sqlite3_vtab *vtab) {
    ((table *)vtab)->conn->rollbacks++;
    ((table *)vtab)->is_known = false;
    ((table *)vtab)->changes = 0;
    return on_boundary(vtab);
}

static int on_savepoint(sqlite3_vtab *, int level) {
    (void)level;
    return SQLITE_OK;
}

static int on_rollback_to(sqlite3_vtab *vtab, int level) {
    (void)level;
    ((table *)vtab)->conn->rollbacks++;
    return on_boundary(vtab);
}

static int is_shadow_name(const char *suffix) {
    for (size_t s = 0; s < DIF_COUNT(SHADOWS); s++)
        if (sqlite3_strnicmp(suffix, "diff", 4) == 0 &&
            sqlite3_stricmp(suffix + 4, SHADOWS[s]) == 0)
            return true;
    return false;
}

/* Whatever is wrong with the table goes in `message`, so that the other tables are still checked.
 */
static int check_integrity(sqlite3_vtab *vtab, const char *schema, const char *name, int is_quick,
                           char **message) {
    table *self = (table *)vtab;
    dif_status status = connection_enter(self->conn);
    (void)schema;
    if (status == DIF_OK) status = self->kind->audit(self, is_quick);
    if (status != DIF_INVALID && !is_corruption(self->conn, status))
        return table_leave(self, status);
    int code = connection_leave_vtab(self->conn, status, name, message);
    return code == SQLITE_NOMEM ? code : SQLITE_OK;
}

/* Headers before 3.44 lack xIntegrity, but the same binary must offer it to a newer library. */
#if SQLITE_VERSION_NUMBER >= 3044000
typedef struct {
    sqlite3_module methods;
} module_with_integrity;
#define X_INTEGRITY methods.xIntegrity
#else
typedef struct {
    sqlite3_module methods;
    int (*xIntegrity)(sqlite3_vtab *, const char *, const char *, int, char **);
} module_with_integrity;
#define X_INTEGRITY xIntegrity
#endif

int table_register(connection *conn, const table_kind *kind) {
    static const module_with_integrity module = {
        .methods =
            {
                .iVersion = 4,
                .xCreate = create,
                .xConnect = reconnect,
                .xBestIndex = table_best_index,
                .xDisconnect = disconnect,
                .xDestroy = destroy,
                .xOpen = table_open,
                .xClose = table_close,
                .xFilter = table_filter,
                .xNext = table_next,
                .xEof = table_eof,
                .xColumn = table_column,
                .xRowid = table_rowid,
                .xUpdate = update,
                .xBegin = on_boundary,
                .xSync = before_commit,
                .xCommit = on_boundary,
                .xRollback = on_rollback,
                .xRename = rename_to,
                .xSavepoint = on_savepoint,
                .xRelease = on_savepoint,
                .xRollbackTo = on_rollback_to,
                .xShadowName = is_shadow_name,
            },
        .X_INTEGRITY = check_integrity,
    };
    registration *source = registration_new(conn, kind);
    if (!source) return SQLITE_NOMEM;
    return sqlite3_create_module_v2(conn->db, kind->module, &module.methods, source,
                                    registration_free);
}
