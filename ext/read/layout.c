#include "ext/read/layout.h"

#include "ext/read/gene_sets.h"
#include "ext/read/header.h"
#include "ext/read/headings.h"
#include "ext/read/numbers.h"

/* What is known while the columns are chosen. */
typedef struct {
    connection *conn;
    dif_pool *pool; /* The layout's. */
    preview *top;
    table_header header;
    field_list names; /* From the option `columns`. */
    size_t *used;     /* The columns that hold something. */
    size_t used_count;
    size_t gct_annotations; /* Columns between the names and the samples. */
} layout_search;

static dif_status keep_text(layout_search *self, dif_arena *arena, span *text) {
    char *copy = NULL;
    DIF_TRY(dif_arena_take(&self->conn->ctx, self->pool, arena, text->count, &copy));
    text->bytes = memcpy(copy, text->bytes, text->count);
    return DIF_OK;
}

static dif_status keep_headings(layout_search *self, table_layout *out) {
    preview *top = self->top;
    const preview_line *line = self->header.line;
    size_t shift = self->header.lacks_corner;
    dif_arena arena = {0};
    DIF_TRY(preview_split(top, line, &top->fields));
    out->header_line = line->number;
    out->allows_marks = line != &top->comment;
    out->width = fields_used(&top->fields) + shift;
    out->headings = dif_take(&self->conn->ctx, self->pool, out->width, sizeof *out->headings);
    DIF_TRY(self->pool->status);
    for (size_t c = 0; c < out->width; c++) {
        DIF_TRY(dif_poll_sometimes(&self->conn->ctx, c));
        out->headings[c] = c < shift ? (span){"", 0} : top->fields.at[c - shift];
        DIF_TRY(keep_text(self, &arena, &out->headings[c]));
    }
    if (self->header.may_be_data || line == &top->comment) return DIF_OK;
    out->repeated_header = line->text;
    return keep_text(self, &arena, &out->repeated_header);
}

/* GCT's second line counts the rows and samples. In version 1.3 it goes on to count the columns and
 * the rows of annotations. */
static dif_status read_gct_size(layout_search *self, table_layout *out) {
    preview *top = self->top;
    int64_t sizes[] = {0, 0, 1, 0};
    bool is_sound = top->line_count >= 2;
    DIF_TRY(preview_split(top, top->lines, &top->fields));
    size_t count = fields_used(&top->fields);
    for (size_t s = 0; s < count && s < DIF_COUNT(sizes); s++)
        is_sound = is_sound && field_to_whole(top->fields.at[s], &sizes[s]) && sizes[s] >= 0;
    if (!is_sound || (count != 2 && count != 4) ||
        top->lines[1].used != (size_t)(1 + sizes[2] + sizes[1]))
        return fail_at(self->conn, top->lines[0].number,
                       "%s is not the size of the GCT table below it; correct it",
                       show_text(top->lines[0].text).text);
    self->header = (table_header){.line = &top->lines[1], .first_row = 2};
    self->gct_annotations = (size_t)sizes[2];
    out->first_line = top->lines[1].number + 1 + (size_t)sizes[3];
    out->stated_rows = (size_t)sizes[0];
    out->stated_at = top->lines[0].number;
    return DIF_OK;
}

/* Leaves out columns that are empty. Of a long table or edges, it leaves out row names too: R and
 * pandas give them no heading. */
static dif_status list_used_columns(layout_search *self, const table_layout *layout) {
    preview *top = self->top;
    bool *is_filled = dif_take_zeroed(&self->conn->ctx, top->pool, layout->width, sizeof(bool));
    self->used = dif_take(&self->conn->ctx, top->pool, layout->width, sizeof *self->used);
    DIF_TRY(top->pool->status);
    for (size_t i = self->header.first_row; i < top->line_count; i++) {
        DIF_TRY(preview_split(top, &top->lines[i], &top->fields));
        for (size_t c = 0; c < DIF_MIN(layout->width, top->fields.count); c++)
            is_filled[c] |= top->fields.at[c].count > 0;
    }
    for (size_t c = 0; c < layout->width; c++) {
        span heading = layout->headings ? layout->headings[c] : (span){"", 0};
        bool has_name = heading.count > 0 && !span_starts_with(heading, "Unnamed: ");
        bool is_row_name = layout->headings && layout->shape != TABLE_WIDE && self->used_count == 0;
        if (has_name || (is_filled[c] && !is_row_name)) self->used[self->used_count++] = c;
    }
    return DIF_OK;
}

static dif_status find_column(const layout_search *self, const table_layout *layout, span name,
                              size_t *out) {
    size_t matches = 0;
    bool all_are_numbers = true;
    for (size_t n = 0; n < self->names.count; n++)
        all_are_numbers &= column_number(self->names.at[n]) > 0;
    for (size_t c = 0; layout->headings && !all_are_numbers && c < layout->width; c++)
        if (heading_matches(layout->headings[c], name) && matches++ == 0) *out = c;
    if (matches > 1 && name.count > 0)
        return fail_at(self->conn, layout->header_line,
                       "the header names %s twice; give the column's number instead",
                       show_text(name).text);
    if (matches > 0) return DIF_OK;
    *out = column_number(name) - 1;
    size_t width = layout->width + layout->has_attributes;
    if (*out < width) return DIF_OK;
    return fail(self->conn, "there is no column %s; the table has %zu, numbered from 1",
                show_text(name).text, width);
}

static dif_status choose_named(layout_search *self, table_layout *out) {
    size_t columns[3];
    size_t count = self->names.count;
    bool is_sound = count == 2 || count == 3;
    for (size_t n = 0; is_sound && n < count; n++) {
        DIF_TRY(find_column(self, out, self->names.at[n], &columns[n]));
        for (size_t earlier = 0; earlier < n; earlier++) is_sound &= columns[earlier] != columns[n];
    }
    if (!is_sound)
        return fail(self->conn, "columns must name two or three different columns, as in %s",
                    out->shape == TABLE_LONG ? "columns=\"sample,node,value\""
                                             : "columns=\"from,to,weight\"");
    memcpy(out->keys, columns, sizeof out->keys);
    if (count == 3) out->values[out->value_count++] = columns[2];
    return DIF_OK;
}

/* Gives the fields of the first row, or NULL if there is none as wide as the layout. */
static dif_status split_first_row(layout_search *self, const table_layout *layout,
                                  const span **row) {
    preview *top = self->top;
    *row = NULL;
    if (self->header.first_row == top->line_count) return DIF_OK;
    DIF_TRY(preview_split(top, &top->lines[self->header.first_row], &top->fields));
    if (top->fields.count >= layout->width) *row = top->fields.at;
    return DIF_OK;
}

/* Of the used column `u`. Blank past the last, and without a header. */
static span heading_of(const layout_search *self, const table_layout *layout, size_t u) {
    return layout->headings && u < self->used_count ? layout->headings[self->used[u]]
                                                    : (span){"", 0};
}

static heading_role role_of(const layout_search *self, const table_layout *layout, size_t u) {
    return heading_role_of(heading_of(self, layout, u));
}

/* Whether these used columns are headed as a source and a target, or as a sample and a node. */
static bool are_headed_as_keys(const layout_search *self, const table_layout *layout, size_t first,
                               size_t second) {
    if (layout->shape == TABLE_OF_EDGES)
        return headings_are_a_pair(heading_of(self, layout, first),
                                   heading_of(self, layout, second));
    return role_of(self, layout, first) == HEADING_SAMPLE &&
           role_of(self, layout, second) == HEADING_NODE;
}

/* Whether the used column `u` has text in the preview, and not one digit. */
static dif_status holds_only_words(layout_search *self, size_t u, bool *holds) {
    preview *top = self->top;
    bool has_digit = false;
    *holds = false;
    for (size_t i = self->header.first_row; i < top->line_count && !has_digit; i++) {
        DIF_TRY(preview_split(top, &top->lines[i], &top->fields));
        if (self->used[u] >= top->fields.count) continue;
        span field = top->fields.at[self->used[u]];
        for (int digit = '0'; digit <= '9'; digit++)
            has_digit |= memchr(field.bytes, digit, field.count) != NULL;
        *holds = !has_digit && (*holds || field_kind_of(field) == FIELD_TEXT);
    }
    return DIF_OK;
}

/* Whether the headings leave no doubt that these of the first three used columns are the keys. */
static dif_status are_plainly_keys(layout_search *self, const table_layout *layout, size_t first,
                                   size_t second, bool *are) {
    size_t other = 3 - first - second;
    bool is_long = layout->shape == TABLE_LONG;
    *are = are_headed_as_keys(self, layout, first, second) &&
           (is_long || role_of(self, layout, first) == HEADING_SOURCE);
    if (!*are || role_of(self, layout, other) == HEADING_VALUE) return DIF_OK;
    if (is_long && other == 2) {
        /* `gene,tumor` above numbers is a wide table. */
        const span *row = NULL;
        DIF_TRY(split_first_row(self, layout, &row));
        *are = row && field_kind_of(row[self->used[first]]) == FIELD_TEXT;
        return DIF_OK;
    }
    if (!is_long && other == 1 && first == 0) return holds_only_words(self, other, are);
    *are = other == 2 || span_is(heading_of(self, layout, other), "id");
    return DIF_OK;
}

/* Moves the keys to the front of the used columns, under headings such as `id,source,target`,
 * `source,interaction,target` or `gene,sample,value`. */
static dif_status put_keys_first(layout_search *self, const table_layout *layout) {
    size_t count = DIF_MIN(self->used_count, 3);
    size_t before[3] = {};
    if (are_headed_as_keys(self, layout, 0, 1)) return DIF_OK;
    memcpy(before, self->used, count * sizeof *before);
    for (size_t first = 0; first < count; first++)
        for (size_t second = 0; second < count; second++) {
            bool found = false;
            if (first != second) DIF_TRY(are_plainly_keys(self, layout, first, second, &found));
            if (!found) continue;
            size_t after[] = {before[first], before[second], before[3 - first - second]};
            memcpy(self->used, after, count * sizeof *after);
            return DIF_OK;
        }
    return DIF_OK;
}

/* Whether the headings show that the first two used columns are not the keys. */
static bool has_keys_elsewhere(const layout_search *self, const table_layout *layout) {
    enum { MOST_COMPARED = 40 };
    size_t count = DIF_MIN(self->used_count, MOST_COMPARED);
    heading_role wanted = layout->shape == TABLE_LONG ? HEADING_SAMPLE : HEADING_SOURCE;
    heading_role first = role_of(self, layout, 0);
    heading_role second = role_of(self, layout, 1);
    if (are_headed_as_keys(self, layout, 0, 1)) return false;
    if (first == HEADING_VALUE || second == wanted || (first == wanted && second == HEADING_VALUE))
        return true;
    for (size_t u = 2; u < count; u++) {
        if (wanted == HEADING_SAMPLE && first != wanted && role_of(self, layout, u) == wanted)
            return true;
        for (size_t earlier = 0; earlier < u; earlier++)
            if (are_headed_as_keys(self, layout, earlier, u) ||
                are_headed_as_keys(self, layout, u, earlier))
                return true;
    }
    return false;
}

/* The third of three columns holds the values, unless it is plainly an id or a note. */
static dif_status choose_third(layout_search *self, table_layout *out) {
    span heading = heading_of(self, out, 2);
    bool is_note = false;
    /* R's V1, V2, V3 say nothing of what they head. */
    if (are_headed_as_keys(self, out, 0, 1) && role_of(self, out, 2) != HEADING_VALUE &&
        !span_equals(first_word(heading), first_word(heading_of(self, out, 0))))
        DIF_TRY(holds_only_words(self, 2, &is_note));
    if (!is_note && !span_is(heading, "id")) out->values[out->value_count++] = self->used[2];
    return DIF_OK;
}

static bool is_fraction(span field) {
    return field_kind_of(field) == FIELD_NUMBER && !field_is_digits(field) &&
           !field_to_whole(field, &(int64_t){0});
}

/* Whether the rows are a square of numbers, perhaps after their names, that would make poor edges.
 * Its diagonal is 0, so the third edge would have no weight, or it has a fraction for a target.
 * Symmetry is no such sign: 1 2 3, 2 3 4, 3 4 5 are ordinary edges. */
static dif_status is_adjacency_matrix(layout_search *self, const table_layout *layout, bool *is) {
    preview *top = self->top;
    size_t size = top->line_count - self->header.first_row;
    bool has_zero_diagonal = true;
    bool has_fraction = false;
    *is = layout->shape == TABLE_OF_EDGES && size >= 3 &&
          (self->used_count == size || self->used_count == size + 1) &&
          role_of(self, layout, 2) != HEADING_VALUE;
    size_t named = self->used_count - size;
    for (size_t r = 0; *is && r < size; r++) {
        DIF_TRY(preview_split(top, &top->lines[self->header.first_row + r], &top->fields));
        *is = top->fields.count >= layout->width;
        for (size_t c = 0; *is && c < size; c++) {
            span field = top->fields.at[self->used[named + c]];
            int64_t whole = 0;
            *is = field_kind_of(field) == FIELD_NUMBER;
            if (c == r) has_zero_diagonal &= field_to_whole(field, &whole) && whole == 0;
            if (named + c == 1) has_fraction |= is_fraction(field);
        }
    }
    *is = *is && (has_zero_diagonal || has_fraction);
    return DIF_OK;
}

/* Whether the table looks like a matrix, of which the first columns would make no sense. */
static bool looks_like_matrix(const layout_search *self, const table_layout *layout,
                              const span *row) {
    const span *headings = layout->headings;
    bool is_long = layout->shape == TABLE_LONG;
    /* A second column of text may hold notes on the nodes of a wide table. */
    for (size_t u = is_long && self->used_count > 4 ? 2 : 1; u < self->used_count; u++)
        if (field_kind_of(row[self->used[u]]) == FIELD_TEXT) return false;
    heading_role first = role_of(self, layout, 0);
    heading_role second = role_of(self, layout, 1);
    /* `gene,score` is a wide table of one sample. */
    if (is_long && second == HEADING_VALUE) return first != HEADING_SAMPLE;
    if (second != HEADING_UNUSUAL && second != HEADING_SAMPLE && first != HEADING_UNUSUAL)
        return false;
    bool has_row_names = headings && DIF_MIN(layout->keys[0], layout->keys[1]) > 0 &&
                         field_kind_of(row[0]) == FIELD_TEXT;
    if (is_long)
        return self->used_count > 3 || has_row_names ||
               (first == HEADING_NODE && second == HEADING_UNUSUAL) ||
               (headings && is_fraction(row[layout->keys[1]]));
    if (!headings && self->used_count == 4 && self->top->line_count == 4) return true;
    /* In an adjacency matrix, the first row and the first column have the same name. */
    return self->used_count > 4 || (has_row_names && span_equals(row[0], headings[1]));
}

/* In a table of more than three columns, the heading of one that may hold the values: it is such as
 * `score`, or it is the third and only text comes after it. Blank if there is none. */
static span find_likely_values(const layout_search *self, const table_layout *layout,
                               const span *row) {
    size_t last_number = 0;
    for (size_t u = 2; self->used_count > 3 && u < self->used_count; u++) {
        span heading = heading_of(self, layout, u);
        if (field_kind_of(row[self->used[u]]) != FIELD_NUMBER || span_is(heading, "id")) continue;
        if (heading_role_of(heading) == HEADING_VALUE) return heading;
        last_number = u;
    }
    return last_number == 2 ? heading_of(self, layout, 2) : (span){"", 0};
}

static bool is_from_string(const table_layout *layout) {
    span first = layout->headings[layout->keys[0]];
    return layout->shape == TABLE_OF_EDGES &&
           (span_is(first, "protein1") || span_is(first, "node1"));
}

/* STRING's downloads give scores from 150 to 999, and its web pages from 0.15 to 0.999. */
static dif_status find_scale_of_scores(layout_search *self, table_layout *out) {
    preview *top = self->top;
    out->is_string_score = true;
    for (size_t i = self->header.first_row; i < top->line_count && !out->is_per_mille; i++) {
        double score = 0;
        DIF_TRY(preview_split(top, &top->lines[i], &top->fields));
        out->is_per_mille = *out->values < top->fields.count &&
                            span_to_number(top->fields.at[*out->values], &score) && score > 1;
    }
    return DIF_OK;
}

static dif_status choose_by_default(layout_search *self, table_layout *out) {
    const preview_line *first = self->header.line ? self->header.line : self->top->lines;
    const span *row = NULL;
    bool is_matrix = false;
    DIF_TRY(is_adjacency_matrix(self, out, &is_matrix));
    DIF_TRY(put_keys_first(self, out));
    if (self->used_count >= 2) memcpy(out->keys, self->used, sizeof out->keys);
    if (self->used_count >= 2) DIF_TRY(split_first_row(self, out, &row));
    if (is_matrix || (row && looks_like_matrix(self, out, row)))
        return fail_at(self->conn, first->number,
                       "%s looks like the start of a matrix; %s, or name the fields as in "
                       "columns=\"1,2%s\"",
                       show_text(first->text).text,
                       out->shape == TABLE_LONG ? "give format=wide"
                                                : "save it as a list of edges or as Matrix Market",
                       self->used_count == 3 ? ",3" : "");
    if (self->used_count < 2 || (out->has_attributes && self->used_count > 2) ||
        has_keys_elsewhere(self, out))
        return fail_at(
            self->conn, first->number,
            "the first two fields of %s are not %s; name the fields with columns=\"...\"",
            show_text(first->text).text,
            out->shape == TABLE_LONG ? "a sample and a node" : "a source and a target");
    if (out->has_attributes) out->values[out->value_count++] = out->width;
    span likely = row ? find_likely_values(self, out, row) : (span){"", 0};
    if (self->used_count == 3) DIF_TRY(choose_third(self, out));
    for (size_t u = 2; out->headings && u < self->used_count; u++) {
        span heading = out->headings[self->used[u]];
        bool is_score = is_from_string(out) && span_is(heading, "combined_score");
        if (!is_score && !span_is(heading, out->shape == TABLE_LONG ? "value" : "weight")) continue;
        *out->values = self->used[u];
        out->value_count = 1;
        return is_score ? find_scale_of_scores(self, out) : DIF_OK;
    }
    if (likely.count == 0) return DIF_OK;
    return fail_at(
        self->conn, first->number,
        "column %s may hold %s; name it third in columns=\"...\", or name only the first two",
        show_text(likely).text, out->shape == TABLE_LONG ? "the values" : "the weights");
}

/* All columns hold values but the one that names the rows, and those that `columns` lists. */
static dif_status choose_wide(layout_search *self, table_layout *out) {
    preview *top = self->top;
    bool *is_left_out = dif_take_zeroed(&self->conn->ctx, top->pool, out->width + 1, sizeof(bool));
    DIF_TRY(top->pool->status);
    out->keys[0] = self->used_count > 0 ? self->used[0] : 0;
    for (size_t n = 0; n < self->names.count; n++) {
        size_t column = 0;
        DIF_TRY(find_column(self, out, self->names.at[n], &column));
        is_left_out[column] = true;
        if (n == 0) out->keys[0] = column;
    }
    is_left_out[out->keys[0]] = true;
    const span *row = NULL;
    if (self->names.count == 0 && !top->is_gct) DIF_TRY(split_first_row(self, out, &row));
    if (row && is_fraction(row[out->keys[0]]))
        return fail_at(self->conn, top->lines[self->header.first_row].number,
                       "%s looks like a value, not a name; start each row with its name or, if it "
                       "is one, give columns=%zu",
                       show_text(row[out->keys[0]]).text, out->keys[0] + 1);
    for (size_t c = 0; top->is_gct && c <= self->gct_annotations; c++) is_left_out[c] = true;
    for (size_t u = 0; u < self->used_count; u++) {
        size_t column = self->used[u];
        if (is_left_out[column]) continue;
        if (out->headings && out->headings[column].count == 0)
            return fail_at(self->conn, out->header_line,
                           "column %zu has values but no name; give it one, or list its number in "
                           "columns=\"...\" to leave it out",
                           column + 1);
        out->values[out->value_count++] = column;
    }
    if (out->value_count > 0) return DIF_OK;
    return fail(self->conn, "no column is left to hold values; list fewer in columns=\"...\"");
}

static dif_status find_rows(layout_search *self, table_layout *out) {
    preview *top = self->top;
    DIF_TRY(top->is_gct ? read_gct_size(self, out) : header_find(top, &self->names, &self->header));
    out->separator = top->separator;
    if (self->header.line) {
        DIF_TRY(keep_headings(self, out));
        out->first_line = DIF_MAX(out->first_line, out->header_line + 1);
        return DIF_OK;
    }
    out->first_line = top->lines[0].number;
    for (size_t i = 0; i < top->line_count; i++)
        if (top->lines[i].count == top->width) out->width = DIF_MAX(out->width, top->lines[i].used);
    return DIF_OK;
}

dif_status layout_find(const input_file *file, dif_pool *pool, table_shape shape,
                       table_layout *out) {
    DIF_SCRATCH(scratch);
    layout_search self = {.conn = file->conn, .pool = pool};
    if (options_give(&file->options, OPT_COLUMNS)) {
        span list = {file->options.columns, strlen(file->options.columns)};
        DIF_TRY(fields_split(file->conn, &scratch, list, ',', &self.names));
        if (self.names.count == 0)
            return fail(file->conn, "option columns is %s; close each quote in it",
                        show_text(list).text);
    }
    DIF_TRY(preview_read(file, &scratch, shape, &self.top));
    if (shape != TABLE_OF_EDGES && self.names.count == 0) DIF_TRY(refuse_gene_sets(self.top));
    *out = (table_layout){.shape = shape,
                          .has_attributes = self.top->has_attributes,
                          .stated_rows = self.top->stated_rows,
                          .stated_at = self.top->stated_at};
    DIF_TRY(find_rows(&self, out));
    DIF_TRY(list_used_columns(&self, out));
    DIF_TRY(dif_reserve(&file->conn->ctx, pool, &out->values, self.used_count + 1));
    if (shape == TABLE_WIDE) return choose_wide(&self, out);
    return self.names.count > 0 ? choose_named(&self, out) : choose_by_default(&self, out);
}
