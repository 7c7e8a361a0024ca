/* dispatch.h: inner loops that are written once, compiled for every instruction set, and chosen at
 * run time.
 *
 * A file NAME_loops.c, beside its algorithm, fills in a struct dif_NAME_loops of functions. They
 * never fail, allocate or poll. The Makefile lists the variants of it that are compiled. */
#ifndef DIF_DISPATCH_H
#define DIF_DISPATCH_H

#include "core/base/vector.h"

typedef enum { DIF_PORTABLE, DIF_AVX2, DIF_AVX512, DIF_INSTRUCTION_SETS } dif_instruction_set;
extern const char *const dif_instruction_set_names[]; /* Ends with NULL. */

/* The best that this processor runs. It runs the earlier ones too. */
dif_instruction_set dif_best_instruction_set(void);

/* Some files are also compiled for several shapes of data; see lanes.h. */
enum { DIF_SINGLE, DIF_PANEL, DIF_FLOAT32_PANEL, DIF_BLOCK, DIF_SHAPES };
static inline int dif_shape(int width) {
    return width == 1 ? DIF_SINGLE : width == DIF_BLOCK_WIDTH ? DIF_BLOCK : DIF_PANEL;
}

/* Follows the struct, in its header. */
#define DIF_DECLARE_LOOPS(name)                                                                    \
    extern const struct dif_##name##_loops *const dif_##name##_variants[DIF_INSTRUCTION_SETS]      \
                                                                       [DIF_SHAPES]

/* The loops for the context's instruction set. */
#define DIF_SHAPED_LOOPS(ctx, name, shape) (dif_##name##_variants[(ctx)->instruction_set][shape])
#define DIF_LOOPS(ctx, name) DIF_SHAPED_LOOPS(ctx, name, DIF_PANEL)

#endif
