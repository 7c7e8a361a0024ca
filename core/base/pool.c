#include "core/base/pool.h"

#include <math.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    ALIGNMENT = 64,
    SMALL_ITEM = 16,
    FIRST_SMALL_ITEMS = 32,
    ROOMY_BUDGET = 512 << 20,
    HUGE_PAGE = 2 << 20,
    LARGEST_ARENA_BLOCK = 16 << 20,
    ZEROED_AT_ONCE = 32 << 20
};

/* Sits just before each array. */
struct dif_block {
    struct dif_block *next;
    dif_budget *budget;
    void *allocation;
    size_t bytes;
};

static struct dif_block *block_of(const void *array) {
    return (struct dif_block *)array - 1;
}

bool dif_affordable(dif_ctx *ctx, double bytes) {
    double limit = (double)ctx->budget->limit;
    if (!(bytes <= limit)) return false;
    while ((double)atomic_load(&ctx->budget->used) + bytes > limit)
        if (!ctx->host || !ctx->host->evict(ctx->host)) return false;
    return true;
}

dif_status dif_require_memory(dif_ctx *ctx, double bytes) {
    if (dif_affordable(ctx, bytes)) return DIF_OK;
    double needed = (bytes + (double)atomic_load(&ctx->budget->used)) / (1 << 20);
    return dif_fail(ctx, DIF_BUDGET,
                    "this needs at least %.0f MB, but memory_mb is %zu; raise it with "
                    "diff_config('memory_mb', ...)",
                    ceil(needed), ctx->budget->limit >> 20);
}

static dif_status add_block(dif_ctx *ctx, dif_pool *pool, size_t count, size_t size, void **out) {
    DIF_TRY(dif_require_memory(ctx, (double)count * (double)size));
    size_t bytes = count * size;
    /* Large arrays get huge pages, which save page faults and TLB misses. That rounds their size
     * up, so it is not done under a small budget. */
    bool is_huge = bytes >= HUGE_PAGE / 2 && ctx->budget->limit >= ROOMY_BUDGET;
    size_t alignment = is_huge ? HUGE_PAGE : ALIGNMENT;
    size_t padded = bytes + -bytes % alignment;
    unsigned char *allocation = malloc(padded + sizeof(struct dif_block) + alignment);
    if (!allocation) return dif_fail(ctx, DIF_NOMEM, "out of memory");
    unsigned char *array = allocation + sizeof(struct dif_block);
    array += -(uintptr_t)array % alignment;
    if (is_huge) dif_os_advise_huge_pages(array, padded);
    *block_of(array) = (struct dif_block){pool->blocks, ctx->budget, allocation, bytes};
    pool->blocks = block_of(array);
    pool->own_bytes += bytes;
    atomic_fetch_add(&ctx->budget->used, bytes);
    *out = array;
    return DIF_OK;
}

static void free_block(struct dif_block *block) {
    atomic_fetch_sub(&block->budget->used, block->bytes);
    free(block->allocation);
}

void *dif_take(dif_ctx *ctx, dif_pool *pool, size_t count, size_t size) {
    void *array = NULL;
    if (pool->status == DIF_OK) pool->status = add_block(ctx, pool, count, size, &array);
    return array;
}

void *dif_take_zeroed(dif_ctx *ctx, dif_pool *pool, size_t count, size_t size) {
    char *array = dif_take(ctx, pool, count, size);
    /* The first touch of a gigabyte can take seconds. */
    for (size_t at = 0; pool->status == DIF_OK && at < count * size; at += ZEROED_AT_ONCE) {
        memset(array + at, 0, DIF_MIN(count * size - at, ZEROED_AT_ONCE));
        if (at > 0) pool->status = dif_poll(ctx);
    }
    return pool->status == DIF_OK ? array : NULL;
}

dif_status dif_reserve_bytes(dif_ctx *ctx, dif_pool *pool, void *array, size_t count, size_t size) {
    void *old = NULL;
    void *grown = NULL;
    memcpy(&old, array, sizeof old);
    size_t held = old ? block_of(old)->bytes : 0;
    size_t wanted = 0;
    if (old && !ckd_mul(&wanted, count, size) && wanted <= held) return DIF_OK;
    size_t least = size <= SMALL_ITEM ? FIRST_SMALL_ITEMS : 0;
    DIF_TRY(add_block(ctx, pool, DIF_MAX(count, old ? 2 * (held / size) : least), size, &grown));
    if (old) memcpy(grown, old, held);
    dif_release(pool, old);
    memcpy(array, &grown, sizeof grown);
    return DIF_OK;
}

void dif_release(dif_pool *pool, const void *array) {
    if (!array) return;
    struct dif_block *block = block_of(array);
    struct dif_block **link = &pool->blocks;
    while (*link != block) link = &(*link)->next;
    *link = block->next;
    pool->own_bytes -= block->bytes;
    free_block(block);
}

// NOLINTNEXTLINE(misc-no-recursion): objects nest only a few deep.
void dif_pool_free(dif_pool *pool) {
    struct dif_block *block = pool->blocks;
    for (dif_pool *object = pool->objects, *next = NULL; object; object = next) {
        next = object->next_object;
        dif_pool_free(object);
    }
    *pool = (dif_pool){.next_object = pool->next_object};
    while (block) {
        struct dif_block *next = block->next;
        free_block(block);
        block = next;
    }
}

// NOLINTNEXTLINE(misc-no-recursion)
size_t dif_pool_bytes(const dif_pool *pool) {
    size_t bytes = pool->own_bytes;
    for (const dif_pool *object = pool->objects; object; object = object->next_object)
        bytes += dif_pool_bytes(object);
    return bytes;
}

dif_status dif_object_new(dif_ctx *ctx, size_t size, void *object) {
    dif_pool pool = {0};
    dif_pool *home = dif_take_zeroed(ctx, &pool, 1, size);
    memcpy(object, &home, sizeof(void *));
    if (home) *home = pool;
    return pool.status;
}

/* Returns the object that the variable points to, and sets the variable to NULL. */
static dif_pool *take_object(void *variable) {
    void *object = NULL;
    memcpy(&object, variable, sizeof object);
    memset(variable, 0, sizeof object);
    return object;
}

void *dif_adopt(dif_pool *pool, void *variable) {
    dif_pool *object = take_object(variable);
    object->next_object = pool->objects;
    return pool->objects = object;
}

void dif_free_unadopted(void *variable) {
    dif_pool *object = take_object(variable);
    if (object) dif_pool_free(object);
}

dif_status dif_subpool_new(dif_ctx *ctx, dif_pool *pool, dif_pool **out) {
    *out = NULL;
    DIF_TRY(dif_reserve(ctx, pool, out, 1));
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): dif_reserve has set it. */
    **out = (dif_pool){.next_object = pool->objects};
    pool->objects = *out;
    return DIF_OK;
}

dif_status dif_arena_take(dif_ctx *ctx, dif_pool *pool, dif_arena *arena, size_t bytes, void *out) {
    bytes += -bytes % sizeof(double);
    if (!arena->next || bytes > arena->left) {
        size_t largest = DIF_MIN((size_t)LARGEST_ARENA_BLOCK, ctx->budget->limit / 64);
        size_t block_bytes = DIF_MAX(DIF_MIN(4 * arena->block_bytes + 1024, largest), bytes);
        void *block = NULL;
        DIF_TRY(add_block(ctx, pool, block_bytes, 1, &block));
        *arena = (dif_arena){block, block_bytes, block_bytes};
    }
    memcpy(out, &arena->next, sizeof arena->next);
    arena->next += bytes;
    arena->left -= bytes;
    return DIF_OK;
}
