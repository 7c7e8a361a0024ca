/* corpus.h: a diff_signals table in memory, bound to one graph.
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
    bool has_unlabelled; /* Stays set when those rows go. */

    /* The log entries applied since `base`, so that a rollback costs only what it undid. */
    table_version base;
    struct applied_change {
        table_version version;
        int32_t id; /* -1 for none. */
    } *history;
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

table_version corpus_version(const corpus *self);
bool corpus_is_at(const corpus *self, table_version version);
bool corpus_ignores_unknown(const graph_model *model);

/* Makes room for this many rows and ids. */
[[nodiscard]] dif_status corpus_reserve(corpus *self, size_t rows, size_t ids);

/* The id's number in `ids`, which is added if it is new. */
[[nodiscard]] dif_status corpus_number_id(corpus *self, key id, int32_t *number);
/* Takes in a row, in place of any with its id. */
[[nodiscard]] dif_status corpus_take_row(corpus *self, key id_key, key label_key,
                                         dif_vector vector);
void corpus_retire(corpus *self, int32_t id); /* Its row dies. */
/* Whether the budget allows more signals in memory, and the way to keep an absent one there. */
bool corpus_has_room(const corpus *self);
[[nodiscard]] dif_status corpus_keep_signal(corpus *self, dif_vector vector, int32_t row);

static inline corpus *corpus_of(const dif_rows *rows) {
    return (corpus *)((char *)rows - offsetof(corpus, rows));
}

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

/* The live rows in key order of id. The list lives in `pool`. */
[[nodiscard]] dif_status corpus_list_rows(const corpus *self, dif_pool *pool, bool only_labelled,
                                          int32_t **rows, size_t *count);

/* These order rows by id. */
int corpus_compare_rows(const dif_rows *rows, int32_t a, int32_t b);
[[nodiscard]] dif_status corpus_sort(const corpus *self, int32_t *rows, size_t count);

#endif
