/* labels.h: 3 and '3' are one label, which a signals table stores as it was first written there. */
#ifndef EXT_LABELS_H
#define EXT_LABELS_H

#include "ext/tables/table.h"

/* Gives the label the table's spelling, or makes its own the table's. */
DIF_NODISCARD dif_status labels_spell(table *signals, key *label);
/* Call after deleting a row: an empty table starts afresh. */
DIF_NODISCARD dif_status labels_forget_if_empty(table *signals);

#endif
