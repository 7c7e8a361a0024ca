#include "ext/read/header.h"

#include "ext/read/headings.h"
#include "ext/read/numbers.h"

typedef enum {
    IS_HEADER,
    IS_DATA,
    IS_EITHER, /* There are signs of both. */
    IS_UNKNOWN /* There are no signs. */
} verdict;

/* What a line looks like, beside the lines below it. Its keys are the fields that `columns`
 * numbers, or else the first two that are not blank. A wide table has just one. */
typedef struct {
    field_list fields;
    size_t first_filled, keys[2];
    bool has_usual_keys;     /* Such as source and target. */
    bool has_usual_start;    /* The first key is such as patient or gene. */
    bool has_number;         /* In any field. */
    bool has_number_key;     /* In a key. */
    bool has_blank_corner;   /* It has nothing above a first column of names. */
    bool has_gap;            /* Or above a later column. */
    bool heads_number_keys;  /* A key is text, above nothing but numbers. */
    bool heads_named_keys;   /* A key has no number below it. */
    bool heads_values;       /* Another field is text, above numbers. */
    bool has_usual_value;    /* And that field is such as weight. */
    bool keys_recur;         /* A key is also a key of a later line. */
    bool has_accession_keys; /* Such as P31749, above one like it. */
} line_signs;

size_t column_number(span name) {
    int64_t number = 0;
    return field_is_digits(name) && field_to_whole(name, &number) && number > 0 ? (size_t)number
                                                                                : 0;
}

static span without_mark(span heading) {
    return span_starts_with(heading, "#") ? span_trim(span_from(heading, 1)) : heading;
}

bool heading_matches(span heading, span name) {
    heading = without_mark(heading);
    name = without_mark(name);
    return heading.count == name.count &&
           sqlite3_strnicmp(heading.bytes, name.bytes, (int)name.count) == 0;
}

static bool shares_a_key(const line_signs *signs, const field_list *row) {
    for (int own = 0; own < 2; own++)
        for (int other = 0; other < 2; other++)
            if (signs->keys[other] < row->count &&
                span_equals(signs->fields.at[signs->keys[own]], row->at[signs->keys[other]]))
                return true;
    return false;
}

static bool has_three_digits(span text) {
    size_t run = 0;
    for (size_t i = 0; i < text.count && run < 3; i++)
        run = text.bytes[i] >= '0' && text.bytes[i] <= '9' ? run + 1 : 0;
    return run == 3;
}

/* Compares the keys with those of a later row. */
static void compare_keys(line_signs *signs, bool has_two_keys, const field_list *row) {
    signs->keys_recur |= shares_a_key(signs, row);
    for (int k = 0; k < (has_two_keys ? 2 : 1) && signs->keys[k] < row->count; k++) {
        span own = signs->fields.at[signs->keys[k]];
        span below = row->at[signs->keys[k]];
        /* gene1 is a usual heading, but not above gene2. */
        if (first_word(own).count < own.count && span_equals(first_word(own), first_word(below)))
            signs->has_usual_keys = signs->has_usual_start = false;
        signs->has_accession_keys |=
            own.count == below.count && has_three_digits(own) && has_three_digits(below);
    }
}

typedef struct {
    uint8_t numbers, texts;
} column_tally;
static_assert(PREVIEW_LINES <= UINT8_MAX, "a tally can count all lines");

static void compare_columns(line_signs *signs, int key_count, const column_tally *below) {
    for (size_t c = 0; c < signs->fields.count; c++) {
        field_kind kind = field_kind_of(signs->fields.at[c]);
        bool is_key = c == signs->keys[0] || (key_count == 2 && c == signs->keys[1]);
        bool is_filled = below[c].numbers + below[c].texts > 0;
        signs->has_number |= kind == FIELD_NUMBER;
        signs->has_number_key |= kind == FIELD_NUMBER && is_key;
        signs->heads_named_keys |= is_key && is_filled && below[c].numbers == 0;
        if (kind == FIELD_BLANK && is_filled)
            *(c < signs->first_filled ? &signs->has_blank_corner : &signs->has_gap) = true;
        if (kind != FIELD_TEXT) continue;
        signs->heads_number_keys |= is_key && is_filled && below[c].texts == 0;
        if (is_key || below[c].numbers <= below[c].texts) continue;
        signs->heads_values = true;
        signs->has_usual_value |= heading_role_of(signs->fields.at[c]) == HEADING_VALUE;
    }
}

/* Takes a line above the preview's line `first_below`. With under two fields it shows no signs. */
static dif_status examine(preview *top, const preview_line *line, size_t first_below,
                          line_signs *signs) {
    int key_count = top->shape == TABLE_WIDE ? 1 : 2;
    const field_list *own = &signs->fields;
    *signs = (line_signs){0};
    DIF_TRY(preview_split(top, line, &signs->fields));
    int found = 0;
    for (size_t c = 0; c < own->count && found < 2; c++)
        if (own->at[c].count > 0) signs->keys[found++] = c;
    if (found < key_count) return DIF_OK;
    signs->first_filled = signs->keys[0];
    for (int k = 0; k < key_count; k++)
        if (top->key_numbers[k] > 0 && top->key_numbers[k] <= own->count)
            signs->keys[k] = top->key_numbers[k] - 1;
    heading_role role = heading_role_of(own->at[signs->keys[0]]);
    signs->has_usual_start =
        (role == HEADING_SAMPLE || role == HEADING_NODE || role == HEADING_NAME) &&
        first_word(own->at[signs->keys[0]]).count > 1;
    signs->has_usual_keys = true;
    for (int k = 0; k < key_count; k++)
        signs->has_usual_keys &= heading_role_of(own->at[signs->keys[k]]) != HEADING_UNUSUAL;

    DIF_SCRATCH(scratch);
    dif_ctx *ctx = &top->file->conn->ctx;
    column_tally *below = dif_take_zeroed(ctx, &scratch, own->count, sizeof *below);
    DIF_TRY(scratch.status);
    for (size_t i = first_below; i < top->line_count; i++) {
        if (span_equals(top->lines[i].text, line->text)) continue;
        DIF_TRY(preview_split(top, &top->lines[i], &top->fields));
        compare_keys(signs, key_count == 2, &top->fields);
        for (size_t c = 0; c < DIF_MIN(own->count, top->fields.count); c++) {
            field_kind kind = field_kind_of(top->fields.at[c]);
            DIF_TRY(dif_poll_sometimes(ctx, c));
            below[c].numbers += kind == FIELD_NUMBER || kind == FIELD_MISSING;
            below[c].texts += kind == FIELD_TEXT;
        }
    }
    compare_columns(signs, key_count, below);
    return DIF_OK;
}

/* pandas heads nameless columns 0, 1, 2, ... */
static bool counts_from_zero(const line_signs *signs) {
    char digits[NUMBER_ROOM];
    size_t used = fields_used(&signs->fields);
    for (size_t c = signs->first_filled; c < used; c++) {
        char *end = write_integer(digits, (int64_t)(c - signs->first_filled));
        if (!span_equals(signs->fields.at[c], (span){digits, (size_t)(end - digits)})) return false;
    }
    return used >= 2;
}

static verdict judge(const preview *top, const line_signs *signs) {
    if (top->shape == TABLE_WIDE)
        return signs->has_blank_corner || signs->heads_values || signs->has_usual_keys ? IS_HEADER
                                                                                       : IS_UNKNOWN;
    if (top->has_attributes) return IS_DATA;
    if (counts_from_zero(signs)) {
        if (signs->has_blank_corner || signs->heads_named_keys) return IS_HEADER;
        /* Edge lists often start with the edge 0 1, and seldom come from pandas. */
        bool is_edge_list = top->separator == ' ' || top->comment.number > 0 ||
                            (top->separator == '\t' && top->used == 2);
        return is_edge_list ? IS_DATA : IS_EITHER;
    }
    if (signs->has_usual_keys)
        return signs->keys_recur && !signs->heads_values ? IS_EITHER : IS_HEADER;
    if (signs->has_number)
        return signs->heads_values && !signs->has_number_key ? IS_EITHER : IS_DATA;
    if (signs->has_blank_corner || signs->has_usual_value) return IS_HEADER;
    if (signs->heads_values || signs->heads_number_keys)
        return signs->keys_recur ? IS_EITHER : IS_HEADER;
    return signs->keys_recur || signs->has_accession_keys ? IS_DATA : IS_UNKNOWN;
}

/* Looks for the line's keys in the whole file. */
static dif_status find_keys_again(preview *top, const preview_line *line, line_signs *signs) {
    DIF_SCRATCH(scratch);
    line_reader lines;
    DIF_TRY(lines_open(top->file, &scratch, &lines));
    for (bool found = true; !signs->keys_recur;) {
        DIF_TRY(lines_next(&lines, &found));
        if (!found) break;
        if (lines.number <= line->number || is_comment(lines.text, top->shape) ||
            span_equals(lines.text, line->text))
            continue;
        DIF_TRY(preview_split(top, &(preview_line){.text = lines.text}, &top->fields));
        signs->keys_recur = shares_a_key(signs, &top->fields);
    }
    return DIF_OK;
}

/* Whether the rows from `first_row` on have one field more than the line above them because they
 * start with R's row names, and not by mistake. */
static dif_status find_row_names(preview *top, const preview_line *line, size_t first_row,
                                 bool *found) {
    *found = false;
    if (first_row == top->line_count || line->count + 1 != top->width ||
        top->lines[first_row].used != top->width)
        return DIF_OK;
    DIF_TRY(preview_split(top, line, &top->fields));
    if (top->fields.count == 0) return DIF_OK;
    span heading = top->fields.at[0];
    bool heads_names = first_word(heading).count == heading.count && heading_role_of(heading);
    const preview_line *row = &top->lines[first_row];
    DIF_TRY(preview_split(top, row, &top->fields));
    *found = *line->text.bytes == '"' && *row->text.bytes == '"';
    if (top->shape == TABLE_WIDE) {
        *found = *found || !heads_names;
    } else if (!*found) {
        *found =
            field_is_digits(top->fields.at[0]) && field_kind_of(top->fields.at[1]) == FIELD_TEXT;
    }
    return DIF_OK;
}

static bool is_as_wide_as_rows(const preview *top, const preview_line *line) {
    return line->used >= top->used && line->used <= top->width;
}

/* Passes over titles to the first line that is as wide as the rows, and examines it. */
static dif_status pass_titles(preview *top, size_t *first, line_signs *signs) {
    const preview_line *lines = top->lines;
    size_t at = 0;
    line_signs next;
    while (at + 1 < top->line_count && !is_as_wide_as_rows(top, &lines[at])) at++;
    *first = at;
    DIF_TRY(examine(top, &lines[at], at + 1, signs));
    if (at + 1 == top->line_count || !is_as_wide_as_rows(top, &lines[at + 1]) ||
        (signs->has_usual_keys && !signs->has_gap))
        return DIF_OK;
    /* A title can be as wide by chance, and so is a row of group names. */
    DIF_TRY(examine(top, &lines[at + 1], at + 2, &next));
    bool may_be_title = lines[at + 1].follows_blank || signs->has_gap ||
                        (next.has_usual_keys && judge(top, signs) != IS_DATA);
    if (!may_be_title || judge(top, &next) != IS_HEADER) return DIF_OK;
    *first = at + 1;
    *signs = next;
    return DIF_OK;
}

/* As in `#node1<tab>node2`. A sentence can have the right number of spaces or commas by chance. */
static dif_status comment_is_header(preview *top, bool *is_header) {
    line_signs signs;
    *is_header = false;
    if (top->comment.number == 0 || top->has_attributes) return DIF_OK;
    DIF_TRY(examine(top, &top->comment, 0, &signs));
    *is_header = fields_used(&signs.fields) == top->used && !signs.has_number_key &&
                 *top->comment.text.bytes != '#' &&
                 (signs.has_usual_keys || (top->separator == '\t' && top->shape != TABLE_WIDE) ||
                  (top->separator == '\t' && signs.heads_values && top->used > 2));
    return DIF_OK;
}

static dif_status refuse_to_guess(const preview *top, const preview_line *line) {
    return fail_at(top->file->conn, line->number,
                   "%s could be a header or a row of data; give header=1 or header=0",
                   show_text(line->text).text);
}

/* Uses the weaker signs, for a table whose line `first` is not plainly a header. */
static dif_status settle(preview *top, size_t first, verdict found, line_signs *signs,
                         table_header *out) {
    const preview_line *line = &top->lines[first];
    bool is_commented = false;
    if (first == 0) DIF_TRY(comment_is_header(top, &is_commented));
    if (is_commented) out->line = &top->comment;
    if (found == IS_UNKNOWN && !is_commented && top->shape != TABLE_WIDE)
        DIF_TRY(find_keys_again(top, line, signs));
    if (found == IS_UNKNOWN && !is_commented && !signs->keys_recur && signs->has_usual_start) {
        *out = (table_header){.line = line, .first_row = first + 1};
        return DIF_OK;
    }
    if (found != IS_DATA && !is_commented &&
        (found == IS_EITHER || top->shape == TABLE_WIDE || !signs->keys_recur))
        return refuse_to_guess(top, line);
    if (top->lines[0].used != 1) return DIF_OK;
    return fail_at(top->file->conn, top->lines[0].number,
                   "%s is a title or an incomplete row; start a title with #, or give header=0",
                   show_text(top->lines[0].text).text);
}

static dif_status find_by_looks(preview *top, table_header *out) {
    bool is_stated = options_give(&top->file->options, OPT_HEADER);
    size_t first = 0;
    line_signs signs;
    DIF_TRY(pass_titles(top, &first, &signs));
    verdict found = judge(top, &signs);
    const preview_line *above = first > 0 ? &top->lines[first - 1] : NULL;
    if (found != IS_HEADER && above && !top->lines[first].follows_blank) {
        DIF_TRY(find_row_names(top, above, first, &out->lacks_corner));
        /* A header of the wrong width must not make us drop the first row in its place. */
        bool is_misfit = above->used >= 2 && above->count != top->width;
        if (out->lacks_corner || (is_misfit && is_stated)) {
            out->line = above;
            out->first_row = first;
            return DIF_OK;
        }
    }
    if (found != IS_HEADER && !is_stated) return settle(top, first, found, &signs, out);
    out->line = &top->lines[first];
    out->first_row = first + 1;
    return DIF_OK;
}

static bool has_names(const field_list *fields, const field_list *names) {
    for (size_t n = 0; n < names->count; n++) {
        size_t c = 0;
        while (c < fields->count && !heading_matches(fields->at[c], names->at[n])) c++;
        if (c == fields->count && column_number(names->at[n]) == 0) return false;
    }
    return fields->count >= 2;
}

static dif_status look_for_names(preview *top, const field_list *names, table_header *out) {
    for (size_t i = 0; i <= top->line_count && !out->line; i++) {
        bool is_comment_line = i == top->line_count;
        if (is_comment_line && top->comment.number == 0) break;
        const preview_line *line = is_comment_line ? &top->comment : &top->lines[i];
        DIF_TRY(preview_split(top, line, &top->fields));
        if (has_names(&top->fields, names))
            *out = (table_header){.line = line, .first_row = is_comment_line ? 0 : i + 1};
    }
    return DIF_OK;
}

static dif_status find_by_names(preview *top, const field_list *names, table_header *out) {
    const input_file *file = top->file;
    DIF_TRY(look_for_names(top, names, out));
    for (const char *other = SEPARATORS; *other && !out->line; other++) {
        top->separator = fields_separator(file, *other);
        DIF_TRY(look_for_names(top, names, out));
    }
    if (!out->line) {
        const preview_line *likely = top->lines;
        while (likely + 1 < top->lines + top->line_count && likely->used < top->used) likely++;
        return fail_at(file->conn, likely->number,
                       "no header has the columns %s; take their names from %s, or number them "
                       "from 1",
                       show_text((span){file->options.columns, strlen(file->options.columns)}).text,
                       show_text(likely->text).text);
    }
    DIF_TRY(preview_measure(top, top->separator, out->first_row));
    return find_row_names(top, out->line, out->first_row, &out->lacks_corner);
}

dif_status header_find(preview *top, const field_list *names, table_header *out) {
    const input_file *file = top->file;
    bool has_headings = false;
    bool is_denied =
        options_give(&file->options, OPT_HEADER) && !options_choice(&file->options, OPT_HEADER);
    line_signs signs;
    *out = (table_header){0};
    for (size_t n = 0; n < names->count; n++) has_headings |= column_number(names->at[n]) == 0;
    if (has_headings && is_denied)
        return fail(file->conn, "with header=0 there are no headings; number the columns from 1");
    if (!has_headings && top->used < 2) {
        line_reader at = {top->lines[0].text, top->lines[0].number, .file = file,
                          .pool = top->pool};
        DIF_TRY(fields_read(&at, at.text, ',', &top->fields));
        return fail_on_line(&at,
                            "%s is one field; separate fields with tabs, commas, semicolons or "
                            "spaces",
                            show_text(at.text).text);
    }
    if (is_denied) return DIF_OK;
    for (size_t n = 0; !has_headings && n < DIF_MIN(names->count, 2); n++)
        top->key_numbers[n] = column_number(names->at[n]);
    DIF_TRY(has_headings ? find_by_names(top, names, out) : find_by_looks(top, out));
    if (!out->line) return DIF_OK;
    DIF_TRY(examine(top, out->line, out->first_row, &signs));
    out->may_be_data = !signs.heads_values && !signs.has_blank_corner && !out->lacks_corner &&
                       (signs.has_number_key || signs.keys_recur);
    return DIF_OK;
}
