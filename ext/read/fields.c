#include "ext/read/fields.h"

#include <csv.h>

static dif_status make_room(connection *conn, dif_pool *pool, field_list *list) {
    DIF_TRY(dif_poll(&conn->ctx));
    DIF_TRY(dif_reserve(&conn->ctx, pool, &list->at, 2 * list->room + 16));
    list->room = 2 * list->room + 16;
    return DIF_OK;
}

dif_status fields_append(connection *conn, dif_pool *pool, field_list *list, span field) {
    if (list->count == list->room) DIF_TRY(make_room(conn, pool, list));
    list->at[list->count++] = span_trim(field);
    return DIF_OK;
}

typedef struct {
    connection *conn;
    dif_pool *pool;
    field_list *list;
    char *next_text;
    bool skips_empty;
    dif_status status;
} csv_output;

/* libcsv gives NULL for an empty field without quotes. */
static void take_field(void *bytes, size_t count, void *output) {
    csv_output *out = output;
    if (out->status != DIF_OK || (!bytes && out->skips_empty)) return;
    if (bytes) memmove(out->next_text, bytes, count);
    out->status = fields_append(out->conn, out->pool, out->list, (span){out->next_text, count});
    out->next_text += count;
}

static dif_status split_quoted(connection *conn, dif_pool *pool, span line, char separator,
                               field_list *list) {
    /* The fields overwrite the part of this copy that has been parsed. */
    DIF_TRY(dif_reserve(&conn->ctx, pool, &list->unquoted, line.count));
    char *copy = memcpy(list->unquoted, line.bytes, line.count);
    for (size_t i = 0; separator == ' ' && i < line.count; i++)
        if (copy[i] == '\t') copy[i] = ' ';
    csv_output out = {conn, pool, list, copy, separator == ' ', DIF_OK};
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_EMPTY_IS_NULL);
    csv_set_delim(&parser, (unsigned char)separator);
    csv_set_blk_size(&parser, line.count + 1);
    list->count = 0;
    if (csv_parse(&parser, copy, line.count, take_field, NULL, &out) == line.count)
        csv_fini(&parser, take_field, NULL, &out);
    int error = csv_error(&parser);
    csv_free(&parser);
    if (error == CSV_EPARSE) list->count = 0;
    return error == CSV_SUCCESS || error == CSV_EPARSE ? out.status : fail_no_memory(conn);
}

/* Programs that write tabs seldom quote, so there a quote inside a field is ordinary text. */
static bool starts_a_field(span line, size_t quote) {
    while (quote > 0 && line.bytes[quote - 1] == ' ') quote--;
    return quote == 0 || line.bytes[quote - 1] == '\t';
}

/* Only lines with quotes go to libcsv, which takes about three times as long. */
dif_status fields_split(connection *conn, dif_pool *pool, span line, char separator,
                        field_list *out) {
    char alternative = separator == ' ' ? '\t' : separator;
    out->count = 0;
    for (size_t start = 0, at = 0; at <= line.count; start = ++at) {
        for (; at < line.count && line.bytes[at] != separator && line.bytes[at] != alternative;
             at++)
            if (line.bytes[at] == '"' && (separator != '\t' || starts_a_field(line, at)))
                return split_quoted(conn, pool, line, separator, out);
        DIF_TRY(fields_append(conn, pool, out, (span){line.bytes + start, at - start}));
        out->count -= separator == ' ' && out->at[out->count - 1].count == 0;
    }
    return DIF_OK;
}

dif_status fields_read(const line_reader *lines, span text, char separator, field_list *out) {
    DIF_TRY(fields_split(lines->file->conn, lines->pool, text, separator, out));
    if (out->count > 0) return DIF_OK;
    return fail_on_line(lines,
                        "a quote does not enclose a whole field on one line, in %s; quote the "
                        "whole field, and double the quotes inside it",
                        show_text(lines->text).text);
}

size_t fields_used(const field_list *list) {
    size_t used = list->count;
    while (used > 0 && list->at[used - 1].count == 0) used--;
    return used;
}

char fields_separator(const input_file *file, char otherwise) {
    if (!options_give(&file->options, OPT_SEPARATOR)) return otherwise;
    return SEPARATORS[options_choice(&file->options, OPT_SEPARATOR)];
}

dif_status fields_check_key(const line_reader *lines, span field) {
    if (field.count <= LONGEST_KEY) return DIF_OK;
    return fail_on_line(lines, "%s has %zu bytes, over the limit of 4096 bytes a key; shorten it",
                        show_text(field).text, field.count);
}
