#include "ext/kinds/labels.h"

enum { MOST_KNOWN_LABELS = 1024 };

#define SETTING_FOR_LABEL "'spelling of ' || ?1"

static dif_status settle_spelling(table *signals, key *label) {
    SQL_BORROWED(setting);
    bool found = false;
    DIF_TRY(table_query(signals, "SELECT value FROM @config WHERE name = " SETTING_FOR_LABEL, label,
                        1, &setting, &found));
    if (!found)
        return table_run(signals, "INSERT INTO @config VALUES (" SETTING_FOR_LABEL ", ?2)",
                         (key[]){*label, integer_key(label->spelling)}, 2);
    label->spelling = sqlite3_column_int(setting, 0) ? SPELLED_TEXT : SPELLED_INTEGER;
    return DIF_OK;
}

dif_status labels_read(const table *signals, sqlite3_value *value, key *label) {
    DIF_TRY(label_read(signals->conn, value, label));
    if (signals->format > 1) return DIF_OK;
    /* Format 1 stores both '3' and '3.0' as 3. */
    if (label->kind == KEY_TEXT) DIF_TRY(key_read_stored(signals->conn, value, "label", label));
    label->spelling = SPELLED_INTEGER;
    return DIF_OK;
}

dif_status labels_spell(table *signals, key *label) {
    keyset *known = &signals->known_labels;
    if (signals->format == 1 || label->kind != KEY_INTEGER) return DIF_OK;
    int32_t number = keyset_find(known, *label);
    if (number >= 0) {
        *label = keyset_at(known, (size_t)number);
        return DIF_OK;
    }
    DIF_TRY(settle_spelling(signals, label));
    if (known->count == MOST_KNOWN_LABELS) keyset_clear(known);
    return keyset_add(&signals->conn->ctx, &signals->write_pool, known, *label, &number);
}

dif_status labels_forget_if_empty(table *signals) {
    SQL_BORROWED(any);
    bool has_rows = false;
    DIF_TRY(table_query(signals, "SELECT 1 FROM @rows", NULL, 0, &any, &has_rows));
    if (has_rows) return DIF_OK;
    keyset_clear(&signals->known_labels);
    return table_run(signals, "DELETE FROM @config WHERE name GLOB 'spelling of *'", NULL, 0);
}
