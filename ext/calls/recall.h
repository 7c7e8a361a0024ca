/* recall.h: within a statement, a scalar call that is repeated gives the same bits.
 *
 * The last bits can depend on what is cached, and on whether the solver has factored yet. So the
 * statement remembers each result by a digest of its arguments, unless the function says that it
 * `is_repeatable`. All cheap calls are repeatable, so remembering adds little to any call's cost.
 */
#ifndef EXT_RECALL_H
#define EXT_RECALL_H

#include "core/base/digest.h"
#include "ext/calls/function.h"

typedef struct recall_key {
    dif_digest digest;
    struct recollection *kept; /* NULL until the statement has remembered something. */
} recall_key;

/* Runs a function whose descriptor asks for this. Symmetry is in arguments 1 and 2. */
[[nodiscard]] dif_status recall_run(call *self);

/* For a function that looks up and keeps its own results. `pair` may give digests of arguments 1
 * and 2, which then are taken in either order. A recalled number is left in self->peeked, and not
 * returned. */
[[nodiscard]] dif_status recall_find(call *self, const dif_digest *pair, recall_key *key_out,
                                     bool *found);
[[nodiscard]] dif_status recall_keep(call *self, recall_key *asked, double value);

/* Signals are too large to keep more than the last few. That serves `diff_each(diff_apply(...))`
 * inside a join, where SQLite calls the inner function again for every row. */
bool recall_signal(call *self, const recall_key *asked); /* If found, it is the call's result. */
[[nodiscard]] dif_status recall_return_signal(call *self, recall_key *asked, signal_view signal);

#endif
