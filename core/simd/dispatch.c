#include "core/simd/dispatch.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

/* The Makefile defines DIF_COMPILED_LOOPS as a LOOPS(name, VARIANT(name, shape, set) ...) for each
 * file. These turn its words into positions. */
enum { SET_portable = DIF_PORTABLE, SET_avx2 = DIF_AVX2, SET_avx512 = DIF_AVX512 };
enum {
    SHAPE_scalar = DIF_SINGLE,
    SHAPE_single = DIF_SINGLE,
    SHAPE_panel = DIF_PANEL,
    SHAPE_float32 = DIF_FLOAT32_PANEL,
    SHAPE_block = DIF_BLOCK,
};

#define LOOPS(name, ...) __VA_ARGS__
#define VARIANT(name, shape, set)                                                                  \
    extern const struct dif_##name##_loops dif_##name##_##shape##_##set;
DIF_COMPILED_LOOPS
#undef LOOPS
#undef VARIANT

#define LOOPS(name, ...)                                                                           \
    const struct dif_##name##_loops *const dif_##name##_variants[DIF_INSTRUCTION_SETS]             \
                                                                [DIF_SHAPES] = {__VA_ARGS__};
#define VARIANT(name, shape, set) [SET_##set][SHAPE_##shape] = &dif_##name##_##shape##_##set,
DIF_COMPILED_LOOPS

const char *const dif_instruction_set_names[] = {"portable", "avx2", "avx512", NULL};

dif_instruction_set dif_best_instruction_set(void) {
#ifdef __x86_64__
    unsigned unused = 0;
    unsigned features = 0;
    /* Not every compiler's __builtin_cpu_supports knows F16C. */
    bool has_f16c = __get_cpuid(1, &unused, &unused, &features, &unused) && (features & bit_F16C);
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !has_f16c)
        return DIF_PORTABLE;
    bool has_avx512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vnni");
    return has_avx512 ? DIF_AVX512 : DIF_AVX2;
#else
    return DIF_PORTABLE;
#endif
}
