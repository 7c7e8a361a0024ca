/* Any text as an option list: it is refused, or works and is stored in a form that means the same.
 */
#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static sqlite3 *db;
    if (!db) db = fuzz_open_with_tables();
    fuzz_input list = {data, size, true};
    fuzz_require(
        fuzz_try(db, "SELECT diff_norm('g', '{\"1\": 1, \"a\": -2}', ?1) IS NOT NULL", list),
        "a norm is a number");
    fuzz_require(
        fuzz_try(db, "SELECT diff_norm('d', '{\"1\": 1, \"a\": -2}', ?1) IS NOT NULL", list),
        "a norm on a directed graph is a number");
    fuzz_try(db, "SELECT * FROM diff_spread('d', '{\"1\": 1, \"5\": 2}', ?1)", list);
    fuzz_try(db, "SELECT id, distance FROM diff_knn('s', '{\"2\": 1}', 3, ?1)", list);
    fuzz_try(db, "SELECT * FROM diff_tune('s', json_array(?1), '[1, 3]')", list);
    fuzz_try(db, "SELECT * FROM diff_tune('s', '[0]', ?1, 'score=balanced')", list);
    fuzz_try(db, "SELECT * FROM diff_cluster('s', 2, 'starts=2,' || ?1)", list);
    fuzz_try(db, "SELECT * FROM diff_cluster('g', 2, 'starts=2,' || ?1)", list);
    fuzz_require(
        fuzz_try(db, "SELECT coalesce(min(weight) > 0, 1) FROM diff_affinity('s', 2, ?1)", list),
        "affinities are positive");
    fuzz_try(db, "SELECT * FROM diff_project('g', '{\"1\": 1}', 2, ?1)", list);
    fuzz_try(db, "SELECT node, z FROM diff_rank_all('s', 3, ?1)", list);
    fuzz_try(db, "SELECT signal FROM diff_smooth('g', 's', ?1)", list);
    fuzz_exec(db, "BEGIN");
    if (fuzz_try(db, "SELECT diff_options('g', ?1)", list) >= 0) {
        fuzz_require(fuzz_try(db, "SELECT diff_check('g') = 'ok'", list), "the table is sound");
        fuzz_require(
            fuzz_try(db, "SELECT diff_options('g') = diff_options('g', diff_options('g'))", list),
            "printed options read back");
    }
    if (!sqlite3_get_autocommit(db)) fuzz_exec(db, "ROLLBACK");
    return 0;
}
