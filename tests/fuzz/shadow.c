/* Any contents in the shadow tables: every use gives an answer or an error.
 *
 * The input is a list of edits to a sound database. An edit to the stored index also mends that
 * part's checksum, so that the damage reaches the code behind it. */
#include "tests/fuzz/harness.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { MOST_EDITS = 8 };

/* One table for each kind of stored index: a scan (s), a tree and coarse copies. */
static const char MORE_TABLES[] =
    "CREATE VIRTUAL TABLE tree USING diff_signals;"
    "INSERT INTO tree SELECT src, json_array(src % 23, src / 23, src % 3), src % 2"
    "    FROM diff_grid(1, 521);"
    "CREATE VIRTUAL TABLE copies USING diff_signals(norm=1);"
    "INSERT INTO copies SELECT 'id' || id, signal, 'label' || label FROM tree LIMIT 70;"
    "SELECT diff_optimize('g'), diff_optimize('d');"
    "SELECT diff_optimize('s'), diff_optimize('tree'), diff_optimize('copies');"
    "DELETE FROM tree WHERE id = 7; UPDATE s SET label = 9 WHERE id = 3;"
    "DELETE FROM tree_difflog WHERE step < 510";
static const char *const TABLES[] = {"s", "tree", "copies", "g", "d"};

/* ?1 picks a row, ?2 is a value and ?3 an offset. The first edit is to the index. */
// NOLINTBEGIN(bugprone-suspicious-missing-comma)
static const char *const EDITS[] = {
    "UPDATE %s_diffindex SET data = splice(data, ?2, ?3),"
    "    checksum = checksum(splice(data, ?2, ?3), part) WHERE part = ?1 %% 32",
    "UPDATE %s_diffindex SET data = ?2 WHERE part = ?1 %% 32",
    "DELETE FROM %s_diffindex WHERE part = ?1 %% 32",
    "UPDATE %s_diffrows SET signal = splice(signal, ?2, ?3) WHERE rowid = ?1",
    "UPDATE %s_diffrows SET signal = ?2 WHERE rowid = ?1",
    "UPDATE %s_diffrows SET id = ?2 WHERE rowid = ?1",
    "UPDATE %s_diffrows SET spelling = unicode(?2) - 9 WHERE rowid = ?1",
    "UPDATE %s_diffrows SET label = ?2 WHERE rowid = ?1",
    "UPDATE %s_diffrows SET src = ?2 WHERE rowid = ?1",
    "UPDATE %s_diffrows SET dst = ?2 WHERE rowid = ?1",
    "UPDATE %s_diffrows SET weight = ?2 WHERE rowid = ?1",
    "INSERT INTO %s_diffrows SELECT NULL, dst, src, ?2 FROM g_diffrows WHERE rowid = ?1",
    "DELETE FROM %s_diffrows WHERE rowid >= ?1",
    "REPLACE INTO %s_difflog VALUES (?2, ?1, ?3)",
    "INSERT INTO %s_difflog VALUES (NULL, ?1, ?2)",
    "DELETE FROM %s_difflog WHERE step %% 256 >= ?1",
    "REPLACE INTO %s_diffconfig VALUES (CASE ?1 %% 4 WHEN 0 THEN 'format' WHEN 1 THEN 'options'"
    "    WHEN 2 THEN 'length' ELSE 'due' END, ?2)",
};
// NOLINTEND(bugprone-suspicious-missing-comma)

/* The table's name is ?1 and %s. The writes come last. */
static const char *const USES[] = {
    "SELECT id, distance, label FROM diff_knn(?1, '{\"1\": 2}', 3)",
    "SELECT diff_check(?1)",
    "SELECT * FROM diff_affinity(?1, 1) LIMIT 1",
    "SELECT * FROM diff_apply_all(?1) LIMIT 1",
    "SELECT * FROM diff_classify(?1, 3) WHERE id IN (1, 2, 'id3')",
    "SELECT diff_info(?1), diff_distance(?1, '{\"1\": 1}', '{}')",
    "SELECT * FROM diff_rank_all(?1, 2, 'null=degree, bin=3') LIMIT 9",
    "SELECT diff_norm(?1, '{\"1\": 1}', 'kernel=walk'), diff_geodesic(?1, 0, 11)",
    "SELECT * FROM diff_smooth('g', ?1, 'unknown=isolated') LIMIT 1",
    "SELECT * FROM diff_cluster(?1, 2, 'starts=1')",
    "SELECT * FROM diff_tune(?1, '[null]', '[1]')",
    "INSERT OR REPLACE INTO %s SELECT * FROM %s LIMIT 2",
    "DELETE FROM %s WHERE rowid = 3",
    "SELECT id, distance FROM diff_knn('s', '{\"a\": 1}')",
    "SELECT * FROM diff_neighbors(?1, 2) WHERE id IN (1, 'id1')",
};

typedef struct {
    uint8_t edit, row, type, length;
    uint16_t offset;
} edit_header;

/* splice(blob, patch, offset): the blob with the patch written over it. */
static void splice(sqlite3_context *result, int argc, sqlite3_value **argv) {
    (void)argc;
    size_t count = (size_t)sqlite3_value_bytes(argv[0]);
    size_t patch = (size_t)sqlite3_value_bytes(argv[1]);
    char *bytes = count > 0 && patch > 0 ? sqlite3_malloc64(count) : NULL;
    if (!bytes) return;
    size_t at = (size_t)sqlite3_value_int(argv[2]) % count;
    memcpy(bytes, sqlite3_value_blob(argv[0]), count);
    memcpy(bytes + at, sqlite3_value_blob(argv[1]), patch < count - at ? patch : count - at);
    sqlite3_result_blob64(result, bytes, count, sqlite3_free);
}

static void checksum(sqlite3_context *result, int argc, sqlite3_value **argv) {
    (void)argc;
    const void *bytes = sqlite3_value_blob(argv[0]);
    if (!bytes) return;
    sqlite3_result_int64(result,
                         (int64_t)XXH3_64bits_withSeed(bytes, (size_t)sqlite3_value_bytes(argv[0]),
                                                       (uint64_t)sqlite3_value_int64(argv[1])));
}

static void bind_value(sqlite3_stmt *statement, int type, const uint8_t *bytes, size_t count) {
    union {
        int64_t integer;
        double real;
    } number = {0};
    memcpy(&number, bytes, count < sizeof number ? count : sizeof number);
    if (type == SQLITE_INTEGER) sqlite3_bind_int64(statement, 2, number.integer);
    if (type == SQLITE_FLOAT) sqlite3_bind_double(statement, 2, number.real);
    if (type == SQLITE_TEXT) sqlite3_bind_text(statement, 2, (const char *)bytes, (int)count, NULL);
    if (type == SQLITE_BLOB) sqlite3_bind_blob(statement, 2, bytes, (int)count, NULL);
}

/* An edit that does not suit the table does nothing. */
static void apply(sqlite3 *db, const char *table, edit_header header, const uint8_t *value) {
    size_t edits = sizeof EDITS / sizeof *EDITS;
    size_t edit = header.edit % (2 * edits);
    sqlite3_stmt *statement = NULL;
    char *sql = sqlite3_mprintf(EDITS[edit < edits ? edit : 0], table);
    if (sqlite3_prepare_v2(db, sql, -1, &statement, NULL) == SQLITE_OK) {
        sqlite3_bind_int(statement, 1, header.row);
        bind_value(statement, edit < edits ? header.type % 5 : SQLITE_BLOB, value, header.length);
        sqlite3_bind_int(statement, 3, header.offset);
        sqlite3_step(statement);
    }
    sqlite3_finalize(statement);
    sqlite3_free(sql);
}

static sqlite3 *open_sound_database(void) {
    static unsigned char *image;
    static sqlite3_int64 bytes;
    if (!image) {
        sqlite3 *original = fuzz_open_with_tables();
        fuzz_exec(original, MORE_TABLES);
        image = sqlite3_serialize(original, "main", &bytes, 0);
        sqlite3_close(original);
    }
    sqlite3 *db = fuzz_open();
    unsigned char *copy = memcpy(sqlite3_malloc64((size_t)bytes), image, (size_t)bytes);
    sqlite3_deserialize(db, "main", copy, bytes, bytes,
                        SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE);
    sqlite3_create_function(db, "splice", 3, SQLITE_UTF8, NULL, splice, NULL, NULL);
    sqlite3_create_function(db, "checksum", 2, SQLITE_UTF8, NULL, checksum, NULL, NULL);
    return db;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0) return 0;
    const char *table = TABLES[data[0] % (sizeof TABLES / sizeof *TABLES)];
    sqlite3 *db = open_sound_database();
    edit_header header;
    for (size_t at = 1, edits = 0; at + sizeof header <= size && edits < MOST_EDITS; edits++) {
        memcpy(&header, data + at, sizeof header);
        at += sizeof header;
        header.length %= 32;
        if (header.length > size - at) header.length = (uint8_t)(size - at);
        apply(db, table, header, data + at);
        at += header.length;
    }
    for (size_t use = 0; use < sizeof USES / sizeof *USES; use++) {
        char *sql = sqlite3_mprintf(USES[use], table, table);
        fuzz_try(db, sql, (fuzz_input){table, strlen(table), true});
        sqlite3_free(sql);
    }
    fuzz_require(sqlite3_close(db) == SQLITE_OK, "the connection closes");
    return 0;
}
