/* vector.h: a signal as numbers: one stored vector, or a panel of several being worked on. */
#ifndef DIF_VECTOR_H
#define DIF_VECTOR_H

#include "core/base/pool.h"

#include <string.h>

/* In order of size. The values are part of the stored format. */
typedef enum { DIF_UINT8, DIF_INT8, DIF_FLOAT32, DIF_FLOAT64 } dif_type;

/* Borrows its arrays. Coordinates that it does not list are 0. */
typedef struct {
    const void *values;   /* Need not be aligned. */
    const int32_t *index; /* Distinct coordinates in any order; NULL means 0 to count - 1. */
    int32_t count;
    dif_type type;
} dif_vector;

/* The coordinates 0 to count - 1, and the order in which the host wants them. */
typedef struct {
    size_t count;
    /* The coordinate at each place, and the place of each coordinate; NULL if they are equal. */
    const int32_t *order, *place;
} dif_coordinates;

static inline size_t dif_place_of(dif_coordinates coordinates, size_t coordinate) {
    return coordinates.place ? (size_t)coordinates.place[coordinate] : coordinate;
}

static inline size_t dif_type_size(dif_type type) {
    return type == DIF_FLOAT64 ? 8 : type == DIF_FLOAT32 ? 4 : 1;
}

static inline double dif_value_at(const void *values, dif_type type, size_t at) {
    float single = 0;
    double wide = 0;
    switch (type) {
    case DIF_UINT8: return ((const uint8_t *)values)[at];
    case DIF_INT8: return ((const int8_t *)values)[at];
    case DIF_FLOAT32: memcpy(&single, (const char *)values + 4 * at, 4); return single;
    default: memcpy(&wide, (const char *)values + 8 * at, 8); return wide;
    }
}

/* One vector (width 1) or DIF_LANES of them, interleaved: entry i of vector l is at
 * values[i * width + l]. Unused lanes hold 0. */
enum { DIF_LANES = 16, DIF_BLOCK_WIDTH = 4 /* The width of a block in block Lanczos. */ };
typedef struct {
    double *values;
    size_t rows;
    int width;
} dif_panel;

/* The width to use while `count` vectors are left: a full panel costs a few single vectors. */
static inline int dif_panel_width(size_t count) {
    return count < 4 ? 1 : DIF_LANES;
}

static inline void dif_panel_clear(dif_panel panel) {
    memset(panel.values, 0, panel.rows * (size_t)panel.width * sizeof(double));
}

/* Copies one lane to a plain array. */
static inline void dif_panel_get(dif_panel panel, int lane, double *out) {
    for (size_t i = 0; i < panel.rows; i++) out[i] = panel.values[i * (size_t)panel.width + lane];
}

/* A norm is given by its p >= 1 or INFINITY. This value stands for the cosine distance. */
static constexpr double DIF_COSINE = 0.0;

size_t dif_vector_bytes(const dif_vector *v);
/* `out` has room for dif_vector_bytes, and is aligned for an int32_t. */
dif_vector dif_vector_copy(const dif_vector *v, void *out);
/* Whether both list the same coordinates and values in the same way. */
bool dif_vectors_identical(const dif_vector *a, const dif_vector *b);

#endif
