/* search.h: exact nearest neighbours of one query or many. */
#ifndef DIF_SEARCH_H
#define DIF_SEARCH_H

#include "core/search/build.h"
#include "core/search/request.h"

/* Extends the index first, if need be. */
[[nodiscard]] dif_status dif_search_run(dif_ctx *ctx, dif_index *index, const dif_search *search);

#endif
