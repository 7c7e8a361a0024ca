#include "ext/values/options.h"

#include "ext/values/expression.h"

#include <float.h>
#include <math.h>

enum { LONGEST_LIST = 4096, MOST_WORDS = 7 };
static constexpr double MOST_WALK_STEPS = 1e7;

/* An option takes one of `words`, or a number from `least` to `most`, or else any text. */
static const struct {
    const char *name;
    const char *words[MOST_WORDS];
    const char *range;
    double least, most, fallback;
    bool is_whole;
} RULES[OPT_COUNT] = {
    [OPT_GRAPH] = {"graph", .range = "the name of a diff_edges table"},
    [OPT_KERNEL] = {.name = "kernel"},
    [OPT_ALPHA] = {"alpha", .range = "a number >= 0", 0, DBL_MAX, 1},
    [OPT_T] = {"t", .range = "a number >= 0", 0, DBL_MAX, 1},
    [OPT_LAZY] = {"lazy", .range = "a number >= 0 and < 1", 0, 1 - DBL_EPSILON / 2, 0},
    [OPT_RESTART] = {"restart", .range = "a number > 0 and <= 1", DBL_MIN, 1, 0.15},
    [OPT_F] = {"f", .range = "an SQL expression of x"},
    [OPT_LAPLACIAN] = {"laplacian",
                       .words = {"combinatorial", "normalized", "forward", "backward"}},
    [OPT_NORM] = {"norm", .range = "a number >= 1, inf or cosine", 1, DBL_MAX, 2},
    [OPT_UNKNOWN] = {"unknown", .words = {"error", "ignore", "isolated"}},
    [OPT_VOTE] = {"vote", .words = {"uniform", "distance"}},
    [OPT_TOLERANCE] = {"tolerance", .range = "a number from 1e-14 up to, but not, 1", 1e-14,
                       1 - DBL_EPSILON / 2, 1e-8},
    [OPT_SOLVER] = {"solver", .words = {"auto", "direct", "iterative"}},
    [OPT_DENSE] = {"dense", .words = {"error", "key_order"}},
    [OPT_DIRECTED] = {"directed", .words = {"0", "1"}},
    [OPT_DUPLICATES] = {"duplicates", .words = {"error", "sum", "max"}},
    [OPT_KEYS] = {"keys", .words = {"written", "text", "integer"}},
    [OPT_FORMAT] = {"format", .words = {"table", "sif", "mtx", "long", "wide", "gmt"}},
    [OPT_COLUMNS] = {"columns", .range = "headings or numbers, such as \"from,to\""},
    [OPT_HEADER] = {"header", .words = {"0", "1"}},
    [OPT_SAMPLES] = {"samples", .words = {"columns", "rows"}},
    [OPT_MISSING] = {"missing", .words = {"error", "zero"}},
    [OPT_DECIMAL] = {"decimal", .words = {"point", "comma"}},
    [OPT_SEPARATOR] = {"separator", .words = {"tab", "semicolon", "comma", "bar", "space"}},
    [OPT_ORDER] = {"order", .words = {"eigenvalue", "weight"}},
    [OPT_COMPONENT] = {"component", .words = {"error", "largest", "all"}},
    [OPT_SCORE] = {"score", .words = {"accuracy", "balanced"}},
    [OPT_STARTS] = {"starts", .range = "a whole number from 1 to 1000000", 1, 1e6, 10, true},
    [OPT_SEED] = {"seed", .range = "a whole number from 0 to 1e15", 0, 1e15, 0, true},
    [OPT_SEEDS] = {"seeds", .words = {"keep", "exclude"}},
    [OPT_NULL] = {"null", .words = {"none", "degree", "uniform"}},
    [OPT_BIN] = {"bin", .range = "a whole number from 1 to 1e15", 1, 1e15, 100, true},
    [OPT_DENSITY] = {"density", .range = "a number from 0 to 10", 0, 10, 0},
};

const char *options_keyword(int name, int w) {
    if (name == OPT_KERNEL) return w < DIF_KERNELS ? dif_kernels[w]->name : NULL;
    return RULES[name].words[w];
}

static option_set kernel_parameters(int kernel) {
    static_assert(OPT_F - OPT_ALPHA == DIF_F, "every parameter has an option");
    return (option_set)dif_kernels[kernel]->parameters << OPT_ALPHA;
}

double options_number(const options *list, option name) {
    return options_give(list, name) ? list->value[name] : RULES[name].fallback;
}

shown show_option_names(option_set set) {
    shown list = {""};
    for (int name = 0; name < OPT_COUNT; name++)
        if (set & OPT_BIT(name)) shown_append(&list, RULES[name].name);
    return set ? list : (shown){"none"};
}

static dif_status set_value(connection *conn, options *list, option name, const char *value) {
    span text = span_trim((span){value, strlen(value)});
    shown words = {""};
    double number = 0;
    bool valid = false;
    for (int w = 0; options_keyword(name, w); w++) {
        shown_append(&words, options_keyword(name, w));
        if (!span_is(text, options_keyword(name, w))) continue;
        valid = true;
        number = w;
    }
    if (name == OPT_GRAPH || name == OPT_F || name == OPT_COLUMNS) {
        *(name == OPT_F ? &list->f : name == OPT_GRAPH ? &list->graph : &list->columns) = value;
        valid = text.count > 0;
    } else if (name == OPT_NORM && (span_is(text, "inf") || span_is(text, "cosine"))) {
        number = span_is(text, "inf") ? INFINITY : DIF_COSINE;
        valid = true;
    } else if (RULES[name].range) {
        valid = span_to_number(text, &number) && number >= RULES[name].least &&
                number <= RULES[name].most && (!RULES[name].is_whole || number == floor(number));
    }
    if (!valid)
        return fail(conn, "option %s is %s; use %s%s", RULES[name].name, show_text(text).text,
                    RULES[name].range ? "" : "one of ",
                    RULES[name].range ? RULES[name].range : words.text);
    if (options_give(list, name))
        return fail(conn,
                    "option %s is given twice, the second time as %s; give it once, and write "
                    "decimals with a point",
                    RULES[name].name, show_text(text).text);
    options_set(list, name, number + 0.0);
    return DIF_OK;
}

static dif_status parse_item(connection *conn, dif_pool *pool, span item, option_set allowed,
                             options *list) {
    double number = 0;
    const char *equals = memchr(item.bytes, '=', item.count);
    span name = span_to_number(item, &number) ? (span){"alpha", 5} : item;
    span value = item;
    if (equals) {
        name = span_trim((span){item.bytes, (size_t)(equals - item.bytes)});
        value = span_trim((span){equals + 1, item.count - (size_t)(equals + 1 - item.bytes)});
    }
    for (int known = 0; known < OPT_COUNT && name.count != 0; known++) {
        if (!(allowed & OPT_BIT(known)) || !span_is(name, RULES[known].name)) continue;
        if (!equals && name.bytes == item.bytes) value.count = 0;
        char *copy = NULL;
        DIF_TRY(dif_reserve(&conn->ctx, pool, &copy, value.count + 1));
        span_unquote(value, copy);
        return set_value(conn, list, (option)known, copy);
    }
    return fail(conn, "unknown option %s; write name=value, with a name from: %s",
                show_text(name).text, show_option_names(allowed).text);
}

dif_status options_parse(connection *conn, dif_pool *pool, span text, option_set allowed,
                         options *list) {
    if (text.count > LONGEST_LIST)
        return fail(conn,
                    "the options have %zu bytes, over the limit of 4096 bytes a list; shorten "
                    "them",
                    text.count);
    if (memchr(text.bytes, 0, text.count))
        return fail(conn, "the options hold a NUL character; remove it");
    size_t start = 0;
    int depth = 0;
    for (size_t i = 0; i <= text.count; i++) {
        if (i == text.count || (text.bytes[i] == ',' && depth <= 0)) {
            span item = span_trim((span){text.bytes + start, i - start});
            if (item.count > 0) DIF_TRY(parse_item(conn, pool, item, allowed, list));
            start = i + 1;
            continue;
        }
        size_t quoted = span_quoted_length((span){text.bytes + i, text.count - i});
        depth += (text.bytes[i] == '(') - (text.bytes[i] == ')');
        if (quoted > 0) i += quoted - 1;
    }
    return DIF_OK;
}

dif_status options_read(connection *conn, dif_pool *pool, sqlite3_value *value, option_set allowed,
                        options *list) {
    int type = value ? sqlite3_value_type(value) : SQLITE_NULL;
    if (type == SQLITE_NULL) return DIF_OK;
    if (type == SQLITE_BLOB)
        return fail(conn, "the options are %s; use text such as 'alpha=2, norm=1'",
                    show_value(value).text);
    shown number = {"alpha="};
    span text = {number.text, 0};
    if (type == SQLITE_TEXT) {
        DIF_TRY(sql_bytes(conn, value, &text.bytes, &text.count));
    } else {
        sqlite3_snprintf(sizeof number.text, number.text, "alpha=%s", show_value(value).text);
        text.count = strlen(number.text);
    }
    return options_parse(conn, pool, text, allowed, list);
}

void options_print(const options *list, sqlite3_str *out) {
    for (int name = 0; name < OPT_COUNT; name++) {
        if (!options_give(list, (option)name)) continue;
        double value = list->value[name];
        sqlite3_str_appendf(out, "%s%s=", sqlite3_str_length(out) ? ", " : "", RULES[name].name);
        if (name == OPT_GRAPH || name == OPT_F) {
            const char *text = name == OPT_F ? list->f : list->graph;
            bool plain = sqlite3_strglob("*[^A-Za-z0-9_]*", text) != 0;
            sqlite3_str_appendf(out, plain ? "%s" : "%Q", text);
        } else if (name == OPT_NORM && (isinf(value) || value == DIF_COSINE)) {
            sqlite3_str_appendall(out, isinf(value) ? "inf" : "cosine");
        } else {
            sqlite3_str_appendf(out, "%s",
                                RULES[name].range ? show_number(value).text
                                                  : options_keyword(name, (int)value));
        }
    }
}

/* alpha=0 means no diffusion, under any kernel. */
static bool turns_diffusion_off(const options *list) {
    return options_number(list, OPT_ALPHA) == 0;
}

void options_override(options *list, const options *own) {
    if (own->given & OPTS_PARAMETERS && options_choice(list, OPT_KERNEL) != DIF_RESOLVENT)
        list->given &= ~OPT_BIT(OPT_ALPHA);
    if (options_give(own, OPT_KERNEL)) list->given &= ~OPTS_FILTER;
    for (int name = 0; name < OPT_COUNT; name++)
        if (options_give(own, (option)name)) options_set(list, (option)name, own->value[name]);
    if (options_give(own, OPT_GRAPH)) list->graph = own->graph;
    if (options_give(own, OPT_F)) list->f = own->f;
}

void options_keep_parameters(options *own, const options *in_use) {
    int kernel = options_choice(in_use, OPT_KERNEL);
    if (!options_give(own, OPT_KERNEL) || options_choice(own, OPT_KERNEL) != kernel) return;
    option_set kept =
        in_use->given & ~own->given & (kernel_parameters(kernel) | OPT_BIT(OPT_LAPLACIAN));
    for (int name = 0; name < OPT_COUNT; name++)
        if (kept & OPT_BIT(name)) options_set(own, (option)name, in_use->value[name]);
    if (kept & OPT_BIT(OPT_F)) own->f = in_use->f;
}

dif_status options_check(connection *conn, const options *list, option_set own) {
    int kernel = options_choice(list, OPT_KERNEL);
    const char *name = dif_kernels[kernel]->name;
    option_set unused = own & OPTS_PARAMETERS & ~kernel_parameters(kernel);
    double t = options_number(list, OPT_T);
    if (turns_diffusion_off(list)) unused &= ~OPT_BIT(OPT_ALPHA);
    if (unused)
        return fail(conn, "kernel=%s does not use %s; its parameters are: %s", name,
                    show_option_names(unused).text,
                    show_option_names(kernel_parameters(kernel)).text);
    if (kernel == DIF_CUSTOM && !options_give(list, OPT_F))
        return fail(conn, "kernel=custom needs f, an SQL expression of x, such as f=exp(-x*x)");
    if (own & OPT_BIT(OPT_F)) DIF_TRY(expression_check(conn, list->f));
    if (kernel == DIF_WALK && t != floor(t))
        return fail(conn,
                    "option t is %s; kernel=walk takes a whole number of steps (kernel=heat "
                    "takes any t)",
                    show_number(t).text);
    if (kernel == DIF_WALK && t > MOST_WALK_STEPS)
        return fail(conn,
                    "option t is %s, over the limit of 10000000 walk steps; use fewer, or "
                    "kernel=heat",
                    show_number(t).text);
    if (dif_kernels[kernel]->is_walk && options_give(list, OPT_LAPLACIAN) &&
        options_choice(list, OPT_LAPLACIAN) == DIF_COMBINATORIAL)
        return fail(conn,
                    "kernel=%s cannot use laplacian=combinatorial; use one of normalized, "
                    "forward, backward",
                    name);
    return DIF_OK;
}

dif_filter_spec options_filter(const options *list, dif_laplacian_kind walk_laplacian) {
    int kernel = options_choice(list, OPT_KERNEL);
    bool defaults_to_walk = dif_kernels[kernel]->is_walk && !options_give(list, OPT_LAPLACIAN);
    dif_filter_spec spec = {
        .kernel = (dif_kernel)kernel,
        .laplacian = defaults_to_walk ? walk_laplacian
                                      : (dif_laplacian_kind)options_choice(list, OPT_LAPLACIAN),
        .method = (dif_method)options_choice(list, OPT_SOLVER)};
    if (options_choice(list, OPT_DIRECTED) && !options_give(list, OPT_LAPLACIAN))
        spec.laplacian = DIF_FORWARD;
    for (int p = 0; p < DIF_NUMBERS; p++)
        if (dif_kernels[kernel]->parameters & 1U << p)
            spec.numbers[p] = options_number(list, (option)(OPT_ALPHA + p));
    dif_filter_spec identity = {DIF_RESOLVENT, spec.laplacian, .method = spec.method};
    return turns_diffusion_off(list) ? identity : spec;
}
