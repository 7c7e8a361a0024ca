/* diff_read_edges: edges from a table, a SIF file or a Matrix Market file. */
#include "ext/calls/reader.h"
#include "ext/read/matrix_market.h"
#include "ext/read/rows.h"

#include <math.h>

enum { COL_SRC, COL_DST, COL_WEIGHT, EDGES_AT_ONCE = 256 };

typedef struct {
    key ends[2];
    double weight; /* NaN where the file gives none. */
} edge_record;

typedef struct {
    line_reader lines;
    field_list fields;
    size_t next_target; /* A field of the current line. */
    char separator;
    keyset types; /* Of the interactions so far. */
} sif_edges;

typedef struct {
    matrix_reader entries;
    double sign;       /* Of the entries off the diagonal. */
    uint8_t *has_edge; /* A bit for each node. */
    int64_t next_node; /* 0 until all entries are read. */
} matrix_edges;

typedef struct {
    reader_state reader;
    union {
        row_reader table;
        sif_edges sif;
        matrix_edges matrix;
    };
} edges_state;

static dif_status add_named_edge(call *self, span src, span dst, double weight) {
    edge_record *edge = NULL;
    DIF_TRY(reader_add_row(self, &edge));
    edge->weight = weight;
    DIF_TRY(reader_keep_key(self, src, &edge->ends[0]));
    return reader_keep_key(self, dst, &edge->ends[1]);
}

static dif_status table_open_edges(call *self) {
    edges_state *state = self->state;
    return rows_open(&state->reader.file, &self->pool, TABLE_OF_EDGES, &state->table);
}

/* A row with neither a second node nor a weight is a lone node. */
static dif_status table_more_edges(call *self) {
    row_reader *rows = &((edges_state *)self->state)->table;
    for (int i = 0; i < EDGES_AT_ONCE; i++) {
        bool found = false;
        span src;
        span dst;
        double weight = NAN;
        DIF_TRY(rows_next(rows, &found));
        if (!found) break;
        DIF_TRY(rows_key(rows, 0, &src));
        DIF_TRY(rows_key(rows, 1, &dst));
        bool is_blank = rows_value_is_blank(rows);
        if (src.count == 0 || (dst.count == 0 && !is_blank))
            return fail_on_line(&rows->lines, "%s lacks a node; give it two, or delete the line",
                                show_text(rows->lines.text).text);
        bool may_be_blank = dst.count == 0 || rows->layout.has_attributes;
        if (rows->layout.value_count > 0 && !(is_blank && may_be_blank))
            DIF_TRY(rows_value(rows, 0, &weight));
        DIF_TRY(add_named_edge(self, src, dst, weight));
    }
    return DIF_OK;
}

static dif_status next_sif_line(line_reader *lines, span *text, bool *found) {
    do {
        DIF_TRY(lines_next(lines, found));
        if (*found) *text = span_trim(lines->text);
    } while (*found && *text->bytes == '#');
    return DIF_OK;
}

/* As in Cytoscape, one tab anywhere makes tabs the separator, and names may then hold spaces. */
static dif_status sif_open(call *self) {
    edges_state *state = self->state;
    const input_file *file = &state->reader.file;
    DIF_SCRATCH(scratch);
    line_reader ahead;
    bool has_tab = false;
    bool has_rows = false;
    DIF_TRY(lines_open(file, &scratch, &ahead));
    for (bool found = true; found && !has_tab; has_rows |= found) {
        span text;
        DIF_TRY(next_sif_line(&ahead, &text, &found));
        has_tab = found && memchr(text.bytes, '\t', text.count);
    }
    if (!has_rows) return fail_without_rows(self->conn);
    state->sif.separator = fields_separator(file, has_tab ? '\t' : ' ');
    if (has_tab) {
        field_list fields = {0};
        DIF_TRY(fields_split(self->conn, &scratch, span_trim(ahead.text), ' ', &fields));
        if (fields.count >= 3 && fields.at[1].count > 0)
            DIF_TRY(keyset_add(self->ctx, &self->pool, &state->sif.types, text_key(fields.at[1]),
                               &(int32_t){0}));
    }
    return lines_open(file, &self->pool, &state->sif.lines);
}

/* Whether a lone name is really an interaction that was written with another separator. */
static dif_status is_misseparated(call *self, sif_edges *sif, bool *is_so) {
    DIF_SCRATCH(scratch);
    field_list words = {0};
    *is_so = false;
    for (const char *other = ",; "; *other && !*is_so; other++) {
        DIF_TRY(fields_split(self->conn, &scratch, sif->fields.at[0], *other, &words));
        if (words.count < 3 || words.at[1].count == 0) continue;
        *is_so = sif->separator == ' ' || keyset_find(&sif->types, text_key(words.at[1])) >= 0;
    }
    return DIF_OK;
}

/* Reads `a type b c ...`, or `a` alone. Blank fields, as between doubled tabs, are dropped. */
static dif_status read_interaction(call *self, sif_edges *sif, bool *found) {
    field_list *fields = &sif->fields;
    span text;
    size_t count = 0;
    bool is_wrong = false;
    DIF_TRY(next_sif_line(&sif->lines, &text, found));
    if (!*found) return DIF_OK;
    DIF_TRY(fields_read(&sif->lines, text, sif->separator, fields));
    for (size_t f = 0; f < fields->count; f++) {
        DIF_TRY(fields_check_key(&sif->lines, fields->at[f]));
        if (fields->at[f].count > 0) fields->at[count++] = fields->at[f];
    }
    fields->count = count;
    if (count == 1) DIF_TRY(is_misseparated(self, sif, &is_wrong));
    if (is_wrong || count == 0 || count == 2)
        return fail_on_line(&sif->lines,
                            "%s is not 'node type node'; separate those with tabs throughout, or "
                            "with spaces throughout",
                            show_text(text).text);
    sif->next_target = 2;
    if (count == 1) return add_named_edge(self, fields->at[0], (span){"", 0}, NAN);
    if (sif->types.count >= EDGES_AT_ONCE) return DIF_OK;
    return keyset_add(self->ctx, &self->pool, &sif->types, text_key(fields->at[1]), &(int32_t){0});
}

static dif_status sif_more(call *self) {
    sif_edges *sif = &((edges_state *)self->state)->sif;
    const field_list *fields = &sif->fields;
    bool found = true;
    for (size_t end = self->rows + EDGES_AT_ONCE; found && self->rows < end;)
        DIF_TRY(sif->next_target < fields->count
                    ? add_named_edge(self, fields->at[0], fields->at[sif->next_target++], NAN)
                    : read_interaction(self, sif, &found));
    return DIF_OK;
}

static dif_status find_sign(const input_file *file, double *sign) {
    DIF_SCRATCH(scratch);
    matrix_reader ahead;
    bool found = false;
    DIF_TRY(matrix_open(file, &scratch, &ahead));
    do {
        DIF_TRY(matrix_next(&ahead, &found));
    } while (found && (ahead.row == ahead.column || ahead.value == 0));
    *sign = found && ahead.value < 0 ? -1 : 1;
    return DIF_OK;
}

static dif_status matrix_open_edges(call *self) {
    edges_state *state = self->state;
    matrix_edges *matrix = &state->matrix;
    const matrix_reader *entries = &matrix->entries;
    DIF_TRY(matrix_open(&state->reader.file, &self->pool, &matrix->entries));
    if (entries->rows != entries->columns)
        return fail_on_line(&entries->lines,
                            "the matrix is %d x %d, but a graph's must be square; read signals "
                            "with diff_read_signals",
                            entries->rows, entries->columns);
    matrix->has_edge = dif_take_zeroed(self->ctx, &self->pool, (size_t)entries->rows / 8 + 1, 1);
    DIF_TRY(self->pool.status);
    return find_sign(&state->reader.file, &matrix->sign);
}

/* Negative entries off the diagonal mean a Laplacian, whose diagonal holds degrees, not loops. */
static dif_status add_entry(call *self, matrix_edges *matrix) {
    const matrix_reader *entry = &matrix->entries;
    edge_record *edge = NULL;
    if (entry->row == entry->column && matrix->sign < 0) return DIF_OK;
    if (entry->row != entry->column) {
        if (entry->value * matrix->sign < 0)
            return fail_on_line(
                &entry->lines, "entries off the diagonal have both signs, so they are not weights; "
                               "read them with diff_read_signals, and choose weights in SQL");
        matrix->has_edge[entry->row / 8] |= 1U << entry->row % 8;
        matrix->has_edge[entry->column / 8] |= 1U << entry->column % 8;
    }
    DIF_TRY(reader_add_row(self, &edge));
    *edge = (edge_record){{integer_key(entry->row), integer_key(entry->column)},
                          entry->is_pattern ? NAN : entry->value * matrix->sign + 0.0};
    return DIF_OK;
}

/* The entries come first, and then the nodes that have no edge to another. */
static dif_status matrix_more_edges(call *self) {
    matrix_edges *matrix = &((edges_state *)self->state)->matrix;
    size_t end = self->rows + EDGES_AT_ONCE;
    while (matrix->next_node == 0 && self->rows < end) {
        bool found = false;
        DIF_TRY(matrix_next(&matrix->entries, &found));
        if (found) DIF_TRY(add_entry(self, matrix));
        if (!found) matrix->next_node = 1;
    }
    for (; self->rows < end && matrix->next_node <= matrix->entries.rows; matrix->next_node++) {
        edge_record *lone = NULL;
        if (matrix->has_edge[matrix->next_node / 8] >> matrix->next_node % 8 & 1) continue;
        DIF_TRY(reader_add_row(self, &lone));
        *lone = (edge_record){.ends[0] = integer_key(matrix->next_node), .weight = NAN};
    }
    return DIF_OK;
}

static dif_status edges_run(call *self) {
    static const file_format FORMATS[] = {
        {FORMAT_TABLE, OPTS_TABLE, table_open_edges, table_more_edges, NULL},
        {FORMAT_SIF, OPT_BIT(OPT_SEPARATOR), sif_open, sif_more, NULL},
        {FORMAT_MTX, OPTS_NUMBERS, matrix_open_edges, matrix_more_edges, NULL}};
    DIF_TRY(reader_choose(self, FORMATS, DIF_COUNT(FORMATS)));
    return reader_open(self);
}

static dif_status edges_column(call *self, size_t row, int column) {
    const edge_record *edge = call_record(self, row);
    if (column != COL_WEIGHT) {
        reader_return_key(self, edge->ends[column]);
    } else if (!isnan(edge->weight)) {
        sqlite3_result_double(self->result, edge->weight);
    }
    return DIF_OK;
}

const function diff_read_edges = {"diff_read_edges",
                                  {"content", "[options]"},
                                  PURE,
                                  .null_remedy = CHECK_FILE_NAME,
                                  .state_bytes = sizeof(edges_state),
                                  .run = edges_run,
                                  .columns = "src, dst, weight REAL",
                                  .key_columns.keys = COLUMN_BIT(COL_SRC) | COLUMN_BIT(COL_DST),
                                  .column = edges_column,
                                  .more = reader_more,
                                  .record_bytes = sizeof(edge_record)};
