/* parts.h: what is derived from a table's rows, kept as checksummed rows of its @index table. */
#ifndef EXT_PARTS_H
#define EXT_PARTS_H

#include "core/base/archive.h"
#include "ext/tables/table.h"

enum { PART_BYTES = 256 << 10 };

typedef enum { PARTS_SAVE, PARTS_LOAD, PARTS_COMPARE } parts_use;

typedef struct {
    dif_archive archive;
    table *owner;
    parts_use use;
    int64_t next;
} parts;

/* Starts at part 0. Comparing is driven as saving is, but writes nothing. Both it and loading give
 * DIF_INVALID for a part that is missing, damaged or different. */
parts parts_start(table *owner, parts_use use);
DIF_NODISCARD dif_status parts_move(parts *self, void *data, size_t bytes);

/* The @index table is optional for diff_edges. */
DIF_NODISCARD dif_status parts_have_table(table *owner, bool *exists);
DIF_NODISCARD dif_status parts_create_table(table *owner); /* Unless it is there. */
DIF_NODISCARD dif_status parts_clear(table *owner);

/* Whether parts can be stored, and there can be another process to load them. */
bool parts_are_useful(const table *owner);
/* For work on parts that nobody asked for: DIF_OK unless the failure must end the statement. What
 * else stops it, such as a missing graph or a tight budget, is for queries to report. */
dif_status parts_forgive(const table *owner, dif_status status);

/* Fails as corrupt unless the parts from `first` on are numbered without a gap and match their
 * checksums. */
DIF_NODISCARD dif_status parts_verify(table *owner, int64_t first);

#define fail_stored(owner, problem, ...)                                                           \
    fail_corrupt((owner)->conn, "its stored %s " problem "; run diff_optimize",                    \
                 (owner)->kind->holds_signals ? "index" : "graph", __VA_ARGS__)

#endif
