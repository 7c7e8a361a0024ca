/* archive.h: one routine both saves and loads a structure, so the two cannot disagree. */
#ifndef DIF_ARCHIVE_H
#define DIF_ARCHIVE_H

#include "core/base/context.h"

/* A sequence of byte strings, read back in the order and sizes they were written in. */
typedef struct dif_archive {
    bool loading;
    dif_status (*move)(dif_ctx *ctx, struct dif_archive *archive, void *data, size_t bytes);
} dif_archive;

#define dif_damaged_index(ctx) dif_fail(ctx, DIF_INVALID, "the stored index is damaged")

#endif
