/* cache.h: what a connection remembers between statements: graphs, factors, indexes.
 *
 * An entry is looked up by its kind, its parents and a key, and keeps its parents alive. Entries
 * never go stale: a graph's key is its table's version, and what is computed from it is its child.
 */
#ifndef EXT_CACHE_H
#define EXT_CACHE_H

#include "ext/host/connection.h"

/* A cache entry. A kind may extend it, with a struct that has it as its first member. */
typedef struct cached {
    dif_pool pool;
    void *value; /* For a kind that holds just one object, which lives in `pool`. */
    struct cached *next;
    const struct cache_kind *kind;
    struct cached *parent[2];
    const void *key;
    size_t key_bytes;
    int references;
    bool dropped; /* Can no longer be found; freed with its last reference. */
    uint64_t last_used;
} cached;

typedef struct cache_kind {
    size_t size; /* Of the entry, which starts zeroed. */
    dif_status (*build)(connection *conn, cached *entry, void *argument);
    bool is_permanent; /* Never evicted. */
} cache_kind;

typedef struct {
    const cache_kind *kind;
    cached *parent[2];
    const void *key;
    size_t key_bytes;
} cache_address;

/* These three give the caller a reference. */
cached *cache_find(connection *conn, const cache_address *address);
[[nodiscard]] dif_status cache_get(connection *conn, const cache_address *address, void *argument,
                                   void *out);
void *cache_retain(connection *conn, cached *entry);
void cache_release(connection *conn, void *entry); /* Accepts NULL. */

/* The entries of that kind whose first parent this is, dropped ones too, newest first. `after` is
 * NULL for the first. Gives no reference. */
cached *cache_next_child(const connection *conn, const cached *parent, const cache_kind *kind,
                         const cached *after);

/* Drops the entry and its descendants. */
void cache_drop(connection *conn, cached *entry);
/* The same for each entry of that kind (any, if NULL) whose first parent this is. */
void cache_drop_children(connection *conn, const cached *parent, const cache_kind *kind);
bool cache_evict(connection *conn); /* The least recently used idle entry; false if none. */
void cache_clear(connection *conn);

/* The memory held by `first`, `second` and their descendants. Either may be NULL. */
size_t cache_bytes_under(const connection *conn, const cached *first, const cached *second);

#endif
