/* columns.h: numbers the columns of a matrix X that has a row for each node, leaving out those that
 * no row lists.
 *
 * H never moves a value to another component. So each component can number its own columns from 0,
 * and the matrix need only be as wide as the component that lists the most. */
#ifndef DIF_COLUMNS_H
#define DIF_COLUMNS_H

#include "core/base/vector.h"
#include "core/graph/graph.h"

typedef struct {
    size_t count;           /* The most that any component has. */
    dif_vector *rows;       /* X, with columns for coordinates. */
    const int32_t *part_of; /* Each node's component; NULL if they all share one numbering. */
    struct dif_column_list {
        int32_t count;
        const int32_t *coordinates; /* NULL if they are 0, 1, 2, ... */
    } *lists;
} dif_columns;

/* Columns follow the order of the coordinates. `lists` and `rows` live in `scratch`, and the
 * coordinates in `pool`. */
[[nodiscard]] dif_status dif_columns_init(dif_ctx *ctx, dif_pool *pool, dif_pool *scratch,
                                          const dif_graph *graph, bool by_component,
                                          const dif_vector *rows, dif_coordinates coordinates,
                                          dif_columns *out);

static inline struct dif_column_list dif_columns_of(const dif_columns *columns, size_t node) {
    return columns->lists[columns->part_of ? columns->part_of[node] : 0];
}

#endif
