/* function.h: how an SQL function is described, and what it is handed.
 *
 * A function is one `function` value, listed in entry.c. The drivers (scalar.c, table_valued.c)
 * deal with NULLs, query plans and errors, and free whatever the call_ helpers gave out. */
#ifndef EXT_FUNCTION_H
#define EXT_FUNCTION_H

#include "ext/kinds/kinds.h"
#include "ext/model/corpus_sync.h"

enum { MOST_ARGUMENTS = 5, MOST_COLUMNS = 8, MOST_HELD = 8 };
#define COLUMN_BIT(column) (1U << (column))

/* What the WHERE clause allows of a search. SQLite tests the rows again, so extra ones do no harm.
 */
typedef struct {
    const keyset *ids; /* NULL for all. */
    double distance;
    size_t rank;
    bool only_unlabelled;
} row_limits;

typedef struct call {
    const struct function *function;
    connection *conn;
    dif_ctx *ctx;
    dif_pool pool; /* Lasts as long as the call; for an aggregate, the group. */
    sqlite3_value *arg[MOST_ARGUMENTS]; /* NULL where left out. */
    sqlite3_context *result;
    key peeked;          /* The last number or key returned. The only output if `result` is NULL. */
    void *state;         /* `state_bytes`, zeroed. */
    const char *subject; /* Starts error messages: the table's name, once there is one. */

    /* For scalar functions; see recall.h. */
    bool is_repeatable; /* The same call gives the same bits, so need not be remembered. */

    /* For table-valued functions. */
    row_limits limits;
    size_t rows;         /* How many have been computed. */
    size_t first_record; /* The earliest row whose record is still kept. */
    char *records;
    /* Of what the kept records point to, if that is freed with them. */
    size_t bytes_beside_records;
    size_t record_bytes;   /* The function's, unless `run` sets another. */
    bool has_text_numbers; /* Some keys are text such as '7', which SQL sorts out of key order. */
    /* If not 0: all the rows cost about as much as this many calls for one id each. */
    size_t look_ups_worth_all;

    struct {
        void (*release)(connection *conn, void *held);
        void *held;
    } cleanup[MOST_HELD];
    int cleanups;
    struct remembered_model *remembered; /* Kept for the statement's next row; see call_model. */
} call;

typedef enum {
    READS_TABLES, /* The default. */
    PURE,
    CHANGES_STATE, /* Usable only in top-level SQL. */
} function_effect;

typedef struct function {
    const char *name;
    /* In brackets if optional. A NULL for an optional one leaves it out. A NULL for a required one
     * gives NULL, or no rows, if its name ends in '?', and is otherwise an error. Aggregates see
     * their NULLs as values. */
    const char *arguments[MOST_ARGUMENTS];
    function_effect effect;
    const char *null_remedy; /* Optional: ends the error for a NULL argument. */
    /* Unless this is set, the call_ helpers refuse a directed graph. Set it if the function uses
     * the graph only through its filter, and needs H neither to be symmetric nor to keep sums. */
    bool takes_directed;
    /* Whether the statement remembers results, for repeated calls; see recall.h. */
    enum { NOT_RECALLED, RECALLED, RECALLED_SYMMETRIC } recall;
    int writes_from; /* If not 0: with this many arguments it CHANGES_STATE. */
    size_t state_bytes;
    /* A scalar function sets the result; an aggregate takes in a row; a table-valued one sets
     * `rows`. */
    dif_status (*run)(call *self);

    /* Makes it an aggregate. Sets the result. */
    dif_status (*finish)(call *self);

    /* Makes it table-valued: the column definitions, with no type on keys and labels. */
    const char *columns;
    key_columns key_columns;
    dif_status (*column)(call *self, size_t row, int column); /* Sets the result. */
    /* Optional: adds the next rows with call_add_rows, or none at the end. */
    dif_status (*more)(call *self);
    size_t record_bytes;
    /* The columns, as bits, whose conditions become the call's `limits`. */
    struct {
        unsigned id, distance, rank, label;
    } limits;
    /* Needed if limits can leave out earlier rows: a number for the row that does not depend on
     * them. SQLite tells rows apart by it, in an OR and in a RIGHT or FULL JOIN. */
    int64_t (*rowid)(call *self, size_t row);
    /* The ascending orders that the rows satisfy, as strings of column numbers. */
    const char *orders[4];
} function;

/* The table that an argument names, held until the call ends. `kind` may be NULL for either. */
[[nodiscard]] dif_status call_table(call *self, int argument, const table_kind *kind, table **out);
/* The model for a graph argument, which may name a signals table, and an options argument (or -1).
 */
[[nodiscard]] dif_status call_model(call *self, int graph, int options_argument,
                                    const model_rules *rules, graph_model **out);
/* The same for a table that the call holds; `list` may be NULL. */
[[nodiscard]] dif_status call_table_model(call *self, table *source, sqlite3_value *list,
                                          const model_rules *rules, graph_model **out);
/* As corpus_get, held as a snapshot until the call ends. */
[[nodiscard]] dif_status call_corpus(call *self, table *source, graph_model *model, bool for_search,
                                     corpus **out);
/* A node of the model's graph. */
[[nodiscard]] dif_status call_node(call *self, const graph_model *model, int argument,
                                   int32_t *out);
/* A whole number >= 0. */
[[nodiscard]] dif_status call_count(call *self, int argument, size_t *out);
/* One of a NULL-terminated list of keywords. */
[[nodiscard]] dif_status call_choice(call *self, int argument, const char *const *words, int *out);
/* For a scalar function: as signal_read_alone, but constant JSON is parsed once for all rows. */
[[nodiscard]] dif_status call_signal(call *self, int argument, signal_view *out);
/* A fresh space for the call's signals. */
node_space call_space(call *self, graph_model *model);
/* The signal `first`, less the signal `second` unless that is -1, as one value for each coordinate
 * of `*space`, which this sets up. */
[[nodiscard]] dif_status call_difference(call *self, graph_model *model, int first, int second,
                                         node_space *space, dif_panel *out);
/* As cache_get, but gives the entry's `value`, and holds the entry until the call ends. */
[[nodiscard]] dif_status call_cached(call *self, const cache_address *address, void *argument,
                                     void *out);
/* Has `release` called when the call ends, latest first; on failure, at once. */
[[nodiscard]] dif_status call_defer(call *self, void (*release)(connection *conn, void *held),
                                    void *held);

/* Adds `count` rows, and points `*records` at their records, for `column` to read. */
[[nodiscard]] dif_status call_add_rows(call *self, size_t count, void *records);
static inline void *call_record(const call *self, size_t row) {
    return self->records + (row - self->first_record) * self->record_bytes;
}

/* Results. Keys, labels, columns in `orders` and recalled results must use one of the first three,
 * so that the drivers can read them. */
static inline void call_return_key(call *self, key value) {
    self->peeked = value;
    if (self->result) key_result(self->result, value);
}
static inline void call_return_integer(call *self, size_t value) {
    call_return_key(self, integer_key((int64_t)value));
}
static inline void call_return_real(call *self, double value) {
    call_return_key(self, (key){.kind = KEY_REAL, .real = value});
}
/* A number that overflowed is an error, which ends in `remedy`. */
[[nodiscard]] dif_status call_return_finite(call *self, double value, const char *remedy);
#define SCALE_SIGNALS_DOWN "scale the signals down"
/* Compacts the signal, and gives the size of its blob. */
[[nodiscard]] dif_status call_measure_signal(call *self, dif_pool *pool, signal_view *signal,
                                             size_t *bytes);
[[nodiscard]] dif_status call_return_signal(call *self, signal_view signal);
[[nodiscard]] dif_status call_return_vector(call *self, const node_space *space,
                                            const dif_vector *vector);
[[nodiscard]] dif_status call_return_text(call *self, sqlite3_str *text); /* Frees `text`. */

/* For the drivers. */
int function_register_scalar(connection *conn, const function *spec);
int function_register_table_valued(connection *conn, const function *spec);
span function_argument_name(const function *spec, int argument);
int function_arguments(const function *spec, bool only_required);
[[nodiscard]] dif_status call_begin(call *self, connection *conn, const function *spec);
/* Applies the rules for NULL to self->arg, then runs the function unless they say not to. */
[[nodiscard]] dif_status call_run(call *self, bool *ran);
void call_remember_model(call *self); /* Last of all in a scalar call. */
void call_end(call *self);

#endif
