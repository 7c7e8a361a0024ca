/* labels.h: 3 and '3' are one label, which a signals table stores as it was first written there. */
#ifndef EXT_LABELS_H
#define EXT_LABELS_H

#include "ext/tables/table.h"

/* As label_read, by the rule of the table's format. */
[[nodiscard]] dif_status labels_read(const table *signals, sqlite3_value *value, key *label);
/* Spells the label as the table does. For a new label, records its spelling instead. */
[[nodiscard]] dif_status labels_spell(table *signals, key *label);
/* Call after deleting a row: an empty table starts afresh. */
[[nodiscard]] dif_status labels_forget_if_empty(table *signals);

#endif
