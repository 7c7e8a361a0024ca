/* features.h: the nodes that a table's signals have, beside those of its graph. */
#ifndef EXT_FEATURES_H
#define EXT_FEATURES_H

#include "ext/model/corpus.h"

typedef struct {
    cached entry;
    size_t count;      /* The graph's nodes, and the others at which some live row is not 0. */
    size_t dimension;  /* Of the rows, when it was made. */
    int32_t *position; /* Of each coordinate among those, in key order; or -1. */
} feature_list;

/* For the rows as they are now. The caller releases `*out`. */
[[nodiscard]] dif_status features_get(corpus *rows, feature_list **out);

#endif
