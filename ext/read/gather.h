/* gather.h: values that a file gives in any order, gathered into one signal for each sample. */
#ifndef EXT_GATHER_H
#define EXT_GATHER_H

#include "ext/read/lines.h"
#include "ext/values/signal.h"

typedef struct {
    int32_t node;
    uint32_t line; /* For errors. */
    double value;
} node_value;

/* The values of one sample, in a chain of blocks. Starts zeroed. */
typedef struct {
    struct value_block *first, *last;
    size_t count;
} value_list;

[[nodiscard]] dif_status gather_add(dif_ctx *ctx, dif_pool *pool, dif_arena *arena,
                                    value_list *list, node_value added);

/* What the node numbers stand for. Zeroed, they stand for themselves. */
typedef struct {
    const keyset *keys;
    int32_t *rank;    /* Of each number, in key order. */
    int32_t *by_rank; /* The reverse. */
} node_order;
[[nodiscard]] dif_status gather_order(dif_ctx *ctx, dif_pool *pool, const keyset *keys,
                                      node_order *out);

/* Makes the signal in `pool`. The option `duplicates` says what becomes of a repeated node. */
[[nodiscard]] dif_status gather_signal(const input_file *file, dif_pool *pool,
                                       const value_list *list, const node_order *nodes,
                                       signal_view *out);

#endif
