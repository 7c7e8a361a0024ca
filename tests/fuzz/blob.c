/* Any bytes as a signal: they are refused, or stored and read back without loss. */
#include "tests/fuzz/harness.h"

#include <stdlib.h>
#include <string.h>

static void use_as_signal(sqlite3 *db, fuzz_input signal) {
    fuzz_try(db, "SELECT diff_norm('s', ?1)", signal);
    fuzz_try(db, "SELECT * FROM diff_project('s', ?1, 2, 'component=largest')", signal);
    if (fuzz_try(db, "SELECT length(diff_json(?1))", signal) < 0) return;
    fuzz_try(db, "SELECT diff_dot(?1, ?1), count(node), total(value) FROM diff_each(?1)", signal);
    fuzz_try(db, "SELECT diff_blob('s', ?1), diff_apply('s', ?1, 'unknown=ignore')", signal);
    fuzz_try(db, "SELECT diff_value(?1, 1), diff_value(?1, 'a'), node FROM diff_top(?1, 3)",
             signal);
    fuzz_try(db, "SELECT diff_mean(diff_add(signal, diff_normalize(?1))) FROM s", signal);
    fuzz_require(fuzz_try(db, "SELECT diff_json(diff_add(?1, ?1, -1)) = '{}'", signal),
                 "a signal less itself is zero");
    fuzz_exec(db, "BEGIN");
    if (fuzz_try(db, "INSERT INTO plain VALUES (1, ?1, NULL)", signal) >= 0) {
        fuzz_require(fuzz_try(db, "SELECT diff_json(signal) = diff_json(?1) FROM plain", signal),
                     "a stored signal reads back");
        fuzz_require(fuzz_try(db, "SELECT diff_check('plain') = 'ok'", signal), "it is sound");
    }
    fuzz_try(db, "INSERT INTO s VALUES ('new', ?1, NULL)", signal);
    fuzz_try(db, "SELECT id, distance FROM diff_knn('s', ?1, 3)", signal);
    if (!sqlite3_get_autocommit(db)) fuzz_exec(db, "ROLLBACK");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const uint8_t MAGIC[] = {0xd1, 0xff, 0x7f};
    static sqlite3 *db;
    if (!db) {
        db = fuzz_open_with_tables();
        fuzz_exec(db, "CREATE VIRTUAL TABLE plain USING diff_signals");
    }
    use_as_signal(db, (fuzz_input){data, size, false});
    use_as_signal(db, (fuzz_input){data, size, true});
    /* Once more as a signal blob, so that no time goes to finding the mark. */
    uint8_t *marked = size > sizeof MAGIC ? malloc(size) : NULL;
    if (!marked) return 0;
    memcpy(marked, data, size);
    memcpy(marked + 1, MAGIC, sizeof MAGIC);
    use_as_signal(db, (fuzz_input){marked, size, false});
    free(marked);
    return 0;
}
