#include "core/search/query.h"

#include "core/filter/small_rows.h"
#include "core/simd/operations.h"

#include <stdlib.h>

static constexpr double TIE = 1e-9;
static constexpr double WIDEST_INTERVAL = 1e-8; /* Relative to the distance. */
/* A distance this small next to ‖q - s‖ is rounding error, which must not decide the order. */
static constexpr double NEGLIGIBLE = 1e-14;
static constexpr double FAINT = 1e-6; /* Below this share of ‖q - s‖, rounding can exceed TIE. */

enum { MOST_INSERTED = 32 }; /* See order_tie. */
enum { MOST_LOOSE = 64 };    /* Candidates beyond k; see dif_query_narrow. */

static bool is_cosine(const dif_query *query) {
    return query->index->norm == DIF_COSINE;
}

static bool is_undiffused(const dif_query *query) {
    return query->index->filter->is_scalar && !is_cosine(query);
}

dif_status dif_queries_unpack(dif_ctx *ctx, dif_query_panel *queries) {
    for (int l = 0; l < queries->count; l++) {
        dif_query *query = &queries->lane[l];
        DIF_TRY(dif_reserve(ctx, query->pool, &query->adjoint, queries->adjoint.rows));
        dif_panel_get(queries->adjoint, l, query->adjoint);
    }
    return DIF_OK;
}

dif_status dif_query_start(dif_ctx *ctx, dif_query *query) {
    const dif_search *search = query->search;
    double radius = DIF_MAX(search->radius, 0);
    query->weight = dif_index_weight(query->index, query->lengths);
    double raw = query->weight * query->lengths.raw;
    bool is_extreme = isnormal(raw) && (raw > 1e100 || raw < 1e-100);
    query->unit = is_extreme ? ldexp(1, -ilogb(raw)) : 1;
    /* A row at distance d is no longer than the query plus d, in the 2-norm. */
    double norm_gap = dif_index_is_euclidean(query->index) ? 1 : sqrt((double)search->dimension);
    query->noise = query->index->noise + DIF_ROUNDING * raw +
                   DIF_RELATIVE_NOISE * query->weight * query->lengths.diffused;
    if (query->index->norm < 2) query->noise *= norm_gap;
    query->relative_noise = DIF_RELATIVE_NOISE * norm_gap;
    query->limit = (is_cosine(query) ? sqrt(2 * radius) : radius) * (1 + 4 * WIDEST_INTERVAL);
    query->count = query->uppers.count = query->loose = 0;
    if (query->index->center_length)
        DIF_TRY(dif_reserve(ctx, query->pool, &query->room, search->dimension));
    return dif_reserve(ctx, query->pool, &query->uppers.entries, search->k);
}

static void count_upper_bound(dif_query *query, double upper) {
    dif_heap *uppers = &query->uppers;
    if (!(upper <= query->limit) || isinf(upper)) return;
    if (uppers->count < query->search->k) {
        dif_heap_push(uppers, (dif_keyed){-upper, 0});
    } else if (-upper > uppers->entries[0].key) {
        dif_heap_replace(uppers, 0, (dif_keyed){-upper, 0});
    }
    if (uppers->count == query->search->k)
        query->limit = DIF_MIN(query->limit, -uppers->entries[0].key * (1 + 2 * TIE));
}

static void drop_beyond_limit(dif_query *query) {
    size_t kept = 0;
    for (size_t i = 0; i < query->count; i++)
        if (query->candidates[i].lower <= query->limit)
            query->candidates[kept++] = query->candidates[i];
    query->count = kept;
}

dif_status dif_query_offer(dif_ctx *ctx, dif_query *query, dif_candidate candidate) {
    if (!(candidate.lower <= query->limit)) return DIF_OK;
    if (query->count == query->capacity) {
        drop_beyond_limit(query);
        size_t capacity = DIF_MAX(query->capacity, 2 * query->count + 256);
        DIF_TRY(dif_reserve(ctx, query->pool, &query->candidates, capacity));
        query->capacity = capacity;
    }
    query->candidates[query->count++] = candidate;
    query->loose += candidate.upper > 1.1 * candidate.lower;
    count_upper_bound(query, candidate.upper);
    return DIF_OK;
}

dif_status dif_query_measure(dif_ctx *ctx, const dif_query *query, dif_candidate *candidate) {
    dif_vector row;
    double dot = 0;
    DIF_TRY(dif_index_row(ctx, query->index, candidate->row, query->room, &row));
    dif_vectors(ctx)->dot(&row, (dif_panel){query->adjoint, 0, 1}, &dot);
    if (!dif_query_tighten(query, dot, candidate)) candidate->lower = INFINITY;
    return DIF_OK;
}

static double middle(const dif_candidate *candidate) {
    return candidate->lower + (candidate->upper - candidate->lower) / 2;
}

static dif_status set_distance(dif_ctx *ctx, dif_candidate *candidate, double distance) {
    candidate->lower = candidate->upper = distance;
    if (isfinite(distance)) return DIF_OK;
    return dif_fail(ctx, DIF_INVALID, "a distance exceeds 1e308; scale the signals down");
}

/* Where H is a multiple of I, a distance costs only the entries that the two vectors list. */
static dif_status subtract(dif_ctx *ctx, dif_query_panel *queries, const dif_query *query,
                           dif_candidate *candidate) {
    dif_vector pair[2] = {query->vector};
    size_t rows = query->search->dimension;
    if (!queries->zeros) queries->zeros = dif_take_zeroed(ctx, queries->pool, rows, sizeof(double));
    DIF_TRY(queries->pool->status);
    DIF_TRY(dif_rows_get(ctx, query->index->rows, candidate->row, &pair[1]));
    DIF_TRY(dif_reserve(ctx, queries->pool, &queries->workspace[0],
                        ((size_t)pair[0].count + (size_t)pair[1].count) * sizeof(double)));
    double *listed = (double *)queries->workspace[0];
    double *difference = queries->zeros;
    size_t count = 0;
    for (int v = 0; v < 2; v++) {
        dif_vectors(ctx)->add(&pair[v], v ? -1 : 1, (dif_panel){difference, rows, 1}, 0);
        if (!pair[v].index) count = DIF_MAX(count, (size_t)pair[v].count);
    }
    memcpy(listed, difference, count * sizeof *listed);
    memset(difference, 0, count * sizeof *listed);
    for (int v = 0; v < 2; v++) {
        for (int32_t i = 0; pair[v].index && i < pair[v].count; i++) {
            listed[count++] = difference[pair[v].index[i]];
            difference[pair[v].index[i]] = 0;
        }
    }
    double norm = dif_norm(ctx, listed, NULL, count, query->index->norm);
    return set_distance(ctx, candidate, fabs(query->index->filter->at_zero) * norm);
}

/* Drops the digits of ‖H(q - s)‖ that are noise, given `raw` = ‖q - s‖. Heat all but erases the
 * differences within a clique, and they would otherwise be ordered by how the panel was rounded. */
static double without_noise(const dif_query *query, double distance, double raw) {
    if (!isfinite(distance)) return distance;
    if (distance <= (is_cosine(query) ? 10 * DIF_ROUNDING : NEGLIGIBLE * raw)) return 0;
    double error = DIF_ROUNDING * raw;
    if (distance > FAINT * raw || !isnormal(error) || dif_filter_is_resolvent(query->index->filter))
        return distance;
    double step = ldexp(1, ilogb(error) + 1);
    return step * round(distance / step);
}

/* Sets both bounds to ‖H(q - s)‖, for at most one panel of candidates. */
static dif_status solve_panel(dif_ctx *ctx, const dif_query *query, dif_panel panel,
                              dif_candidate *const *batch, int count) {
    const dif_index *index = query->index;
    double before[DIF_LANES];
    double after[DIF_LANES];
    dif_panel_clear(panel);
    for (int l = 0; l < count; l++) {
        dif_vector row;
        DIF_TRY(dif_rows_get(ctx, index->rows, batch[l]->row, &row));
        dif_vectors(ctx)->add(&query->vector, query->weight, panel, l);
        dif_vectors(ctx)->add(&row, -dif_index_weight(index, index->lengths[batch[l]->row]), panel,
                              l);
    }
    dif_panel_norms(ctx, panel, count, 2, before);
    dif_accuracy accuracy = {DIF_MIN(1e-12, query->search->tolerance / 1000), DIF_ROUNDING};
    DIF_TRY(dif_filter_apply(ctx, index->filter, panel, false, accuracy));
    dif_panel_norms(ctx, panel, count, is_cosine(query) ? 2 : index->norm, after);
    for (int l = 0; l < count; l++)
        DIF_TRY(set_distance(ctx, batch[l], without_noise(query, after[l], before[l])));
    return dif_poll(ctx);
}

static dif_status solve_for(dif_ctx *ctx, dif_query_panel *queries, const dif_query *query,
                            dif_candidate *const *batch, size_t count) {
    size_t rows = query->search->dimension;
    size_t done = 0;
    for (; is_undiffused(query) && done < count; done++)
        DIF_TRY(subtract(ctx, queries, query, batch[done]));
    while (done < count) {
        int width = dif_panel_width(count - done);
        if (!dif_affordable(ctx, 12.0 * width * (double)rows * sizeof(double))) width = 1;
        DIF_TRY(
            dif_reserve(ctx, queries->pool, &queries->workspace[0], rows * width * sizeof(double)));
        int now = (int)DIF_MIN((size_t)width, count - done);
        dif_panel panel = {(double *)queries->workspace[0], rows, width};
        DIF_TRY(solve_panel(ctx, query, panel, batch + done, now));
        done += (size_t)now;
    }
    return DIF_OK;
}

static bool is_known(const dif_query *query, const dif_candidate *candidate) {
    /* Without diffusion, subtracting is cheap and exact, so it is always done. */
    double widest = is_undiffused(query) ? 0 : DIF_MIN(WIDEST_INTERVAL, query->search->tolerance);
    return candidate->lower > query->limit ||
           candidate->upper - candidate->lower <= widest * candidate->lower;
}

static dif_status tighten_without_solving(dif_ctx *ctx, const dif_query *query,
                                          dif_candidate *candidate) {
    if (!candidate->measured && dif_index_is_euclidean(query->index))
        DIF_TRY(dif_query_measure(ctx, query, candidate));
    if (candidate->lower > 0) return DIF_OK;
    dif_vector row;
    DIF_TRY(dif_rows_get(ctx, query->index->rows, candidate->row, &row));
    if (dif_vectors_identical(&row, &query->vector)) candidate->upper = 0;
    return DIF_OK;
}

/* Goes through the candidates by rising lower bound until the rest are beyond the limit. */
static dif_status measure_contenders(dif_ctx *ctx, dif_query_panel *queries, dif_query *query) {
    drop_beyond_limit(query);
    DIF_TRY(
        dif_reserve(ctx, queries->pool, &queries->workspace[1], query->count * sizeof(dif_keyed)));
    dif_heap queue = {(dif_keyed *)queries->workspace[1], 0};
    query->uppers.count = 0;
    for (size_t i = 0; i < query->count; i++) {
        const dif_candidate *candidate = &query->candidates[i];
        if (is_known(query, candidate)) {
            count_upper_bound(query, candidate->upper);
        } else {
            queue.entries[queue.count++] = (dif_keyed){candidate->lower, (int32_t)i};
            __builtin_prefetch(&query->index->rows->vectors[candidate->row]);
        }
    }
    dif_heap_arrange(&queue);
    dif_candidate *loading[DIF_LOADING];
    dif_candidate *unknown[DIF_LANES];
    size_t queued = 0;
    size_t waiting = 0;
    for (size_t next = 0, more = true; more; next++) {
        while (queued < next + DIF_LOADING && queue.count > 0 &&
               queue.entries[0].key <= query->limit) {
            dif_candidate *soon = loading[queued++ % DIF_LOADING] =
                &query->candidates[dif_heap_pop(&queue).item];
            if (!soon->measured) dif_index_prefetch(query->index, soon->row);
        }
        more = next < queued && loading[next % DIF_LOADING]->lower <= query->limit;
        if (more) {
            dif_candidate *candidate = loading[next % DIF_LOADING];
            DIF_TRY(dif_poll_sometimes(ctx, next));
            DIF_TRY(tighten_without_solving(ctx, query, candidate));
            if (!is_known(query, candidate)) {
                unknown[waiting++] = candidate;
            } else if (candidate->lower <= query->limit) {
                count_upper_bound(query, candidate->upper);
            }
            if (waiting < DIF_LANES) continue;
        }
        DIF_TRY(solve_for(ctx, queries, query, unknown, waiting));
        for (; waiting > 0; waiting--) count_upper_bound(query, unknown[waiting - 1]->upper);
    }
    drop_beyond_limit(query);
    return DIF_OK;
}

dif_status dif_query_narrow(dif_ctx *ctx, dif_query_panel *queries, dif_query *query) {
    if (query->loose <= query->search->k + MOST_LOOSE) return DIF_OK;
    query->loose = 0;
    return measure_contenders(ctx, queries, query);
}

static int by_distance(const void *a, const void *b) {
    return DIF_COMPARE(middle(a), middle(b));
}

static int by_row_order(const void *a, const void *b, void *rows) {
    return ((const dif_rows *)rows)
        ->compare(rows, ((const dif_candidate *)a)->row, ((const dif_candidate *)b)->row);
}

/* Puts the first `wanted` of a tie in row order. Sparse signals often tie by the thousand, and
 * sorting only a few makes their search twice as fast. */
static void order_tie(dif_candidate *tied, size_t count, size_t wanted, dif_rows *rows) {
    size_t sorted = wanted <= MOST_INSERTED ? wanted : count;
    if (sorted > 1) dif_os_sort(tied, sorted, sizeof *tied, by_row_order, rows);
    for (size_t i = sorted; i < count; i++) {
        dif_candidate next = tied[i];
        size_t place = sorted;
        for (; place > 0 && by_row_order(&next, &tied[place - 1], rows) < 0; place--)
            if (place < sorted) tied[place] = tied[place - 1];
        if (place < sorted) tied[place] = next;
    }
}

/* A tie holds the nearest of these candidates and all within `tie` of it. Where their bounds leave
 * that in doubt, this solves for those at the tie's edge and those that may be nearest. */
static dif_status resolve_tie(dif_ctx *ctx, dif_query_panel *queries, const dif_query *query,
                              dif_candidate *close, size_t count, double tie) {
    double lower = INFINITY;
    double upper = INFINITY;
    for (size_t i = 0; i < count; i++) {
        lower = DIF_MIN(lower, close[i].lower);
        upper = DIF_MIN(upper, close[i].upper);
    }
    DIF_TRY(
        dif_reserve(ctx, queries->pool, &queries->workspace[1], count * sizeof(dif_candidate *)));
    dif_candidate **inexact = (dif_candidate **)queries->workspace[1];
    size_t listed = 0;
    bool is_in_doubt = false;
    for (size_t i = 0; i < count; i++) {
        bool is_at_edge = close[i].upper > lower * (1 + tie) && close[i].lower <= upper * (1 + tie);
        is_in_doubt |= is_at_edge;
        if (close[i].lower != close[i].upper && (is_at_edge || close[i].lower <= upper))
            inexact[listed++] = &close[i];
    }
    if (!is_in_doubt) return DIF_OK;
    DIF_TRY(solve_for(ctx, queries, query, inexact, listed));
    qsort(close, count, sizeof *close, by_distance);
    return DIF_OK;
}

dif_status dif_query_settle(dif_ctx *ctx, dif_query_panel *queries, dif_query *query,
                            dif_keyed *matches, size_t *found) {
    DIF_TRY(measure_contenders(ctx, queries, query));
    dif_candidate *all = query->candidates;
    size_t count = query->count;
    size_t wanted = DIF_MIN(query->search->k, count);
    double tie = is_cosine(query) ? TIE / 2 : TIE;
    double doubt = 0;
    if (count > 1) qsort(all, count, sizeof *all, by_distance);
    for (size_t i = 0; i < count; i++)
        if (all[i].lower > 0) doubt = DIF_MAX(doubt, all[i].upper / all[i].lower - 1);

    for (size_t first = 0; first < wanted;) {
        size_t close = first + 1;
        double reach = middle(&all[first]) * (1 + tie + 2 * doubt);
        while (close < count && middle(&all[close]) <= reach) close++;
        if (close > first + 1)
            DIF_TRY(resolve_tie(ctx, queries, query, all + first, close - first, tie));
        double distance = middle(&all[first]);
        size_t end = first + 1;
        while (end < close && middle(&all[end]) <= distance * (1 + tie)) end++;
        order_tie(all + first, end - first, DIF_MIN(end, wanted) - first, query->index->rows);
        if (is_cosine(query))
            distance = distance == M_SQRT2 ? 1 : DIF_MIN(distance * distance / 2, 2);
        for (; first < DIF_MIN(end, wanted); first++)
            matches[first] = (dif_keyed){distance, all[first].row};
    }
    *found = wanted;
    return DIF_OK;
}
