/* kinds.h: the two kinds of table. */
#ifndef EXT_KINDS_H
#define EXT_KINDS_H

#include "ext/tables/table.h"

extern const table_kind edges_kind, signals_kind;

#endif
