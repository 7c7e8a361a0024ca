#include "ext/read/rows.h"

dif_status rows_open(const input_file *file, dif_pool *pool, table_shape shape, row_reader *out) {
    *out = (row_reader){.mark = decimal_mark_given(file)};
    DIF_TRY(layout_find(file, pool, shape, &out->layout));
    return lines_open(file, pool, &out->lines);
}

static bool has_right_width(const row_reader *self) {
    return self->fields.count == self->layout.width ||
           (self->fields.count > self->layout.width &&
            fields_used(&self->fields) <= self->layout.width);
}

/* Below a header, a line such as `#tag,a,1` is a row. One that starts with `# ` never is. */
static dif_status is_skipped(row_reader *self, bool *skips) {
    const table_layout *layout = &self->layout;
    span text = self->lines.text;
    *skips = self->lines.number < layout->first_line || span_equals(text, layout->repeated_header);
    if (*skips || !is_comment(text, layout->shape)) return DIF_OK;
    *skips = true;
    span rest = span_from(span_trim(text), 1);
    if (!layout->allows_marks || span_starts_with(rest, " ")) return DIF_OK;
    DIF_TRY(fields_split(self->lines.file->conn, self->lines.pool, text, layout->separator,
                         &self->fields));
    *skips = fields_used(&self->fields) < 2;
    return DIF_OK;
}

static dif_status check_end(const row_reader *self) {
    connection *conn = self->lines.file->conn;
    if (self->count == 0) return fail_without_rows(conn);
    if (self->total_line > 0)
        return fail_at(conn, self->total_line,
                       "the last row looks like totals; delete it or, if it is data, move it up");
    if (self->count >= self->layout.stated_rows) return DIF_OK;
    return fail_at(conn, self->layout.stated_at,
                   "the file holds %zu rows, not the %zu that it says; if it is cut short, get it "
                   "again, and otherwise correct this line",
                   self->count, self->layout.stated_rows);
}

static bool looks_like_totals(const row_reader *self) {
    const table_layout *layout = &self->layout;
    span name = self->fields.at[layout->keys[0]];
    if (name.count != strlen("total") || !span_is(name, "total")) return false;
    return layout->shape == TABLE_WIDE ||
           field_kind_of(self->fields.at[layout->keys[1]]) != FIELD_TEXT;
}

dif_status rows_next(row_reader *self, bool *found) {
    const table_layout *layout = &self->layout;
    line_reader *lines = &self->lines;
    for (bool skips = true; skips;) {
        DIF_TRY(lines_next(lines, found));
        if (!*found) return check_end(self);
        DIF_TRY(is_skipped(self, &skips));
    }
    span text = lines->text;
    span weight = {"", 0};
    if (layout->has_attributes && !cut_attributes(&text, &weight))
        return fail_on_line(lines, "%s does not end in {...}, as the first line does; complete it",
                            show_text(text).text);
    DIF_TRY(fields_read(lines, text, layout->separator, &self->fields));
    if (!has_right_width(self))
        return fail_on_line(lines,
                            "%zu field%s, where %s %zu, in %s; correct the line, or start it "
                            "with '# '",
                            self->fields.count, self->fields.count == 1 ? "" : "s",
                            layout->headings ? "the header has" : "other rows have", layout->width,
                            show_text(lines->text).text);
    self->fields.count = layout->width;
    if (layout->has_attributes)
        DIF_TRY(fields_append(lines->file->conn, lines->pool, &self->fields, weight));
    self->count++;
    self->total_line = looks_like_totals(self) ? lines->number : 0;
    return DIF_OK;
}

/* Both columns of an edge list hold nodes, so a name in either counts for both. */
static void note_name(row_reader *self, int which) {
    self->has_names[which] = true;
    if (self->layout.shape == TABLE_OF_EDGES) self->has_names[1 - which] = true;
}

static bool is_name(span field) {
    return field.count > 0 && !field_is_digits(field) && !field_to_whole(field, &(int64_t){0});
}

/* Reads the whole file, to learn its decimal mark and whether its keys are all whole numbers. */
static dif_status survey(row_reader *self) {
    const table_layout *layout = &self->layout;
    DIF_SCRATCH(scratch);
    row_reader ahead = {.layout = *layout};
    decimal_evidence evidence = {0};
    if (self->is_surveyed) return DIF_OK;
    DIF_TRY(lines_open(self->lines.file, &scratch, &ahead.lines));
    for (bool found = false;;) {
        DIF_TRY(rows_next(&ahead, &found));
        if (!found) break;
        for (int k = 0; k < (layout->shape == TABLE_WIDE ? 1 : 2); k++)
            if (!self->has_names[k] && is_name(ahead.fields.at[layout->keys[k]]))
                note_name(self, k);
        for (size_t v = 0; v < layout->value_count; v++)
            decimal_evidence_add(&evidence, ahead.fields.at[layout->values[v]]);
    }
    if (self->mark == MARK_UNKNOWN) self->mark = decimal_mark_shown(evidence);
    self->is_surveyed = true;
    return DIF_OK;
}

dif_status rows_key(row_reader *self, int which, span *out) {
    int64_t whole = 0;
    *out = self->fields.at[self->layout.keys[which]];
    DIF_TRY(fields_check_key(&self->lines, *out));
    if (self->has_names[which] || out->count == 0 || field_is_digits(*out)) return DIF_OK;
    if (!field_to_whole(*out, &whole)) {
        note_name(self, which);
        return DIF_OK;
    }
    DIF_TRY(survey(self));
    char *plain = self->plain_keys[which];
    if (!self->has_names[which])
        *out = (span){plain, (size_t)(write_integer(plain, whole) - plain)};
    return DIF_OK;
}

static dif_status scale_score(const row_reader *self, span field, double *score) {
    bool is_per_mille = self->layout.is_per_mille;
    if (*score < 0 || (is_per_mille ? *score > 1000 || *score != (int)*score : *score > 1))
        return fail_on_line(&self->lines,
                            "combined_score is %s, but the others are %s; correct it, or name the "
                            "columns to read it as it is",
                            show_text(field).text,
                            is_per_mille ? "whole numbers up to 1000" : "from 0 to 1");
    if (is_per_mille) *score /= 1000;
    return DIF_OK;
}

dif_status rows_value(row_reader *self, size_t which, double *out) {
    static const char *const ADVICE[] = {
        [TABLE_OF_EDGES] = ", or choose the fields as in columns=\"1,2\", or give format=sif",
        [TABLE_LONG] = ", or choose the fields as in columns=\"1,2\", or give another format=",
        [TABLE_WIDE] =
            ", or list the column of names and then those to leave out, as in columns=\"1,2\""};
    const table_layout *layout = &self->layout;
    span field = self->fields.at[layout->values[which]];
    if (self->mark == MARK_COMMA || !span_to_number(field, out)) {
        if (self->mark == MARK_UNKNOWN && field_kind_of(field) == FIELD_NUMBER)
            DIF_TRY(survey(self));
        DIF_TRY(field_to_number(&self->lines, field, self->mark, ADVICE[layout->shape], out));
    }
    return layout->is_string_score ? scale_score(self, field, out) : DIF_OK;
}
