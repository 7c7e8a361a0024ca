#include "tests/fuzz/harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int sqlite3_diffusion_init(sqlite3 *db, char **message, const sqlite3_api_routines *api);

static clock_t deadline;

void fuzz_require(bool holds, const char *claim) {
    if (holds) return;
    (void)fprintf(stderr, "not so: %s\n", claim);
    abort();
}

void fuzz_exec(sqlite3 *db, const char *sql) {
    int code = sqlite3_exec(db, sql, NULL, NULL, NULL);
    fuzz_require(code == SQLITE_OK, sqlite3_errmsg(db));
}

static int is_overdue(void *) {
    return deadline != 0 && clock() > deadline;
}

sqlite3 *fuzz_open(void) {
    sqlite3 *db = NULL;
    sqlite3_auto_extension((void (*)(void))sqlite3_diffusion_init);
    fuzz_require(sqlite3_open(":memory:", &db) == SQLITE_OK, "the database opens");
    fuzz_exec(db, "SELECT diff_config('memory_mb', 16), diff_config('threads', 1),"
                  "       diff_config('progress', 0)");
    sqlite3_progress_handler(db, 200, is_overdue, NULL);
    return db;
}

sqlite3 *fuzz_open_with_tables(void) {
    sqlite3 *db = fuzz_open();
    fuzz_exec(db, "CREATE VIRTUAL TABLE g USING diff_edges(dense=key_order);"
                  "INSERT INTO g SELECT src, dst, 1.0 / (1 + src) FROM diff_grid(3, 4);"
                  "INSERT INTO g VALUES ('a', 'b', 1), ('a', 'a', 0.5), ('c', NULL, NULL);"
                  "CREATE VIRTUAL TABLE d USING diff_edges(directed=1);"
                  "INSERT INTO d SELECT * FROM g UNION ALL VALUES (6, 1, 2), ('b', 'a', 1);"
                  "CREATE VIRTUAL TABLE s USING diff_signals(graph=g, unknown=isolated);"
                  "INSERT INTO s SELECT node, json_object('' || node, 1.5, 'a', position),"
                  "                     position % 3 FROM diff_nodes('g') WHERE node <> 'a'");
    return db;
}

int fuzz_try(sqlite3 *db, const char *sql, fuzz_input input) {
    sqlite3_stmt *statement = NULL;
    int answer = 0;
    int code = sqlite3_prepare_v2(db, sql, -1, &statement, NULL);
    fuzz_require(code == SQLITE_OK, sqlite3_errmsg(db));
    if (input.is_text) {
        sqlite3_bind_text(statement, 1, input.bytes, (int)input.count, SQLITE_STATIC);
    } else {
        sqlite3_bind_blob(statement, 1, input.bytes, (int)input.count, SQLITE_STATIC);
    }
    deadline = clock() + CLOCKS_PER_SEC / 4;
    while (sqlite3_step(statement) == SQLITE_ROW) answer = sqlite3_column_int(statement, 0);
    deadline = 0;
    code = sqlite3_finalize(statement);
    fuzz_require(code != SQLITE_NOMEM && code != SQLITE_MISUSE, "an error names its cause");
    return code == SQLITE_OK ? answer : -1;
}
