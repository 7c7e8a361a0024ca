#include "ext/read/numbers.h"

#include <math.h>

enum { LONGEST_MARKED_NUMBER = 64 };

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static size_t count_digits(span text, size_t from) {
    size_t at = from;
    while (at < text.count && is_digit(text.bytes[at])) at++;
    return at - from;
}

bool field_is_digits(span field) {
    size_t sign = field.count > 1 && *field.bytes == '-';
    return field.count > 0 && sign + count_digits(field, sign) == field.count;
}

bool field_to_whole(span field, int64_t *out) {
    double number = 0;
    if (!span_to_number(field, &number) || fabs(number) >= 0x1p53) return false;
    *out = (int64_t)number;
    return (double)*out == number;
}

/* Reads a number with this decimal mark. The other mark may separate thousands, as in 12,345.6. */
static bool read_marked(span field, char decimal, double *out) {
    char plain[LONGEST_MARKED_NUMBER];
    char thousands = decimal == ',' ? '.' : ',';
    if (field.count == 0 || field.count > sizeof plain) return false;
    size_t sign = *field.bytes == '-' || *field.bytes == '+';
    size_t lead = count_digits(field, sign);
    size_t next_group = lead >= 1 && lead <= 3 && field.bytes[sign] != '0' ? sign + lead : SIZE_MAX;
    size_t length = 0;
    for (size_t at = 0; at < field.count; at++) {
        if (field.bytes[at] != thousands) {
            plain[length++] = field.bytes[at] == decimal ? '.' : field.bytes[at];
            continue;
        }
        if (at != next_group || count_digits(field, at + 1) != 3) return false;
        next_group += 4;
    }
    return span_to_number((span){plain, length}, out);
}

/* As R, pandas, NumPy, GEO and spreadsheets write them. */
static bool is_missing(span field) {
    static const char *const WORDS[] = {"", "NA", "N/A", "#N/A", "<NA>", "NaN", "null", "None"};
    for (size_t w = 0; w < DIF_COUNT(WORDS); w++)
        if (span_is(field, WORDS[w])) return true;
    return false;
}

field_kind field_kind_of(span field) {
    double number = 0;
    if (field.count == 0) return FIELD_BLANK;
    if (span_to_number(field, &number) || read_marked(field, ',', &number) ||
        read_marked(field, '.', &number))
        return FIELD_NUMBER;
    return is_missing(field) ? FIELD_MISSING : FIELD_TEXT;
}

decimal_mark decimal_mark_given(const input_file *file) {
    if (!options_give(&file->options, OPT_DECIMAL)) return MARK_UNKNOWN;
    return options_choice(&file->options, OPT_DECIMAL) == DECIMAL_COMMA ? MARK_COMMA : MARK_POINT;
}

void decimal_evidence_add(decimal_evidence *evidence, span field) {
    double number = 0;
    bool has_point = memchr(field.bytes, '.', field.count);
    bool has_comma = memchr(field.bytes, ',', field.count);
    if (!has_comma && (!has_point || evidence->has_point)) return;
    bool fits_point = read_marked(field, '.', &number);
    evidence->has_point |= fits_point && has_point;
    evidence->has_thousands_comma |= fits_point && has_point && has_comma;
    evidence->has_decimal_comma |= !fits_point && has_comma && read_marked(field, ',', &number);
}

decimal_mark decimal_mark_shown(decimal_evidence evidence) {
    if (evidence.has_decimal_comma) return evidence.has_point ? MARK_UNKNOWN : MARK_COMMA;
    return evidence.has_thousands_comma ? MARK_POINT : MARK_UNKNOWN;
}

dif_status field_to_number(const line_reader *lines, span field, decimal_mark mark,
                           const char *advice, double *out) {
    if (mark != MARK_COMMA && span_to_number(field, out)) return DIF_OK;
    if (mark != MARK_UNKNOWN && read_marked(field, mark == MARK_COMMA ? ',' : '.', out))
        return DIF_OK;
    field_kind kind = field_kind_of(field);
    *out = 0;
    if (kind == FIELD_TEXT)
        return fail_on_line(lines, "%s is not a finite number; correct it%s", show_text(field).text,
                            advice);
    if (kind == FIELD_NUMBER && mark == MARK_UNKNOWN)
        return fail_on_line(lines,
                            "the comma in %s is ambiguous; give decimal=comma if commas mark "
                            "decimals, or decimal=point if they separate thousands",
                            show_text(field).text);
    if (kind == FIELD_NUMBER)
        return fail_on_line(lines, "%s is not a number with decimal=%s; correct it or the option",
                            show_text(field).text, mark == MARK_COMMA ? "comma" : "point");
    if (options_choice(&lines->file->options, OPT_MISSING) == MISSING_ZERO) return DIF_OK;
    return fail_on_line(lines, "a value is missing (%s); fill it in, or give missing=zero",
                        show_text(field).text);
}
