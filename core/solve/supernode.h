/* supernode.h: how a factor M = (I - N) diag(pivot) (I - N)ᵀ is stored, and the loops over it. */
#ifndef DIF_SUPERNODE_H
#define DIF_SUPERNODE_H

#include "core/simd/dispatch.h"

/* Wider supernodes are split, so that a solve can hold one's columns in registers. */
enum { DIF_SUPERNODE_WIDTH = 8 };

/* Consecutive columns of N that have the same rows below them. */
typedef struct {
    int32_t width, below;
    /* The nodes of its columns, then of the rows below, in elimination order. */
    const int32_t *nodes;
    /* (width + below) × width, row by row. The diagonal holds 1 / pivot, or 0 for the last node of
     * a singular component. */
    double *values;
} dif_supernode;

typedef struct dif_supernode_loops {
    void (*forward)(const dif_supernode *supernodes, size_t count,
                    double *x); /* x := (I - N)⁻¹ x */
    void (*backward)(const dif_supernode *supernodes, size_t count,
                     double *x); /* The rest of M⁻¹. */
} dif_supernode_loops;
DIF_DECLARE_LOOPS(supernode);

/* The matrix products of eliminate.c. Both work on the last `rows` rows of `count` supernodes that
 * follow each other, and on DIF_LANES columns of a front, stored as a panel. */
typedef struct dif_front_loops {
    /* panel[target[r]] += Σ_k N(r, k) · by[k], over the supernodes' columns k. */
    void (*update)(const dif_supernode *supernodes, int count, int32_t rows, const int32_t *target,
                   const double (*by)[DIF_LANES], double *panel);
    /* N(r, ·) := Σ_k panel[r][k] · by[k], for one or two supernodes. */
    void (*store)(const dif_supernode *supernodes, int count, int32_t rows,
                  const double (*by)[DIF_LANES], const double *panel);
} dif_front_loops;
DIF_DECLARE_LOOPS(front);

/* The first of a supernode's last `rows` rows. */
static inline double *dif_last_rows(const dif_supernode *supernode, int32_t rows) {
    return supernode->values +
           (size_t)(supernode->width + supernode->below - rows) * (size_t)supernode->width;
}

#endif
