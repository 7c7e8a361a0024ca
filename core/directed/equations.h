/* equations.h: the linear system of a directed graph, in the order in which it is solved:
 *
 *     M = diag(mass) + α (diag(lost + A·1) - A).
 *
 * With the strong components in topological order, M and Mᵀ are block triangular. So each block is
 * solved once, after the blocks that it depends on, and a node that is on no cycle needs only one
 * substitution. Each row is divided by its diagonal, and reads
 *
 *     x_i = b_i / diagonal_i + gain_i Σ_j a_ij x_j. */
#ifndef DIF_EQUATIONS_H
#define DIF_EQUATIONS_H

#include "core/base/long_sum.h"
#include "core/graph/strong.h"
#include "core/simd/dispatch.h"

/* Borrows everything. Self-loops play no part. */
typedef struct {
    const dif_graph *graph;
    const double *mass; /* From 1 to 1e12. */
    const double *lost; /* The weight of edges that lead out of the graph. */
    double alpha;       /* Positive. */
} dif_directed_system;

/* Blocks up to this size are always factored, so only larger ones are laid out for iteration. */
enum { DIF_SMALL_BLOCK = 64 };

/* A strong component with two or more nodes. */
typedef struct {
    int32_t component;
    size_t first, rows;
} dif_block;

/* Some of the a_ij, as compressed rows. */
typedef struct {
    int64_t *start;
    uint32_t *column;
    double *weight; /* NULL when every weight is 1. */
    /* If set, each row is one or more whole groups, and this is 1 for the last group of each. */
    uint8_t *ends_row;
} dif_couplings;
enum { DIF_GROUP_ENTRIES = 4 };

typedef struct {
    dif_pool pool;
    const dif_directed_system *system;
    bool is_transposed;
    int32_t *node_at, *row_of_node;
    size_t block_count, large_blocks;
    dif_block *blocks;
    /* By row, with DIF_LANES rows of padding: */
    double *inverse_diagonal, *gain;
    /* If the rows as divided have the residual r, then no error exceeds max |norm_weight·r|. For
     * Mᵀ, Σ |mass·error| does not exceed Σ |norm_weight·r|. */
    double *norm_weight;
    double *shadow;        /* A pseudo-random vector, for BiCGSTAB. */
    dif_long_sum *outflow; /* lost + A·1 */
    dif_couplings outer;   /* From earlier blocks. */
    /* Within large blocks, for Gauss-Seidel sweeps. A block's column j stands for the new value of
     * its row j, and column j + dif_padded_block_rows for the old one. Groups are filled up with
     * a row of padding. */
    dif_couplings inner;
} dif_equations;

/* A sweep takes a block in chunks of rows, and the chunks in waves. The chunks of one wave use only
 * the old values of each other's rows, so threads can share them without changing the result. */
enum { DIF_CHUNK_ROWS = 1024, DIF_LEAST_WAVES = 16 };
static inline size_t dif_chunks_per_wave(dif_block block) {
    return DIF_MAX(block.rows / DIF_CHUNK_ROWS / DIF_LEAST_WAVES, 1);
}

static inline size_t dif_padded_block_rows(dif_block block) {
    return (block.rows / DIF_LANES + 1) * DIF_LANES;
}

/* Borrows `system`. */
[[nodiscard]] dif_status dif_equations_new(dif_ctx *ctx, dif_pool *pool,
                                           const dif_directed_system *system,
                                           const dif_strong_components *strong, bool is_transposed,
                                           dif_equations **out);

typedef struct dif_coupling_loops {
    /* For `count` rows i from `first` on: out[i - first] = base[i - first] + gain_i Σ_j a_ij x_j. A
     * row sees what earlier rows wrote to x through `out`. `base` may be NULL or, without groups,
     * `out`. */
    void (*pull)(const dif_couplings *couplings, const double *gain, size_t first, size_t count,
                 const double *x, const double *base, double *out);
} dif_coupling_loops;
DIF_DECLARE_LOOPS(coupling);

#endif
