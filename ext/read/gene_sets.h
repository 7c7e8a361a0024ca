/* gene_sets.h: tells a GMT file from a table, since it has no banner. */
#ifndef EXT_GENE_SETS_H
#define EXT_GENE_SETS_H

#include "ext/read/preview.h"

/* Fails, and points to format=gmt, if the lines look like a name, a note and a set's members. */
[[nodiscard]] dif_status refuse_gene_sets(preview *top);

#endif
