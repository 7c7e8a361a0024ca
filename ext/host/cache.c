#include "ext/host/cache.h"

#include <string.h>

/* A sweep over hundreds of settings should not keep a factor for each. */
enum { MOST_IDLE_ENTRIES = 32 };

static bool is_evictable(const cached *entry) {
    return entry->references == 0 && !entry->kind->is_permanent;
}

/* Frees dropped entries with no references. Children precede their parents, so one pass does. */
static void sweep(connection *conn) {
    for (cached **link = &conn->cache; *link;) {
        cached *entry = *link;
        if (!entry->dropped || entry->references > 0) {
            link = &entry->next;
            continue;
        }
        *link = entry->next;
        for (int p = 0; p < 2; p++)
            if (entry->parent[p]) entry->parent[p]->references--;
        dif_pool_free(&entry->pool);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): no chain of parents is more than a few entries long.
static bool descends_from(const cached *entry, const cached *ancestor) {
    return entry && (entry == ancestor || descends_from(entry->parent[0], ancestor) ||
                     descends_from(entry->parent[1], ancestor));
}

static void mark_dropped(connection *conn, const cached *ancestor) {
    for (cached *entry = conn->cache; entry; entry = entry->next)
        entry->dropped |= descends_from(entry, ancestor);
}

void *cache_retain(connection *conn, cached *entry) {
    entry->references++;
    entry->last_used = ++conn->cache_clock;
    return entry;
}

cached *cache_next_child(const connection *conn, const cached *parent, const cache_kind *kind,
                         const cached *after) {
    cached *entry = after ? after->next : conn->cache;
    while (entry && (entry->kind != kind || entry->parent[0] != parent)) entry = entry->next;
    return entry;
}

cached *cache_find(connection *conn, const cache_address *address) {
    for (cached *entry = conn->cache; entry; entry = entry->next) {
        if (entry->kind != address->kind || entry->dropped ||
            entry->parent[0] != address->parent[0] || entry->parent[1] != address->parent[1] ||
            entry->key_bytes != address->key_bytes ||
            (entry->key_bytes > 0 && memcmp(entry->key, address->key, entry->key_bytes) != 0))
            continue;
        return cache_retain(conn, entry);
    }
    return NULL;
}

static dif_status add_entry(connection *conn, const cache_address *address, cached **out) {
    size_t idle = 0;
    for (const cached *entry = conn->cache; entry; entry = entry->next) idle += is_evictable(entry);
    if (idle > MOST_IDLE_ENTRIES) cache_evict(conn);
    DIF_TRY(dif_object_new(&conn->ctx, address->kind->size + address->key_bytes, out));
    cached *entry = *out;
    char *key = (char *)entry + address->kind->size;
    if (address->key_bytes > 0) memcpy(key, address->key, address->key_bytes);
    entry->kind = address->kind;
    entry->key = key;
    entry->key_bytes = address->key_bytes;
    entry->references = 1;
    entry->last_used = ++conn->cache_clock;
    for (int p = 0; p < 2; p++) {
        entry->parent[p] = address->parent[p];
        if (!entry->parent[p]) continue;
        entry->parent[p]->references++;
        entry->dropped |= entry->parent[p]->dropped;
    }
    entry->next = conn->cache;
    conn->cache = entry;
    return DIF_OK;
}

dif_status cache_get(connection *conn, const cache_address *address, void *argument, void *out) {
    dif_status status = DIF_OK;
    cached *entry = cache_find(conn, address);
    if (!entry) {
        DIF_TRY(add_entry(conn, address, &entry));
        if (entry->kind->build) status = entry->kind->build(conn, entry, argument);
    }
    if (status != DIF_OK) {
        cache_drop(conn, entry);
        cache_release(conn, entry);
        entry = NULL;
    }
    memcpy(out, &entry, sizeof(void *));
    return status;
}

void cache_release(connection *conn, void *entry) {
    cached *held = entry;
    if (held && --held->references == 0 && held->dropped) sweep(conn);
}

void cache_drop(connection *conn, cached *entry) {
    mark_dropped(conn, entry);
    sweep(conn);
}

void cache_drop_children(connection *conn, const cached *parent, const cache_kind *kind) {
    for (cached *entry = conn->cache; entry; entry = entry->next)
        if ((!kind || entry->kind == kind) && entry->parent[0] == parent) mark_dropped(conn, entry);
    sweep(conn);
}

bool cache_evict(connection *conn) {
    cached *oldest = NULL;
    for (cached *entry = conn->cache; entry; entry = entry->next)
        if (is_evictable(entry) && (!oldest || entry->last_used < oldest->last_used))
            oldest = entry;
    if (oldest) cache_drop(conn, oldest);
    return oldest != NULL;
}

void cache_clear(connection *conn) {
    for (cached *entry = conn->cache; entry; entry = entry->next) entry->dropped = true;
    sweep(conn);
}

size_t cache_bytes_under(const connection *conn, const cached *first, const cached *second) {
    size_t bytes = 0;
    for (const cached *entry = conn->cache; entry; entry = entry->next)
        if (descends_from(entry, first) || descends_from(entry, second))
            bytes += dif_pool_bytes(&entry->pool);
    return bytes;
}
