#include "core/simd/lanes.h"
#include "core/solve/factor.h"

/* A strip's own columns stay in registers while its rows stream past. Where a whole panel row for
 * each would not fit, the lanes are taken in several passes. */
DIF_INLINE int parts_held(int width) {
    enum { REGISTERS = VEC_BYTES == 64 ? 32 : 12 };
    return PARTS == 1 || PARTS * width <= REGISTERS ? PARTS : 2 * width <= REGISTERS ? 2 : 1;
}

enum { AHEAD = 384 }; /* Values to prefetch by: a large factor streams from main memory. */
#define EACH_PASS(pass)                                                                            \
    for (int pass = 0, at_once = parts_held(width); (pass) < PARTS; (pass) += at_once)
#define EACH_HELD(h) UNROLLED_FOR(int h = 0; (h) < at_once; (h)++)
#define EACH_COLUMN(c) UNROLLED_FOR(int c = 0; (c) < width; (c)++)

/* Runs `call`, in which `width` is a constant, for the width `actual`. */
#define WIDTH_CASE(n, call)                                                                        \
    case n: {                                                                                      \
        const int width = n;                                                                       \
        call;                                                                                      \
    } break;
#define FOR_WIDTH(actual, call)                                                                    \
    switch (actual) {                                                                              \
        WIDTH_CASE(1, call)                                                                        \
        WIDTH_CASE(2, call)                                                                        \
        WIDTH_CASE(3, call)                                                                        \
        WIDTH_CASE(4, call)                                                                        \
        WIDTH_CASE(5, call)                                                                        \
        WIDTH_CASE(6, call)                                                                        \
        WIDTH_CASE(7, call)                                                                        \
        WIDTH_CASE(8, call)                                                                        \
    default: break;                                                                                \
    }

DIF_INLINE void spread_held(const double *values, int width, part held[][PARTS], const int32_t *row,
                            int32_t count, lanes *x, int pass) {
    int at_once = parts_held(width);
    for (int32_t r = 0; r < count; r++, values += width) {
        part *target = x[row[r]].parts + pass;
        if (width > 4) __builtin_prefetch(values + AHEAD);
        part sum[PARTS];
        EACH_HELD(h) sum[h] = target[h];
        EACH_COLUMN(c)
            EACH_HELD(h) sum[h] += values[c] * held[c][h];
        EACH_HELD(h) target[h] = sum[h];
    }
}

DIF_INLINE void forward_strip(dif_strip strip, int width, lanes *x) {
    EACH_PASS(pass) {
        part held[DIF_STRIP_WIDTH][PARTS];
        EACH_COLUMN(c)
            EACH_HELD(h) {
                held[c][h] = x[strip.nodes[c]].parts[pass + h];
                UNROLLED_FOR(int k = 0; k < c; k++)
                    held[c][h] += strip.values[c * width + k] * held[k][h];
                x[strip.nodes[c]].parts[pass + h] = held[c][h];
            }
        spread_held(strip.values + (size_t)width * width, width, held, strip.nodes + width,
                    strip.below, x, pass);
    }
}

DIF_INLINE void backward_strip(dif_strip strip, int width, lanes *x) {
    EACH_PASS(pass) {
        part held[DIF_STRIP_WIDTH][PARTS];
        EACH_COLUMN(c)
            EACH_HELD(h) {
                held[c][h] = strip.values[c * width + c] * x[strip.nodes[c]].parts[pass + h];
            }
        /* Last rows first: the nearest ones were finished only just now. */
        for (int32_t r = width + strip.below - 1; r >= width; r--) {
            const double *values = strip.values + (size_t)r * width;
            const part *source = x[strip.nodes[r]].parts + pass;
            if (width > 4) __builtin_prefetch(values - AHEAD);
            EACH_COLUMN(c)
                EACH_HELD(h) held[c][h] += values[c] * source[h];
        }
        UNROLLED_FOR(int c = width - 1; c >= 0; c--)
            EACH_HELD(h) {
                x[strip.nodes[c]].parts[pass + h] = held[c][h];
                UNROLLED_FOR(int k = 0; k < c; k++)
                    held[k][h] += strip.values[c * width + k] * held[c][h];
            }
    }
}

static void forward(const dif_strip *strips, size_t count, double *x) {
    for (size_t s = 0; s < count; s++)
        FOR_WIDTH(strips[s].width, forward_strip(strips[s], width, (lanes *)x))
}

static void backward(const dif_strip *strips, size_t count, double *x) {
    for (size_t s = count; s-- > 0;)
        FOR_WIDTH(strips[s].width, backward_strip(strips[s], width, (lanes *)x))
}

DIF_INLINE void spread_from(const double *values, int width, const lanes *source,
                            const int32_t *row, int32_t count, lanes *x) {
    EACH_PASS(pass) {
        part held[DIF_STRIP_WIDTH][PARTS];
        EACH_COLUMN(c)
            EACH_HELD(h) held[c][h] = source[c].parts[pass + h];
        spread_held(values, width, held, row, count, x, pass);
    }
}

static void spread(const double *values, int columns, const double *source, const int32_t *row,
                   int32_t count, double *x) {
    FOR_WIDTH(columns, spread_from(values, width, (const lanes *)source, row, count, (lanes *)x))
}

const dif_strip_kernels DIF_FOR_SHAPE(dif_strips) = {forward, backward, spread};
