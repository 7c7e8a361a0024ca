/* pool.h: memory that is charged to the budget and freed together.
 *
 * A failed request returns NULL and sets `status`, and so does every later one. Take several
 * arrays, then check once:
 *
 *     DIF_SCRATCH(scratch);
 *     double *x = dif_take(ctx, &scratch, n, sizeof *x);
 *     double *y = dif_take_zeroed(ctx, &scratch, n, sizeof *y);
 *     DIF_TRY(scratch.status);
 */
#ifndef DIF_POOL_H
#define DIF_POOL_H

#include "core/base/context.h"

typedef struct dif_pool {
    struct dif_block *blocks;
    struct dif_pool *objects, *next_object; /* The objects that it has adopted, as a list. */
    size_t own_bytes;
    dif_status status;
} dif_pool;

/* Declares a pool that is freed when it goes out of scope. */
#define DIF_SCRATCH(name) dif_pool name __attribute__((cleanup(dif_pool_free))) = {0}

/* `count` items, aligned to 64 bytes. A count of 0 gives a valid pointer. */
void *dif_take(dif_ctx *ctx, dif_pool *pool, size_t count, size_t size);
void *dif_take_zeroed(dif_ctx *ctx, dif_pool *pool, size_t count, size_t size);

/* Makes `*array` (NULL at first) hold at least `count` items, keeping its contents; the pool
 * remembers its capacity. A failure leaves the array and the pool's status as they were. */
[[nodiscard]] dif_status dif_reserve_bytes(dif_ctx *ctx, dif_pool *pool, void *array, size_t count,
                                           size_t size);
#define dif_reserve(ctx, pool, array, count)                                                       \
    dif_reserve_bytes(ctx, pool, array, count, sizeof **(array))

/* Frees one array early. Accepts NULL. */
void dif_release(dif_pool *pool, const void *array);
/* Frees everything and leaves an empty pool. The pool may live inside one of its own arrays. */
void dif_pool_free(dif_pool *pool);
size_t dif_pool_bytes(const dif_pool *pool); /* Its objects' memory included. */

/* An object is a struct that lives in a pool of its own, which is its first member. Freeing that
 * pool frees the object and all that it holds. This makes a zeroed one. */
[[nodiscard]] dif_status dif_object_new(dif_ctx *ctx, size_t size, void *object);

/* A constructor declares its object with this, and ends by giving it to the caller's pool. If the
 * constructor returns before that, the object is freed:
 *
 *     DIF_NEW(ctx, dif_thing, thing);
 *     DIF_TRY(fill_in(ctx, thing));
 *     *out = dif_adopt(pool, &thing);
 */
#define DIF_NEW(ctx, type, name)                                                                   \
    type *name __attribute__((cleanup(dif_free_unadopted))) = NULL;                                \
    DIF_TRY(dif_object_new(ctx, sizeof *name, &name))
void *dif_adopt(dif_pool *pool, void *variable);
void dif_free_unadopted(void *variable);

/* An empty pool that is freed with `pool`, and can be emptied sooner with dif_pool_free. */
[[nodiscard]] dif_status dif_subpool_new(dif_ctx *ctx, dif_pool *pool, dif_pool **out);

/* Whether `bytes` more would fit the budget, after evicting idle caches if need be. */
bool dif_affordable(dif_ctx *ctx, double bytes);
/* The same, as an error that names the limit. */
[[nodiscard]] dif_status dif_require_memory(dif_ctx *ctx, double bytes);

/* Starts loading memory that is about to be read. Always inlined, or GCC finds that it does nothing
 * and drops its calls. */
__attribute__((always_inline)) static inline void dif_prefetch(const void *start, size_t bytes) {
#pragma GCC unroll 8
    for (size_t at = 0; at < bytes; at += 64) __builtin_prefetch((const char *)start + at);
}

/* Many small, lasting allocations, carved from growing blocks of a pool. */
typedef struct {
    unsigned char *next;
    size_t left, block_bytes;
} dif_arena;
[[nodiscard]] dif_status dif_arena_take(dif_ctx *ctx, dif_pool *pool, dif_arena *arena,
                                        size_t bytes, void *out);

#endif
