#include "core/search/ahead.h"

#include "core/base/parallel.h"
#include "core/search/screen.h"

/* Nothing interrupts a wait for an errand, so each is short. */
static const double SECONDS_PER_ERRAND = 2e-3;
enum { FEWEST_ROWS_PER_ERRAND = 4 * DIF_LANES, MOST_PANELS_PER_ERRAND = 128 };

/* The errand shares only the filter and the rows' values with the host. */
typedef struct dif_ahead {
    dif_pool pool;
    dif_errand errand;
    dif_ctx ctx;
    dif_rows rows;
    size_t listed;   /* In `rows.vectors`. */
    dif_index index; /* While this exists, the host's copy of its pools is out of date. */
    bool has_given_up;
} dif_ahead;

static void run(void *work) {
    dif_ahead *ahead = work;
    ahead->has_given_up = !dif_index_step_ahead(&ahead->ctx, &ahead->index);
}

static size_t rows_per_errand(const dif_index *index) {
    size_t dimension = index->rows->dimension;
    double seconds = dif_filter_seconds(index->filter, dimension, DIF_LANES) +
                     DIF_SECONDS_TO_ADD_A_VALUE * DIF_LANES * (double)dimension;
    return DIF_LANES * (size_t)DIF_MIN(SECONDS_PER_ERRAND / seconds, MOST_PANELS_PER_ERRAND);
}

static dif_status begin(dif_ctx *ctx, dif_index *index) {
    DIF_TRY(
        dif_filter_expect(ctx, index->filter, (double)index->rows->count / DIF_LANES, DIF_LANES));
    if (!dif_filter_is_settled(index->filter) || rows_per_errand(index) < FEWEST_ROWS_PER_ERRAND)
        return DIF_OK;
    DIF_TRY(dif_object_new(ctx, sizeof *index->ahead, &index->ahead));
    dif_ahead *ahead = index->ahead;
    ahead->errand = (dif_errand){.run = run, .work = ahead};
    ahead->ctx = (dif_ctx){.budget = ctx->budget, .kernels = ctx->kernels};
    ahead->index = *index;
    ahead->index.rows = &ahead->rows;
    return DIF_OK;
}

dif_status dif_ahead_continue(dif_ctx *ctx, dif_index *index) {
    const dif_rows *rows = index->rows;
    if (ctx->threads < 2 || rows->absent > 0 || rows->count < DIF_SETTLED_ROWS ||
        index->trained_on > 0 || !dif_index_is_euclidean(index))
        return DIF_OK;
    if (!index->ahead) DIF_TRY(begin(ctx, index));
    dif_ahead *ahead = index->ahead;
    if (!ahead || ahead->errand.is_running || ahead->has_given_up) return DIF_OK;

    size_t first = ahead->index.added;
    size_t share = rows_per_errand(index);
    size_t threads = share ? DIF_MIN((size_t)ctx->threads - 1, (rows->count - first) / share) : 0;
    if (threads == 0) return DIF_OK;
    /* The first errand only trains the screen, on all rows so far. */
    size_t count = ahead->index.state ? first + threads * share : rows->count;
    DIF_TRY(dif_reserve(ctx, &ahead->pool, &ahead->rows.vectors, count));
    for (; ahead->listed < count; ahead->listed++) {
        ahead->rows.vectors[ahead->listed] = rows->vectors[ahead->listed];
        ahead->rows.entries += (size_t)rows->vectors[ahead->listed].count;
    }
    ahead->rows.count = count;
    ahead->rows.dimension = rows->dimension;
    ahead->ctx.threads = (int)threads;
    dif_errand_start(&ahead->errand);
    return DIF_OK;
}

bool dif_ahead_end(dif_index *index) {
    dif_ahead *ahead = index->ahead;
    if (!ahead) return false;
    dif_errand_await(&ahead->errand);
    ahead->index.rows = index->rows;
    ahead->index.ahead = NULL;
    *index = ahead->index;
    dif_pool_free(&ahead->pool);
    return index->state != NULL;
}
