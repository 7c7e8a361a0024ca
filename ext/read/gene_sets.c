#include "ext/read/gene_sets.h"

#include "ext/read/headings.h"
#include "ext/read/numbers.h"

/* What GSEA and MSigDB write between a set's name and its members. */
static bool is_usual_note(span field) {
    return span_starts_with(field, "http://") || span_starts_with(field, "https://") ||
           span_equals(field, (span){"na", 2});
}

dif_status refuse_gene_sets(preview *top) {
    size_t usual_notes = 0;
    size_t of_commonest_width = 0;
    size_t widest = 0;
    if (top->separator != '\t' || top->is_gct) return DIF_OK;
    for (size_t i = 0; i < top->line_count; i++) {
        const preview_line *line = &top->lines[i];
        DIF_TRY(preview_split(top, line, &top->fields));
        if (top->fields.count < 2) return DIF_OK;
        /* A number or a usual heading in place of the note belongs to a table. */
        span note = top->fields.at[1];
        if (field_kind_of(note) == FIELD_NUMBER ||
            (heading_role_of(top->fields.at[0]) && heading_role_of(note)))
            return DIF_OK;
        usual_notes += is_usual_note(note);
        of_commonest_width += line->count == top->width;
        widest = DIF_MAX(widest, line->used);
    }
    bool is_ragged = 2 * of_commonest_width <= top->line_count;
    if (widest <= 3 || (!is_ragged && usual_notes < top->line_count)) return DIF_OK;
    return fail_at(top->file->conn, top->lines[0].number,
                   "%s looks like a gene set; give format=gmt, or name the fields as in "
                   "columns=\"1,2\"",
                   show_text(top->lines[0].text).text);
}
