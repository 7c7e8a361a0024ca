/* log.h: a table's version, which is the last entry of its log.
 *
 * A bulk load would spend much of its time on tokens that nobody reads. So it opens the entry: the
 * version's token is then the stored one plus the highest rowid, and each appended row changes it
 * unaided. It still names one state of the rows, because only the object that opened the entry
 * appends under it, only until the next rollback, and any other write first replaces or seals it.
 */
#ifndef EXT_LOG_H
#define EXT_LOG_H

#include "ext/tables/table.h"

/* Also sets `log` and `unread_changes`. */
DIF_NODISCARD dif_status log_read_version(table *self, table_version *version);
DIF_NODISCARD dif_status log_has(table *self, table_version version, bool *found);

/* Both write a new token: in place of the last entry, or in a new one that names `id`. */
DIF_NODISCARD dif_status log_replace(table *self);
DIF_NODISCARD dif_status log_add(table *self, key id);

/* Call after inserting a row whose rowid SQLite chose. While `log` is LOG_APPENDING, such a row
 * needs no new token; `may_open` allows that to begin, and all earlier entries to be dropped. */
DIF_NODISCARD dif_status log_appended(table *self, int64_t rowid, bool may_open);

/* Makes an open entry an ordinary one of the same version. */
DIF_NODISCARD dif_status log_seal(table *self);

#endif
