/* heap.h: a binary min-heap of (key, item) pairs in an array that the caller owns. */
#ifndef DIF_HEAP_H
#define DIF_HEAP_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    double key;
    int32_t item;
} dif_keyed;

typedef struct {
    dif_keyed *entries;
    size_t count;
} dif_heap;

/* Needs room for one more entry. */
static inline void dif_heap_push(dif_heap *heap, dif_keyed entry) {
    size_t at = heap->count++;
    for (; at > 0 && heap->entries[(at - 1) / 2].key > entry.key; at = (at - 1) / 2)
        heap->entries[at] = heap->entries[(at - 1) / 2];
    heap->entries[at] = entry;
}

/* Puts `entry` in place of the one at `at`, whose key must be no larger. */
static inline void dif_heap_replace(dif_heap *heap, size_t at, dif_keyed entry) {
    dif_keyed *entries = heap->entries;
    for (size_t child = 2 * at + 1; child < heap->count; child = 2 * at + 1) {
        child += child + 1 < heap->count && entries[child + 1].key < entries[child].key;
        if (!(entries[child].key < entry.key)) break;
        entries[at] = entries[child];
        at = child;
    }
    entries[at] = entry;
}

static inline dif_keyed dif_heap_pop(dif_heap *heap) {
    dif_keyed smallest = heap->entries[0];
    heap->count--;
    dif_heap_replace(heap, 0, heap->entries[heap->count]);
    return smallest;
}

/* Makes a heap of entries in any order, in O(count). */
static inline void dif_heap_arrange(dif_heap *heap) {
    for (size_t at = heap->count / 2; at-- > 0;) dif_heap_replace(heap, at, heap->entries[at]);
}

#endif
