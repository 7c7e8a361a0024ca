#include "core/simd/lanes.h"
#include "core/solve/supernode.h"

/* A supernode's own columns stay in registers while its rows stream past. Where they do not all
 * fit, sums are formed for a tile of rows or of columns at a time, so that a load serves several.
 */
enum { TILE = VEC_BYTES == 64 ? DIF_SUPERNODE_WIDTH : 8 / PARTS, CACHED_ROWS = 48 };
/* A large factor streams from main memory, and pushes the panel out of the nearer caches. */
enum { VALUES_AHEAD = 384, ROWS_AHEAD = 18 };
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

DIF_INLINE void spread_tile(const double *values, int width, part held[][PARTS], const int32_t *row,
                            int count, lanes *x) {
    part sum[TILE][PARTS];
    UNROLLED_FOR(int r = 0; r < count; r++) {
        if (width > 4) __builtin_prefetch(values + (size_t)r * width + VALUES_AHEAD);
        EACH_PART(p) sum[r][p] = x[row[r]].parts[p];
    }
    EACH_COLUMN(c)
        EACH_PART(p) {
            part source = count > 1 ? in_register(held[c][p]) : held[c][p];
            UNROLLED_FOR(int r = 0; r < count; r++) sum[r][p] += values[r * width + c] * source;
        }
    UNROLLED_FOR(int r = 0; r < count; r++)
        EACH_PART(p) x[row[r]].parts[p] = sum[r][p];
}

DIF_INLINE void spread_held(const double *values, int width, part held[][PARTS], const int32_t *row,
                            int32_t count, lanes *x) {
    int32_t r = 0;
    for (; width > TILE && r + ROWS_AHEAD + TILE <= count; r += TILE) {
        UNROLLED_FOR(int t = 0; t < TILE; t++) dif_prefetch(&x[row[r + ROWS_AHEAD + t]], sizeof *x);
        spread_tile(values + (size_t)r * width, width, held, row + r, TILE, x);
    }
    for (; r < count; r++) spread_tile(values + (size_t)r * width, width, held, row + r, 1, x);
}

DIF_INLINE void forward_supernode(dif_supernode supernode, int width, lanes *x) {
    part held[DIF_SUPERNODE_WIDTH][PARTS];
    EACH_PART(p)
        EACH_COLUMN(c) {
            held[c][p] = x[supernode.nodes[c]].parts[p];
            UNROLLED_FOR(int k = 0; k < c; k++)
                held[c][p] += supernode.values[c * width + k] * held[k][p];
            x[supernode.nodes[c]].parts[p] = held[c][p];
        }
    spread_held(supernode.values + (size_t)width * width, width, held, supernode.nodes + width,
                supernode.below, x);
}

/* Last rows first: the nearest ones were finished only just now. */
DIF_INLINE void collect_tile(dif_supernode supernode, int width, int column, int32_t first,
                             int32_t end, part held[][PARTS], const lanes *x) {
    int columns = DIF_MIN(width - column, TILE);
    part sum[TILE][PARTS];
    UNROLLED_FOR(int c = 0; c < columns; c++)
        EACH_PART(p) sum[c][p] = held[column + c][p];
    for (int32_t r = end - 1; r >= first; r--) {
        const double *values = supernode.values + (size_t)r * width + column;
        if (width > 4 && column == 0) __builtin_prefetch(values - VALUES_AHEAD);
        if (column == TILE && r >= CACHED_ROWS)
            dif_prefetch(&x[supernode.nodes[r - CACHED_ROWS]], sizeof *x);
        EACH_PART(p) {
            part source = in_register(x[supernode.nodes[r]].parts[p]);
            UNROLLED_FOR(int c = 0; c < columns; c++) sum[c][p] += values[c] * source;
        }
    }
    UNROLLED_FOR(int c = 0; c < columns; c++)
        EACH_PART(p) held[column + c][p] = sum[c][p];
}

DIF_INLINE void backward_supernode(dif_supernode supernode, int width, lanes *x) {
    part held[DIF_SUPERNODE_WIDTH][PARTS];
    EACH_COLUMN(c)
        EACH_PART(p) held[c][p] = supernode.values[c * width + c] * x[supernode.nodes[c]].parts[p];
    for (int32_t end = width + supernode.below, first = 0; end > width; end = first) {
        first = width > TILE ? DIF_MAX(end - CACHED_ROWS, width) : width;
        UNROLLED_FOR(int column = 0; column < width; column += TILE)
            collect_tile(supernode, width, column, first, end, held, x);
    }
    EACH_PART(p)
        UNROLLED_FOR(int c = width - 1; c >= 0; c--) {
            x[supernode.nodes[c]].parts[p] = held[c][p];
            UNROLLED_FOR(int k = 0; k < c; k++)
                held[k][p] += supernode.values[c * width + k] * held[c][p];
        }
}

static void forward(const dif_supernode *supernodes, size_t count, double *x) {
    for (size_t s = 0; s < count; s++)
        FOR_WIDTH(supernodes[s].width, forward_supernode(supernodes[s], width, (lanes *)x))
}

static void backward(const dif_supernode *supernodes, size_t count, double *x) {
    for (size_t s = count; s-- > 0;)
        FOR_WIDTH(supernodes[s].width, backward_supernode(supernodes[s], width, (lanes *)x))
}

DIF_DEFINE_LOOPS(supernode) = {forward, backward};
