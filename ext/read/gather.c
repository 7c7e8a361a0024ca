#include "ext/read/gather.h"

#include <math.h>

enum { LARGEST_BLOCK = 256, FEW_VALUES = 32, DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

typedef struct value_block {
    struct value_block *next;
    uint32_t count, room;
    node_value values[];
} value_block;

dif_status gather_add(dif_ctx *ctx, dif_pool *pool, dif_arena *arena, value_list *list,
                      node_value added) {
    if (!list->last || list->last->count == list->last->room) {
        value_block *block = NULL;
        size_t room = DIF_MIN(list->count / 2 + 2, LARGEST_BLOCK);
        DIF_TRY(dif_arena_take(ctx, pool, arena, sizeof *block + room * sizeof added, &block));
        *block = (value_block){.room = (uint32_t)room};
        *(list->last ? &list->last->next : &list->first) = block;
        list->last = block;
    }
    list->last->values[list->last->count++] = added;
    list->count++;
    return DIF_OK;
}

dif_status gather_order(dif_ctx *ctx, dif_pool *pool, const keyset *keys, node_order *out) {
    *out = (node_order){keys, dif_take(ctx, pool, keys->count, sizeof *out->rank),
                        dif_take(ctx, pool, keys->count, sizeof *out->by_rank)};
    DIF_TRY(pool->status);
    for (size_t i = 0; i < keys->count; i++) out->by_rank[i] = (int32_t)i;
    DIF_TRY(keyset_sort(ctx, keys, out->by_rank, keys->count));
    for (size_t i = 0; i < keys->count; i++) out->rank[out->by_rank[i]] = (int32_t)i;
    return DIF_OK;
}

static void insertion_sort(node_value *values, size_t count) {
    for (size_t i = 1; i < count; i++) {
        node_value moved = values[i];
        size_t at = i;
        for (; at > 0 && values[at - 1].node > moved.node; at--) values[at] = values[at - 1];
        values[at] = moved;
    }
}

/* A stable radix sort by node. Returns whichever of the two arrays ends up sorted. */
static node_value *radix_sort(node_value *values, node_value *spare, size_t count,
                              int32_t highest) {
    for (int shift = 0; shift < 32 && highest >> shift > 0; shift += DIGIT_BITS) {
        size_t starts[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++) starts[(values[i].node >> shift) % DIGITS + 1]++;
        for (int digit = 0; digit < DIGITS; digit++) starts[digit + 1] += starts[digit];
        for (size_t i = 0; i < count; i++)
            spare[starts[(values[i].node >> shift) % DIGITS]++] = values[i];
        node_value *sorted = spare;
        spare = values;
        values = sorted;
    }
    return values;
}

/* Gives the values in key order, with ranks in place of node numbers. */
static dif_status sort_values(dif_ctx *ctx, dif_pool *pool, const value_list *list,
                              const node_order *nodes, node_value **out) {
    node_value *values = *out = dif_take(ctx, pool, 2 * list->count, sizeof *values);
    DIF_TRY(pool->status);
    size_t count = 0;
    int32_t highest = 0;
    bool is_sorted = true;
    for (const value_block *block = list->first; block; block = block->next)
        for (uint32_t i = 0; i < block->count; i++) {
            node_value *value = &values[count++];
            *value = block->values[i];
            if (nodes->keys) value->node = nodes->rank[value->node];
            is_sorted &= value->node >= highest;
            highest = DIF_MAX(highest, value->node);
        }
    if (count <= FEW_VALUES) insertion_sort(values, count);
    if (count > FEW_VALUES && !is_sorted) *out = radix_sort(values, values + count, count, highest);
    return count > LARGEST_BLOCK ? dif_poll(ctx) : DIF_OK;
}

static dif_status merge(const input_file *file, node_value again, signal_entry *entry) {
    int rule = options_choice(&file->options, OPT_DUPLICATES);
    if (rule == DUPLICATES_ERROR && again.value != entry->value)
        return fail_at(file->conn, again.line,
                       "node %s has two values in one sample, %s and %s; keep one, or give "
                       "duplicates=sum or duplicates=max",
                       show_key(entry->node).text, show_number(entry->value).text,
                       show_number(again.value).text);
    entry->value =
        rule == DUPLICATES_SUM ? entry->value + again.value : fmax(entry->value, again.value);
    if (isfinite(entry->value)) return DIF_OK;
    return fail_at(file->conn, again.line,
                   "the values of node %s add up to more than 1e308; scale them down",
                   show_key(entry->node).text);
}

dif_status gather_signal(const input_file *file, dif_pool *pool, const value_list *list,
                         const node_order *nodes, signal_view *out) {
    dif_ctx *ctx = &file->conn->ctx;
    node_value *values = NULL;
    DIF_TRY(sort_values(ctx, pool, list, nodes, &values));
    signal_entry *entries = dif_take(ctx, pool, list->count, sizeof *entries);
    DIF_TRY(pool->status);
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++) {
        int32_t rank = values[i].node;
        if (i > 0 && rank == values[i - 1].node) {
            DIF_TRY(merge(file, values[i], &entries[count - 1]));
            continue;
        }
        key node =
            nodes->keys ? keyset_at(nodes->keys, (size_t)nodes->by_rank[rank]) : integer_key(rank);
        entries[count++] = (signal_entry){node, values[i].value};
    }
    return signal_from_entries(file->conn, pool, entries, count, out);
}
