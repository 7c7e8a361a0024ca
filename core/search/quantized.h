/* quantized.h: the layout and loops of quantized rows; quantized.c explains it. */
#ifndef DIF_QUANTIZED_H
#define DIF_QUANTIZED_H

#include "core/simd/dispatch.h"

/* A row's code is a run of words, each of 8 bytes, 4 bfloat16s or 2 floats. A block interleaves the
 * words of this many rows, so that a vector register holds the same word of several rows. */
enum { DIF_CODE_BLOCK = 32 };
typedef uint64_t dif_word;

/* What the loop computes for each pair. The values are part of the stored format. */
typedef enum {
    DIF_BYTES_SQUARED,
    DIF_BYTES_SUM,
    DIF_BYTES_MAX,
    DIF_FLOATS_SUM,
    DIF_FLOATS_MAX,
    DIF_FLOATS_POWER,     /* Σ|d|^power, within 1e-3 · power, relatively. */
    DIF_BFLOAT16_SQUARED, /* The upper halves of floats, known as bfloat16. */
} dif_comparison;

typedef struct {
    uint64_t dimension, comparison;
    double step; /* A stored value c stands for offset + step · c. */
    double *offset;
    size_t words;
    double power;
    dif_word *codes;
    int32_t *bias; /* By row, for DIF_BYTES_SQUARED: Σ c (c - 256). */
    struct dif_code_error {
        float rounding, total; /* In steps; the total includes clamping. */
    } *errors;
    double worst_rounding;
} dif_quantized;

typedef struct {
    dif_word *words;   /* For DIF_BYTES_SQUARED, signed: c - 128. */
    dif_word *widened; /* Then also each word's even bytes and its odd ones, in 16 bits. */
    int32_t bias;      /* Σ c² */
} dif_quantized_query;

typedef struct dif_quantized_loops {
    /* Rounds x, in place, to steps; writes the code and the rounding errors. Leaves x - code in x.
     */
    void (*quantize)(const dif_quantized *quantized, double *x, void *code, double *rounding);
    /* Compares `count` queries with the rows of blocks `first` to `end` - 1. Query q's results
     * start at out[q * stride]. */
    void (*compare)(const dif_quantized *quantized, size_t first, size_t end,
                    const dif_quantized_query *queries, int count, float *out, size_t stride);
    /* The first position from `from` on whose value is at most `limit`, or `end`. */
    size_t (*next_within)(const float *values, size_t from, size_t end, float limit);
} dif_quantized_loops;
DIF_DECLARE_LOOPS(quantized);

static inline bool dif_codes_are_bytes(const dif_quantized *quantized) {
    return quantized->comparison < DIF_FLOATS_SUM;
}

#endif
