/* The copies screen: a flat scan over diffused rows rounded to bytes, or to floats (short ones, for
 * l2) where bytes are too coarse. Each copy's error is known, so the triangle inequality bounds the
 * true distance from both sides. Values outside the sample's range are clamped, which in every
 * p-norm can only bring two vectors closer; that loosens upper bounds alone. */
#include "core/search/copies.h"

#include "core/base/parallel.h"
#include "core/simd/kernels.h"

enum {
    MOST_BYTE_DIMENSIONS = 1 << 15, /* Their squared distances fit 31 bits. */
    FEWEST_BYTE_DIMENSIONS = 12,
    LARGEST_POWER = 8, /* Beyond it, the largest difference stands in for the norm. */
    RESULTS_PER_PASS = 1 << 17,
    SHELVES_PER_TASK = 32,
};
/* Bytes serve if two copies' rounding is at most this share of a near neighbour's distance. */
static const double COARSEST = 0.08;
/* For l2 it must also not blur a query's nearest row with more than this share of all rows. */
static const double LARGEST_BLURRED_SHARE = 0.005;
static const double SHORT_FLOAT_ROUNDING = 0.004; /* At most, relatively. */

static double norm_of(const dif_index *index) {
    return dif_index_is_euclidean(index) ? 2 : index->norm;
}

static void derive_layout(const dif_index *index, dif_copies *copies) {
    bool is_short = copies->comparison == DIF_SHORT_FLOATS_SQUARED;
    size_t value_bytes = dif_copies_are_bytes(copies) ? 1 : is_short ? 2 : sizeof(float);
    copies->words = dif_chunks(copies->dimension * value_bytes, sizeof(dif_word));
    copies->power = copies->comparison == DIF_BYTES_SQUARED || is_short ? 2
                    : copies->comparison == DIF_FLOATS_POWER            ? index->norm
                                                                        : 1;
}

static bool bytes_suffice(const dif_index *index, const dif_sample *sample, double step) {
    double p = norm_of(index);
    double n = (double)sample->dimension;
    if ((p != 1 && p != 2 && !isinf(p)) || n > MOST_BYTE_DIMENSIONS || n < FEWEST_BYTE_DIMENSIONS)
        return false;
    double rounding = step * (p == 1 ? n / 4 : p == 2 ? sqrt(n / 12) : 0.5);
    size_t sharp = 0;
    for (size_t q = 0; q < sample->queries; q++)
        sharp += 2 * rounding <= COARSEST * sample->nearest[q];
    return 2 * sharp >= sample->queries &&
           (p != 2 || (double)dif_sample_crowd(sample, 1, 2 * rounding) <=
                          LARGEST_BLURRED_SHARE * (double)index->rows->count);
}

static dif_status train(dif_ctx *ctx, dif_index *index, const dif_sample *sample) {
    size_t n = sample->dimension;
    double p = norm_of(index);
    DIF_SCRATCH(scratch);
    double *high = dif_take(ctx, &scratch, n, sizeof *high);
    DIF_TRY(scratch.status);
    dif_copies *copies = dif_take_zeroed(ctx, index->screen_pool, 1, sizeof *copies);
    double *low = dif_take(ctx, index->screen_pool, n, sizeof *low);
    DIF_TRY(index->screen_pool->status);
    memcpy(low, sample->values, n * sizeof *low);
    memcpy(high, sample->values, n * sizeof *high);
    for (size_t r = 1; r < sample->count; r++) {
        for (size_t i = 0; i < n; i++) {
            low[i] = DIF_MIN(low[i], sample->values[r * n + i]);
            high[i] = DIF_MAX(high[i], sample->values[r * n + i]);
        }
    }
    double range = dif_norm(ctx, high, low, n, INFINITY);
    if (!(range > 1e-290 && range < 1e290)) range = 1;
    *copies = (dif_copies){.dimension = n, .offset = low, .step = range / UINT8_MAX};
    if (bytes_suffice(index, sample, copies->step)) {
        copies->comparison = p == 2 ? DIF_BYTES_SQUARED : p == 1 ? DIF_BYTES_SUM : DIF_BYTES_MAX;
    } else if (p == 2) {
        copies->step = range;
        copies->comparison = DIF_SHORT_FLOATS_SQUARED;
        memcpy(copies->offset, sample->mean, n * sizeof *copies->offset);
    } else {
        copies->step = range;
        copies->comparison = p == 1              ? DIF_FLOATS_SUM
                             : p > LARGEST_POWER ? DIF_FLOATS_MAX
                                                 : DIF_FLOATS_POWER;
    }
    derive_layout(index, copies);
    index->state = copies;
    return DIF_OK;
}

static dif_status reserve(dif_ctx *ctx, dif_index *index) {
    dif_copies *copies = index->state;
    size_t rows = dif_chunks(index->rows->count, DIF_SHELF) * DIF_SHELF;
    DIF_TRY(dif_reserve(ctx, index->screen_pool, &copies->shelves, rows * copies->words));
    DIF_TRY(dif_reserve(ctx, index->screen_pool, &copies->bias, rows));
    DIF_TRY(dif_reserve(ctx, index->screen_pool, &copies->errors, rows));
    if (rows - DIF_SHELF < index->covered) return DIF_OK;
    memset(copies->shelves + (rows - DIF_SHELF) * copies->words, 0,
           DIF_SHELF * copies->words * sizeof(dif_word));
    memset(copies->bias + rows - DIF_SHELF, 0, DIF_SHELF * sizeof *copies->bias);
    return DIF_OK;
}

static float round_up(double error) {
    return error < 1e38 ? (float)(error * (1 + 1e-6)) : INFINITY;
}

/* Copies one lane into `words`. `work` holds two vectors. */
static struct dif_copy_error make_copy(const dif_ctx *ctx, const dif_index *index,
                                       dif_panel diffused, int lane, double *work,
                                       dif_word *words) {
    const dif_copies *copies = index->state;
    double *rounding = work + diffused.rows;
    dif_panel_get(diffused, lane, work);
    words[copies->words - 1] = 0;
    ctx->kernels->copies->quantize(copies, work, words, rounding);
    /* Coordinates newer than the screen count as clamped to 0. */
    for (size_t i = copies->dimension; i < diffused.rows; i++) work[i] /= copies->step;
    /* For whole floats any bound will do, as their errors are tiny: the 1-norm is quickest. */
    double p = dif_copies_are_bytes(copies) || dif_index_is_euclidean(index) ? norm_of(index) : 1;
    return (struct dif_copy_error){round_up(dif_norm(ctx, rounding, NULL, copies->dimension, p)),
                                   round_up(dif_norm(ctx, work, NULL, diffused.rows, p))};
}

/* Σ c (c - shift) */
static int32_t bias_of(const dif_copies *copies, const dif_word *words, int32_t shift) {
    const uint8_t *bytes = (const uint8_t *)words;
    int32_t sum = 0;
    for (size_t i = 0; copies->comparison == DIF_BYTES_SQUARED && i < copies->dimension; i++)
        sum += bytes[i] * (bytes[i] - shift);
    return sum;
}

static dif_status add(dif_ctx *ctx, dif_index *index, size_t first, int count, dif_panel diffused) {
    dif_copies *copies = index->state;
    DIF_SCRATCH(scratch);
    double *work = dif_take(ctx, &scratch, 2 * diffused.rows, sizeof *work);
    dif_word *words = dif_take(ctx, &scratch, copies->words, sizeof *words);
    DIF_TRY(scratch.status);
    for (size_t row = first; row < first + (size_t)count; row++) {
        dif_word *shelf = copies->shelves + row / DIF_SHELF * DIF_SHELF * copies->words;
        copies->errors[row] = make_copy(ctx, index, diffused, (int)(row - first), work, words);
        copies->bias[row] = bias_of(copies, words, 256);
        for (size_t w = 0; w < copies->words; w++)
            shelf[w * DIF_SHELF + row % DIF_SHELF] = words[w];
    }
    return DIF_OK;
}

static dif_status finish(dif_ctx *ctx, dif_index *index) {
    dif_copies *copies = index->state;
    (void)ctx;
    for (size_t row = index->covered; row < index->rows->count; row++)
        copies->worst_rounding = DIF_MAX(copies->worst_rounding, copies->errors[row].rounding);
    return DIF_OK;
}

typedef struct {
    const dif_copies *copies;
    dif_copy_query queries[DIF_LANES];
    struct dif_copy_error errors[DIF_LANES];
    double spread[DIF_LANES]; /* For short floats: the distance from the offset, in steps. */
    int count;
    size_t first, rows, stride;
    float *results;
    /* The copies' true distance lies within these factors of the kernel's, give or take `least`. */
    double shrink, grow, least;
} copy_pass;

static dif_status compare_shelves(dif_ctx *ctx, void *job, size_t first, size_t end) {
    const copy_pass *pass = job;
    size_t base = pass->first / DIF_SHELF;
    ctx->kernels->copies->compare(pass->copies, base + first, base + end, pass->queries,
                                  pass->count, pass->results + first * DIF_SHELF, pass->stride);
    return DIF_OK;
}

static double raised(double x, double power) {
    return power == 1 ? x : power == 2 ? x * x : power == 0.5 ? sqrt(x) : pow(x, power);
}

/* A float's rounding goes with its size, so an outlier's need not loosen the test of all rows. */
static double worst_rounding_within(const copy_pass *pass, int lane, double reach) {
    const dif_copies *copies = pass->copies;
    if (copies->comparison != DIF_SHORT_FLOATS_SQUARED) return copies->worst_rounding;
    return fmin(copies->worst_rounding, SHORT_FLOAT_ROUNDING * (pass->spread[lane] + reach));
}

/* Offers the rows that could lie within the limit. */
static dif_status offer_pass(dif_ctx *ctx, const copy_pass *pass, dif_probe *probe, int lane) {
    const dif_copies *copies = pass->copies;
    const float *results = pass->results + lane * pass->stride;
    struct dif_copy_error own = pass->errors[lane];
    double slack = probe->noise / copies->step + pass->least;
    for (size_t i = 0;; i++) {
        double reach = probe->limit / copies->step;
        double doubt = own.rounding + slack + worst_rounding_within(pass, lane, reach + slack);
        float limit = round_up(raised((reach + doubt) / pass->shrink, copies->power));
        i = ctx->kernels->copies->next_within(results, i, pass->rows, limit);
        if (i >= pass->rows) return DIF_OK;
        int32_t row = (int32_t)(pass->first + i);
        if (!dif_probe_allows(probe, row)) continue;
        double distance = raised(results[i], 1 / copies->power);
        double lower =
            distance * pass->shrink - own.rounding - copies->errors[row].rounding - slack;
        double upper = distance * pass->grow + own.total + copies->errors[row].total + slack;
        /* Under cosine a zero vector is farther from everything than its copy, the origin. */
        if (probe->index->norm == DIF_COSINE &&
            (probe->weight == 0 || dif_vanishes(probe->index->lengths[row])))
            upper = INFINITY;
        DIF_TRY(dif_probe_offer(
            ctx, probe,
            (dif_candidate){DIF_MAX(lower, 0) * copies->step, upper * copies->step, row, false}));
    }
}

static void set_kernel_error(const dif_index *index, copy_pass *pass) {
    const dif_copies *copies = pass->copies;
    double n = (double)copies->dimension;
    double relative = dif_copies_are_bytes(copies) ? 2e-7 : 2e-7 + 6e-8 * n;
    if (copies->comparison == DIF_FLOATS_POWER) relative += 1e-3;
    pass->shrink = 1 / (1 + relative);
    pass->grow = relative < 0.5 ? 1 / (1 - relative) : INFINITY;
    pass->least = pow(n * 0x1p-118, 1 / copies->power);
    if (copies->comparison == DIF_FLOATS_MAX) pass->grow *= pow(n, 1 / index->norm);
}

static void make_signed(const dif_copies *copies, const dif_copy_query *query) {
    for (size_t w = 0; w < copies->words; w++) {
        int8_t bytes[4][2];
        int16_t shorts[2][4];
        query->words[w] ^= UINT64_C(0x8080808080808080);
        memcpy(bytes, &query->words[w], sizeof bytes);
        for (int i = 0; i < 8; i++) shorts[i % 2][i / 2] = (int16_t)bytes[i / 2][i % 2];
        memcpy(&query->widened[2 * w], shorts, sizeof shorts);
    }
}

static dif_status propose(dif_ctx *ctx, const dif_index *index, dif_probes *probes) {
    const dif_copies *copies = index->state;
    size_t rows = probes->probe[0].search->row_limit;
    copy_pass pass = {.copies = copies, .count = probes->count};
    pass.stride = DIF_MIN(RESULTS_PER_PASS / (size_t)probes->diffused.width,
                          dif_chunks(rows, DIF_SHELF) * DIF_SHELF);
    bool is_signed = copies->comparison == DIF_BYTES_SQUARED;
    size_t query_words = (is_signed ? 3 : 1) * copies->words;
    size_t work_words = 2 * probes->diffused.rows + (size_t)pass.count * query_words;
    set_kernel_error(index, &pass);
    if (dif_index_is_euclidean(index)) DIF_TRY(dif_probes_unpack(ctx, probes));
    DIF_TRY(dif_reserve(ctx, probes->pool, &probes->scratch[0], work_words * sizeof(dif_word)));
    DIF_TRY(dif_reserve(ctx, probes->pool, &probes->scratch[1],
                        pass.stride * (size_t)pass.count * sizeof(float)));
    pass.results = (float *)probes->scratch[1];
    double *work = (double *)probes->scratch[0];
    for (int l = 0; l < pass.count; l++) {
        dif_word *words = (dif_word *)(work + 2 * probes->diffused.rows) + l * query_words;
        if (copies->comparison == DIF_SHORT_FLOATS_SQUARED) {
            dif_panel_get(probes->diffused, l, work);
            pass.spread[l] =
                dif_norm(ctx, work, copies->offset, copies->dimension, 2) / copies->step;
        }
        pass.errors[l] = make_copy(ctx, index, probes->diffused, l, work, words);
        pass.queries[l] = (dif_copy_query){words, words + copies->words, bias_of(copies, words, 0)};
        if (is_signed) make_signed(copies, &pass.queries[l]);
    }
    for (; pass.first < rows; pass.first += pass.stride) {
        pass.rows = DIF_MIN(pass.stride, rows - pass.first);
        dif_work comparing = dif_cost_streamed((double)(pass.rows * copies->words));
        DIF_TRY(dif_parallel_ranges(ctx, dif_chunks(pass.rows, DIF_SHELF), SHELVES_PER_TASK,
                                    comparing, compare_shelves, &pass));
        for (int l = 0; l < pass.count; l++) DIF_TRY(offer_pass(ctx, &pass, &probes->probe[l], l));
    }
    return DIF_OK;
}

static dif_status transfer(dif_ctx *ctx, dif_index *index, dif_archive *archive) {
    dif_pool *pool = index->screen_pool;
    size_t count = index->rows->count;
    if (archive->loading) index->state = dif_take_zeroed(ctx, pool, 1, sizeof(dif_copies));
    DIF_TRY(pool->status);
    dif_copies *copies = index->state;
    DIF_TRY(archive->move(ctx, archive, copies, offsetof(dif_copies, offset)));
    if (copies->dimension - 1 >= index->rows->dimension ||
        copies->comparison > DIF_SHORT_FLOATS_SQUARED || count == 0)
        return dif_damaged_index(ctx);
    derive_layout(index, copies);
    DIF_TRY(dif_reserve(ctx, pool, &copies->offset, copies->dimension));
    DIF_TRY(reserve(ctx, index));
    size_t words = dif_chunks(count, DIF_SHELF) * DIF_SHELF * copies->words;
    DIF_TRY(archive->move(ctx, archive, copies->offset, copies->dimension * sizeof(double)));
    DIF_TRY(archive->move(ctx, archive, copies->shelves, words * sizeof(dif_word)));
    DIF_TRY(archive->move(ctx, archive, copies->bias, count * sizeof *copies->bias));
    DIF_TRY(archive->move(ctx, archive, copies->errors, count * sizeof *copies->errors));
    return finish(ctx, index);
}

const dif_screen dif_copies_screen = {.train = train,
                                      .reserve = reserve,
                                      .add = add,
                                      .finish = finish,
                                      .propose = propose,
                                      .transfer = transfer};
