/* vec.h: vector types as wide as the instruction set that is being compiled for, and the few
 * operations that C's operators cannot express. Only *_loops.c files include it. */
#ifndef DIF_VEC_H
#define DIF_VEC_H

#include "core/simd/operations.h"

#if defined(__AVX512F__)
#include <immintrin.h>
#define VEC_BYTES 64
#define X86(name) _mm512_##name
typedef __m512i x86_bits;
#elif defined(__AVX2__)
#include <immintrin.h>
#define VEC_BYTES 32
#define X86(name) _mm256_##name
typedef __m256i x86_bits;
#else
#define VEC_BYTES 16
#endif

#define DIF_INLINE static inline __attribute__((always_inline))
#define UNROLLED_FOR(...) _Pragma("GCC unroll 16") for (__VA_ARGS__)

/* The struct of loops that this compilation defines. The Makefile sets DIF_ISA and DIF_SHAPE. */
#define DIF_DEFINE_LOOPS(name) DIF_VARIANT(name, DIF_SHAPE, DIF_ISA)
#define DIF_VARIANT(name, shape, set) DIF_VARIANT_EXPANDED(name, shape, set)
#define DIF_VARIANT_EXPANDED(name, shape, set) const dif_##name##_loops dif_##name##_##shape##_##set

#define VECTOR_OF(bytes) __attribute__((vector_size(bytes), aligned(1), may_alias))
typedef double vdouble VECTOR_OF(VEC_BYTES);
typedef float vfloat VECTOR_OF(VEC_BYTES);
typedef float vhalf VECTOR_OF(VEC_BYTES / 2); /* As many floats as a vdouble has doubles. */
typedef int64_t vlong VECTOR_OF(VEC_BYTES);
typedef int32_t vint VECTOR_OF(VEC_BYTES);
typedef uint8_t vbyte VECTOR_OF(VEC_BYTES);
enum { DOUBLES = VEC_BYTES / 8, FLOATS = VEC_BYTES / 4 };

DIF_INLINE vdouble abs_doubles(vdouble x) {
    return (vdouble)((vlong)x & INT64_MAX);
}

DIF_INLINE vfloat abs_floats(vfloat x) {
    return (vfloat)((vint)x & INT32_MAX);
}

DIF_INLINE vdouble max_doubles(vdouble a, vdouble b) {
#ifdef X86
    return X86(max_pd)(a, b);
#else
    vlong pick = a > b;
    return (vdouble)((pick & (vlong)a) | (~pick & (vlong)b));
#endif
}

DIF_INLINE vfloat max_floats(vfloat a, vfloat b) {
#ifdef X86
    return X86(max_ps)(a, b);
#else
    vint pick = a > b;
    return (vfloat)((pick & (vint)a) | (~pick & (vint)b));
#endif
}

DIF_INLINE double sum_doubles(vdouble x) {
#if VEC_BYTES == 64
    return _mm512_reduce_add_pd(x);
#else
    double sum = 0;
    UNROLLED_FOR(int l = 0; l < DOUBLES; l++) sum += x[l];
    return sum;
#endif
}

/* Bit l is set where x[l] <= limit. */
DIF_INLINE unsigned at_most(vfloat x, float limit) {
#if VEC_BYTES == 64
    return _mm512_cmp_ps_mask(x, _mm512_set1_ps(limit), _CMP_LE_OQ);
#elif VEC_BYTES == 32
    return (unsigned)_mm256_movemask_ps(_mm256_cmp_ps(x, _mm256_set1_ps(limit), _CMP_LE_OQ));
#else
    unsigned bits = 0;
    UNROLLED_FOR(int l = 0; l < FLOATS; l++) bits |= (unsigned)(x[l] <= limit) << l;
    return bits;
#endif
}

/* DOUBLES stored values from position `at`, widened. */
DIF_INLINE vdouble load_widened(const void *values, dif_type type, size_t at) {
    const char *from = (const char *)values + at * dif_type_size(type);
    if (type == DIF_FLOAT64) return *(const vdouble *)from;
#if VEC_BYTES == 64
    if (type == DIF_FLOAT32) return _mm512_cvtps_pd(_mm256_loadu_ps((const float *)from));
    __m128i bytes = _mm_loadl_epi64((const __m128i_u *)from);
    return _mm512_cvtepi64_pd(type == DIF_UINT8 ? _mm512_cvtepu8_epi64(bytes)
                                                : _mm512_cvtepi8_epi64(bytes));
#elif VEC_BYTES == 32
    if (type == DIF_FLOAT32) return _mm256_cvtps_pd(_mm_loadu_ps((const float *)from));
    int32_t four = 0;
    memcpy(&four, from, sizeof four);
    __m128i bytes = _mm_cvtsi32_si128(four);
    return _mm256_cvtepi32_pd(type == DIF_UINT8 ? _mm_cvtepu8_epi32(bytes)
                                                : _mm_cvtepi8_epi32(bytes));
#else
    return (vdouble){dif_value_at(from, type, 0), dif_value_at(from, type, 1)};
#endif
}

/* Runs `call`, in which `type` is a constant, for the type `actual`. */
#define FOR_TYPE(actual, type, call)                                                               \
    do {                                                                                           \
        if ((actual) == DIF_UINT8) {                                                               \
            const dif_type type = DIF_UINT8;                                                       \
            call;                                                                                  \
        } else if ((actual) == DIF_INT8) {                                                         \
            const dif_type type = DIF_INT8;                                                        \
            call;                                                                                  \
        } else if ((actual) == DIF_FLOAT32) {                                                      \
            const dif_type type = DIF_FLOAT32;                                                     \
            call;                                                                                  \
        } else {                                                                                   \
            const dif_type type = DIF_FLOAT64;                                                     \
            call;                                                                                  \
        }                                                                                          \
    } while (0)

#endif
