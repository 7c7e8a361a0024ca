/* stored_signals.h: sparse signals as coordinates, in the chunks that follow a stored index.
 *
 * A scan reads every signal, and looking up their nodes' keys is most of that work. With these, the
 * first search of a new process among 50,000 patients is about three times as fast. */
#ifndef EXT_STORED_SIGNALS_H
#define EXT_STORED_SIGNALS_H

#include "ext/model/corpus.h"

/* Writes nothing unless all the signals are in memory, with room for a copy. */
[[nodiscard]] dif_status stored_signals_save(const corpus *self, chunk_stream *out);
/* For a corpus whose signals are all absent. They stay so if none are stored, if they are damaged,
 * or if they do not fit. */
[[nodiscard]] dif_status stored_signals_load(corpus *self, chunk_stream *in);

#endif
