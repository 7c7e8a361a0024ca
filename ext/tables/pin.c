#include "ext/tables/pin.h"

enum { MOST_IDLE_PINS = 16, LONGEST_NAME = 4096 };
static const char POINTER_TYPE[] = "diffusion_pin";

bool pin_answer(sqlite3_value *rowid, table *self) {
    pin *asking = sqlite3_value_pointer(rowid, POINTER_TYPE);
    if (asking) asking->table = self;
    return asking != NULL;
}

static void discard(pin *held) {
    sqlite3_finalize(held->probe);
    sqlite3_free(held);
}

static void discard_from(pin **link) {
    while (*link) {
        pin *held = *link;
        *link = held->next;
        discard(held);
    }
}

static void discard_idle(connection *conn) {
    discard_from(&conn->idle_pins);
}

void pin_release(pin *held) {
    if (!held) return;
    connection *conn = held->conn;
    sqlite3_reset(held->probe);
    held->next = conn->idle_pins;
    conn->idle_pins = held;
    conn->discard_pins = discard_idle;
    pin **link = &conn->idle_pins;
    /* Without the keeper table (see statements.c) the connection is closing, so no statement may
     * stay prepared. */
    for (int kept = 0; *link && conn->has_keeper && kept < MOST_IDLE_PINS; kept++)
        link = &(*link)->next;
    discard_from(link);
}

/* SQLITE_ERROR means that the name is not, or is no longer, a table with rowids. */
static dif_status unless_missing(const connection *conn, dif_status status) {
    return status == DIF_HOST && conn->host_code == SQLITE_ERROR ? DIF_OK : status;
}

static dif_status ask(pin *held) {
    bool has_row = false;
    held->table = NULL;
    dif_status status = sql_step(held->conn, held->probe, &has_row);
    if (!has_row) held->table = NULL;
    return unless_missing(held->conn, status);
}

static dif_status try_name(pin *held, const char *schema, const char *name) {
    connection *conn = held->conn;
    char *sql = schema
                    ? sqlite3_mprintf("SELECT 1 FROM \"%w\".\"%w\" WHERE rowid = ?1", schema, name)
                    : sqlite3_mprintf("SELECT 1 FROM \"%w\" WHERE rowid = ?1", name);
    sqlite3_finalize(held->probe);
    held->probe = NULL;
    dif_status status = sql ? sql_keep(conn, sql, &held->probe) : fail_no_memory(conn);
    sqlite3_free(sql);
    if (status != DIF_OK) return unless_missing(conn, status);
    /* This call fails for a view. We must not step a view, since it could run any SQL. */
    int code =
        sqlite3_table_column_metadata(conn->db, schema, name, NULL, NULL, NULL, NULL, NULL, NULL);
    if (code != SQLITE_OK) return unless_missing(conn, sql_status(conn, code));
    sqlite3_bind_pointer(held->probe, 1, held, POINTER_TYPE, NULL);
    return ask(held);
}

static dif_status resolve(pin *held) {
    span text = {held->name, strlen(held->name)};
    if (*held->schema) return try_name(held, held->schema, held->name);
    char schema[LONGEST_NAME + 1];
    char name[LONGEST_NAME + 1];
    const char *dot = strchr(text.bytes + span_quoted_length(text), '.');
    if (dot) {
        span_unquote((span){text.bytes, (size_t)(dot - text.bytes)}, schema);
        span_unquote((span){dot + 1, strlen(dot + 1)}, name);
        DIF_TRY(try_name(held, schema, name));
    }
    if (!held->table) DIF_TRY(try_name(held, NULL, held->name));
    if (held->table || span_quoted_length(text) != text.count) return DIF_OK;
    span_unquote(text, name);
    return try_name(held, NULL, name);
}

static pin *take_idle(connection *conn, const char *schema, const char *name) {
    for (pin **link = &conn->idle_pins; *link; link = &(*link)->next) {
        pin *held = *link;
        if (strcmp(held->name, name) != 0 || strcmp(held->schema, schema) != 0) continue;
        *link = held->next;
        return held;
    }
    return NULL;
}

dif_status pin_table(connection *conn, const char *schema, const char *name, pin **out) {
    size_t name_bytes = strlen(name) + 1;
    *out = NULL;
    if (name_bytes > LONGEST_NAME) return DIF_OK;
    if (!schema) schema = "";
    pin *held = take_idle(conn, schema, name);
    dif_status status = held ? ask(held) : DIF_OK;
    if (!held) {
        held = sqlite3_malloc64(sizeof *held + name_bytes + strlen(schema) + 1);
        if (!held) return fail_no_memory(conn);
        *held = (pin){.conn = conn};
        memcpy(held->name, name, name_bytes);
        held->schema = memcpy(held->name + name_bytes, schema, strlen(schema) + 1);
    }
    if (status == DIF_OK && !held->table) status = resolve(held);
    if (status == DIF_OK && held->table) status = table_refresh(held->table);
    if (status == DIF_OK && held->table) {
        *out = held;
    } else {
        discard(held);
    }
    return status;
}
