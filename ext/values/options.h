/* options.h: option lists, 'name=value, ...': their grammar and inheritance. */
#ifndef EXT_OPTIONS_H
#define EXT_OPTIONS_H

#include "core/filter/filter.h"
#include "ext/values/text.h"

typedef enum {
    OPT_GRAPH,
    OPT_KERNEL, /* A dif_kernel. */
    OPT_ALPHA,  /* The parameters, from DIF_ALPHA to DIF_F. */
    OPT_T,
    OPT_LAZY,
    OPT_RESTART,
    OPT_F,
    OPT_LAPLACIAN, /* A dif_laplacian_kind. */
    OPT_NORM,
    OPT_UNKNOWN,
    OPT_VOTE,
    OPT_TOLERANCE,
    OPT_SOLVER, /* A dif_method. */
    OPT_DENSE,
    OPT_DIRECTED,
    OPT_DUPLICATES,
    OPT_KEYS, /* A key_style. */
    OPT_ORDER,
    OPT_COMPONENT,
    OPT_SCORE,
    OPT_STARTS,
    OPT_SEED,
    OPT_SEEDS,
    OPT_NULL,
    OPT_BIN,
    OPT_DENSITY,
    OPT_FORMAT, /* From here to OPT_SEPARATOR: how to read a file. */
    OPT_COLUMNS,
    OPT_HEADER,
    OPT_SAMPLES,
    OPT_MISSING,
    OPT_DECIMAL,
    OPT_SEPARATOR,
    OPT_COUNT
} option;

enum { UNKNOWN_ERROR, UNKNOWN_IGNORE, UNKNOWN_ISOLATED };
enum { VOTE_UNIFORM, VOTE_DISTANCE };
enum { DENSE_ERROR, DENSE_KEY_ORDER };
enum { DUPLICATES_ERROR, DUPLICATES_SUM, DUPLICATES_MAX };
enum { ORDER_EIGENVALUE, ORDER_WEIGHT };
enum { SEEDS_KEEP, SEEDS_EXCLUDE };
enum { NULL_NONE, NULL_DEGREE, NULL_UNIFORM };
enum { COMPONENT_ERROR, COMPONENT_LARGEST, COMPONENT_ALL };
enum { SCORE_ACCURACY, SCORE_BALANCED };
enum { FORMAT_TABLE, FORMAT_SIF, FORMAT_MTX, FORMAT_LONG, FORMAT_WIDE, FORMAT_GMT };
enum { SAMPLES_COLUMNS, SAMPLES_ROWS };
enum { MISSING_ERROR, MISSING_ZERO };
enum { DECIMAL_POINT, DECIMAL_COMMA };

/* Sets of options. */
typedef uint64_t option_set;
#define OPT_BIT(name) ((option_set)1 << (name))
#define OPTS_PARAMETERS (OPT_BIT(OPT_F + 1) - OPT_BIT(OPT_ALPHA))
#define OPTS_FILTER (OPTS_PARAMETERS | OPT_BIT(OPT_KERNEL) | OPT_BIT(OPT_LAPLACIAN))
#define OPTS_COMMON                                                                                \
    (OPTS_FILTER | OPT_BIT(OPT_NORM) | OPT_BIT(OPT_UNKNOWN) | OPT_BIT(OPT_VOTE) |                  \
     OPT_BIT(OPT_TOLERANCE) | OPT_BIT(OPT_SOLVER) | OPT_BIT(OPT_DENSE))

/* Zeroed, it gives nothing. */
typedef struct {
    option_set given;
    double value[OPT_COUNT]; /* A number, or a keyword's position; read with the two calls below. */
    const char *graph, *f, *columns; /* Borrowed. */
} options;

static inline bool options_give(const options *list, option name) {
    return list->given & OPT_BIT(name);
}
double options_number(const options *list, option name); /* Its default, if not given. */
static inline int options_choice(const options *list, option name) {
    return (int)options_number(list, name);
}
static inline void options_set(options *list, option name, double value) {
    list->given |= OPT_BIT(name);
    list->value[name] = value;
}

/* Adds the text's options, which must be among `allowed`, to `list`. Their text lives in `pool`. */
[[nodiscard]] dif_status options_parse(connection *conn, dif_pool *pool, span text,
                                       option_set allowed, options *list);
/* The same for an argument: NULL, a number or text. */
[[nodiscard]] dif_status options_read(connection *conn, dif_pool *pool, sqlite3_value *value,
                                      option_set allowed, options *list);
void options_print(const options *list, sqlite3_str *out);
const char *options_keyword(int name, int choice); /* NULL past the last. */
shown show_option_names(option_set set);

/* Lays `own` over the inherited `list`. */
void options_override(options *list, const options *own);
/* Where `own` names the kernel of `in_use`, gives it that list's parameters and Laplacian, unless
 * it has others. */
void options_keep_parameters(options *own, const options *in_use);
/* Checks that `list` describes a filter, and that it uses the parameters in the set `own`. */
[[nodiscard]] dif_status options_check(connection *conn, const options *list, option_set own);

/* The filter, with unused parameters 0. Walks default to `walk_laplacian`, but on a directed graph
 * every kernel defaults to `forward`. */
dif_filter_spec options_filter(const options *list, dif_laplacian_kind walk_laplacian);

#endif
