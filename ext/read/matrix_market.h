/* matrix_market.h: the entries of a Matrix Market file, one at a time. */
#ifndef EXT_MATRIX_MARKET_H
#define EXT_MATRIX_MARKET_H

#include "ext/read/fields.h"

typedef struct {
    line_reader lines;
    field_list fields;
    bool is_dense, is_pattern, is_symmetric;
    int32_t rows, columns;
    int64_t entries, entries_read;
    size_t size_line;

    /* The current entry. Indices count from 1, and a pattern's values are 1. */
    int32_t row, column;
    double value;
} matrix_reader;

[[nodiscard]] dif_status matrix_has_banner(const input_file *file, bool *has_banner);
[[nodiscard]] dif_status matrix_open(const input_file *file, dif_pool *pool, matrix_reader *out);
/* Gives the entries as they are stored, so only one triangle of a symmetric matrix. The zeros of a
 * dense matrix are skipped. */
[[nodiscard]] dif_status matrix_next(matrix_reader *self, bool *found);

#endif
