/* Evaluates f over an interval of x, by precedence climbing with SQLite's levels. The result only
 * decides where f is sampled; SQLite computes the samples. */
// NOLINTBEGIN(misc-no-recursion): the depth is bounded.
#include "ext/values/enclosure.h"

#include "core/base/interval.h"
#include "ext/values/text.h"

#include <math.h>

enum { OR_LEVEL, AND_LEVEL, NOT_LEVEL, EQUALITY, COMPARISON, SUM, PRODUCT, UNARY };
enum { DEEPEST = 200, MOST_OPERANDS = 8 };
static const char DIGITS[] = "0123456789";
static const char WORD[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

typedef struct {
    dif_interval range;
    bool is_integer; /* Division of integers truncates. */
} value;

typedef struct {
    const char *rest;
    dif_interval x;
    int depth;
    bool is_lost;
} parser;

static value real(dif_interval range) {
    return (value){range, false};
}

static value integer(dif_interval range) {
    return (value){range, true};
}

static value give_up(parser *in) {
    in->is_lost = true;
    in->rest = "";
    return real(dif_interval_unknown());
}

static span next_word(parser *in) {
    in->rest += strspn(in->rest, " \t\r\n");
    return (span){in->rest, strspn(in->rest, WORD)};
}

static bool take(parser *in, const char *token) {
    span word = next_word(in);
    size_t length = strlen(token);
    bool matches =
        strchr(WORD, *token) ? span_is(word, token) : strncmp(in->rest, token, length) == 0;
    if (matches) in->rest += length;
    return matches;
}

static void expect(parser *in, const char *token) {
    if (!take(in, token)) give_up(in);
}

static dif_interval negated(dif_interval a) {
    return dif_interval_multiply(dif_interval_point(-1), a);
}

static value choose(dif_interval condition, value yes, value no) {
    bool is_no = condition.low == 0 && condition.high == 0;
    return (value){dif_interval_choose(condition, yes.range, no.range),
                   (is_no ? no : yes).is_integer};
}

static value truth_of(dif_interval condition, bool wanted) {
    return integer(
        dif_interval_choose(condition, dif_interval_point(wanted), dif_interval_point(!wanted)));
}

static value parse(parser *in, int level);

static double sign_of(double x) {
    return DIF_COMPARE(x, 0);
}

static value call_unary(parser *in, span name, value a) {
    static const struct {
        const char *name;
        double (*function)(double);
        dif_function_shape shape;
    } FUNCTIONS[] = {{"exp", exp, DIF_GROWS},         {"sinh", sinh, DIF_GROWS},
                     {"tanh", tanh, DIF_SATURATES},   {"atan", atan, DIF_SATURATES},
                     {"asinh", asinh, DIF_SATURATES}, {"sin", sin, DIF_WAVES},
                     {"cos", cos, DIF_WAVES},         {"sqrt", sqrt, DIF_ENDS_AT_0},
                     {"ln", log, DIF_ENDS_AT_0},      {"log", log10, DIF_ENDS_AT_0},
                     {"log10", log10, DIF_ENDS_AT_0}, {"log2", log2, DIF_ENDS_AT_0},
                     {"asin", asin, DIF_ENDS_AT_1},   {"acos", acos, DIF_ENDS_AT_1},
                     {"atanh", atanh, DIF_ENDS_AT_1}, {"acosh", acosh, DIF_ENDS_AT_1},
                     {"floor", floor, DIF_STEPS},     {"ceil", ceil, DIF_STEPS},
                     {"ceiling", ceil, DIF_STEPS},    {"trunc", trunc, DIF_STEPS},
                     {"round", round, DIF_STEPS},     {"sign", sign_of, DIF_STEPS}};
    dif_interval x = a.range;
    for (size_t f = 0; f < DIF_COUNT(FUNCTIONS); f++)
        if (span_is(name, FUNCTIONS[f].name))
            return (value){dif_interval_apply(FUNCTIONS[f].function, FUNCTIONS[f].shape, x),
                           span_is(name, "sign")};
    if (span_is(name, "abs"))
        return choose(dif_interval_less(x, dif_interval_point(0)),
                      (value){negated(x), a.is_integer}, a);
    if (span_is(name, "tan"))
        return real(dif_interval_divide(dif_interval_apply(sin, DIF_WAVES, x),
                                        dif_interval_apply(cos, DIF_WAVES, x)));
    if (span_is(name, "cosh"))
        return real(
            dif_interval_divide(dif_interval_add(dif_interval_apply(exp, DIF_GROWS, x),
                                                 dif_interval_apply(exp, DIF_GROWS, negated(x))),
                                dif_interval_point(2)));
    if (span_is(name, "degrees"))
        return real(dif_interval_multiply(x, dif_interval_point(180 / M_PI)));
    if (span_is(name, "radians"))
        return real(dif_interval_multiply(x, dif_interval_point(M_PI / 180)));
    return give_up(in);
}

/* NULL counts as unknown, so a function that replaces it is tame only where it has none. */
static value call_binary(parser *in, span name, value a, value b) {
    if (span_is(name, "pow") || span_is(name, "power"))
        return real(dif_interval_power(a.range, b.range));
    if (span_is(name, "min")) return choose(dif_interval_less(b.range, a.range), b, a);
    if (span_is(name, "max")) return choose(dif_interval_less(a.range, b.range), b, a);
    if (span_is(name, "coalesce") || span_is(name, "ifnull")) return a;
    if (span_is(name, "nullif"))
        return choose(dif_interval_equal(a.range, b.range), real(dif_interval_unknown()), a);
    if (!span_is(name, "log")) return give_up(in);
    return real(dif_interval_divide(dif_interval_apply(log, DIF_ENDS_AT_0, b.range),
                                    dif_interval_apply(log, DIF_ENDS_AT_0, a.range)));
}

static value parse_call(parser *in, span name) {
    value operands[MOST_OPERANDS];
    int count = 0;
    if (span_is(name, "pi") && take(in, ")")) return real(dif_interval_point(M_PI));
    do operands[count++] = parse(in, OR_LEVEL);
    while (count < MOST_OPERANDS && take(in, ","));
    value result = operands[0];
    if (span_is(name, "cast") && take(in, "as")) {
        result = take(in, "integer") || take(in, "int")
                     ? integer(dif_interval_apply(trunc, DIF_STEPS, result.range))
                 : take(in, "real") || take(in, "float") || take(in, "double") ? real(result.range)
                                                                               : give_up(in);
    } else if (span_is(name, "iif") && count == 3) {
        result = choose(result.range, operands[1], operands[2]);
    } else {
        if (count == 1) result = call_unary(in, name, result);
        for (int o = 1; o < count; o++) result = call_binary(in, name, result, operands[o]);
    }
    expect(in, ")");
    return result;
}

static value parse_case(parser *in) {
    bool has_subject = !span_is(next_word(in), "when");
    dif_interval subject = has_subject ? parse(in, OR_LEVEL).range : dif_interval_unknown();
    value result = real(dif_interval_unknown());
    bool is_decided = false;
    while (take(in, "when")) {
        dif_interval condition = parse(in, OR_LEVEL).range;
        condition =
            has_subject ? dif_interval_equal(subject, condition) : truth_of(condition, true).range;
        expect(in, "then");
        value branch = parse(in, OR_LEVEL);
        if (!is_decided && condition.is_tame && condition.low) result = branch;
        is_decided |= !condition.is_tame || condition.low;
    }
    if (take(in, "else")) {
        value branch = parse(in, OR_LEVEL);
        if (!is_decided) result = branch;
    }
    expect(in, "end");
    return result;
}

static value parse_number(parser *in) {
    const char *start = in->rest;
    const char *digits_end = start + strspn(start, DIGITS);
    const char *end = digits_end;
    double number = 0;
    if (*end == '.') end += 1 + strspn(end + 1, DIGITS);
    if (*end == 'e' || *end == 'E') {
        end += end[1] == '-' || end[1] == '+' ? 2 : 1;
        end += strspn(end, DIGITS);
    }
    in->rest = end;
    if (!span_to_number((span){start, (size_t)(end - start)}, &number)) return give_up(in);
    return (value){dif_interval_point(number), end == digits_end};
}

static value parse_operand(parser *in) {
    if (take(in, "not")) return truth_of(parse(in, NOT_LEVEL).range, false);
    if (take(in, "+")) return parse(in, UNARY);
    if (take(in, "-")) {
        value operand = parse(in, UNARY);
        return (value){negated(operand.range), operand.is_integer};
    }
    if (take(in, "(")) {
        value inside = parse(in, OR_LEVEL);
        expect(in, ")");
        return inside;
    }
    if (take(in, "x")) return real(in->x);
    if (take(in, "case")) return parse_case(in);
    if (take(in, "null")) return real(dif_interval_unknown());
    span name = next_word(in);
    if (*in->rest == '.' || (*in->rest >= '0' && *in->rest <= '9')) return parse_number(in);
    in->rest += name.count;
    return take(in, "(") ? parse_call(in, name) : give_up(in);
}

static value arithmetic(char operation, value a, value b) {
    bool is_integer = a.is_integer && b.is_integer;
    if (operation == '*') return (value){dif_interval_multiply(a.range, b.range), is_integer};
    if (operation != '/')
        return (value){dif_interval_add(a.range, operation == '+' ? b.range : negated(b.range)),
                       is_integer};
    dif_interval quotient = dif_interval_divide(a.range, b.range);
    return (value){is_integer ? dif_interval_apply(trunc, DIF_STEPS, quotient) : quotient,
                   is_integer};
}

static value parse_between(parser *in, dif_interval a) {
    dif_interval is_below = dif_interval_less(a, parse(in, COMPARISON).range);
    expect(in, "and");
    dif_interval is_above = dif_interval_less(parse(in, COMPARISON).range, a);
    return truth_of(dif_interval_add(is_below, is_above), false);
}

/* Applies one operator of at least this level to `*left`; false if none follows. */
static bool parse_operator(parser *in, int level, value *left) {
    dif_interval a = left->range;
    next_word(in);
    char sign = *in->rest;
    if ((level <= PRODUCT && (take(in, "*") || take(in, "/"))) ||
        (level <= SUM && (take(in, "+") || take(in, "-")))) {
        *left = arithmetic(sign, *left, parse(in, sign == '+' || sign == '-' ? PRODUCT : UNARY));
    } else if (level <= EQUALITY &&
               (take(in, "<>") || take(in, "!=") || take(in, "==") || take(in, "="))) {
        *left = truth_of(dif_interval_equal(a, parse(in, COMPARISON).range), sign == '=');
    } else if (level <= COMPARISON && strncmp(in->rest, "<>", 2) != 0 &&
               (take(in, "<") || take(in, ">"))) {
        bool is_strict = !take(in, "=");
        dif_interval b = parse(in, SUM).range;
        *left =
            truth_of((sign == '<') == is_strict ? dif_interval_less(a, b) : dif_interval_less(b, a),
                     is_strict);
    } else if (level <= EQUALITY && take(in, "between")) {
        *left = parse_between(in, a);
    } else if (level <= AND_LEVEL && take(in, "and")) {
        *left =
            choose(a, truth_of(parse(in, NOT_LEVEL).range, true), integer(dif_interval_point(0)));
    } else if (level <= OR_LEVEL && take(in, "or")) {
        *left =
            choose(a, integer(dif_interval_point(1)), truth_of(parse(in, AND_LEVEL).range, true));
    } else {
        return false;
    }
    return true;
}

static value parse(parser *in, int level) {
    if (++in->depth > DEEPEST || in->is_lost) return give_up(in);
    value left = parse_operand(in);
    while (parse_operator(in, level, &left)) continue;
    in->depth--;
    return left;
}
// NOLINTEND(misc-no-recursion)

bool enclosure_is_tame(const char *expression, double low, double high) {
    parser in = {expression, .x = {low, high, true}};
    if (strstr(expression, "--") || strstr(expression, "/*")) return false; /* Comments. */
    value f = parse(&in, OR_LEVEL);
    next_word(&in);
    return f.range.is_tame && !in.is_lost && !*in.rest;
}
