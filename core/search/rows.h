/* rows.h: the stored signals that a search looks through, as its host presents them. */
#ifndef DIF_ROWS_H
#define DIF_ROWS_H

#include "core/base/pool.h"
#include "core/base/vector.h"

/* Rows are only ever appended, and the dimension only grows. */
typedef struct dif_rows {
    size_t count, dimension;
    size_t entries;      /* Values held by all rows together. */
    dif_vector *vectors; /* `values` is NULL in a row that must be fetched. */
    size_t absent;       /* How many those are; if any, only the host's thread may read rows. */
    /* The vector lasts until the next call. */
    dif_status (*fetch)(dif_ctx *ctx, struct dif_rows *rows, int32_t row, dif_vector *out);
    /* The order of tied rows; any thread may ask. */
    int (*compare)(const struct dif_rows *rows, int32_t a, int32_t b);
} dif_rows;

[[nodiscard]] static inline dif_status dif_rows_get(dif_ctx *ctx, dif_rows *rows, int32_t row,
                                                    dif_vector *out) {
    *out = rows->vectors[row];
    return out->values ? DIF_OK : rows->fetch(ctx, rows, row, out);
}

/* Prefetches the start of a row; the processor then prefetches the rest itself. */
static inline void dif_rows_prefetch(const dif_rows *rows, int32_t row) {
    const dif_vector *v = &rows->vectors[row];
    size_t bytes = v->values ? DIF_MIN((size_t)v->count * dif_type_size(v->type), 1024) + 63 : 0;
    dif_prefetch(v->values, bytes);
    __asm__ volatile(""); /* Or GCC finds that this function does nothing, and drops its calls. */
}

/* Fills the panel with the `count` listed rows. */
[[nodiscard]] dif_status dif_rows_pack(dif_ctx *ctx, dif_rows *rows, const int32_t *list, int count,
                                       dif_panel panel);

/* A set of rows, one bit each. */
static inline size_t dif_set_words(size_t rows) {
    return rows / 64 + 1;
}
static inline bool dif_set_has(const uint64_t *set, size_t row) {
    return set[row / 64] >> row % 64 & 1;
}
static inline void dif_set_put(uint64_t *set, size_t row, bool member) {
    set[row / 64] = (set[row / 64] & ~(UINT64_C(1) << row % 64)) | (uint64_t)member << row % 64;
}

#endif
