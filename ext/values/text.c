#include "ext/values/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if __has_include(<stb/stb_sprintf.h>)
#define STB_SPRINTF_IMPLEMENTATION
#define STB_SPRINTF_NOUNALIGNED
#include <stb/stb_sprintf.h>
#else
#include <stdarg.h>

/* Homebrew has no stb, so a Mac uses the slower sprintf of its C library. */
DIF_PRINTF(2, 3) static int stbsp_sprintf(char *out, const char *format, ...) {
    va_list args;
    va_start(args, format);
    void *before = dif_os_use_c_locale();
    int length = vsnprintf(out, NUMBER_ROOM, format, args);
    dif_os_restore_locale(before);
    va_end(args);
    return length;
}
#endif

enum { LONGEST_NUMBER = 400, SHOWN_BYTES = 80 };

size_t span_utf8_length(span text) {
    static const uint32_t LEAST[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text.bytes;
    if (*bytes < 0x80) return 1;
    size_t length = *bytes >= 0xf0 ? 4 : *bytes >= 0xe0 ? 3 : 2;
    if (*bytes < 0xc0 || *bytes > 0xf4 || length > text.count) return 0;
    uint32_t code = *bytes & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80) return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    bool is_surrogate = code >= 0xd800 && code < 0xe000;
    return code >= LEAST[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

/* The length of the white space, no-break space included, that `text` starts with. */
static size_t space_at(span text) {
    if (text.count == 0) return 0;
    if (*text.bytes == ' ' || (*text.bytes >= '\t' && *text.bytes <= '\r')) return 1;
    return span_starts_with(text, "\xc2\xa0") ? 2 : 0;
}

static bool is_visible_ascii(char byte) {
    return (signed char)byte > ' ';
}

span span_trim(span text) {
    if (text.count > 0 && is_visible_ascii(*text.bytes) &&
        is_visible_ascii(text.bytes[text.count - 1]))
        return text;
    for (;;) {
        size_t skipped = span_starts_with(text, "\xef\xbb\xbf") ? 3 : space_at(text);
        if (skipped == 0) break;
        text = (span){text.bytes + skipped, text.count - skipped};
    }
    for (size_t last = 1; last <= 2 && last <= text.count; last++) {
        if (space_at((span){text.bytes + text.count - last, last}) != last) continue;
        text.count -= last;
        last = 0;
    }
    return text;
}

bool span_is(span text, const char *word) {
    return strlen(word) == text.count && sqlite3_strnicmp(text.bytes, word, (int)text.count) == 0;
}

size_t span_quoted_length(span text) {
    if (text.count == 0 || !*text.bytes || !strchr("'\"`[", *text.bytes)) return 0;
    int closing = *text.bytes == '[' ? ']' : *text.bytes;
    for (size_t i = 1; i < text.count; i++) {
        if (text.bytes[i] != closing) continue;
        if (closing == ']' || i + 1 == text.count || text.bytes[i + 1] != closing) return i + 1;
        i++;
    }
    return 0;
}

void span_unquote(span text, char *out) {
    size_t quoted = text.count > 0 && span_quoted_length(text) == text.count;
    for (size_t i = quoted; i + quoted < text.count; i++) {
        *out++ = text.bytes[i];
        i += quoted && text.bytes[i] == text.bytes[text.count - 1];
    }
    *out = 0;
}

/* Up to 15 digits and their power of ten are exact as doubles, so one division rounds correctly
 * (Clinger, 1990). This is several times as fast as strtod. */
static bool read_short_decimal(span text, double *out) {
    static const double POWERS[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    size_t sign = text.count > 0 && *text.bytes == '-';
    size_t point = SIZE_MAX;
    int64_t digits = 0;
    if (text.count == sign || text.count - sign >= DIF_COUNT(POWERS)) return false;
    for (size_t at = sign; at < text.count; at++) {
        if (text.bytes[at] >= '0' && text.bytes[at] <= '9') {
            digits = 10 * digits + (text.bytes[at] - '0');
            continue;
        }
        if (text.bytes[at] != '.' || point != SIZE_MAX || at == sign) return false;
        point = at;
    }
    *out = point == SIZE_MAX ? (double)digits : (double)digits / POWERS[text.count - point - 1];
    if (sign) *out = -*out;
    return true;
}

bool span_to_number(span text, double *out) {
    if (read_short_decimal(text, out)) return true;
    char copy[LONGEST_NUMBER + 1];
    char *end = NULL;
    text = span_trim(text);
    if (text.count == 0 || text.count > LONGEST_NUMBER) return false;
    memcpy(copy, text.bytes, text.count);
    copy[text.count] = 0;
    if (strspn(copy, "0123456789+-.eE") != text.count) return false;
    void *before = dif_os_use_c_locale();
    *out = strtod(copy, &end);
    dif_os_restore_locale(before);
    return *end == 0 && isfinite(*out);
}

dif_status value_to_number(connection *conn, sqlite3_value *value, double *out, bool *is_number) {
    int type = sqlite3_value_type(value);
    *is_number = false;
    if (type == SQLITE_TEXT) {
        span text;
        DIF_TRY(sql_bytes(conn, value, &text.bytes, &text.count));
        *is_number = span_to_number(text, out);
    } else if (type == SQLITE_INTEGER || type == SQLITE_FLOAT) {
        *out = sqlite3_value_double(value);
        *is_number = isfinite(*out);
    }
    return DIF_OK;
}

/* Whether the text is safely nearest to `number`. SQLite's parser is slightly inexact. */
static bool reads_back(const char *text, double number) {
    double gap = fabs(number) - nextafter(fabs(number), 0);
    void *before = dif_os_use_c_locale();
    long double read = strtold(text, NULL);
    dif_os_restore_locale(before);
    return fabsl(read - number) < 0.49L * gap;
}

/* A number typed with few digits prints, to 17 of them, with a run of zeros or nines. */
static bool may_be_shorter(const char *digits) {
    return strstr(digits, "000") || strstr(digits, "999");
}

/* stb's %lld overflows on the lowest integer. */
char *write_integer(char *out, int64_t integer) {
    unsigned long long bits = (unsigned long long)integer;
    if (integer < 0) *out++ = '-';
    return out + stbsp_sprintf(out, "%llu", integer < 0 ? -bits : bits);
}

static char *print_number(int (*print)(char *, const char *, ...), char *out, double number) {
    if (fabs(number) < 1e15 && number == (double)(int64_t)number)
        return write_integer(out, (int64_t)number);
    char *end = out + print(out, "%.17g", number);
    if (!may_be_shorter(out)) return end;
    char shorter[NUMBER_ROOM];
    int length = print(shorter, "%.15g", number);
    return reads_back(shorter, number) ? (char *)memcpy(out, shorter, (size_t)length + 1) + length
                                       : end;
}

char *write_number(char *out, double number) {
    return print_number(stbsp_sprintf, out, number);
}

shown show_number(double number) {
    if (isinf(number)) return number < 0 ? (shown){"-Inf"} : (shown){"Inf"};
    shown out = {{0}};
    void *before = dif_os_use_c_locale();
    print_number(sprintf, out.text, number);
    dif_os_restore_locale(before);
    return out;
}

shown show_text(span text) {
    shown out;
    size_t count = DIF_MIN(text.count, SHOWN_BYTES);
    while (count > 0 && count < text.count && (text.bytes[count] & 0xc0) == 0x80) count--;
    sqlite3_snprintf(sizeof out.text, out.text, "'%.*s%s'", (int)count, text.bytes,
                     count < text.count ? "..." : "");
    return out;
}

shown show_value(sqlite3_value *value) {
    shown out = {"NULL"};
    int type = sqlite3_value_type(value);
    if (type == SQLITE_FLOAT) return show_number(sqlite3_value_double(value));
    if (type == SQLITE_INTEGER)
        sqlite3_snprintf(sizeof out.text, out.text, "%lld", sqlite3_value_int64(value));
    if (type == SQLITE_BLOB)
        sqlite3_snprintf(sizeof out.text, out.text, "a blob of %d bytes",
                         sqlite3_value_bytes(value));
    const char *text = type == SQLITE_TEXT ? (const char *)sqlite3_value_text(value) : NULL;
    return text ? show_text((span){text, (size_t)sqlite3_value_bytes(value)}) : out;
}

void append_json_text(sqlite3_str *out, span text) {
    sqlite3_str_appendchar(out, 1, '"');
    size_t written = 0;
    for (size_t i = 0; i < text.count; i++) {
        unsigned char byte = (unsigned char)text.bytes[i];
        if (byte >= ' ' && byte != '"' && byte != '\\') continue;
        sqlite3_str_append(out, text.bytes + written, (int)(i - written));
        sqlite3_str_appendf(out, byte < ' ' ? "\\u%04x" : "\\%c", byte);
        written = i + 1;
    }
    sqlite3_str_append(out, text.bytes + written, (int)(text.count - written));
    sqlite3_str_appendchar(out, 1, '"');
}
