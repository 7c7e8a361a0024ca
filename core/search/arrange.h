/* arrange.h: orders the tree's places as the leaves of a k-d tree, and fits boxes around them. */
#ifndef DIF_ARRANGE_H
#define DIF_ARRANGE_H

#include "core/search/tree_layout.h"

/* Brings the `wanted` smallest keys to the front. */
void dif_select_smallest(dif_placed *entries, size_t count, size_t wanted);

/* Sorts the places so that blocks and groups are compact. */
[[nodiscard]] dif_status dif_tree_arrange(dif_ctx *ctx, dif_tree *tree, size_t places);
/* Recomputes the boxes that cover the places from `first` on. */
void dif_tree_fit_boxes(dif_tree *tree, size_t first);

#endif
