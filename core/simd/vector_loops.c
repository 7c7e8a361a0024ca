#include "core/simd/vec.h"

#include <float.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { CHAINS = 4 }; /* Independent sums, which hide the latency of an addition. */
enum { PARTS = DIF_LANES / DOUBLES };

DIF_INLINE vdouble accumulate(vdouble sum, vdouble difference, int p) {
    if (p == 2) return sum + difference * difference;
    if (p == 1) return sum + abs_doubles(difference);
    return max_doubles(sum, abs_doubles(difference));
}

DIF_INLINE double measure_with(const double *x, const double *y, size_t count, int p) {
    vdouble sum[CHAINS] = {{0}};
    size_t i = 0;
    for (; i + (size_t)CHAINS * DOUBLES <= count; i += (size_t)CHAINS * DOUBLES) {
        UNROLLED_FOR(int c = 0; c < CHAINS; c++) {
            vdouble difference = ((const vdouble *)(x + i))[c];
            if (y) difference -= ((const vdouble *)(y + i))[c];
            sum[c] = accumulate(sum[c], difference, p);
        }
    }
    for (; i < count; i++) sum[0] = accumulate(sum[0], (vdouble){y ? x[i] - y[i] : x[i]}, p);
    if (p != 0) return sum_doubles(sum[0] + sum[1] + (sum[2] + sum[3]));
    vdouble largest = max_doubles(max_doubles(sum[0], sum[1]), max_doubles(sum[2], sum[3]));
    double result = 0;
    for (int l = 0; l < DOUBLES; l++) result = DIF_MAX(result, largest[l]);
    return result;
}

static double measure(const double *x, const double *y, size_t count, double p) {
    if (p == 2) return measure_with(x, y, count, 2);
    return p == 1 ? measure_with(x, y, count, 1) : measure_with(x, y, count, 0);
}

static void magnitudes(const double *x, size_t rows, bool summed, double *out) {
    vdouble sum[PARTS] = {{0}};
    for (size_t i = 0; i < rows; i++)
        UNROLLED_FOR(int p = 0; p < PARTS; p++)
            sum[p] = accumulate(sum[p], ((const vdouble *)x)[i * PARTS + p], summed);
    memcpy(out, sum, sizeof sum);
}

DIF_INLINE void add_typed(dif_vector v, dif_type type, double scale, double *out, size_t stride) {
    size_t count = (size_t)v.count;
    size_t i = 0;
    if (!v.index && stride == 1)
        for (; i + DOUBLES <= count; i += DOUBLES)
            *(vdouble *)(out + i) += scale * load_widened(v.values, type, i);
    for (; i < count; i++)
        out[(v.index ? (size_t)v.index[i] : i) * stride] += scale * dif_value_at(v.values, type, i);
}

static void add(const dif_vector *v, double scale, dif_panel panel, int lane) {
    FOR_TYPE(v->type, type, add_typed(*v, type, scale, panel.values + lane, (size_t)panel.width));
}

static void divide(double *x, size_t count, double divisor) {
    for (size_t i = 0; i < count; i++) x[i] /= divisor;
}

/* Transposes a square of registers by swapping off-diagonal blocks of halving size. */
DIF_INLINE void transpose(vdouble *square) {
#if VEC_BYTES == 64
#define SWAP_STEPS(step)                                                                           \
    step(4, (0, 1, 2, 3, 8, 9, 10, 11), (4, 5, 6, 7, 12, 13, 14, 15))                              \
        step(2, (0, 1, 8, 9, 4, 5, 12, 13), (2, 3, 10, 11, 6, 7, 14, 15))                          \
            step(1, (0, 8, 2, 10, 4, 12, 6, 14), (1, 9, 3, 11, 5, 13, 7, 15))
#elif VEC_BYTES == 32
#define SWAP_STEPS(step) step(2, (0, 1, 4, 5), (2, 3, 6, 7)) step(1, (0, 4, 2, 6), (1, 5, 3, 7))
#else
#define SWAP_STEPS(step) step(1, (0, 2), (1, 3))
#endif
#define LIST(...) __VA_ARGS__
#define SWAP_BLOCKS(size, low, high)                                                               \
    UNROLLED_FOR(int r = 0; r < DOUBLES; r++) {                                                    \
        if (r & (size)) continue;                                                                  \
        vdouble a = square[r];                                                                     \
        vdouble b = square[r | (size)];                                                            \
        square[r] = __builtin_shufflevector(a, b, LIST low);                                       \
        square[r | (size)] = __builtin_shufflevector(a, b, LIST high);                             \
    }
    SWAP_STEPS(SWAP_BLOCKS)
}

DIF_INLINE void pack_alike(const dif_vector *vectors, dif_type type, double *out) {
    size_t count = (size_t)vectors[0].count;
    size_t i = 0;
    for (; i + DOUBLES <= count; i += DOUBLES) {
        for (int first = 0; first < DIF_LANES; first += DOUBLES) {
            vdouble square[DOUBLES];
            UNROLLED_FOR(int r = 0; r < DOUBLES; r++)
                square[r] = load_widened(vectors[first + r].values, type, i);
            transpose(square);
            UNROLLED_FOR(int r = 0; r < DOUBLES; r++)
                *(vdouble *)(out + (i + r) * DIF_LANES + first) = square[r];
        }
    }
    for (; i < count; i++)
        for (int l = 0; l < DIF_LANES; l++)
            out[i * DIF_LANES + l] = dif_value_at(vectors[l].values, type, i);
}

static void pack(const dif_vector *vectors, int count, dif_panel panel) {
    bool alike = count == DIF_LANES;
    for (int l = 0; alike && l < count; l++)
        alike = !vectors[l].index && (size_t)vectors[l].count == panel.rows &&
                vectors[l].type == vectors[0].type;
    if (alike) {
        FOR_TYPE(vectors[0].type, type, pack_alike(vectors, type, panel.values));
        return;
    }
    dif_panel_clear(panel);
    for (int l = 0; l < count; l++) add(&vectors[l], 1, panel, l);
}

DIF_INLINE double dot_single(dif_vector v, dif_type type, const double *x) {
    size_t count = (size_t)v.count;
    size_t i = 0;
    double total = 0;
    if (!v.index && count >= DOUBLES) {
        vdouble sum[CHAINS] = {{0}};
        for (; i + (size_t)CHAINS * DOUBLES <= count; i += (size_t)CHAINS * DOUBLES) {
            UNROLLED_FOR(size_t c = 0; c < CHAINS; c++)
                sum[c] +=
                    load_widened(v.values, type, i + c * DOUBLES) * ((const vdouble *)(x + i))[c];
        }
        for (; i + DOUBLES <= count; i += DOUBLES)
            sum[0] += load_widened(v.values, type, i) * *(const vdouble *)(x + i);
        total = sum_doubles(sum[0] + sum[1] + (sum[2] + sum[3]));
    }
    for (; i < count; i++)
        total += dif_value_at(v.values, type, i) * x[v.index ? (size_t)v.index[i] : i];
    return total;
}

DIF_INLINE void dot_panel(dif_vector v, dif_type type, const double *x, double *out) {
    vdouble sum[PARTS] = {{0}};
    for (size_t i = 0; i < (size_t)v.count; i++) {
        const vdouble *row = (const vdouble *)(x + (v.index ? (size_t)v.index[i] : i) * DIF_LANES);
        double value = dif_value_at(v.values, type, i);
        UNROLLED_FOR(int p = 0; p < PARTS; p++) sum[p] += value * row[p];
    }
    UNROLLED_FOR(int p = 0; p < PARTS; p++) ((vdouble *)out)[p] = sum[p];
}

static void dot(const dif_vector *v, dif_panel panel, double *out) {
    if (panel.width == 1) {
        FOR_TYPE(v->type, type, *out = dot_single(*v, type, panel.values));
    } else {
        FOR_TYPE(v->type, type, dot_panel(*v, type, panel.values, out));
    }
}

typedef struct {
    double above, below; /* The largest magnitude on each side of 0. */
    int32_t nonzero;
    bool has_fraction, is_beyond_float;
} value_traits;

/* Values are compared by their bits, in which infinity and NaN come after every number. Adding
 * and subtracting `rounder` rounds to an integer. The compiler drops what a caller does not read.
 */
#define DEFINE_SURVEY(name, real, integer, sign, rounder)                                          \
    DIF_INLINE value_traits name(const dif_vector *v) {                                            \
        integer above = 0, below = 0, nonzero = 0, fractions = 0, beyond_float = 0;                \
        for (size_t i = 0; i < (size_t)v->count; i++) {                                            \
            real x = 0;                                                                            \
            integer bits = 0;                                                                      \
            memcpy(&x, (const char *)v->values + i * sizeof x, sizeof x);                          \
            memcpy(&bits, &x, sizeof x);                                                           \
            above = DIF_MAX(above, bits);                                                          \
            below = DIF_MAX(below, bits ^ (sign));                                                 \
            nonzero += x != 0;                                                                     \
            fractions += x + (rounder) - (rounder) != x;                                           \
            if (sizeof x > sizeof(float)) beyond_float += (float)x != x;                           \
        }                                                                                          \
        real sides[2];                                                                             \
        memcpy(sides, (integer[]){above, below}, sizeof sides);                                    \
        return (value_traits){sides[0], sides[1], (int32_t)nonzero, fractions > 0,                 \
                              beyond_float > 0};                                                   \
    }
DEFINE_SURVEY(survey_floats, float, int32_t, INT32_MIN, 0x1.8p23F)
DEFINE_SURVEY(survey_doubles, double, int64_t, INT64_MIN, 0x1.8p52)

DIF_INLINE value_traits survey(const dif_vector *v) {
    return v->type == DIF_FLOAT32 ? survey_floats(v) : survey_doubles(v);
}

static bool is_within(const dif_vector *v, double limit) {
    if (dif_type_size(v->type) == 1) return true;
    value_traits seen = survey(v);
    return seen.above <= limit && seen.below <= limit;
}

static int32_t count_nonzero_bytes(const uint8_t *bytes, size_t count) {
    size_t zeros = 0;
    size_t i = 0;
    while (i + VEC_BYTES <= count) {
        vbyte tally = {0};
        for (int step = 0; step < UINT8_MAX && i + VEC_BYTES <= count; step++, i += VEC_BYTES)
            tally -= (vbyte)(*(const vbyte *)(bytes + i) == 0);
        uint16_t sum = 0;
        for (int l = 0; l < VEC_BYTES; l++) sum += tally[l];
        zeros += sum;
    }
    for (; i < count; i++) zeros += bytes[i] == 0;
    return (int32_t)(count - zeros);
}

static bool classify(const dif_vector *v, dif_type *narrowest, int32_t *nonzero) {
    *narrowest = v->type;
    if (dif_type_size(v->type) == 1) {
        *nonzero = count_nonzero_bytes(v->values, (size_t)v->count);
        return true;
    }
    value_traits seen = survey(v);
    if (!seen.is_beyond_float) *narrowest = DIF_FLOAT32;
    if (!seen.has_fraction && seen.below <= -INT8_MIN && seen.above <= INT8_MAX)
        *narrowest = DIF_INT8;
    if (!seen.has_fraction && seen.below == 0 && seen.above <= UINT8_MAX) *narrowest = DIF_UINT8;
    *nonzero = seen.nonzero;
    return seen.above <= DBL_MAX && seen.below <= DBL_MAX;
}

DIF_INLINE void convert_typed(dif_vector v, dif_type from, dif_type to, char *restrict out) {
    for (size_t i = 0; i < (size_t)v.count; i++) {
        double wide = dif_value_at(v.values, from, i);
        float single = (float)wide;
        if (to == DIF_FLOAT64) memcpy(out + 8 * i, &wide, 8);
        if (to == DIF_FLOAT32) memcpy(out + 4 * i, &single, 4);
        if (dif_type_size(to) == 1) out[i] = (char)(int32_t)wide;
    }
}

static void convert(const dif_vector *v, dif_type type, void *out) {
    if (type != v->type) {
        FOR_TYPE(v->type, from, FOR_TYPE(type, to, convert_typed(*v, from, to, out)));
    } else if (v->count > 0) {
        memcpy(out, v->values, (size_t)v->count * dif_type_size(type));
    }
}

static dif_digest digest(const void *bytes, size_t count) {
    XXH128_hash_t hash = XXH3_128bits(bytes, count);
    return (dif_digest){hash.low64, hash.high64};
}

DIF_DEFINE_LOOPS(vector) = {measure, magnitudes, add,      divide,  pack,
                            dot,     is_within,  classify, convert, digest};
