/* model.h: what a `graph` argument and an option list come to: a graph, options and a filter. */
#ifndef EXT_MODEL_H
#define EXT_MODEL_H

#include "ext/model/keyed_graph.h"
#include "ext/model/space.h"
#include "ext/tables/pin.h"

/* How one function treats options. Zeroed, or NULL, is the usual way. */
typedef struct {
    option_set allowed;       /* Instead of OPTS_COMMON. */
    option_set not_inherited; /* Taken from the call alone. */
    dif_kernel default_kernel;
    bool walks_backward; /* `walk` and `restart` default to laplacian=backward. */
    bool as_stored;      /* Of a signals table: leave out its graph and its options. */
} model_rules;

/* Holds no transaction: it stays the snapshot it was made from. */
typedef struct graph_model {
    dif_pool pool;
    connection *conn;
    const char *schema, *name;
    const char *graph_name; /* NULL for a signals table without a graph. */
    bool is_signals;
    keyed_graph *keyed;
    const dif_graph *graph;
    options options;
    dif_filter_spec spec;
    double norm, tolerance;
    cached *filter; /* NULL until model_filter. */
} graph_model;

/* `source` must be refreshed; `call_options` may be NULL. */
[[nodiscard]] dif_status model_new(table *source, sqlite3_value *call_options,
                                   const model_rules *rules, graph_model **out);
/* The same with options that have been read. The model borrows nothing from them. */
[[nodiscard]] dif_status model_with_options(table *source, const options *own,
                                            const model_rules *rules, graph_model **out);
void model_free(graph_model *self);

/* The cached filter for the model's options. It lasts as long as the model. */
[[nodiscard]] dif_status model_filter(graph_model *self, dif_filter **out);
/* Equal for two models exactly when they choose the same H, whatever the solver. */
uint64_t model_filter_fingerprint(const graph_model *self);

/* Fails if the model's graph is directed, saying that `what` needs an undirected one. */
[[nodiscard]] dif_status symmetry_require(const graph_model *model, const char *what);

/* A fresh space for binding signals; its arrays live in `pool`. */
node_space model_space(graph_model *self, dif_pool *pool);

/* The graph that a signals table links to; an error if it is missing. */
[[nodiscard]] dif_status model_pin_graph(table *signals, const char *name, pin **out);

#endif
