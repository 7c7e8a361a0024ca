#include "ext/read/matrix_market.h"

#include "ext/read/numbers.h"

static bool is_banner(span line) {
    static const char BANNER[] = "%%MatrixMarket";
    line = span_trim(line);
    return span_is((span){line.bytes, DIF_MIN(line.count, strlen(BANNER))}, BANNER);
}

dif_status matrix_has_banner(const input_file *file, bool *has_banner) {
    DIF_SCRATCH(scratch);
    line_reader lines;
    DIF_TRY(lines_open(file, &scratch, &lines));
    DIF_TRY(lines_next(&lines, has_banner));
    *has_banner = *has_banner && is_banner(lines.text);
    return DIF_OK;
}

static dif_status read_banner(matrix_reader *self) {
    line_reader *lines = &self->lines;
    bool found = false;
    DIF_TRY(lines_next(lines, &found));
    if (!found) return fail_without_rows(lines->file->conn);
    DIF_TRY(fields_split(lines->file->conn, lines->pool, lines->text, ' ', &self->fields));
    const span *words = self->fields.at;
    if (self->fields.count == 5 && is_banner(words[0]) && span_is(words[1], "matrix")) {
        self->is_dense = span_is(words[2], "array");
        self->is_pattern = span_is(words[3], "pattern") && !self->is_dense;
        self->is_symmetric = span_is(words[4], "symmetric");
        if ((self->is_dense || span_is(words[2], "coordinate")) &&
            (self->is_pattern || span_is(words[3], "real") || span_is(words[3], "double") ||
             span_is(words[3], "integer") || span_is(words[3], "unsigned-integer")) &&
            (self->is_symmetric || span_is(words[4], "general")))
            return DIF_OK;
    }
    return fail_on_line(lines,
                        "%s is not a banner that can be read; use %%%%MatrixMarket matrix, then "
                        "coordinate or array, real, integer or pattern, and general or symmetric",
                        show_text(lines->text).text);
}

static dif_status next_fields(matrix_reader *self, bool *found) {
    do {
        DIF_TRY(lines_next(&self->lines, found));
        if (!*found) return DIF_OK;
    } while (*span_trim(self->lines.text).bytes == '%');
    return fields_read(&self->lines, self->lines.text, ' ', &self->fields);
}

static bool read_index(span field, int32_t least, int32_t most, int32_t *out) {
    int64_t index = 0;
    if (!field_to_whole(field, &index) || index < least || index > most) return false;
    *out = (int32_t)index;
    return true;
}

static dif_status read_size(matrix_reader *self) {
    bool found = false;
    DIF_TRY(next_fields(self, &found));
    if (!found) return fail_without_rows(self->lines.file->conn);
    const span *sizes = self->fields.at;
    self->size_line = self->lines.number;
    if (self->fields.count != (self->is_dense ? 2 : 3) ||
        !read_index(sizes[0], 0, INT32_MAX, &self->rows) ||
        !read_index(sizes[1], 0, INT32_MAX, &self->columns) ||
        (!self->is_dense && (!field_to_whole(sizes[2], &self->entries) || self->entries < 0)))
        return fail_on_line(&self->lines,
                            "%s is not the matrix's size; write 'rows columns%s', with at most "
                            "2147483647 rows and columns",
                            show_text(self->lines.text).text, self->is_dense ? "" : " entries");
    if (self->is_symmetric && self->rows != self->columns)
        return fail_on_line(&self->lines, "a symmetric matrix must be square; correct its size");
    int64_t rows = self->rows;
    if (self->is_dense)
        self->entries = self->is_symmetric ? rows * (rows + 1) / 2 : rows * self->columns;
    return DIF_OK;
}

dif_status matrix_open(const input_file *file, dif_pool *pool, matrix_reader *out) {
    *out = (matrix_reader){.column = 1, .value = 1};
    DIF_TRY(lines_open(file, pool, &out->lines));
    DIF_TRY(read_banner(out));
    return read_size(out);
}

/* A dense matrix is stored column by column, and a symmetric one from the diagonal down. */
static void step_in_dense(matrix_reader *self) {
    if (self->row < self->rows) {
        self->row++;
        return;
    }
    self->column++;
    self->row = self->is_symmetric ? self->column : 1;
}

static dif_status read_entry(matrix_reader *self) {
    const line_reader *lines = &self->lines;
    const span *fields = self->fields.at;
    size_t count = self->is_dense ? 1 : self->is_pattern ? 2 : 3;
    if (self->entries_read++ == self->entries)
        return fail_on_line(lines,
                            "the file has more entries than line %zu says; correct that line",
                            self->size_line);
    if (self->is_dense) step_in_dense(self);
    if (self->is_dense && self->fields.count != count)
        return fail_on_line(lines, "%s is not one value; correct it", show_text(lines->text).text);
    if (!self->is_dense &&
        (self->fields.count != count || !read_index(fields[0], 1, self->rows, &self->row) ||
         !read_index(fields[1], 1, self->columns, &self->column)))
        return fail_on_line(
            lines, "%s is not a row from 1 to %d%s column from 1 to %d%s; correct it",
            show_text(lines->text).text, self->rows, self->is_pattern ? " and a" : ", a",
            self->columns, self->is_pattern ? "" : " and a value");
    if (self->is_pattern) return DIF_OK;
    return field_to_number(lines, fields[count - 1], decimal_mark_given(lines->file), "",
                           &self->value);
}

dif_status matrix_next(matrix_reader *self, bool *found) {
    do {
        DIF_TRY(next_fields(self, found));
        if (*found) DIF_TRY(read_entry(self));
    } while (*found && self->is_dense && self->value == 0);
    if (*found || self->entries_read == self->entries) return DIF_OK;
    return fail_at(
        self->lines.file->conn, self->size_line,
        "the file holds %lld entries, not the %lld that it says; if it is cut short, get "
        "it again",
        (long long)self->entries_read, (long long)self->entries);
}
