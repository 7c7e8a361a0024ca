/* chunks.h: what is derived from a table's rows, kept as checksummed rows of its @index table. */
#ifndef EXT_CHUNKS_H
#define EXT_CHUNKS_H

#include "core/base/archive.h"
#include "ext/tables/table.h"

enum { CHUNK_BYTES = 256 << 10 };

typedef enum { CHUNKS_SAVE, CHUNKS_LOAD, CHUNKS_COMPARE } chunks_use;

typedef struct {
    dif_archive archive;
    table *owner;
    chunks_use use;
    int64_t next;
} chunk_stream;

/* Starts at part 0. CHUNKS_COMPARE takes the same calls as CHUNKS_SAVE, but checks the stored parts
 * instead of writing them. Comparing and loading give DIF_INVALID for a part that is missing,
 * damaged or different. */
chunk_stream chunks_start(table *owner, chunks_use use);
[[nodiscard]] dif_status chunks_move(chunk_stream *self, void *data, size_t bytes);

/* The @index table is optional for diff_edges. */
[[nodiscard]] dif_status chunks_have_table(table *owner, bool *exists);
[[nodiscard]] dif_status chunks_create_table(table *owner); /* Unless it is there. */
[[nodiscard]] dif_status chunks_clear(table *owner);

/* Whether the database is a file that another process could load, and allows blobs of this size. */
bool chunks_are_useful(const table *owner);
/* Filters the status of optional work, such as storing an index at commit. Only a failure that must
 * end the statement is kept. Others, such as a missing graph or a tight budget, become DIF_OK: a
 * query will report them. */
dif_status chunks_forgive(const table *owner, dif_status status);

/* Fails as corrupt unless the parts from `first` on are numbered without a gap and match their
 * checksums. */
[[nodiscard]] dif_status chunks_verify(table *owner, int64_t first);

#define fail_stored(owner, problem, ...)                                                           \
    fail_corrupt((owner)->conn, "its stored %s " problem "; run diff_optimize",                    \
                 (owner)->kind->holds_signals ? "index" : "graph", __VA_ARGS__)

#endif
