/* corpus_read.h: reading a table's stored rows into a corpus. */
#ifndef EXT_CORPUS_READ_H
#define EXT_CORPUS_READ_H

#include "ext/model/corpus.h"

/* Fills an empty corpus. */
[[nodiscard]] dif_status corpus_read_all(corpus *self);
/* Takes in one row, given as its STORED_VALUES; `state` is the corpus. */
[[nodiscard]] dif_status corpus_absorb(void *state, sqlite3_value **stored);
/* Reads one absent signal; see dif_rows. */
[[nodiscard]] dif_status corpus_fetch(dif_ctx *ctx, dif_rows *rows, int32_t row, dif_vector *out);
/* Reads all absent signals, as far as the budget allows. */
[[nodiscard]] dif_status corpus_make_resident(corpus *self);

/* Turns DIF_INVALID from reading a stored row into an error about damage, which names the id. */
dif_status corpus_blame_row(connection *conn, dif_status status, sqlite3_value *id);

#endif
