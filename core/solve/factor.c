#include "core/solve/factor.h"

#include "core/simd/kernels.h"
#include "core/solve/cholmod_glue.h"

/* From the OpenMP runtime that CHOLMOD uses. */
int omp_get_max_active_levels(void);
void omp_set_max_active_levels(int levels);
int omp_get_max_threads(void);
void omp_set_num_threads(int threads);

/* CHOLMOD computes the values unless that would lose digits (it subtracts to find each pivot, and
 * loses the ratio of diagonal to mass) or would keep an interrupt waiting. */
static const double LARGEST_CANCELLATION = 256;
static const double LONGEST_UNINTERRUPTED_SECONDS = 0.25;

enum { STRIPS_PER_POLL = 2048 };

double dif_factor_seconds(const dif_ordering *ordering) {
    return ordering->flops / 4e10 + 1.5e-8 * ordering->entries + 2e-7 * (double)ordering->nodes;
}

double dif_factor_bytes(const dif_ordering *ordering) {
    return 12 * ordering->entries + 64 * (double)ordering->nodes;
}

static bool suits_cholmod(dif_ctx *ctx, const dif_system *system, const dif_ordering *ordering) {
    for (size_t i = 0; i < ordering->nodes; i++) {
        double mass = dif_system_mass(system, i);
        if (!(system->alpha * system->graph->link[i] < LARGEST_CANCELLATION * mass)) return false;
    }
    return dif_factor_seconds(ordering) < LONGEST_UNINTERRUPTED_SECONDS &&
           dif_affordable(ctx, 3 * dif_factor_bytes(ordering));
}

static void find_supernodes(dif_cholmod *work, const dif_ordering *ordering) {
    cholmod_common *common = &work->common;
    common->method[0].ordering = CHOLMOD_GIVEN;
    common->supernodal = CHOLMOD_SUPERNODAL;
    /* Every solve pays for padding, so allow far less of it than CHOLMOD would. */
    memcpy(common->nrelax, (size_t[]){0, DIF_STRIP_WIDTH, 32}, sizeof common->nrelax);
    memcpy(common->zrelax, (double[]){0.2, 0.1, 0.03}, sizeof common->zrelax);
    work->factor = cholmod_l_analyze_p(work->matrix, ordering->node_at, NULL, 0, common);
}

static void factorize_on_this_thread(dif_cholmod *work) {
    int levels = omp_get_max_active_levels();
    int threads = omp_get_max_threads();
    omp_set_max_active_levels(0); /* OpenMP's threads would hang a forked child. */
    omp_set_num_threads(1); /* An OpenMP build of OpenBLAS would wait for threads it never gets. */
    cholmod_l_factorize(work->matrix, work->factor, &work->common);
    omp_set_num_threads(threads);
    omp_set_max_active_levels(levels);
}

/* `block` is the strip's corner of a supernode of LLᵀ, stored by columns `stride` apart. */
static void copy_values(const dif_strip *strip, const double *block, size_t stride) {
    size_t width = (size_t)strip->width;
    for (size_t c = 0; c < width; c++) {
        const double *column = block + c * stride;
        double inverse = 1 / column[c];
        strip->values[c * width + c] = inverse * inverse;
        for (size_t r = c + 1; r < width + (size_t)strip->below; r++)
            strip->values[r * width + c] = -column[r] * inverse;
    }
}

/* Cuts supernodes into strips. Until `factor` has its arrays, this only counts. */
static void cut_strips(const cholmod_factor *source, const int32_t *nodes, double *values,
                       dif_factor *factor) {
    const int64_t *first_column = source->super;
    const int64_t *first_row = source->pi;
    const int64_t *first_value = source->px;
    factor->count = factor->entries = 0;
    for (size_t s = 0; s < source->nsuper; s++) {
        size_t columns = (size_t)(first_column[s + 1] - first_column[s]);
        size_t rows = (size_t)(first_row[s + 1] - first_row[s]);
        for (size_t c = 0; c < columns; c += DIF_STRIP_WIDTH) {
            size_t width = DIF_MIN(columns - c, (size_t)DIF_STRIP_WIDTH);
            if (values) {
                dif_strip *strip = &factor->strips[factor->count];
                *strip = (dif_strip){(int32_t)width, (int32_t)(rows - c - width),
                                     nodes + first_row[s] + c, values + factor->entries};
                for (size_t i = 0; i < width; i++)
                    factor->strip_of_node[strip->nodes[i]] = (int32_t)factor->count;
                if (source->x)
                    copy_values(strip, (double *)source->x + first_value[s] + c * rows + c, rows);
            }
            factor->count++;
            factor->entries += (rows - c) * width;
        }
    }
}

static dif_status adopt(dif_ctx *ctx, const cholmod_factor *source, dif_factor *factor) {
    size_t listed = (size_t)((int64_t *)source->pi)[source->nsuper];
    cut_strips(source, NULL, NULL, factor);
    int32_t *nodes = dif_take(ctx, &factor->pool, listed, sizeof *nodes);
    double *values = dif_take(ctx, &factor->pool, factor->entries, sizeof *values);
    factor->strips = dif_take(ctx, &factor->pool, factor->count, sizeof *factor->strips);
    factor->strip_of_node = dif_take(ctx, &factor->pool, source->n, sizeof(int32_t));
    DIF_TRY(factor->pool.status);
    for (size_t i = 0; i < listed; i++)
        nodes[i] = (int32_t)((int64_t *)source->Perm)[((int64_t *)source->s)[i]];
    cut_strips(source, nodes, values, factor);
    return DIF_OK;
}

static dif_status run_cholmod(dif_ctx *ctx, const dif_system *system, const dif_ordering *ordering,
                              bool with_values, dif_cholmod *work, dif_factor *factor) {
    DIF_TRY(dif_cholmod_start(ctx, system, work));
    find_supernodes(work, ordering);
    DIF_TRY(dif_cholmod_status(ctx, work));
    DIF_TRY(dif_poll(ctx));
    if (with_values) factorize_on_this_thread(work);
    DIF_TRY(dif_cholmod_status(ctx, work));
    return adopt(ctx, work->factor, factor);
}

dif_status dif_factor_new(dif_ctx *ctx, const dif_system *system, const dif_ordering *ordering,
                          dif_factor **out) {
    dif_cholmod work;
    *out = NULL;
    DIF_TRY(dif_require_memory(ctx, dif_factor_bytes(ordering)));
    bool by_cholmod = suits_cholmod(ctx, system, ordering);
    DIF_TRY(dif_object_new(ctx, sizeof **out, out));
    dif_status status = run_cholmod(ctx, system, ordering, by_cholmod, &work, *out);
    dif_cholmod_finish(&work);
    if (status == DIF_OK && !by_cholmod) status = dif_eliminate(ctx, system, *out);
    if (status != DIF_OK) {
        dif_factor_free(*out);
        *out = NULL;
    }
    return status;
}

void dif_factor_free(dif_factor *factor) {
    if (factor) dif_pool_free(&factor->pool);
}

dif_status dif_factor_solve(dif_ctx *ctx, const dif_factor *factor, dif_panel x) {
    const dif_strip_kernels *kernels = ctx->kernels->strips[dif_shape(x.width)];
    for (size_t first = 0; first < factor->count; first += STRIPS_PER_POLL) {
        if (first > 0) DIF_TRY(dif_poll(ctx));
        kernels->forward(factor->strips + first,
                         DIF_MIN(factor->count - first, (size_t)STRIPS_PER_POLL), x.values);
    }
    for (size_t end = factor->count; end > 0;) {
        size_t count = DIF_MIN(end, (size_t)STRIPS_PER_POLL);
        end -= count;
        kernels->backward(factor->strips + end, count, x.values);
        if (end > 0) DIF_TRY(dif_poll(ctx));
    }
    return DIF_OK;
}
