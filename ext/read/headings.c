#include "ext/read/headings.h"

static const struct {
    const char *word;
    heading_role role;
} WORDS[] = {
    {"source", HEADING_SOURCE}, {"src", HEADING_SOURCE},     {"from", HEADING_SOURCE},
    {"origin", HEADING_SOURCE}, {"target", HEADING_TARGET},  {"dst", HEADING_TARGET},
    {"to", HEADING_TARGET},     {"dest", HEADING_TARGET},    {"destination", HEADING_TARGET},
    {"sample", HEADING_SAMPLE}, {"patient", HEADING_SAMPLE}, {"cell", HEADING_SAMPLE},
    {"tumor", HEADING_SAMPLE},  {"barcode", HEADING_SAMPLE}, {"weight", HEADING_VALUE},
    {"w", HEADING_VALUE},       {"value", HEADING_VALUE},    {"score", HEADING_VALUE},
    {"count", HEADING_VALUE},   {"node", HEADING_NODE},      {"vertex", HEADING_NODE},
    {"gene", HEADING_NODE},     {"protein", HEADING_NODE},   {"feature", HEADING_NODE},
    {"probe", HEADING_NODE},    {"symbol", HEADING_NODE},    {"name", HEADING_NAME},
    {"id", HEADING_NAME},       {"label", HEADING_NAME},     {"var", HEADING_NAME},
    {"v", HEADING_NAME}, /* R numbers nameless columns V1, V2, ... */
};

static bool is_lower(char byte) {
    return byte >= 'a' && byte <= 'z';
}

static bool is_upper(char byte) {
    return byte >= 'A' && byte <= 'Z';
}

span first_word(span text) {
    size_t length = 0;
    while (length < text.count && is_upper(text.bytes[length])) length++;
    while (length < text.count && is_lower(text.bytes[length])) length++;
    return (span){text.bytes, length};
}

static heading_role role_of_word(span word) {
    for (size_t w = 0; w < DIF_COUNT(WORDS); w++)
        if (span_is(word, WORDS[w].word)) return WORDS[w].role;
    return HEADING_UNUSUAL;
}

heading_role heading_role_of(span heading) {
    heading_role role = role_of_word(first_word(heading));
    int digits = 0;
    if ((role == HEADING_SOURCE || role == HEADING_TARGET) &&
        span_starts_with(span_from(heading, first_word(heading).count), "_"))
        return role;
    for (span rest = heading; role != HEADING_UNUSUAL && rest.count > 0;) {
        span word = first_word(rest);
        digits += *rest.bytes >= '0' && *rest.bytes <= '9';
        if (digits > 1 || (word.count > 1 && role_of_word(word) == HEADING_UNUSUAL))
            return HEADING_UNUSUAL;
        rest = span_from(rest, DIF_MAX(word.count, 1));
    }
    return role;
}

bool headings_are_a_pair(span first, span second) {
    if (heading_role_of(first) == HEADING_SOURCE && heading_role_of(second) == HEADING_TARGET)
        return true;
    size_t at = 0;
    while (at < DIF_MIN(first.count, second.count) && first.bytes[at] == second.bytes[at]) at++;
    return at < first.count && at < second.count && strchr("1Aa", first.bytes[at]) &&
           second.bytes[at] == first.bytes[at] + 1 &&
           span_equals(span_from(first, at + 1), span_from(second, at + 1));
}
