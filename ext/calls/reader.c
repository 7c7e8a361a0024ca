#include "ext/calls/reader.h"

#include "ext/read/matrix_market.h"

dif_status reader_content(call *self, int argument, input_file *out) {
    int type = sqlite3_value_type(self->arg[argument]);
    span name = function_argument_name(self->function, argument);
    span *content = &out->content;
    out->conn = self->conn;
    if (type == SQLITE_BLOB || type == SQLITE_TEXT)
        return sql_bytes(self->conn, self->arg[argument], &content->bytes, &content->count);
    return fail(self->conn, "%.*s is %s; use a file's bytes, as readfile('name') gives them",
                (int)name.count, name.bytes, show_value(self->arg[argument]).text);
}

/* A row of data has a separator, and a file's name seldom does. */
static bool looks_like_file_name(span content) {
    bool has_point = false;
    for (size_t i = 0; i < content.count; i++) {
        if ((unsigned char)content.bytes[i] <= ' ' || strchr(",;|", content.bytes[i])) return false;
        has_point |= content.bytes[i] == '.';
    }
    return has_point;
}

static dif_status read_options(call *self, option_set allowed, options *list) {
    dif_status status = options_read(self->conn, &self->pool, self->arg[1], allowed, list);
    if (status == DIF_INVALID && list->columns && !strchr(list->columns, ','))
        dif_prefix(self->ctx, "put a list of columns in quotes, as in columns=\"a,b\": ");
    return status;
}

dif_status reader_choose(call *self, const file_format *formats, size_t count) {
    reader_state *state = self->state;
    input_file *file = &state->file;
    option_set allowed = OPT_BIT(OPT_FORMAT);
    shown names = {""};
    bool has_banner = false;
    for (size_t f = 0; f < count; f++) allowed |= formats[f].options;
    DIF_TRY(reader_content(self, 0, file));
    DIF_TRY(read_options(self, allowed, &file->options));
    if (sqlite3_value_type(self->arg[0]) == SQLITE_TEXT && looks_like_file_name(file->content))
        return fail(self->conn,
                    "content is %s; give the file's bytes, not its name: in the shell, "
                    "use readfile(name)",
                    show_text(file->content).text);
    int wanted = options_give(&file->options, OPT_FORMAT)
                     ? options_choice(&file->options, OPT_FORMAT)
                     : formats[0].format;
    DIF_TRY(matrix_has_banner(file, &has_banner));
    for (size_t f = 0; f < count; f++) {
        shown_append(&names, options_keyword(OPT_FORMAT, formats[f].format));
        if (formats[f].format == (has_banner ? FORMAT_MTX : wanted)) state->format = &formats[f];
    }
    if (!state->format)
        return fail(self->conn, "option format is '%s'; use one of %s",
                    options_keyword(OPT_FORMAT, wanted), names.text);
    option_set unused = file->options.given & ~state->format->options & ~OPT_BIT(OPT_FORMAT);
    if (unused)
        return fail(self->conn, "format=%s does not use %s; its options are: %s",
                    options_keyword(OPT_FORMAT, state->format->format),
                    show_option_names(unused).text, show_option_names(state->format->options).text);
    return dif_subpool_new(self->ctx, &self->pool, &state->row_pool);
}

/* Inside a transaction, SQLite does not undo the rows that an INSERT has put in an ordinary table
 * when a virtual table that it reads fails. */
static bool failure_could_leave_rows(sqlite3 *db) {
    if (sqlite3_get_autocommit(db)) return false;
    for (sqlite3_stmt *each = sqlite3_next_stmt(db, NULL); each; each = sqlite3_next_stmt(db, each))
        if (sqlite3_stmt_busy(each) && !sqlite3_stmt_readonly(each)) return true;
    return false;
}

dif_status reader_open(call *self) {
    reader_state *state = self->state;
    const file_format *format = state->format;
    DIF_TRY(format->open(self));
    if (!failure_could_leave_rows(self->conn->db)) return DIF_OK;
    /* So there, the whole file is checked before the first row is given. */
    do {
        self->first_record = self->rows;
        DIF_TRY(format->more(self));
        DIF_TRY(dif_poll(self->ctx));
    } while (self->rows > self->first_record);
    self->rows = self->first_record = 0;
    if (format->rewind && format->rewind(self)) return DIF_OK;
    memset(state + 1, 0, self->function->state_bytes - sizeof *state);
    return format->open(self);
}

dif_status reader_more(call *self) {
    return ((reader_state *)self->state)->format->more(self);
}

dif_status reader_add_row(call *self, void *record) {
    reader_state *state = self->state;
    /* Not sooner: if no row follows, the driver takes back the rows that it has let go of. */
    if (self->rows == self->first_record) {
        dif_pool_free(state->row_pool);
        state->row_arena = (dif_arena){0};
        self->bytes_beside_records = 0;
    }
    return call_add_rows(self, 1, record);
}

dif_status reader_take(call *self, size_t bytes, char **out) {
    reader_state *state = self->state;
    self->bytes_beside_records += bytes;
    return dif_arena_take(self->ctx, state->row_pool, &state->row_arena, bytes, out);
}

dif_status reader_keep_key(call *self, span field, key *out) {
    char *copy = NULL;
    *out = (key){.kind = KEY_NONE};
    if (field.count == 0) return DIF_OK;
    DIF_TRY(reader_take(self, field.count, &copy));
    *out = (key){.kind = KEY_TEXT, .text = {memcpy(copy, field.bytes, field.count), field.count}};
    return DIF_OK;
}

/* SQL gets the text as it is. Only the driver's look-ups need to know that '7' is the key 7. */
void reader_return_key(call *self, key kept) {
    call_return_key(self, !self->result && kept.kind == KEY_TEXT ? text_key(kept.text) : kept);
}
