/* build.h: making a search index, extending it, and storing it. */
#ifndef DIF_BUILD_H
#define DIF_BUILD_H

#include "core/base/archive.h"
#include "core/search/index.h"

/* Borrows `filter` and `rows`, and covers no row yet. */
[[nodiscard]] dif_status dif_index_new(dif_ctx *ctx, dif_pool *pool, dif_filter *filter,
                                       double norm, dif_rows *rows, dif_index **out);

/* Covers the rows appended since the last call, at about one solve each. */
[[nodiscard]] dif_status dif_index_extend(dif_ctx *ctx, dif_index *index);

/* Saves an index that covers all its rows, or loads one into a new index over the same rows.
 * DIF_INVALID if what was loaded makes no sense; the index must then be freed. */
[[nodiscard]] dif_status dif_index_serialize(dif_ctx *ctx, dif_index *index, dif_archive *archive);

/* "tree", "quantized" or "scan". */
const char *dif_index_kind(const dif_index *index);

/* Whether each search reads every row, and the rows are sparse. */
bool dif_index_scans_sparse_rows(const dif_index *index);

#endif
