#include "ext/values/signal_sum.h"

#include "core/simd/operations.h"

dif_status dense_require_node(connection *conn, int32_t length, key node) {
    if (node.kind == KEY_INTEGER && (uint64_t)node.integer < (uint64_t)length) return DIF_OK;
    return fail(conn,
                "a dense signal has the nodes 0 to %d, and so no node %s; "
                "name its nodes, as diff_apply(graph, dense, 'alpha=0') does",
                length - 1, show_key(node).text);
}

dif_status dense_require_nodes(connection *conn, int32_t length, const signal_view *other) {
    if (other->form == SIGNAL_POSITIONAL && other->vector.count != length)
        return fail(conn, "the dense signals have %d and %d values; give them one length", length,
                    other->vector.count);
    if (other->form != SIGNAL_LIST && other->first == 0 && other->vector.count <= length)
        return DIF_OK;
    signal_cursor cursor = {0};
    signal_entry entry;
    while (signal_next(other, &cursor, &entry))
        DIF_TRY(dense_require_node(conn, length, entry.node));
    return DIF_OK;
}

static double *in_range(const signal_sum *sum, key node) {
    uint64_t at = (uint64_t)node.integer - (uint64_t)sum->first;
    return node.kind == KEY_INTEGER && at < (uint64_t)sum->length ? &sum->range[at] : NULL;
}

static dif_status add_listed(connection *conn, dif_pool *pool, signal_builder *listed, key node,
                             double value) {
    int32_t at = keyset_find(&listed->nodes, node);
    if (at < 0) {
        DIF_TRY(dif_reserve(&conn->ctx, pool, &listed->values, listed->nodes.count + 1));
        DIF_TRY(keyset_add(&conn->ctx, pool, &listed->nodes, node, &at));
        listed->values[at] = 0;
    }
    listed->values[at] += value;
    return DIF_OK;
}

static dif_status add_range(connection *conn, dif_pool *pool, signal_sum *sum,
                            const signal_view *signal, double factor) {
    int32_t count = signal->vector.count;
    if (sum->length == 0) {
        sum->first = signal->first;
        sum->has_text_numbers = signal->has_text_numbers;
    }
    if (count > sum->length) {
        DIF_TRY(dif_reserve(&conn->ctx, pool, &sum->range, (size_t)count));
        memset(sum->range + sum->length, 0, (size_t)(count - sum->length) * sizeof(double));
        sum->length = count;
    }
    dif_vectors(&conn->ctx)
        ->add(&signal->vector, factor, (dif_panel){sum->range, (size_t)count, 1}, 0);
    return DIF_OK;
}

dif_status signal_sum_add(connection *conn, dif_pool *pool, signal_sum *sum,
                          const signal_view *signal, double factor) {
    if (signal->form == SIGNAL_POSITIONAL) {
        if (!sum->has_dense) sum->dense_length = signal->vector.count;
        sum->has_dense = true;
        DIF_TRY(dense_require_nodes(conn, sum->dense_length, signal));
    } else {
        sum->has_keyed = true;
    }
    if (signal->vector.count == 0) return DIF_OK;
    if (signal->form != SIGNAL_LIST && (sum->length == 0 || sum->first == signal->first))
        return add_range(conn, pool, sum, signal, factor);
    signal_cursor cursor = {0};
    signal_entry entry;
    while (signal_next(signal, &cursor, &entry)) {
        double *total = in_range(sum, entry.node);
        if (total) *total += factor * entry.value;
        if (!total) DIF_TRY(add_listed(conn, pool, &sum->listed, entry.node, factor * entry.value));
        DIF_TRY(dif_poll_sometimes(&conn->ctx, (size_t)cursor.at));
    }
    return DIF_OK;
}

double signal_sum_at(const signal_sum *sum, key node) {
    const double *total = in_range(sum, node);
    int32_t at = keyset_find(&sum->listed.nodes, node);
    return (total ? *total : 0) + (at >= 0 ? sum->listed.values[at] : 0);
}

static bool range_has_all(const signal_sum *sum) {
    for (size_t i = 0; i < sum->listed.nodes.count; i++)
        if (!in_range(sum, keyset_at(&sum->listed.nodes, i))) return false;
    return true;
}

dif_status signal_sum_finish(connection *conn, dif_pool *pool, signal_sum *sum, double divisor,
                             signal_view *out) {
    const dif_vector_loops *loops = dif_vectors(&conn->ctx);
    signal_builder *listed = &sum->listed;
    if ((sum->length > 0 || !sum->has_keyed) && range_has_all(sum)) {
        for (size_t i = 0; i < listed->nodes.count; i++)
            *in_range(sum, keyset_at(&listed->nodes, i)) += listed->values[i];
        if (divisor != 1) loops->divide(sum->range, (size_t)sum->length, divisor);
        *out = (signal_view){.form = sum->has_keyed ? SIGNAL_RANGE : SIGNAL_POSITIONAL,
                             .vector = {sum->range, NULL, sum->length, DIF_FLOAT64},
                             .first = sum->first,
                             .has_text_numbers = sum->has_text_numbers};
    } else {
        for (int32_t i = 0; i < sum->length; i++) {
            key node = {KEY_INTEGER, sum->has_text_numbers, .integer = (int64_t)sum->first + i};
            DIF_TRY(add_listed(conn, pool, listed, node, sum->range[i]));
        }
        loops->divide(listed->values, listed->nodes.count, divisor);
        DIF_TRY(signal_builder_finish(conn, pool, listed, out));
    }
    return sum->has_dense ? dense_require_nodes(conn, sum->dense_length, out) : DIF_OK;
}
