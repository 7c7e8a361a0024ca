#include "core/simd/kernels.h"

#include <strings.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#define DEFINE_KERNELS(isa)                                                                        \
    extern const dif_vector_kernels dif_vector_##isa;                                              \
    extern const struct dif_tree_kernels dif_tree_##isa;                                           \
    extern const struct dif_copy_kernels dif_copies_##isa;                                         \
    extern const struct dif_tile_kernels dif_tiles_##isa;                                          \
    extern const struct dif_front_kernels dif_front_##isa;                                         \
    extern const struct dif_block_kernels dif_blocks_##isa;                                        \
    extern const dif_panel_kernels dif_panel_single_##isa, dif_panel_panel_##isa,                  \
        dif_panel_block_##isa;                                                                     \
    extern const struct dif_strip_kernels dif_strips_scalar_##isa, dif_strips_panel_##isa,         \
        dif_strips_block_##isa;                                                                    \
    extern const struct dif_gradient_kernels dif_gradients_single_##isa,                           \
        dif_gradients_panel_##isa, dif_gradients_narrow_##isa;                                     \
    extern const struct dif_product_kernels dif_products_single_##isa, dif_products_panel_##isa;   \
    static const dif_kernels isa = {                                                               \
        .name = #isa,                                                                              \
        .vector = &dif_vector_##isa,                                                               \
        .tree = &dif_tree_##isa,                                                                   \
        .copies = &dif_copies_##isa,                                                               \
        .tiles = &dif_tiles_##isa,                                                                 \
        .front = &dif_front_##isa,                                                                 \
        .blocks = &dif_blocks_##isa,                                                               \
        .panel = {&dif_panel_single_##isa,                                                         \
                  &dif_panel_panel_##isa, [DIF_BLOCK] = &dif_panel_block_##isa},                   \
        .strips = {&dif_strips_scalar_##isa,                                                       \
                   &dif_strips_panel_##isa, [DIF_BLOCK] = &dif_strips_block_##isa},                \
        .gradients = {&dif_gradients_single_##isa, &dif_gradients_panel_##isa,                     \
                      &dif_gradients_narrow_##isa},                                                \
        .products = {&dif_products_single_##isa, &dif_products_panel_##isa},                       \
    }

DEFINE_KERNELS(portable);
#ifdef __x86_64__
DEFINE_KERNELS(avx2);
DEFINE_KERNELS(avx512);

/* Not every compiler's __builtin_cpu_supports knows this one. */
static bool has_f16c(void) {
    unsigned unused = 0;
    unsigned features = 0;
    return __get_cpuid(1, &unused, &unused, &features, &unused) && (features & bit_F16C);
}
#endif

static bool wanted(const dif_kernels *kernels, const char *name) {
    return !name || strcasecmp(name, kernels->name) == 0;
}

const dif_kernels *dif_kernels_named(const char *name) {
#ifdef __x86_64__
    bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && has_f16c();
    if (wanted(&avx512, name) && has_avx2 && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512vnni"))
        return &avx512;
    if (wanted(&avx2, name) && has_avx2) return &avx2;
#endif
    return wanted(&portable, name) ? &portable : NULL;
}
