#include "core/search/quantized.h"
#include "core/simd/vec.h"

typedef uint16_t vshort VECTOR_OF(VEC_BYTES);
typedef int16_t vsigned_short VECTOR_OF(VEC_BYTES);
typedef uint32_t vunsigned VECTOR_OF(VEC_BYTES);
typedef uint64_t vword VECTOR_OF(VEC_BYTES);
typedef int32_t vhalf_int VECTOR_OF(VEC_BYTES / 2);

/* A lone query takes more rows at once, so that it reads memory in order. */
enum {
    MOST_QUERIES = 4,
    SHARED_VECTORS = VEC_BYTES == 64 ? 4 : 2,
    LONE_VECTORS = VEC_BYTES == 64 ? 4 : 8
};
static constexpr double FLOAT_CLAMP = 1e4; /* Keeps eighth powers finite. */

static void quantize(const dif_quantized *quantized, double *restrict x, void *code,
                     double *restrict rounding) {
    const double *offset = quantized->offset;
    double scale = 1 / quantized->step;
    size_t n = quantized->dimension;
    bool bytes = dif_codes_are_bytes(quantized);
    double low = bytes ? 0 : -FLOAT_CLAMP;
    double high = bytes ? UINT8_MAX : FLOAT_CLAMP;
    for (size_t i = 0; i < n; i++) {
        x[i] = (x[i] - offset[i]) * scale;
        double above = x[i] > low ? x[i] : low;
        rounding[i] = above < high ? above : high;
    }
    uint8_t *restrict byte = code;
    float *restrict single = code;
    for (size_t i = 0; bytes && i < n; i++) {
        int32_t whole = (int32_t)(rounding[i] + 0.5);
        byte[i] = (uint8_t)whole;
        rounding[i] -= whole;
        x[i] -= whole;
    }
    uint16_t *restrict upper_half = code;
    bool is_bfloat16 = quantized->comparison == DIF_BFLOAT16_SQUARED;
    for (size_t i = 0; is_bfloat16 && i < n; i++) {
        union {
            float value;
            uint32_t bits;
        } near = {(float)rounding[i]};
        near.bits = (near.bits + 0x8000) & 0xffff0000;
        upper_half[i] = (uint16_t)(near.bits >> 16);
        rounding[i] -= near.value;
        x[i] -= near.value;
    }
    for (size_t i = 0; !bytes && !is_bfloat16 && i < n; i++) {
        single[i] = (float)rounding[i];
        rounding[i] -= single[i];
        x[i] -= single[i];
    }
}

DIF_INLINE vbyte max_bytes(vbyte a, vbyte b) {
#ifdef X86
    return (vbyte)X86(max_epu8)((x86_bits)a, (x86_bits)b);
#else
    vbyte pick = (vbyte)(a > b);
    return (pick & a) | (~pick & b);
#endif
}

DIF_INLINE vbyte byte_gaps(vbyte a, vbyte b) {
#ifdef X86
    return (vbyte)(X86(subs_epu8)((x86_bits)a, (x86_bits)b) |
                   X86(subs_epu8)((x86_bits)b, (x86_bits)a));
#else
    vbyte larger = max_bytes(a, b);
    return (larger - a) | (larger - b);
#endif
}

/* Adds Σ|a - b| over each word to its two 32-bit halves, split in any way. */
DIF_INLINE vint add_byte_gaps(vint sum, vbyte a, vbyte b) {
#ifdef X86
    return sum + (vint)X86(sad_epu8)((x86_bits)a, (x86_bits)b);
#else
    vshort gaps = (vshort)byte_gaps(a, b);
    vint pairs = (vint)((gaps & 0xff) + (gaps >> 8));
    return sum + (pairs & 0xffff) + (pairs >> 16);
#endif
}

/* The same for Σ a·b, with b one signed word of the query. */
DIF_INLINE vint add_byte_products(vint sum, vbyte a, const dif_quantized_query *b, size_t word) {
#if VEC_BYTES == 64
    return (vint)_mm512_dpbusd_epi32((x86_bits)sum, (x86_bits)a,
                                     (x86_bits)((vword){0} + b->words[word]));
#else
    vsigned_short left[2] = {(vsigned_short)((vshort)a & 0xff), (vsigned_short)((vshort)a >> 8)};
    UNROLLED_FOR(size_t half = 0; half < 2; half++) {
        vsigned_short right = (vsigned_short)((vword){0} + b->widened[2 * word + half]);
#ifdef X86
        sum += (vint)X86(madd_epi16)((x86_bits)left[half], (x86_bits)right);
#else
        vint products = (vint)(left[half] * right);
        sum += (products >> 16) + (((products & 0xffff) ^ 0x8000) - 0x8000);
#endif
    }
    return sum;
#endif
}

/* x^power as 2^(power · log₂ x), by short series; results below 2^-120 come out as that. */
DIF_INLINE vfloat rough_power(vfloat x, float power) {
    vfloat exponent = __builtin_convertvector(((vint)x >> 23) - 127, vfloat);
    vfloat mantissa = (vfloat)(((vint)x & 0x7fffff) | 0x3f800000);
    vfloat t = (mantissa - 1) / (mantissa + 1);
    vfloat y = power * (exponent + t * (2.885390F + t * t * (0.961797F + t * t * 0.577078F)));
    y = max_floats(y, (vfloat){0} - 120) + 127.5F;
    vint whole = __builtin_convertvector(y, vint);
    vfloat f = (y - __builtin_convertvector(whole, vfloat) - 0.5F) * 0.693147F;
    return (vfloat)(whole << 23) * (1 + f * (1 + f * (0.5F + f * (1.0F / 6 + f * (1.0F / 24)))));
}

DIF_INLINE vfloat add_bfloat16_squares(vfloat sum, vword row, vword query) {
    const uint64_t uppers = UINT64_C(0xffff0000ffff0000);
    vfloat even = (vfloat)((vunsigned)row << 16) - (vfloat)((vunsigned)query << 16);
    vfloat odd = (vfloat)(row & uppers) - (vfloat)(query & uppers);
    return sum + even * even + odd * odd;
}

DIF_INLINE vint combine(dif_comparison how, vint sum, vword row, const dif_quantized_query *asked,
                        size_t word, float power) {
    if (how == DIF_BYTES_SQUARED) return add_byte_products(sum, (vbyte)row, asked, word);
    vword query = (vword){0} + asked->words[word];
    if (how == DIF_BYTES_SUM) return add_byte_gaps(sum, (vbyte)row, (vbyte)query);
    if (how == DIF_BYTES_MAX)
        return (vint)max_bytes((vbyte)sum, byte_gaps((vbyte)row, (vbyte)query));
    if (how == DIF_BFLOAT16_SQUARED) return (vint)add_bfloat16_squares((vfloat)sum, row, query);
    vfloat gap = abs_floats((vfloat)row - (vfloat)query);
    if (how == DIF_FLOATS_MAX) return (vint)max_floats((vfloat)sum, gap);
    if (how == DIF_FLOATS_POWER) gap = rough_power(gap, power);
    return (vint)((vfloat)sum + gap);
}

/* One result for each word. */
DIF_INLINE vhalf fold(dif_comparison how, vint sum, const int32_t *row_bias, int32_t query_bias) {
    vint high = (vint)((vword)sum >> 32);
    if (how == DIF_BYTES_MAX) {
        sum = (vint)max_bytes((vbyte)sum, (vbyte)high);
        sum = (vint)max_bytes((vbyte)sum, (vbyte)((vword)sum >> 16));
        sum = (vint)max_bytes((vbyte)sum, (vbyte)((vword)sum >> 8)) & 0xff;
    } else if (how == DIF_FLOATS_MAX) {
        sum = (vint)max_floats((vfloat)sum, (vfloat)high);
    } else if (how >= DIF_FLOATS_SUM) {
        sum = (vint)((vfloat)sum + (vfloat)high);
    } else {
        sum += high;
    }
    vhalf_int low = __builtin_convertvector((vword)sum, vhalf_int);
    if (how >= DIF_FLOATS_SUM) return (vhalf)low;
    if (how == DIF_BYTES_SQUARED) low = *(const vhalf_int *)row_bias - low + query_bias - low;
    return __builtin_convertvector(low, vhalf);
}

DIF_INLINE void compare_block(const dif_quantized *quantized, dif_comparison how, size_t block,
                              const dif_quantized_query *queries, int count, size_t ahead,
                              float *out, size_t stride) {
    size_t words = quantized->words;
    float power = (float)quantized->power;
    size_t vectors = count > 1 ? SHARED_VECTORS : LONE_VECTORS;
    for (size_t row = 0; row < DIF_CODE_BLOCK; row += vectors * DOUBLES) {
        const dif_word *rows = quantized->codes + block * words * DIF_CODE_BLOCK + row;
        vint sum[MOST_QUERIES][LONE_VECTORS] = {{{0}}};
        for (size_t w = 0; w < words; w++, rows += DIF_CODE_BLOCK) {
            if (count > 1) __builtin_prefetch(rows + ahead, 0, 2);
            UNROLLED_FOR(int q = 0; q < count; q++) {
                UNROLLED_FOR(size_t r = 0; r < vectors; r++)
                    sum[q][r] =
                        combine(how, sum[q][r], ((const vword *)rows)[r], &queries[q], w, power);
            }
        }
        UNROLLED_FOR(int q = 0; q < count; q++)
            UNROLLED_FOR(size_t r = 0; r < vectors; r++)
                ((vhalf *)(out + q * stride + row))[r] = fold(
                    how, sum[q][r], quantized->bias + block * DIF_CODE_BLOCK + row + r * DOUBLES,
                    queries[q].bias);
    }
}

DIF_INLINE void compare_as(const dif_quantized *quantized, dif_comparison how, size_t first,
                           size_t end, const dif_quantized_query *queries, int count, float *out,
                           size_t stride) {
    for (size_t block = first; block < end; block++, out += DIF_CODE_BLOCK) {
        int q = 0;
        /* Each group of queries prefetches its share of the next block. */
        size_t next = block + 1 < end ? quantized->words * DIF_CODE_BLOCK : 0;
        for (; how != DIF_FLOATS_POWER && q + MOST_QUERIES <= count; q += MOST_QUERIES)
            compare_block(quantized, how, block, queries + q, MOST_QUERIES,
                          next + q * DIF_CODE_BLOCK / DIF_LANES, out + q * stride, stride);
        for (; q < count; q++)
            compare_block(quantized, how, block, queries + q, 1, 0, out + q * stride, stride);
    }
}

static void compare(const dif_quantized *quantized, size_t first, size_t end,
                    const dif_quantized_query *queries, int count, float *out, size_t stride) {
#define COMPARE_AS(how)                                                                            \
    if (quantized->comparison == (how))                                                            \
    compare_as(quantized, how, first, end, queries, count, out, stride)
    COMPARE_AS(DIF_BYTES_SQUARED);
    COMPARE_AS(DIF_BYTES_SUM);
    COMPARE_AS(DIF_BYTES_MAX);
    COMPARE_AS(DIF_FLOATS_SUM);
    COMPARE_AS(DIF_FLOATS_MAX);
    COMPARE_AS(DIF_FLOATS_POWER);
    COMPARE_AS(DIF_BFLOAT16_SQUARED);
}

static size_t next_within(const float *values, size_t from, size_t end, float limit) {
    for (; from + FLOATS <= end; from += FLOATS) {
        unsigned hits = at_most(*(const vfloat *)(values + from), limit);
        if (hits) return from + (size_t)__builtin_ctz(hits);
    }
    while (from < end && !(values[from] <= limit)) from++;
    return from;
}

DIF_DEFINE_LOOPS(quantized) = {quantize, compare, next_within};
