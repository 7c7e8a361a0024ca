#include "core/learn/top.h"

#include <math.h>
#include <stdlib.h>

static double least_tied_with(double x, dif_ties ties) {
    if (isinf(x)) return x;
    double margin = DIF_MAX(ties.relative * fabs(x), ties.absolute);
    return x - (ties.most_relative > 0 ? DIF_MIN(margin, ties.most_relative * fabs(x)) : margin);
}

static int by_item(const void *a, const void *b) {
    return DIF_COMPARE(((const dif_keyed *)a)->item, ((const dif_keyed *)b)->item);
}

/* Leaves the k largest values in `out`, largest first, but equal ones in any order. */
static dif_status select_largest(dif_ctx *ctx, const double *values, size_t count, size_t k,
                                 dif_keyed *out, size_t *found) {
    dif_heap heap = {out, 0};
    size_t i = 0;
    for (; i < count && heap.count < k; i++)
        if (!isnan(values[i])) out[heap.count++] = (dif_keyed){values[i], (int32_t)i};
    dif_heap_arrange(&heap);
    for (size_t replaced = 0; i < count; i++) {
        if (!(values[i] > out->key)) continue;
        dif_heap_replace(&heap, 0, (dif_keyed){values[i], (int32_t)i});
        DIF_TRY(dif_poll_sometimes(ctx, replaced++));
    }
    *found = heap.count;
    while (heap.count > 0) {
        DIF_TRY(dif_poll_sometimes(ctx, heap.count));
        dif_keyed smallest = dif_heap_pop(&heap);
        out[heap.count] = smallest;
    }
    return DIF_OK;
}

dif_status dif_top(dif_ctx *ctx, const double *values, size_t count, size_t k, dif_ties ties,
                   dif_keyed *out, size_t *found) {
    *found = 0;
    if (k == 0) return DIF_OK;
    DIF_TRY(select_largest(ctx, values, count, k, out, found));
    for (size_t first = 0, end = 0; first < *found; first = end) {
        double largest = out[first].key;
        double least = least_tied_with(largest, ties);
        for (; end < *found && out[end].key >= least; end++) out[end].key = largest;
        if (end < *found) {
            if (end > first + 1) qsort(out + first, end - first, sizeof *out, by_item);
            continue;
        }
        /* The last group may have earlier members that were not selected. */
        for (size_t i = 0, next = first; next < end; i++)
            if (values[i] <= largest && values[i] >= least) out[next++].item = (int32_t)i;
    }
    return DIF_OK;
}
