/* table.h: what diff_edges and diff_signals share. docs/format.md describes the shadow tables.
 *
 * Every write changes the token in the last entry of the table's log. That entry is the table's
 * version: it rolls back with the data and other connections see it with the data, so whatever is
 * cached under it is never stale.
 *
 * A row's "place" is its rowid in the shadow table that stores the rows. */
#ifndef EXT_TABLE_H
#define EXT_TABLE_H

#include "ext/host/cache.h"
#include "ext/values/options.h"
#include "ext/values/wanted.h"

/* Only directed graphs have the later format, so that earlier releases read every other table. */
enum { FORMAT_VERSION = 2, DIRECTED_FORMAT = 3 };
enum { MOST_TABLE_STATEMENTS = 32, MANY_CHANGES = 256 };
enum { STORED_VALUES = 4 }; /* The three columns, and the spelling of an id. */

typedef struct {
    int64_t step, token;
} table_version;

/* The root of all that is cached for one table name. It outlasts schema changes. */
typedef struct {
    cached entry;
    dif_routes routes;        /* The methods that calls on its graph have used. */
    const char *search_index; /* What its last search used; NULL before the first. */
} table_home;

/* How a table differs from what it was when an INSERT began; see snapshot.h. */
typedef struct {
    dif_pool pool;
    table_version version;
    int64_t dense_length;
    int64_t first_added, last_added;       /* The appended rows have these consecutive places. */
    keyset places;                         /* The places of the other rows that were written. */
    sqlite3_value *(*rows)[STORED_VALUES]; /* Their old values; NULL for a new row. */
    size_t bytes;
    bool is_incomplete;
} table_snapshot;

typedef struct table table;
struct graph_model;

/* One row to write. The values are the three columns. */
typedef struct {
    bool is_update;
    int64_t old_rowid;
    sqlite3_value *rowid; /* NULL-typed unless the user gave one. */
    sqlite3_value **values;
    int on_conflict; /* As sqlite3_vtab_on_conflict. */
} table_write;

/* In SQL for these tables, `@rows`, `@log`, `@config` and `@index` stand for the shadow tables.
 * `@spelling` stands for that column, or for NULL in format 1, which lacks it. */
typedef struct {
    const char *module;
    bool holds_signals;
    const char *declaration;
    const char *storage; /* Creates @rows. */
    option_set allowed_options;
    key_columns columns;
    /* These give a row's place and its STORED_VALUES; `by_key` has one for each key column. */
    const char *scan, *by_place, *by_key[2];
    const char *visit; /* The same values for sql_visit. */
    int bulky_column;  /* Not read for an UPDATE that leaves it alone; or -1. */

    /* Optional: how the whole-number nodes in `bulky_column` read back, if not as stored. */
    dif_status (*node_style)(table *self, key_style *style);
    dif_status (*check_options)(table *self, const options *list, unsigned changed);
    dif_status (*note_options)(table *self); /* Records a change of options in the log. */
    dif_status (*write)(table *self, const table_write *row, int64_t *rowid);
    dif_status (*erase)(table *self, int64_t rowid);
    dif_status (*audit)(table *self, bool is_quick);
    dif_status (*optimize)(table *self); /* Rebuilds and stores what is derived from the rows. */
    /* Whether a commit of this many changes should call `store_derived`. */
    bool (*is_due)(const table *self, int64_t changes);
    dif_status (*store_derived)(table *self, int64_t changes);
    void (*free_writer)(struct graph_model *writer); /* NULL if it keeps none. */
} table_kind;

struct table {
    sqlite3_vtab base;
    dif_pool pool;
    connection *conn;
    const table_kind *kind;
    char *schema, *name;
    table_home *home;
    struct {
        const char *sql;
        sqlite3_stmt *statement;
    } idle[MOST_TABLE_STATEMENTS];

    /* As of table_refresh. */
    bool is_known;
    bool began_with_text; /* Of a graph: how its first whole-number node was written. */
    int64_t format;
    table_version version;
    dif_pool options_pool;
    options options;
    int64_t dense_length; /* Of a signals table without a graph; 0 until it has a dense signal. */
    int64_t index_due;    /* The log step at which a commit next stores the index. */

    enum { LOG_SEALED, LOG_OPEN, LOG_APPENDING } log; /* Its last entry; see log.h. */
    /* How many rows this object has written: `changes` in this transaction, `unread_changes` since
     * the version was last read or sealed. */
    int64_t changes, unread_changes;

    /* While conn->epoch equals this, the above and `writer` still hold in a write transaction. */
    uint64_t write_epoch;
    struct graph_model *writer;
    key highest_id;       /* No integer id is higher; KEY_NONE until a write has looked. */
    bool has_whole_nodes; /* True once the graph is known to have a whole-number node. */
    dif_pool write_pool;
    keyset known_labels; /* Whole-number labels, as the table spells them. */
    keyset moved_ids;    /* The integer ids that the current UPDATE has given to other rows. */

    table_snapshot snapshot;
};

static inline bool table_is_directed(const table *self) {
    return self->format == DIRECTED_FORMAT;
}

/* How its whole-number nodes or ids read back. */
key_style table_key_style(const table *self);
/* As key_read or key_require, by the rule of the table's format. */
[[nodiscard]] dif_status table_read_key(const table *self, sqlite3_value *value, const char *role,
                                        bool is_required, key *out);

/* A signal's rowid is its id if that is an integer, and otherwise FIRST_PLACED_ROWID + place. The
 * rare integer id that falls in this range is treated like text, so rowids never collide.
 * The range is above -2^53, since node:sqlite throws after an INSERT with a lower rowid. */
#define FIRST_PLACED_ROWID INT64_C(-0x1d1f0000000000)
static inline bool rowid_is_placed(int64_t rowid) {
    return (uint64_t)rowid - (uint64_t)FIRST_PLACED_ROWID < UINT64_C(1) << 48;
}
int64_t table_signal_rowid(key id, int64_t place);
/* Leaves `*row` on the row with this rowid, as `scan` gives it; the caller resets it. */
[[nodiscard]] dif_status table_find_rowid(table *self, int64_t rowid, sqlite3_stmt **row,
                                          bool *found);

int table_register(connection *conn, const table_kind *kind);

/* Reads the version, and the settings if it is new. Needs a transaction that outlasts their use. */
[[nodiscard]] dif_status table_refresh(table *self);
[[nodiscard]] dif_status table_set(table *self, const char *setting, key value);
[[nodiscard]] dif_status table_store_options(table *self, const options *list);

/* A prepared statement for `sql`, which must be a constant. The table keeps it; reset it after use.
 */
[[nodiscard]] dif_status table_statement(table *self, const char *sql, sqlite3_stmt **out);
/* The same for a cursor, which owns the statement until it calls table_hand_back. */
[[nodiscard]] dif_status table_take(table *self, const char *sql, sqlite3_stmt **out);
void table_hand_back(table *self, const char *sql, sqlite3_stmt *statement);
void table_forget_statements(table *self);
/* Binds `count` keys and steps once; the caller resets `*out`. */
[[nodiscard]] dif_status table_query(table *self, const char *sql, const key *parameters, int count,
                                     sqlite3_stmt **out, bool *has_row);
/* The same, run to its end. */
[[nodiscard]] dif_status table_run(table *self, const char *sql, const key *parameters, int count);
[[nodiscard]] dif_status table_exec(table *self, const char *script);

/* Work that a function asks a table to do inside one write statement, which makes it atomic. */
typedef struct table_command {
    dif_status (*run)(table *self, void *argument);
    void *argument;
    dif_status status;
} table_command;
[[nodiscard]] dif_status table_perform(table *self, table_command *command);

/* The read methods of the module; see cursor.c. */
int table_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info);
int table_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **out);
int table_close(sqlite3_vtab_cursor *cursor);
int table_filter(sqlite3_vtab_cursor *cursor, int plan, const char *conditions, int argc,
                 sqlite3_value **argv);
int table_next(sqlite3_vtab_cursor *cursor);
int table_eof(sqlite3_vtab_cursor *cursor);
int table_column(sqlite3_vtab_cursor *cursor, sqlite3_context *result, int column);
int table_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid);

/* Ends a method of the module. */
static inline int table_leave(table *self, dif_status status) {
    return connection_leave_vtab(self->conn, status, self->name, &self->base.zErrMsg);
}

#endif
