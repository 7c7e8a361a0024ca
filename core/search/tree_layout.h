/* tree_layout.h: the layout and loops of the tree of principal coordinates; tree.c explains it. */
#ifndef DIF_TREE_LAYOUT_H
#define DIF_TREE_LAYOUT_H

#include "core/simd/dispatch.h"

enum {
    DIF_FAN = 16,                    /* Rows in a block, blocks in a group, values in a stage. */
    DIF_GROUP = DIF_FAN * DIF_FAN,   /* Rows in a group. */
    DIF_GROUPS_AT_ONCE = 8,          /* At most, in one sift. */
    DIF_STAGES = 4,                  /* At most. */
    DIF_AXES = DIF_STAGES * DIF_FAN, /* Columns of the basis; the last of each stage is unused. */
};

/* Stages are stored as IEEE half-precision numbers, without subnormal ones. */
#define DIF_LARGEST_HALF 65504.0F
static inline uint16_t dif_to_half(float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    int32_t magnitude = (int32_t)(((bits & INT32_MAX) + 0x1000) >> 13) - (112 << 10);
    return (uint16_t)(magnitude < 1 << 10 ? 0 : (bits >> 16 & 0x8000) | magnitude);
}
static inline float dif_from_half(uint16_t half) {
    uint32_t bits = (uint32_t)(half & 0x8000) << 16 | (uint32_t)(half & 0x7fff) << 13;
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value * 0x1p112F;
}

/* One stage of one block: [value][row]. */
typedef uint16_t dif_tile[DIF_FAN][DIF_FAN];
/* The bounding boxes, in the first stage, of DIF_FAN blocks or groups. */
typedef struct {
    float low[DIF_FAN][DIF_FAN], high[DIF_FAN][DIF_FAN];
} dif_boxes;

/* How diffused vectors become coordinates. */
typedef struct {
    uint64_t dimension, stages;
    double scale; /* Brings coordinates well within the range of half precision. */
    double *mean;
    float (*axes)[DIF_AXES]; /* By dimension. Orthonormal columns, or zero ones. */
} dif_basis;

typedef struct {
    dif_basis basis;
    uint64_t arranged; /* Rows sit at places: in tree order up to here, then in row order. */
    size_t places;
    int32_t *row_at;
    dif_tile *tiles[DIF_STAGES]; /* By block. */
    dif_boxes *block_boxes;      /* By group. */
    dif_boxes *group_boxes;
} dif_tree;

/* A place in the tree, with a number to sort by. */
typedef struct {
    float key;
    int32_t place;
} dif_placed;

typedef struct dif_tree_loops {
    /* out[v][a] += Σ_i x[v * apart + i * step] * axes[i][a], for v < count and i < length. */
    void (*multiply)(const float *x, size_t apart, size_t step, size_t count, size_t length,
                     const float (*axes)[DIF_AXES], double (*out)[DIF_AXES]);
    /* Rows `first` to `first + length - 1` of the panel, centred, scaled and clamped, as floats;
     * adds their squares to each lane's sum. */
    void (*center)(const dif_basis *basis, dif_panel panel, size_t first, size_t length, float *out,
                   double *squares);
    /* Squared distances from the query's first stage to count · DIF_FAN boxes. */
    void (*reach_boxes)(const dif_boxes *boxes, size_t count, const float *query, float *out);
    /* Lists (squared bound, place) for the groups' places whose bound is at most `limit`. */
    size_t (*sift)(const dif_tree *tree, const dif_placed *groups, size_t count, const float *query,
                   float limit, dif_placed *out);
} dif_tree_loops;
DIF_DECLARE_LOOPS(tree);

#endif
