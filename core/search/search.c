#include "core/filter/batch.h"
#include "core/search/screen.h"
#include "core/simd/kernels.h"

enum { FEW_CANDIDATES = 1024, QUERIES_WORTH_SORTING = 256 };

typedef struct {
    dif_index *index;
    const dif_search *search;
    const dif_screen *screen;
    int32_t *order; /* The queries in the order they are run, or NULL. */
} search_run;

typedef struct {
    dif_probes probes;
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
    dif_vector queries[DIF_LANES];
    own->probes.pool = pool;
    own->probes.count = slice->count;
    for (int l = 0; l < slice->count; l++) {
        size_t number = query_number(run, slice->first + l);
        dif_probe *probe = &own->probes.probe[l];
        probe->index = run->index;
        probe->search = search;
        probe->pool = pool;
        probe->self = search->queries ? -1 : search->query_rows[number];
        if (search->queries) {
            queries[l] = search->queries[number];
        } else {
            DIF_TRY(dif_rows_get(ctx, run->index->rows, probe->self, &queries[l]));
            if (!run->index->rows->vectors[probe->self].values) {
                DIF_TRY(dif_reserve(ctx, pool, &own->fetched[l], dif_vector_bytes(&queries[l])));
                queries[l] = dif_vector_copy(&queries[l], own->fetched[l]);
            }
        }
        probe->query = queries[l];
    }
    ctx->kernels->vector->pack(queries, slice->count, slice->panel);
    dif_measure_raw(ctx, slice->panel, slice->count, own->lengths);
    return DIF_OK;
}

static dif_status pull_back(dif_ctx *ctx, const dif_index *index, dif_probes *probes) {
    size_t cells = probes->diffused.rows * (size_t)probes->diffused.width;
    DIF_TRY(dif_reserve(ctx, probes->pool, &probes->pulled.values, cells));
    probes->pulled.rows = probes->diffused.rows;
    probes->pulled.width = probes->diffused.width;
    memcpy(probes->pulled.values, probes->diffused.values, cells * sizeof(double));
    return dif_filter_apply(ctx, index->filter, probes->pulled, true, DIF_SEARCH_ACCURACY);
}

static dif_status answer_queries(dif_ctx *ctx, void *job, const dif_slice *slice) {
    const search_run *run = job;
    const dif_search *search = run->search;
    thread_state *own = slice->worker->state;
    dif_probes *probes = &own->probes;
    dif_weigh_panel(ctx, run->index, slice->panel, slice->count, own->lengths);
    for (int l = 0; l < slice->count; l++) {
        probes->probe[l].lengths = own->lengths[l];
        DIF_TRY(dif_probe_start(ctx, &probes->probe[l]));
    }

    probes->diffused = slice->panel;
    if (dif_index_is_euclidean(run->index)) DIF_TRY(pull_back(ctx, run->index, probes));
    DIF_TRY(run->screen->propose(ctx, run->index, probes));
    for (int l = 0; l < slice->count; l++) {
        size_t number = query_number(run, slice->first + l);
        DIF_TRY(dif_probe_settle(ctx, probes, &probes->probe[l],
                                 search->matches + number * search->k, &search->found[number]));
    }
    return DIF_OK;
}

/* Similar queries visit the same rows, which then are still in the processor's cache. */
static dif_status sort_queries(dif_ctx *ctx, dif_pool *pool, search_run *run) {
    const dif_search *search = run->search;
    size_t rows = run->index->covered;
    if (!run->screen->rows_in_order || search->queries || search->count < QUERIES_WORTH_SORTING ||
        search->count < rows / 256)
        return DIF_OK;
    int32_t *query_of_row = dif_take_zeroed(ctx, pool, rows, sizeof(int32_t));
    run->order = dif_take(ctx, pool, search->count, sizeof(int32_t));
    DIF_TRY(pool->status);
    const int32_t *in_order = run->screen->rows_in_order(run->index);
    size_t sorted = 0;
    for (size_t q = 0; q < search->count; q++) query_of_row[search->query_rows[q]] = (int32_t)q + 1;
    for (size_t i = 0; i < rows; i++)
        if (query_of_row[in_order[i]]) run->order[sorted++] = query_of_row[in_order[i]] - 1;
    if (sorted < search->count) run->order = NULL; /* A row was asked for twice. */
    return DIF_OK;
}

dif_status dif_search_run(dif_ctx *ctx, dif_index *index, const dif_search *search) {
    memset(search->found, 0, search->count * sizeof *search->found);
    if (search->k == 0 || search->allowed_count == 0 || search->radius < 0) return DIF_OK;
    DIF_TRY(dif_index_extend(ctx, index));
    bool euclidean = dif_index_is_euclidean(index);
    search_run run = {index, search, index->screen, NULL};
    if (euclidean && search->allowed_count <= DIF_MIN(FEW_CANDIDATES, index->covered / 8))
        run.screen = &dif_scan_screen;
    DIF_SCRATCH(scratch);
    DIF_TRY(sort_queries(ctx, &scratch, &run));
    dif_batch batch = {.filter = index->filter,
                       .rows = search->dimension,
                       .count = search->count,
                       .accuracy = DIF_SEARCH_ACCURACY,
                       .fill = fill_queries,
                       .drain = answer_queries,
                       .job = &run,
                       .extra_seconds = 5e-6 + 1e-9 * (double)search->allowed_count,
                       .extra_bytes = 24.0 * (double)search->dimension + 64.0 * (double)search->k,
                       .extra_solves = euclidean ? 1 : (double)search->k + 2,
                       .needs_host = index->rows->absent > 0};
    return dif_batch_run(ctx, &batch);
}
