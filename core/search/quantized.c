/* Bounds from quantized rows: a flat scan over diffused rows rounded to bytes, or to floats
 * (bfloat16 for l2) where bytes are too coarse. The error of each such code is known, so the
 * triangle inequality bounds the true distance from both sides. Values outside the sample's range
 * are clamped, which in every p-norm can only bring two vectors closer; that loosens upper bounds
 * alone. */
#include "core/search/quantized.h"

#include "core/search/bounds.h"
#include "core/simd/operations.h"

enum {
    MOST_BYTE_DIMENSIONS = 1 << 15, /* Their squared distances fit 31 bits. */
    FEWEST_BYTE_DIMENSIONS = 12,
    LARGEST_POWER = 8, /* Beyond it, the largest difference stands in for the norm. */
    RESULTS_PER_PASS = 1 << 17,
    BLOCKS_PER_TASK = 32,
};
/* Bytes serve if two codes' rounding is at most this share of a near neighbour's distance. */
static constexpr double COARSEST = 0.08;
/* For l2 it must also not blur a query's nearest row with more than this share of all rows. */
static constexpr double LARGEST_BLURRED_SHARE = 0.005;
static constexpr double BFLOAT16_ROUNDING = 0.004; /* At most, relatively. */

static double norm_of(const dif_index *index) {
    return dif_index_is_euclidean(index) ? 2 : index->norm;
}

static void derive_layout(const dif_index *index, dif_quantized *quantized) {
    bool is_bfloat16 = quantized->comparison == DIF_BFLOAT16_SQUARED;
    size_t value_bytes = dif_codes_are_bytes(quantized) ? 1 : is_bfloat16 ? 2 : sizeof(float);
    quantized->words = dif_chunks(quantized->dimension * value_bytes, sizeof(dif_word));
    quantized->power = quantized->comparison == DIF_BYTES_SQUARED || is_bfloat16 ? 2
                       : quantized->comparison == DIF_FLOATS_POWER               ? index->norm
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

/* As where the rows' lengths span many orders of magnitude. */
static bool most_are_nearer_to_zero(const dif_ctx *ctx, const dif_sample *sample) {
    size_t n = sample->dimension;
    size_t nearer = 0;
    for (size_t r = 0; r < sample->count; r++) {
        const double *row = sample->values + r * n;
        nearer += dif_norm(ctx, row, NULL, n, 2) < dif_norm(ctx, row, sample->mean, n, 2);
    }
    return 2 * nearer > sample->count;
}

static dif_status train(dif_ctx *ctx, dif_index *index, const dif_sample *sample) {
    size_t n = sample->dimension;
    double p = norm_of(index);
    DIF_SCRATCH(scratch);
    double *high = dif_take(ctx, &scratch, n, sizeof *high);
    DIF_TRY(scratch.status);
    dif_quantized *quantized = dif_take_zeroed(ctx, index->bounds_pool, 1, sizeof *quantized);
    double *low = dif_take(ctx, index->bounds_pool, n, sizeof *low);
    DIF_TRY(index->bounds_pool->status);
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
    *quantized = (dif_quantized){.dimension = n, .offset = low, .step = range / UINT8_MAX};
    if (bytes_suffice(index, sample, quantized->step)) {
        quantized->comparison = p == 2 ? DIF_BYTES_SQUARED : p == 1 ? DIF_BYTES_SUM : DIF_BYTES_MAX;
    } else if (p == 2) {
        quantized->step = range;
        quantized->comparison = DIF_BFLOAT16_SQUARED;
        /* A row's rounding goes with its distance from the offset. */
        bool is_zero = most_are_nearer_to_zero(ctx, sample);
        for (size_t i = 0; i < n; i++) quantized->offset[i] = is_zero ? 0 : sample->mean[i];
    } else {
        quantized->step = range;
        quantized->comparison = p == 1              ? DIF_FLOATS_SUM
                                : p > LARGEST_POWER ? DIF_FLOATS_MAX
                                                    : DIF_FLOATS_POWER;
    }
    derive_layout(index, quantized);
    index->state = quantized;
    return DIF_OK;
}

static dif_status reserve(dif_ctx *ctx, dif_index *index) {
    dif_quantized *quantized = index->state;
    size_t rows = dif_chunks(index->rows->count, DIF_CODE_BLOCK) * DIF_CODE_BLOCK;
    DIF_TRY(dif_reserve(ctx, index->bounds_pool, &quantized->codes, rows * quantized->words));
    DIF_TRY(dif_reserve(ctx, index->bounds_pool, &quantized->bias, rows));
    DIF_TRY(dif_reserve(ctx, index->bounds_pool, &quantized->errors, rows));
    if (rows - DIF_CODE_BLOCK < index->covered) return DIF_OK;
    memset(quantized->codes + (rows - DIF_CODE_BLOCK) * quantized->words, 0,
           DIF_CODE_BLOCK * quantized->words * sizeof(dif_word));
    memset(quantized->bias + rows - DIF_CODE_BLOCK, 0, DIF_CODE_BLOCK * sizeof *quantized->bias);
    return DIF_OK;
}

static float round_up(double error) {
    return error < 1e38 ? (float)(error * (1 + 1e-6)) : INFINITY;
}

/* Quantizes one lane into `words`. `work` holds two vectors. */
static struct dif_code_error quantize_lane(const dif_ctx *ctx, const dif_index *index,
                                           dif_panel diffused, int lane, double *work,
                                           dif_word *words) {
    const dif_quantized *quantized = index->state;
    double *rounding = work + diffused.rows;
    dif_panel_get(diffused, lane, work);
    words[quantized->words - 1] = 0;
    DIF_LOOPS(ctx, quantized)->quantize(quantized, work, words, rounding);
    /* Coordinates newer than the index count as clamped to 0. */
    for (size_t i = quantized->dimension; i < diffused.rows; i++) work[i] /= quantized->step;
    /* For float32 codes any bound will do, as their errors are tiny: the 1-norm is quickest. */
    double p = dif_codes_are_bytes(quantized) || dif_index_is_euclidean(index) ? norm_of(index) : 1;
    return (struct dif_code_error){round_up(dif_norm(ctx, rounding, NULL, quantized->dimension, p)),
                                   round_up(dif_norm(ctx, work, NULL, diffused.rows, p))};
}

/* Σ c (c - shift) */
static int32_t bias_of(const dif_quantized *quantized, const dif_word *words, int32_t shift) {
    const uint8_t *bytes = (const uint8_t *)words;
    int32_t sum = 0;
    for (size_t i = 0; quantized->comparison == DIF_BYTES_SQUARED && i < quantized->dimension; i++)
        sum += bytes[i] * (bytes[i] - shift);
    return sum;
}

static dif_status add(dif_ctx *ctx, dif_index *index, size_t first, int count, dif_panel diffused) {
    dif_quantized *quantized = index->state;
    DIF_SCRATCH(scratch);
    double *work = dif_take(ctx, &scratch, 2 * diffused.rows, sizeof *work);
    dif_word *words = dif_take(ctx, &scratch, quantized->words, sizeof *words);
    DIF_TRY(scratch.status);
    for (size_t row = first; row < first + (size_t)count; row++) {
        dif_word *block =
            quantized->codes + row / DIF_CODE_BLOCK * DIF_CODE_BLOCK * quantized->words;
        quantized->errors[row] =
            quantize_lane(ctx, index, diffused, (int)(row - first), work, words);
        quantized->bias[row] = bias_of(quantized, words, 256);
        for (size_t w = 0; w < quantized->words; w++)
            block[w * DIF_CODE_BLOCK + row % DIF_CODE_BLOCK] = words[w];
    }
    return DIF_OK;
}

static dif_status finish(dif_ctx *, dif_index *index) {
    dif_quantized *quantized = index->state;
    for (size_t row = index->covered; row < index->rows->count; row++)
        quantized->worst_rounding =
            DIF_MAX(quantized->worst_rounding, quantized->errors[row].rounding);
    return DIF_OK;
}

typedef struct {
    const dif_quantized *quantized;
    dif_quantized_query queries[DIF_LANES];
    struct dif_code_error errors[DIF_LANES];
    double spread[DIF_LANES]; /* For bfloat16: the distance from the offset, in steps. */
    int count;
    size_t first, rows, stride;
    float *results;
    /* The codes' exact distance lies within these factors of what the loop computes, give or take
     * `least`. */
    double shrink, grow, least;
} code_scan;

static dif_status compare_blocks(dif_ctx *ctx, void *job, size_t first, size_t end) {
    const code_scan *pass = job;
    size_t base = pass->first / DIF_CODE_BLOCK;
    DIF_LOOPS(ctx, quantized)
        ->compare(pass->quantized, base + first, base + end, pass->queries, pass->count,
                  pass->results + first * DIF_CODE_BLOCK, pass->stride);
    return DIF_OK;
}

static double raised(double x, double power) {
    return power == 1 ? x : power == 2 ? x * x : power == 0.5 ? sqrt(x) : pow(x, power);
}

/* A float's rounding goes with its size, so an outlier's need not loosen the test of all rows. */
static double worst_rounding_within(const code_scan *pass, int lane, double reach) {
    const dif_quantized *quantized = pass->quantized;
    if (quantized->comparison != DIF_BFLOAT16_SQUARED) return quantized->worst_rounding;
    return fmin(quantized->worst_rounding, BFLOAT16_ROUNDING * (pass->spread[lane] + reach));
}

/* Offers the rows that could lie within the limit. */
static dif_status offer_pass(dif_ctx *ctx, const code_scan *pass, dif_query *query, int lane) {
    const dif_quantized *quantized = pass->quantized;
    const float *results = pass->results + lane * pass->stride;
    struct dif_code_error own = pass->errors[lane];
    double slack = query->noise / quantized->step + pass->least;
    for (size_t i = 0;; i++) {
        double reach = query->limit / quantized->step;
        double doubt = own.rounding + slack + worst_rounding_within(pass, lane, reach + slack);
        float limit = round_up(raised((reach + doubt) / pass->shrink, quantized->power));
        i = DIF_LOOPS(ctx, quantized)->next_within(results, i, pass->rows, limit);
        if (i >= pass->rows) return DIF_OK;
        int32_t row = (int32_t)(pass->first + i);
        if (!dif_query_allows(query, row)) continue;
        double distance = raised(results[i], 1 / quantized->power);
        double lower =
            distance * pass->shrink - own.rounding - quantized->errors[row].rounding - slack;
        double upper = distance * pass->grow + own.total + quantized->errors[row].total + slack;
        /* Under cosine a zero vector is farther from everything than its code, the origin. */
        if (query->index->norm == DIF_COSINE &&
            (query->weight == 0 || dif_vanishes(query->index->lengths[row])))
            upper = INFINITY;
        DIF_TRY(dif_query_offer(ctx, query,
                                (dif_candidate){DIF_MAX(lower, 0) * quantized->step,
                                                upper * quantized->step, row, false}));
    }
}

static void set_loop_error(const dif_query *query, code_scan *pass) {
    const dif_quantized *quantized = pass->quantized;
    double n = (double)quantized->dimension;
    double relative = dif_codes_are_bytes(quantized) ? 2e-7 : 2e-7 + 6e-8 * n;
    if (quantized->comparison == DIF_FLOATS_POWER) relative += 1e-3;
    relative += query->relative_noise;
    pass->shrink = 1 / (1 + relative);
    pass->grow = relative < 0.5 ? 1 / (1 - relative) : INFINITY;
    pass->least = pow(n * 0x1p-118, 1 / quantized->power);
    if (quantized->comparison == DIF_FLOATS_MAX) pass->grow *= pow(n, 1 / query->index->norm);
}

static void make_signed(const dif_quantized *quantized, const dif_quantized_query *query) {
    for (size_t w = 0; w < quantized->words; w++) {
        int8_t bytes[4][2];
        int16_t shorts[2][4];
        query->words[w] ^= UINT64_C(0x8080808080808080);
        memcpy(bytes, &query->words[w], sizeof bytes);
        for (int i = 0; i < 8; i++) shorts[i % 2][i / 2] = (int16_t)bytes[i / 2][i % 2];
        memcpy(&query->widened[2 * w], shorts, sizeof shorts);
    }
}

static dif_status propose(dif_ctx *ctx, const dif_index *index, dif_query_panel *queries) {
    const dif_quantized *quantized = index->state;
    size_t rows = queries->lane[0].search->row_limit;
    code_scan pass = {.quantized = quantized, .count = queries->count};
    pass.stride = DIF_MIN(RESULTS_PER_PASS / (size_t)queries->diffused.width,
                          dif_chunks(rows, DIF_CODE_BLOCK) * DIF_CODE_BLOCK);
    bool is_signed = quantized->comparison == DIF_BYTES_SQUARED;
    size_t query_words = (is_signed ? 3 : 1) * quantized->words;
    size_t work_words = 2 * queries->diffused.rows + (size_t)pass.count * query_words;
    set_loop_error(&queries->lane[0], &pass);
    if (dif_index_is_euclidean(index)) DIF_TRY(dif_queries_unpack(ctx, queries));
    DIF_TRY(dif_reserve(ctx, queries->pool, &queries->scratch[0], work_words * sizeof(dif_word)));
    DIF_TRY(dif_reserve(ctx, queries->pool, &queries->scratch[1],
                        pass.stride * (size_t)pass.count * sizeof(float)));
    pass.results = (float *)queries->scratch[1];
    double *work = (double *)queries->scratch[0];
    for (int l = 0; l < pass.count; l++) {
        dif_word *words = (dif_word *)(work + 2 * queries->diffused.rows) + l * query_words;
        if (quantized->comparison == DIF_BFLOAT16_SQUARED) {
            dif_panel_get(queries->diffused, l, work);
            pass.spread[l] =
                dif_norm(ctx, work, quantized->offset, quantized->dimension, 2) / quantized->step;
        }
        pass.errors[l] = quantize_lane(ctx, index, queries->diffused, l, work, words);
        pass.queries[l] =
            (dif_quantized_query){words, words + quantized->words, bias_of(quantized, words, 0)};
        if (is_signed) make_signed(quantized, &pass.queries[l]);
    }
    for (; pass.first < rows; pass.first += pass.stride) {
        pass.rows = DIF_MIN(pass.stride, rows - pass.first);
        dif_work comparing = dif_cost_streamed((double)(pass.rows * quantized->words));
        DIF_TRY(dif_parallel_ranges(ctx, dif_chunks(pass.rows, DIF_CODE_BLOCK), BLOCKS_PER_TASK,
                                    comparing, compare_blocks, &pass));
        for (int l = 0; l < pass.count; l++) DIF_TRY(offer_pass(ctx, &pass, &queries->lane[l], l));
    }
    return DIF_OK;
}

static dif_status serialize(dif_ctx *ctx, dif_index *index, dif_archive *archive) {
    dif_pool *pool = index->bounds_pool;
    size_t count = index->rows->count;
    if (archive->loading) index->state = dif_take_zeroed(ctx, pool, 1, sizeof(dif_quantized));
    DIF_TRY(pool->status);
    dif_quantized *quantized = index->state;
    DIF_TRY(archive->move(ctx, archive, quantized, offsetof(dif_quantized, offset)));
    if (quantized->dimension - 1 >= index->rows->dimension ||
        quantized->comparison > DIF_BFLOAT16_SQUARED || count == 0)
        return dif_damaged_index(ctx);
    derive_layout(index, quantized);
    DIF_TRY(dif_reserve(ctx, pool, &quantized->offset, quantized->dimension));
    DIF_TRY(reserve(ctx, index));
    size_t words = dif_chunks(count, DIF_CODE_BLOCK) * DIF_CODE_BLOCK * quantized->words;
    DIF_TRY(archive->move(ctx, archive, quantized->offset, quantized->dimension * sizeof(double)));
    DIF_TRY(archive->move(ctx, archive, quantized->codes, words * sizeof(dif_word)));
    DIF_TRY(archive->move(ctx, archive, quantized->bias, count * sizeof *quantized->bias));
    DIF_TRY(archive->move(ctx, archive, quantized->errors, count * sizeof *quantized->errors));
    return finish(ctx, index);
}

const dif_bounds dif_quantized_bounds = {.name = "quantized",
                                         .train = train,
                                         .reserve = reserve,
                                         .add = add,
                                         .finish = finish,
                                         .propose = propose,
                                         .serialize = serialize};
