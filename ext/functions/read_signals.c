/* diff_read_signals: signals from a long or wide table, a GMT file or a Matrix Market file.
 *
 * Where a file gives one sample after another, each is returned as soon as it is read. Otherwise
 * all values are gathered first. */
#include "ext/calls/reader.h"
#include "ext/read/gather.h"
#include "ext/read/matrix_market.h"
#include "ext/read/rows.h"

enum { ARG_CONTENT, ARG_OPTIONS, ARG_NODES, ARG_IDS };
enum { COL_ID, COL_SIGNAL };

typedef struct {
    key id;
    span blob;
} signal_record;

/* Names in the order of a file's rows or columns. A repeated name has one number. */
typedef struct {
    keyset keys;
    int32_t *numbers;
    size_t count;
} name_list;

typedef struct {
    reader_state reader;
    union {
        row_reader table;
        matrix_reader matrix;
        struct {
            line_reader lines;
            field_list fields;
        } gmt;
    };
    name_list nodes, ids;
    node_order order;
    size_t samples, next_sample;
    value_list *lists; /* One for each sample, if they were gathered first. */
    dif_arena arena;
    bool has_entry; /* The matrix is on an entry that has not been used. */
} signals_state;

static bool has_samples_in_rows(const signals_state *state) {
    return options_choice(&state->reader.file.options, OPT_SAMPLES) == SAMPLES_ROWS;
}

/* Zeros can be left out at once, unless a repeated node could bring a negative value. */
static bool is_needed(const signals_state *state, double value) {
    return value != 0 ||
           options_choice(&state->reader.file.options, OPT_DUPLICATES) == DUPLICATES_MAX;
}

static dif_status add_signal(call *self, key id, const value_list *values,
                             const node_order *order) {
    signals_state *state = self->state;
    DIF_SCRATCH(scratch);
    signal_view signal;
    signal_record *record = NULL;
    size_t bytes = 0;
    char *blob = NULL;
    DIF_TRY(gather_signal(&state->reader.file, &scratch, values, order, &signal));
    DIF_TRY(call_measure_signal(self, &scratch, &signal, &bytes));
    DIF_TRY(reader_add_row(self, &record));
    DIF_TRY(reader_take(self, bytes, &blob));
    signal_encode(&signal, blob);
    *record = (signal_record){id, {blob, bytes}};
    return id.kind == KEY_TEXT ? reader_keep_key(self, id.text, &record->id) : DIF_OK;
}

/* Samples without names are numbered from 1. */
static key id_of(const signals_state *state, size_t sample) {
    return state->ids.keys.count > 0 ? keyset_at(&state->ids.keys, sample)
                                     : integer_key((int64_t)sample + 1);
}

static dif_status more_gathered(call *self) {
    signals_state *state = self->state;
    if (state->next_sample == state->samples) return DIF_OK;
    size_t sample = state->next_sample++;
    return add_signal(self, id_of(state, sample), &state->lists[sample], &state->order);
}

static bool rewind_gathered(call *self) {
    signals_state *state = self->state;
    state->next_sample = 0;
    return state->lists != NULL;
}

static dif_status start_lists(call *self, size_t samples) {
    signals_state *state = self->state;
    state->samples = samples;
    state->lists = dif_take_zeroed(self->ctx, &self->pool, samples, sizeof *state->lists);
    return self->pool.status;
}

static dif_status gather(call *self, size_t sample, int32_t node, size_t line, double value) {
    signals_state *state = self->state;
    return gather_add(self->ctx, &self->pool, &state->arena, &state->lists[sample],
                      (node_value){node, (uint32_t)line, value});
}

/* Appends a name that the reader's line gives. Only a node may be repeated, and only on request. */
static dif_status add_name(call *self, const line_reader *at, span name, name_list *list) {
    signals_state *state = self->state;
    bool is_node = list == &state->nodes;
    size_t known = list->keys.count;
    if (name.count == 0)
        return fail_on_line(at, "a %s has no name; give it one", is_node ? "node" : "sample");
    DIF_TRY(fields_check_key(at, name));
    DIF_TRY(dif_poll_sometimes(self->ctx, list->count));
    DIF_TRY(dif_reserve(self->ctx, &self->pool, &list->numbers, list->count + 1));
    DIF_TRY(keyset_add(self->ctx, &self->pool, &list->keys, text_key(name),
                       &list->numbers[list->count++]));
    bool merges = options_choice(&state->reader.file.options, OPT_DUPLICATES) != DUPLICATES_ERROR;
    if (list->keys.count > known || (is_node && merges)) return DIF_OK;
    return fail_on_line(at, "the %s %s is named twice; %s", is_node ? "node" : "sample",
                        show_text(name).text,
                        is_node ? "keep one, or give duplicates=sum or duplicates=max"
                                : "give each sample its own name");
}

/* A sample without a node gets a signal all the same, which may stay empty. */
static dif_status gather_long_row(call *self, row_reader *rows) {
    signals_state *state = self->state;
    span id;
    span node;
    int32_t sample = 0;
    int32_t number = 0;
    double value = 1;
    DIF_TRY(rows_key(rows, 0, &id));
    DIF_TRY(rows_key(rows, 1, &node));
    if (id.count == 0 || (node.count == 0 && !rows_value_is_blank(rows)))
        return fail_on_line(&rows->lines, "%s lacks a %s; give it one, or delete the line",
                            show_text(rows->lines.text).text, id.count == 0 ? "sample" : "node");
    DIF_TRY(keyset_add(self->ctx, &self->pool, &state->ids.keys, text_key(id), &sample));
    if ((size_t)sample == state->samples) {
        DIF_TRY(dif_reserve(self->ctx, &self->pool, &state->lists, state->samples + 1));
        state->lists[state->samples++] = (value_list){0};
    }
    if (node.count == 0) return DIF_OK;
    if (rows->layout.value_count > 0) DIF_TRY(rows_value(rows, 0, &value));
    DIF_TRY(keyset_add(self->ctx, &self->pool, &state->nodes.keys, text_key(node), &number));
    return gather(self, (size_t)sample, number, rows->lines.number, value);
}

static dif_status gather_wide_row(call *self, row_reader *rows) {
    signals_state *state = self->state;
    span name;
    DIF_TRY(rows_key(rows, 0, &name));
    DIF_TRY(add_name(self, &rows->lines, name, &state->nodes));
    int32_t node = state->nodes.numbers[state->nodes.count - 1];
    for (size_t sample = 0; sample < state->samples; sample++) {
        double value = 0;
        DIF_TRY(rows_value(rows, sample, &value));
        if (is_needed(state, value)) DIF_TRY(gather(self, sample, node, rows->lines.number, value));
    }
    return DIF_OK;
}

static dif_status gather_rows(call *self, dif_status (*gather_row)(call *self, row_reader *rows)) {
    signals_state *state = self->state;
    for (bool found = false;;) {
        DIF_TRY(rows_next(&state->table, &found));
        if (!found) return gather_order(self->ctx, &self->pool, &state->nodes.keys, &state->order);
        DIF_TRY(gather_row(self, &state->table));
    }
}

static dif_status long_open(call *self) {
    signals_state *state = self->state;
    DIF_TRY(rows_open(&state->reader.file, &self->pool, TABLE_LONG, &state->table));
    return gather_rows(self, gather_long_row);
}

static dif_status wide_open(call *self) {
    signals_state *state = self->state;
    const table_layout *layout = &state->table.layout;
    name_list *columns = has_samples_in_rows(state) ? &state->nodes : &state->ids;
    DIF_TRY(rows_open(&state->reader.file, &self->pool, TABLE_WIDE, &state->table));
    line_reader header = {.number = layout->header_line, .file = &state->reader.file};
    for (size_t v = 0; layout->headings && v < layout->value_count; v++)
        DIF_TRY(add_name(self, &header, layout->headings[layout->values[v]], columns));
    if (!has_samples_in_rows(state)) {
        DIF_TRY(start_lists(self, layout->value_count));
        return gather_rows(self, gather_wide_row);
    }
    if (!layout->headings) return DIF_OK;
    return gather_order(self->ctx, &self->pool, &columns->keys, &state->order);
}

/* The number of the node in a row or column that counts from 0. Nameless nodes count from 1. */
static int32_t node_at(const signals_state *state, size_t position) {
    return state->order.keys ? state->nodes.numbers[position] : (int32_t)position + 1;
}

static dif_status wide_more(call *self) {
    signals_state *state = self->state;
    row_reader *rows = &state->table;
    if (!has_samples_in_rows(state)) return more_gathered(self);
    DIF_SCRATCH(scratch);
    dif_arena arena = {0};
    value_list values = {0};
    bool found = false;
    span id;
    DIF_TRY(rows_next(rows, &found));
    if (!found) return DIF_OK;
    DIF_TRY(rows_key(rows, 0, &id));
    if (id.count == 0) return fail_on_line(&rows->lines, "a sample has no name; give it one");
    for (size_t v = 0; v < rows->layout.value_count; v++) {
        node_value added = {node_at(state, v), (uint32_t)rows->lines.number, 0};
        DIF_TRY(rows_value(rows, v, &added.value));
        if (is_needed(state, added.value))
            DIF_TRY(gather_add(self->ctx, &scratch, &arena, &values, added));
    }
    return add_signal(self, text_key(id), &values, &state->order);
}

static dif_status gmt_open(call *self) {
    signals_state *state = self->state;
    return lines_open(&state->reader.file, &self->pool, &state->gmt.lines);
}

/* A line is a set's name, a note, and its members. */
static dif_status gmt_more(call *self) {
    signals_state *state = self->state;
    line_reader *lines = &state->gmt.lines;
    field_list *fields = &state->gmt.fields;
    bool found = false;
    do {
        DIF_TRY(lines_next(lines, &found));
        if (!found) return self->rows > 0 ? DIF_OK : fail_without_rows(self->conn);
    } while (*lines->text.bytes == '#');
    DIF_TRY(fields_read(lines, lines->text, fields_separator(lines->file, '\t'), fields));
    if (fields->count < 2 || fields->at[0].count == 0)
        return fail_on_line(lines,
                            "%s is not a name, a note and members; separate those with tabs, or "
                            "give separator=",
                            show_text(lines->text).text);
    DIF_SCRATCH(scratch);
    dif_arena arena = {0};
    value_list values = {0};
    keyset members = {0};
    node_order order;
    DIF_TRY(fields_check_key(lines, fields->at[0]));
    for (size_t f = 2; f < fields->count; f++) {
        node_value member = {.value = 1};
        if (fields->at[f].count == 0) continue;
        DIF_TRY(dif_poll_sometimes(self->ctx, f));
        DIF_TRY(fields_check_key(lines, fields->at[f]));
        DIF_TRY(keyset_add(self->ctx, &scratch, &members, text_key(fields->at[f]), &member.node));
        DIF_TRY(gather_add(self->ctx, &scratch, &arena, &values, member));
    }
    DIF_TRY(gather_order(self->ctx, &scratch, &members, &order));
    return add_signal(self, text_key(fields->at[0]), &values, &order);
}

static dif_status read_first_fields(call *self, int argument, name_list *list) {
    DIF_SCRATCH(scratch);
    input_file file = {0};
    line_reader lines;
    field_list fields = {0};
    DIF_TRY(reader_content(self, argument, &file));
    DIF_TRY(lines_open(&file, &scratch, &lines));
    for (bool found = false;;) {
        DIF_TRY(lines_next(&lines, &found));
        if (!found) return DIF_OK;
        bool has_tab = memchr(lines.text.bytes, '\t', lines.text.count);
        DIF_TRY(fields_read(&lines, lines.text, has_tab ? '\t' : ',', &fields));
        DIF_TRY(add_name(self, &lines, fields.at[0], list));
    }
}

/* Reads the argument `nodes` or `ids`, if it was given. */
static dif_status read_names(call *self, int argument, int32_t needed, name_list *list) {
    const char *role = argument == ARG_NODES ? "nodes" : "ids";
    if (!self->arg[argument]) return DIF_OK;
    dif_status status = read_first_fields(self, argument, list);
    if (status == DIF_INVALID) dif_prefix(self->ctx, "in %s, ", role);
    if (status != DIF_OK || list->count == (size_t)needed) return status;
    return fail(self->conn,
                "%s has %zu names, but the matrix needs %d; give one name a line, with no header, "
                "and use samples=rows if each row is a sample",
                role, list->count, needed);
}

/* Of the matrix's current entry, counting from 0. */
static size_t sample_of(const signals_state *state, const matrix_reader *entry) {
    return (size_t)(has_samples_in_rows(state) ? entry->row : entry->column) - 1;
}

static size_t position_of(const signals_state *state, const matrix_reader *entry) {
    return (size_t)(has_samples_in_rows(state) ? entry->column : entry->row) - 1;
}

/* Learning the order takes a pass over the file, which is worth it only if memory is short. */
static dif_status should_stream(call *self, bool *should) {
    const signals_state *state = self->state;
    double bytes = (double)state->matrix.entries * sizeof(node_value) +
                   (double)state->samples * sizeof(value_list);
    *should = !state->matrix.is_symmetric && bytes > (double)self->ctx->budget->limit / 8;
    if (!*should) return DIF_OK;
    DIF_SCRATCH(scratch);
    matrix_reader ahead;
    DIF_TRY(matrix_open(&state->reader.file, &scratch, &ahead));
    for (size_t last = 0; *should; last = sample_of(state, &ahead)) {
        bool found = false;
        DIF_TRY(matrix_next(&ahead, &found));
        if (!found) break;
        *should = sample_of(state, &ahead) >= last;
    }
    return DIF_OK;
}

static dif_status matrix_open_signals(call *self) {
    signals_state *state = self->state;
    matrix_reader *matrix = &state->matrix;
    bool in_rows = has_samples_in_rows(state);
    bool streams = false;
    DIF_TRY(matrix_open(&state->reader.file, &self->pool, matrix));
    state->samples = (size_t)(in_rows ? matrix->rows : matrix->columns);
    DIF_TRY(read_names(self, ARG_NODES, in_rows ? matrix->columns : matrix->rows, &state->nodes));
    DIF_TRY(read_names(self, ARG_IDS, (int32_t)state->samples, &state->ids));
    if (self->arg[ARG_NODES])
        DIF_TRY(gather_order(self->ctx, &self->pool, &state->nodes.keys, &state->order));
    DIF_TRY(should_stream(self, &streams));
    DIF_TRY(matrix_next(matrix, &state->has_entry));
    if (streams) return DIF_OK;
    DIF_TRY(start_lists(self, state->samples));
    while (state->has_entry) {
        size_t sample = sample_of(state, matrix);
        size_t position = position_of(state, matrix);
        size_t line = matrix->lines.number;
        DIF_TRY(gather(self, sample, node_at(state, position), line, matrix->value));
        if (matrix->is_symmetric && sample != position)
            DIF_TRY(gather(self, position, node_at(state, sample), line, matrix->value));
        DIF_TRY(matrix_next(matrix, &state->has_entry));
    }
    return DIF_OK;
}

static dif_status matrix_more_signals(call *self) {
    signals_state *state = self->state;
    matrix_reader *matrix = &state->matrix;
    if (state->lists || state->next_sample == state->samples) return more_gathered(self);
    DIF_SCRATCH(scratch);
    dif_arena arena = {0};
    value_list values = {0};
    size_t sample = state->next_sample++;
    while (state->has_entry && sample_of(state, matrix) == sample) {
        node_value added = {node_at(state, position_of(state, matrix)),
                            (uint32_t)matrix->lines.number, matrix->value};
        DIF_TRY(gather_add(self->ctx, &scratch, &arena, &values, added));
        DIF_TRY(matrix_next(matrix, &state->has_entry));
    }
    return add_signal(self, id_of(state, sample), &values, &state->order);
}

#define OPTS_MATRIX (OPT_BIT(OPT_SAMPLES) | OPT_BIT(OPT_DUPLICATES))

static dif_status signals_run(call *self) {
    static const file_format FORMATS[] = {
        {FORMAT_LONG, OPTS_TABLE | OPT_BIT(OPT_DUPLICATES), long_open, more_gathered,
         rewind_gathered},
        {FORMAT_WIDE, OPTS_TABLE | OPTS_MATRIX, wide_open, wide_more, rewind_gathered},
        {FORMAT_GMT, OPT_BIT(OPT_SEPARATOR), gmt_open, gmt_more, NULL},
        {FORMAT_MTX, OPTS_NUMBERS | OPTS_MATRIX, matrix_open_signals, matrix_more_signals,
         rewind_gathered}};
    const reader_state *reader = self->state;
    DIF_TRY(reader_choose(self, FORMATS, DIF_COUNT(FORMATS)));
    if (reader->format->format != FORMAT_MTX && (self->arg[ARG_NODES] || self->arg[ARG_IDS]))
        return fail(self->conn, "nodes and ids are only for Matrix Market files; leave them out");
    return reader_open(self);
}

static dif_status signals_column(call *self, size_t row, int column) {
    const signal_record *record = call_record(self, row);
    if (column == COL_ID) reader_return_key(self, record->id);
    if (column == COL_SIGNAL)
        sqlite3_result_blob64(self->result, record->blob.bytes, record->blob.count,
                              SQLITE_TRANSIENT);
    return DIF_OK;
}

const function diff_read_signals = {"diff_read_signals",
                                    {"content", "[options]", "[nodes]", "[ids]"},
                                    PURE,
                                    .null_remedy = CHECK_FILE_NAME,
                                    .state_bytes = sizeof(signals_state),
                                    .run = signals_run,
                                    .columns = "id, signal",
                                    .key_columns.keys = COLUMN_BIT(COL_ID),
                                    .column = signals_column,
                                    .more = reader_more,
                                    .record_bytes = sizeof(signal_record)};
