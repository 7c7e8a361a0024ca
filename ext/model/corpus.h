/* corpus.h: a diff_signals table in memory, bound to one network.
 *
 * Rows are only appended: a changed row dies and comes back as a new one. So an index need only
 * cover the new rows, and a cursor keeps its snapshot by copying `alive`. A row's signal may be
 * absent, after a start from the stored index or when memory is short, and is then read from the
 * table. */
#ifndef EXT_CORPUS_H
#define EXT_CORPUS_H

#include "core/search/rows.h"
#include "ext/model/model.h"

typedef struct {
    cached entry;
    dif_rows rows;
    node_space space; /* `met` holds the rows' nodes that are not in the graph. */
    keyset ids, labels;
    int32_t *id_of_row;
    int32_t *label_of_row; /* -1 for none. */
    int32_t *row_of_id;    /* The live row, or -1. */
    uint64_t *alive;
    size_t living;
    bool has_unlabelled; /* Or has had. */

    /* The log entries applied since `base`, so that a rollback costs only what it undid. */
    table_version base;
    struct applied_change {
        table_version version;
        int32_t id; /* -1 for none. */
    } * history;
    size_t history_count;
    size_t undone; /* How many of the last ones are known to be rolled back. */

    table *source; /* Where absent rows come from; set it, under a pin, before each use. */
    int readers;   /* Cursors that hold a snapshot. */
    uint64_t rollbacks_seen;
    size_t fetches, searches;
    dif_arena arena;
    size_t resident_bytes, expected_rows;
    dif_pool *fetched; /* Holds the last signal that was fetched. */
} corpus;

/* Fills an empty corpus from the stored index. If not `*usable`, the corpus is dropped. */
typedef dif_status corpus_loader(corpus *empty, graph_model *model, bool *usable);

/* The table's rows as of now; `source` must be refreshed. A connection that has not got them tries
 * `load` first, unless it is NULL. The caller releases `*out`. */
DIF_NODISCARD dif_status corpus_get(table *source, graph_model *model, corpus_loader *load,
                                    corpus **out);
/* An empty one that corpus_get never finds. The caller drops and releases `*out`. */
DIF_NODISCARD dif_status corpus_new_private(table *source, graph_model *model, corpus **out);
/* Undoes what the log no longer has, then applies what is new; unless starting over is cheaper. */
DIF_NODISCARD dif_status corpus_catch_up(corpus *self, bool *is_current);
table_version corpus_version(const corpus *self);
bool corpus_is_at(const corpus *self, table_version version);
bool corpus_ignores_unknown(const graph_model *model);

/* Reads all absent signals, as far as the budget allows. */
DIF_NODISCARD dif_status corpus_make_resident(corpus *self);
/* Call before the row with this id changes, so that open cursors still see it as it was. */
DIF_NODISCARD dif_status corpus_keep_for_readers(table *source, key id);

/* Makes room for this many rows and ids. */
DIF_NODISCARD dif_status corpus_reserve(corpus *self, size_t rows, size_t ids);

static inline key corpus_id(const corpus *self, int32_t row) {
    return keyset_at(&self->ids, (size_t)self->id_of_row[row]);
}

__attribute__((always_inline)) static inline void corpus_prefetch_id(const corpus *self,
                                                                     int32_t row) {
    __builtin_prefetch(&self->ids.values[self->id_of_row[row]]);
    __builtin_prefetch(&self->ids.kinds[self->id_of_row[row]]);
}

static inline key corpus_label(const corpus *self, int32_t label) {
    return label < 0 ? (key){.kind = KEY_NONE} : keyset_at(&self->labels, (size_t)label);
}

/* The live row with this id, or -1. */
static inline int32_t corpus_row(const corpus *self, key id) {
    int32_t number = keyset_find(&self->ids, id);
    return number < 0 ? -1 : self->row_of_id[number];
}

/* Sorts rows by id. */
DIF_NODISCARD dif_status corpus_sort(const corpus *self, int32_t *rows, size_t count);

#endif
