#include "ext/model/corpus_index.h"

static dif_status build_index(connection *conn, cached *entry, void *argument) {
    graph_model *model = argument;
    dif_filter *filter = NULL;
    DIF_TRY(model_filter(model, &filter));
    return dif_index_new(&conn->ctx, &entry->pool, filter, model->norm,
                         &((corpus *)entry->parent[0])->rows, (dif_index **)&entry->value);
}

static const cache_kind INDEX = {sizeof(cached), .build = build_index};

dif_status corpus_index(corpus *self, graph_model *model, cached **out) {
    dif_filter *filter = NULL;
    DIF_TRY(model_filter(model, &filter));
    cache_address address = {
        &INDEX, {&self->entry, model->filter}, &model->norm, sizeof model->norm};
    return cache_get(model->conn, &address, model, out);
}
