/* log.h: a table's version, which is the last entry of its log.
 *
 * Writing a new token for each row would take much of a bulk load's time. So a load marks the entry
 * as open. The version's token is then the stored token plus the highest rowid, which changes with
 * each appended row without a write to the log. Such a token still identifies one state of the
 * rows: only the table object that opened the entry appends under it, and only until the next
 * rollback. Any other write first replaces the entry or seals it (stores the sum as an ordinary
 * token).
 */
#ifndef EXT_LOG_H
#define EXT_LOG_H

#include "ext/tables/table.h"

/* Also sets `log` and `unread_changes`. */
[[nodiscard]] dif_status log_read_version(table *self, table_version *version);
[[nodiscard]] dif_status log_has(table *self, table_version version, bool *found);

/* Both write a new token: in place of the last entry, or in a new one that names `id`. */
[[nodiscard]] dif_status log_replace(table *self);
[[nodiscard]] dif_status log_add(table *self, key id);

/* Call after inserting a row whose rowid SQLite chose. While `log` is LOG_APPENDING, such a row
 * needs no new token; `may_open` allows that to begin, and all earlier entries to be dropped. */
[[nodiscard]] dif_status log_appended(table *self, int64_t rowid, bool may_open);

/* Makes an open entry an ordinary one of the same version. */
[[nodiscard]] dif_status log_seal(table *self);

#endif
