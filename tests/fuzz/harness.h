/* harness.h: what the libFuzzer targets share. They link the extension and reach it through SQL. */
#ifndef FUZZ_HARNESS_H
#define FUZZ_HARNESS_H

#include <sqlite3.h>
#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct {
    const void *bytes;
    size_t count;
    bool is_text;
} fuzz_input;

/* Aborts, which libFuzzer reports with the input, unless `holds`. */
void fuzz_require(bool holds, const char *claim);

/* An empty database in memory, with the extension loaded and a small memory budget. */
sqlite3 *fuzz_open(void);
/* The same, with the graph g (nodes 0 to 11, 'a', 'b' and the lone 'c') and signals s on it. */
sqlite3 *fuzz_open_with_tables(void);
/* For SQL that must succeed. */
void fuzz_exec(sqlite3 *db, const char *sql);
/* Runs a statement to its end with the input as ?1; one that runs long is interrupted. Returns its
 * last row's first column as an integer, or -1 after an error. */
int fuzz_try(sqlite3 *db, const char *sql, fuzz_input input);

#endif
