#include "core/search/tree_layout.h"
#include "core/simd/vec.h"

enum { PARTS = DIF_FAN / FLOATS };
#define EACH_PART(p) UNROLLED_FOR(int p = 0; (p) < PARTS; (p)++)

/* Single-precision sums stay this short, which keeps their error within DIF_TREE_SLACK. */
enum { TERMS = 64, MOST_VECTORS = 4 };
enum { PANEL_COLUMNS = VEC_BYTES == 64 ? 4 : 2, MOST_COLUMNS = VEC_BYTES == 64 ? 4 : 8 };

DIF_INLINE void multiply_tile(const float *x, size_t apart, size_t step, int count, size_t length,
                              const float (*axes)[DIF_AXES], double (*out)[DIF_AXES]) {
    int columns = count > 1 ? PANEL_COLUMNS : MOST_COLUMNS;
    for (int first = 0; first < DIF_AXES; first += columns * FLOATS) {
        vfloat sum[MOST_VECTORS][MOST_COLUMNS] = {{{0}}};
        for (size_t i = 0; i < length; i++)
            UNROLLED_FOR(int v = 0; v < count; v++)
                UNROLLED_FOR(int c = 0; c < columns; c++)
                    sum[v][c] += x[v * apart + i * step] * ((const vfloat *)(axes[i] + first))[c];
        UNROLLED_FOR(int v = 0; v < count; v++) {
            float sums[MOST_COLUMNS * FLOATS];
            UNROLLED_FOR(int c = 0; c < columns; c++) ((vfloat *)sums)[c] = sum[v][c];
            for (int a = 0; a < columns * FLOATS; a++) out[v][first + a] += sums[a];
        }
    }
}

static void multiply(const float *x, size_t apart, size_t step, size_t count, size_t length,
                     const float (*axes)[DIF_AXES], double (*out)[DIF_AXES]) {
    for (size_t i = 0; i < length; i += TERMS) {
        size_t terms = DIF_MIN(length - i, TERMS);
        size_t v = 0;
        for (; v + MOST_VECTORS <= count; v += MOST_VECTORS)
            multiply_tile(x + v * apart + i * step, apart, step, MOST_VECTORS, terms, axes + i,
                          out + v);
        for (; v < count; v++)
            multiply_tile(x + v * apart + i * step, apart, step, 1, terms, axes + i, out + v);
    }
}

/* Clamping keeps squares finite, and never moves two vectors apart. */
DIF_INLINE vdouble clamped(vdouble x) {
    const vdouble lowest = (vdouble){0} - 1e12;
    return -max_doubles(-max_doubles(x, lowest), lowest);
}

static void center(const dif_basis *basis, dif_panel panel, size_t first, size_t length, float *out,
                   double *squares) {
    enum { LANE_PARTS = DIF_LANES / DOUBLES };
    const double *x = panel.values + first * (size_t)panel.width;
    const double *mean = basis->mean + first;
    vdouble sum[LANE_PARTS] = {{0}};
    if (panel.width == DIF_LANES) {
        for (size_t i = 0; i < length; i++) {
            UNROLLED_FOR(int p = 0; p < LANE_PARTS; p++) {
                vdouble value = ((const vdouble *)x)[i * LANE_PARTS + p];
                value = clamped((value - mean[i]) * basis->scale);
                sum[p] += value * value;
                ((vhalf *)out)[i * LANE_PARTS + p] = __builtin_convertvector(value, vhalf);
            }
        }
        UNROLLED_FOR(int p = 0; p < LANE_PARTS; p++) ((vdouble *)squares)[p] += sum[p];
        return;
    }
    for (size_t i = 0; i < length; i += DOUBLES) {
        vdouble value = {0};
        if (i + DOUBLES <= length) value = *(const vdouble *)(x + i) - *(const vdouble *)(mean + i);
        for (size_t l = 0; i + DOUBLES > length && i + l < length; l++)
            value[l] = x[i + l] - mean[i + l];
        value = clamped(value * basis->scale);
        sum[0] += value * value;
        *(vhalf *)(out + i) = __builtin_convertvector(value, vhalf);
    }
    *squares += sum_doubles(sum[0]);
}

static void reach_boxes(const dif_boxes *boxes, size_t count, const float *query, float *out) {
    for (size_t b = 0; b < count; b++) {
        EACH_PART(p) {
            vfloat sum[2] = {{0}};
            UNROLLED_FOR(int d = 0; d < DIF_FAN; d++) {
                vfloat below = ((const vfloat *)boxes[b].low[d])[p] - query[d];
                vfloat above = query[d] - ((const vfloat *)boxes[b].high[d])[p];
                vfloat gap = max_floats(max_floats(below, above), (vfloat){0});
                sum[d % 2] += gap * gap;
            }
            ((vfloat *)out)[b * PARTS + p] = sum[0] + sum[1];
        }
    }
}

DIF_INLINE unsigned within(const float *values, float limit) {
    unsigned bits = 0;
    EACH_PART(p) bits |= at_most(((const vfloat *)values)[p], limit) << p * FLOATS;
    return bits;
}

enum { TILES_AHEAD = 6 };

DIF_INLINE vfloat load_halves(const uint16_t *halves, int part) {
    halves += (size_t)part * FLOATS;
#if VEC_BYTES == 64
    return _mm512_cvtph_ps(_mm256_loadu_si256((const __m256i_u *)halves));
#elif VEC_BYTES == 32
    return _mm256_cvtph_ps(_mm_loadu_si128((const __m128i_u *)halves));
#else
    return (vfloat){dif_from_half(halves[0]), dif_from_half(halves[1]), dif_from_half(halves[2]),
                    dif_from_half(halves[3])};
#endif
}

/* Adds one stage to `along`, the part of the bounds that later stages keep. */
DIF_INLINE void bound_block(const dif_tile *tile, const float *query, const float *before,
                            float *along, float *bound) {
    EACH_PART(p) {
        vfloat sum[3] = {((const vfloat *)before)[p]};
        UNROLLED_FOR(int d = 0; d < DIF_FAN - 1; d++) {
            vfloat gap = load_halves((*tile)[d], p) - query[d];
            sum[d % 3] += gap * gap;
        }
        vfloat rest = load_halves((*tile)[DIF_FAN - 1], p) - query[DIF_FAN - 1];
        ((vfloat *)along)[p] = sum[0] + sum[1] + sum[2];
        ((vfloat *)bound)[p] = ((vfloat *)along)[p] + rest * rest;
    }
}

/* Each stage takes all blocks not yet ruled out, without branching on any, so that their loads
 * overlap. */
static size_t sift(const dif_tree *tree, const dif_placed *groups, size_t count, const float *query,
                   float limit, dif_placed *out) {
    enum { MOST_BLOCKS = DIF_GROUPS_AT_ONCE * DIF_FAN };
    static const float ZEROS[DIF_FAN];
    alignas(64) float along[MOST_BLOCKS][DIF_FAN];
    alignas(64) float bounds[MOST_BLOCKS][DIF_FAN];
    size_t blocks[MOST_BLOCKS];
    size_t alive = 0;
    for (size_t g = 0; g < count; g++)
        reach_boxes(&tree->block_boxes[groups[g].place], 1, query, bounds[g]);
    for (size_t g = 0; g < count; g++) {
        size_t first = (size_t)groups[g].place * DIF_FAN;
        size_t filled = DIF_MIN((tree->places + DIF_FAN - 1) / DIF_FAN - first, DIF_FAN);
        unsigned near = within(bounds[g], limit) & ((1U << filled) - 1);
        UNROLLED_FOR(size_t b = 0; b < DIF_FAN; b++) {
            blocks[alive] = first + b;
            alive += near >> b & 1;
        }
    }
    for (size_t stage = 0; stage < tree->basis.stages; stage++, query += DIF_FAN) {
        const dif_tile *tiles = tree->tiles[stage];
        size_t kept = 0;
        for (size_t b = 0; b < DIF_MIN(alive, TILES_AHEAD); b++)
            dif_prefetch(&tiles[blocks[b]], sizeof *tiles);
        for (size_t b = 0; b < alive; b++) {
            dif_prefetch(&tiles[blocks[DIF_MIN(b + TILES_AHEAD, alive - 1)]], sizeof *tiles);
            bound_block(&tiles[blocks[b]], query, stage > 0 ? along[b] : ZEROS, along[b],
                        bounds[b]);
        }
        for (size_t b = 0; b < alive; b++) {
            size_t to = kept;
            kept += within(bounds[b], limit) != 0;
            blocks[to] = blocks[b];
            EACH_PART(p) ((vfloat *)along[to])[p] = ((vfloat *)along[b])[p];
            EACH_PART(p) ((vfloat *)bounds[to])[p] = ((vfloat *)bounds[b])[p];
        }
        alive = kept;
    }
    size_t found = 0;
    for (size_t b = 0; b < alive; b++) {
        __builtin_prefetch(&tree->row_at[blocks[b] * DIF_FAN]);
        for (unsigned rows = within(bounds[b], limit); rows; rows &= rows - 1) {
            size_t place = blocks[b] * DIF_FAN + __builtin_ctz(rows);
            out[found] = (dif_placed){bounds[b][__builtin_ctz(rows)], (int32_t)place};
            found += place < tree->places;
        }
    }
    return found;
}

DIF_DEFINE_LOOPS(tree) = {multiply, center, reach_boxes, sift};
