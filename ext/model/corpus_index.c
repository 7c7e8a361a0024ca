#include "ext/model/corpus_index.h"

static dif_status build_index(connection *conn, cached *entry, void *argument) {
    model *with = argument;
    dif_filter *filter = NULL;
    DIF_TRY(model_filter(with, &filter));
    return dif_index_new(&conn->ctx, &entry->pool, filter, with->norm,
                         &((corpus *)entry->parent[0])->rows, (dif_index **)&entry->value);
}

static const cache_kind INDEX = {sizeof(cached), .build = build_index};

dif_status corpus_index(corpus *self, model *with, cached **out) {
    dif_filter *filter = NULL;
    DIF_TRY(model_filter(with, &filter));
    cache_address address = {&INDEX, {&self->entry, with->filter}, &with->norm, sizeof with->norm};
    return cache_get(with->conn, &address, with, out);
}
