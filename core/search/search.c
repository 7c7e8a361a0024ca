#include "core/search/search.h"

#include "core/search/duplicates.h"
#include "core/search/scan.h"
#include "core/simd/operations.h"

enum { FEW_CANDIDATES = 1024, LARGE_BATCH = 256 };

typedef struct {
    dif_index *index;
    dif_search *search;
    const dif_bounds *bounds;
    size_t count; /* Of the queries that are run. */
    /* These are NULL unless the batch is large. */
    int32_t *order;        /* The queries that are run. */
    int32_t *stand_in;     /* See dif_thin_duplicates. */
    int32_t *query_of_row; /* By row: 1 + the number of its query, or 0 if none is run. */
} search_run;

typedef struct {
    dif_query_panel queries;
    dif_lengths lengths[DIF_LANES];
    unsigned char *fetched[DIF_LANES]; /* Copies of query rows that are not in memory. */
} thread_state;

static size_t query_number(const search_run *run, size_t turn) {
    return run->order ? (size_t)run->order[turn] : turn;
}

static dif_status fill_queries(dif_ctx *ctx, void *job, const dif_slice *slice) {
    const search_run *run = job;
    const dif_search *search = run->search;
    dif_pool *pool = &slice->worker->pool;
    if (!slice->worker->state)
        slice->worker->state = dif_take_zeroed(ctx, pool, 1, sizeof(thread_state));
    DIF_TRY(pool->status);
    thread_state *own = slice->worker->state;
    dif_vector vectors[DIF_LANES];
    own->queries.pool = pool;
    own->queries.count = slice->count;
    for (int l = 0; l < slice->count; l++) {
        size_t number = query_number(run, slice->first + l);
        dif_query *query = &own->queries.lane[l];
        query->index = run->index;
        query->search = search;
        query->pool = pool;
        query->self = search->queries ? -1 : search->query_rows[number];
        if (search->queries) {
            vectors[l] = search->queries[number];
        } else {
            DIF_TRY(dif_rows_get(ctx, run->index->rows, query->self, &vectors[l]));
            if (!run->index->rows->vectors[query->self].values) {
                DIF_TRY(dif_reserve(ctx, pool, &own->fetched[l], dif_vector_bytes(&vectors[l])));
                vectors[l] = dif_vector_copy(&vectors[l], own->fetched[l]);
            }
        }
        query->vector = vectors[l];
    }
    dif_vectors(ctx)->pack(vectors, slice->count, slice->panel);
    dif_center_panel(ctx, run->index, slice->panel, slice->count, own->lengths);
    return DIF_OK;
}

static dif_status answer_queries(dif_ctx *ctx, void *job, const dif_slice *slice) {
    const search_run *run = job;
    const dif_search *search = run->search;
    thread_state *own = slice->worker->state;
    dif_query_panel *queries = &own->queries;
    double units[DIF_LANES] = {0};
    bool is_rescaled = false;
    dif_weigh_panel(ctx, run->index, slice->panel, slice->count, own->lengths);
    for (int l = 0; l < slice->count; l++) {
        queries->lane[l].lengths = own->lengths[l];
        DIF_TRY(dif_query_start(ctx, &queries->lane[l]));
        units[l] = queries->lane[l].unit;
        is_rescaled |= units[l] != 1;
    }

    queries->diffused = slice->panel;
    if (dif_index_is_euclidean(run->index))
        DIF_TRY(dif_apply_adjoint(ctx, run->index->filter, slice->panel, queries->pool,
                                  &queries->adjoint));
    if (is_rescaled && dif_index_is_euclidean(run->index))
        dif_panels(ctx, slice->panel.width)
            ->scale_lanes(slice->panel.rows, units, queries->adjoint.values);
    DIF_TRY(run->bounds->propose(ctx, run->index, queries));
    for (int l = 0; l < slice->count; l++) {
        size_t number = query_number(run, slice->first + l);
        DIF_TRY(dif_query_settle(ctx, queries, &queries->lane[l],
                                 search->matches + number * search->k, &search->found[number]));
    }
    return DIF_OK;
}

/* Runs duplicates once, and similar queries together: they visit the same rows, which then are
 * still in the processor's cache. */
static dif_status plan_large_batch(dif_ctx *ctx, dif_pool *pool, search_run *run) {
    dif_search *search = run->search;
    size_t rows = run->index->covered;
    run->order = dif_take(ctx, pool, search->count, sizeof(int32_t));
    run->stand_in = dif_take(ctx, pool, rows, sizeof(int32_t));
    run->query_of_row = dif_take_zeroed(ctx, pool, rows, sizeof(int32_t));
    DIF_TRY(pool->status);
    DIF_TRY(dif_thin_duplicates(ctx, pool, run->index, search, run->stand_in));
    for (size_t q = 0; q < search->count; q++)
        run->query_of_row[run->stand_in[search->query_rows[q]]] = (int32_t)q + 1;
    const int32_t *in_order =
        run->bounds->rows_in_order ? run->bounds->rows_in_order(run->index) : NULL;
    run->count = 0;
    for (size_t i = 0; i < rows; i++) {
        int32_t number = run->query_of_row[in_order ? (size_t)in_order[i] : i];
        if (number) run->order[run->count++] = number - 1;
    }
    return DIF_OK;
}

static void answer_duplicates(const search_run *run) {
    const dif_search *search = run->search;
    for (size_t q = 0; run->count < search->count && q < search->count; q++) {
        size_t original = (size_t)run->query_of_row[run->stand_in[search->query_rows[q]]] - 1;
        search->found[q] = search->found[original];
        memmove(search->matches + q * search->k, search->matches + original * search->k,
                search->found[q] * sizeof *search->matches);
    }
}

dif_status dif_search_run(dif_ctx *ctx, dif_index *index, const dif_search *asked) {
    dif_search thinned = *asked;
    const dif_search *search = &thinned;
    memset(search->found, 0, search->count * sizeof *search->found);
    if (search->k == 0 || search->allowed_count == 0 || search->radius < 0) return DIF_OK;
    DIF_TRY(dif_index_extend(ctx, index));
    bool euclidean = dif_index_is_euclidean(index);
    search_run run = {index, &thinned, index->bounds, .count = search->count};
    DIF_SCRATCH(scratch);
    if (!search->queries && search->count >= DIF_MAX(LARGE_BATCH, index->covered / 256) &&
        dif_affordable(ctx, 4.0 * sizeof(int32_t) * (double)index->covered))
        DIF_TRY(plan_large_batch(ctx, &scratch, &run));
    if (euclidean && search->allowed_count <= DIF_MIN(FEW_CANDIDATES, index->covered / 8))
        run.bounds = &dif_scan_bounds;
    dif_batch batch = {.filter = index->filter,
                       .rows = search->dimension,
                       .count = run.count,
                       .accuracy = DIF_SEARCH_ACCURACY,
                       .fill = fill_queries,
                       .drain = answer_queries,
                       .job = &run,
                       .extra_work = dif_cost_query((double)search->allowed_count),
                       .extra_bytes = 24.0 * (double)search->dimension + 64.0 * (double)search->k,
                       .extra_solves = euclidean ? 1 : (double)search->k + 2,
                       .needs_host = index->rows->absent > 0};
    dif_status status = dif_batch_run(ctx, &batch);
    /* Candidates can take more memory than was planned. Only the host's thread can evict caches, so
     * try again there. */
    if (status == DIF_BUDGET && !batch.needs_host) {
        batch.needs_host = true;
        status = dif_batch_run(ctx, &batch);
    }
    if (status == DIF_OK) answer_duplicates(&run);
    return status;
}
