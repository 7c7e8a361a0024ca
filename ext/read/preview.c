#include "ext/read/preview.h"

#include "ext/read/numbers.h"

/* A preview of long lines ends LAST_LINES after it has reached PREVIEW_BYTES. */
enum { PREVIEW_BYTES = 256 << 10, LAST_LINES = 3 };

/* Where a spreadsheet's formula failed. */
static bool starts_with_cell_error(span line) {
    static const char *const ERRORS[] = {"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!"};
    for (size_t e = 0; e < DIF_COUNT(ERRORS); e++)
        if (span_starts_with(line, ERRORS[e])) return true;
    return false;
}

bool is_comment(span line, table_shape shape) {
    line = span_trim(line);
    if (line.count == 0) return false;
    if (*line.bytes == '#') return !starts_with_cell_error(line);
    return *line.bytes == '%' || (*line.bytes == '!' && shape == TABLE_WIDE);
}

/* The value of 'weight' in the text of a Python dict, or a blank. */
static span find_weight(span dict) {
    static const char NAME[] = "'weight':";
    size_t start = 0;
    int depth = 0;
    char quote = 0;
    for (size_t at = 0; at < dict.count; at++) {
        char byte = dict.bytes[at];
        if (quote) {
            at += byte == '\\';
            if (byte == quote) quote = 0;
            continue;
        }
        if (depth == 1 && start > 0 && (byte == ',' || byte == '}'))
            return span_trim((span){dict.bytes + start, at - start});
        if (depth == 1 && span_starts_with(span_from(dict, at), NAME)) start = at + strlen(NAME);
        if (byte == '\'' || byte == '"') quote = byte;
        depth += (byte == '{' || byte == '[' || byte == '(') -
                 (byte == '}' || byte == ']' || byte == ')');
    }
    return (span){"", 0};
}

bool cut_attributes(span *line, span *weight) {
    span text = span_trim(*line);
    const char *brace = memchr(text.bytes, '{', text.count);
    if (!brace || brace == text.bytes || text.bytes[text.count - 1] != '}' ||
        !strchr(SEPARATORS, brace[-1]) || (brace[1] != '\'' && brace[1] != '}'))
        return false;
    *line = (span){text.bytes, (size_t)(brace - 1 - text.bytes)};
    *weight = find_weight(span_from(text, line->count + 1));
    /* NumPy 2 prints np.float64(0.5). */
    const char *bracket = memchr(weight->bytes, '(', weight->count);
    if (bracket && span_starts_with(*weight, "np.") && weight->bytes[weight->count - 1] == ')')
        *weight = (span){bracket + 1, (size_t)(weight->bytes + weight->count - bracket) - 2};
    return true;
}

dif_status preview_split(preview *self, const preview_line *line, field_list *out) {
    return fields_split(self->file->conn, self->pool, line->text, self->separator, out);
}

/* The commonest of the values that are at least 2, or 0. A tie goes to the later. */
static size_t commonest(const size_t *values, size_t count) {
    size_t best = 0;
    size_t best_votes = 0;
    for (size_t i = 0; i < count; i++) {
        size_t votes = 0;
        for (size_t j = 0; j <= i; j++) votes += values[j] == values[i];
        if (values[i] < 2 || votes < best_votes) continue;
        best = values[i];
        best_votes = votes;
    }
    return best;
}

dif_status preview_measure(preview *self, char separator, size_t first) {
    size_t counts[PREVIEW_LINES];
    size_t used[PREVIEW_LINES];
    self->separator = separator;
    for (size_t i = 0; i < self->line_count; i++) {
        DIF_TRY(preview_split(self, &self->lines[i], &self->fields));
        counts[i] = self->lines[i].count = self->fields.count;
        used[i] = self->lines[i].used = fields_used(&self->fields);
    }
    self->width = commonest(counts + first, self->line_count - first);
    self->used = commonest(used + first, self->line_count - first);
    return DIF_OK;
}

/* How well one separator cuts the lines. */
typedef struct {
    size_t holding;  /* Lines that it cuts. */
    size_t agreeing; /* Lines of the commonest width. */
    size_t width;
    size_t filled;       /* Fields of the last line that are not blank. */
    bool is_all_numbers; /* The last line is. */
    bool ends_in_number;
} separator_fit;

static dif_status try_separator(preview *self, char separator, separator_fit *fit) {
    size_t misquoted = 0;
    DIF_TRY(preview_measure(self, separator, 0));
    *fit = (separator_fit){.width = self->used, .is_all_numbers = self->fields.count > 0};
    for (size_t i = 0; i < self->line_count; i++) {
        const preview_line *line = &self->lines[i];
        fit->holding += line->used >= 2;
        fit->agreeing += line->used == self->used && line->used >= 2;
        misquoted += line->count == 0 && memchr(line->text.bytes, separator, line->text.count);
    }
    if (fit->holding > 0) fit->holding += misquoted;
    for (size_t c = 0; c < self->fields.count; c++) {
        span field = self->fields.at[c];
        fit->filled += field.count > 0;
        fit->is_all_numbers = fit->is_all_numbers && field_kind_of(field) == FIELD_NUMBER;
        if (c + 1 == self->fields.count) fit->ends_in_number = field_kind_of(field) == FIELD_NUMBER;
    }
    return DIF_OK;
}

/* Whether white space is the separator, although another one cuts the lines too. */
static bool spaces_fit_better(char other, separator_fit its, separator_fit spaces) {
    if (spaces.agreeing < its.agreeing) return false;
    /* Columns lined up with both spaces and tabs. */
    if (other == '\t' && spaces.is_all_numbers && spaces.filled > its.filled) return true;
    if (other == '\t') return spaces.agreeing > its.agreeing && spaces.width <= its.width;
    /* Decimal commas, as in `a b 1,5`. */
    return other == ',' && spaces.width >= 3 && spaces.ends_in_number && its.ends_in_number &&
           !its.is_all_numbers && its.width < spaces.width && its.width == 2;
}

/* Names may hold spaces, and numbers commas. So this takes the first of the SEPARATORS that cuts at
 * least half as many lines as any does. */
static dif_status guess_separator(preview *self, char *out) {
    enum { COUNT = sizeof SEPARATORS - 1 };
    separator_fit fits[COUNT];
    size_t most = 0;
    for (size_t s = 0; s < COUNT; s++) {
        DIF_TRY(try_separator(self, SEPARATORS[s], &fits[s]));
        most = DIF_MAX(most, fits[s].holding);
    }
    size_t s = 0;
    while (s + 1 < COUNT && (fits[s].agreeing == 0 || 2 * fits[s].holding < most)) s++;
    separator_fit spaces = fits[COUNT - 1];
    *out = spaces_fit_better(SEPARATORS[s], fits[s], spaces) ? ' ' : SEPARATORS[s];
    /* Names such as TP53|7157 are as common as bars between names that hold spaces. */
    if (*out != '|' || spaces.agreeing < fits[s].agreeing || spaces.width == 2 * fits[s].width - 1)
        return DIF_OK;
    return fail_at(self->file->conn, self->lines[0].number,
                   "bars or spaces could separate the fields of %s; give separator=bar or "
                   "separator=space",
                   show_text(self->lines[0].text).text);
}

/* SNAP writes `# Nodes: 5242 Edges: 28980`. */
static dif_status note_comment(preview *self, const line_reader *lines, char **copy) {
    span text = span_trim(lines->text);
    int64_t edges = 0;
    if (self->shape == TABLE_OF_EDGES && span_starts_with(text, "# Nodes: ")) {
        DIF_TRY(fields_split(self->file->conn, self->pool, text, ' ', &self->fields));
        if (self->fields.count == 5 && field_to_whole(self->fields.at[4], &edges) && edges > 0) {
            self->stated_rows = (size_t)edges;
            self->stated_at = lines->number;
        }
    }
    self->is_gct |= self->shape == TABLE_WIDE && lines->number == 1 &&
                    (span_starts_with(text, "#1.2") || span_starts_with(text, "#1.3"));
    text = span_trim(span_from(text, 1));
    if (text.count == 0) return DIF_OK;
    DIF_TRY(dif_reserve(&self->file->conn->ctx, self->pool, copy, text.count));
    self->comment = (preview_line){.text = {memcpy(*copy, text.bytes, text.count), text.count},
                                   .number = lines->number};
    return DIF_OK;
}

static dif_status copy_lines(preview *self, char *separator) {
    DIF_SCRATCH(scratch);
    dif_arena arena = {0};
    line_reader lines;
    char *comment = NULL;
    DIF_TRY(lines_open(self->file, &scratch, &lines));
    for (size_t bytes = 0, most = PREVIEW_LINES; self->line_count < most;) {
        bool found = false;
        char *copy = NULL;
        DIF_TRY(lines_next(&lines, &found));
        if (!found) break;
        span text = lines.text;
        /* A first line such as `sep=;` tells Excel the separator. */
        if (lines.number == 1 && text.count == 5 && span_starts_with(text, "sep=")) {
            if (strchr(SEPARATORS, text.bytes[4])) *separator = text.bytes[4];
            continue;
        }
        if (is_comment(text, self->shape)) {
            if (self->line_count == 0) DIF_TRY(note_comment(self, &lines, &comment));
            continue;
        }
        DIF_TRY(dif_arena_take(&self->file->conn->ctx, self->pool, &arena, text.count, &copy));
        text.bytes = memcpy(copy, text.bytes, text.count);
        self->lines[self->line_count++] = (preview_line){
            .text = text, .number = lines.number, .follows_blank = lines.follows_blank};
        bytes += text.count;
        if (bytes > PREVIEW_BYTES) most = DIF_MIN(most, self->line_count + LAST_LINES);
    }
    if (lines.number == 0) return fail(self->file->conn, "the file is empty; check its source");
    return self->line_count > 0 ? DIF_OK : fail_without_rows(self->file->conn);
}

dif_status preview_read(const input_file *file, dif_pool *pool, table_shape shape, preview **out) {
    preview *self = *out = dif_take_zeroed(&file->conn->ctx, pool, 1, sizeof *self);
    char separator = 0;
    span weight;
    DIF_TRY(pool->status);
    self->file = file;
    self->pool = pool;
    self->shape = shape;
    DIF_TRY(copy_lines(self, &separator));
    self->has_attributes = shape == TABLE_OF_EDGES && cut_attributes(&self->lines[0].text, &weight);
    for (size_t i = 1; self->has_attributes && i < self->line_count; i++)
        if (!cut_attributes(&self->lines[i].text, &weight)) self->line_count = i;
    separator = fields_separator(file, separator);
    if (!separator) DIF_TRY(guess_separator(self, &separator));
    return preview_measure(self, separator, 0);
}
