/* audit.h: whether a table's shadow tables hold what docs/format.md says they do. */
#ifndef EXT_AUDIT_H
#define EXT_AUDIT_H

#include "ext/tables/table.h"

/* Fails as corrupt, naming the first damage found. Needs a read transaction. With `is_quick`, the
 * stored index is checked against its checksums, but not against the rows. */
[[nodiscard]] dif_status table_audit(table *self, bool is_quick);

#endif
