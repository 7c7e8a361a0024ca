#include "ext/model/corpus_index.h"

static dif_status build_index(connection *conn, cached *entry, void *argument) {
    model *with = argument;
    dif_filter *filter = NULL;
    DIF_TRY(model_filter(with, &filter));
    return dif_index_new(&conn->ctx, filter, with->norm, &((corpus *)entry->parent[0])->rows,
                         &((cached_index *)entry)->index);
}

static void clear_index(cached *entry) {
    dif_index_free(((cached_index *)entry)->index);
}

static size_t index_bytes(const cached *entry) {
    const dif_index *index = ((const cached_index *)entry)->index;
    return index ? index->pool.bytes + index->screen_pool.bytes : 0;
}

static const cache_kind INDEX = {sizeof(cached_index), build_index, clear_index, index_bytes,
                                 false};

dif_status corpus_index(corpus *self, model *with, cached_index **out) {
    dif_filter *filter = NULL;
    DIF_TRY(model_filter(with, &filter));
    cache_address address = {&INDEX, {&self->entry, with->filter}, &with->norm, sizeof with->norm};
    return cache_get(with->conn, &address, with, out);
}
