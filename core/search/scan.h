/* scan.h: the search that stores nothing, for sparse rows, small tables and tight memory. */
#ifndef DIF_SCAN_H
#define DIF_SCAN_H

#include "core/search/bounds.h"

extern const dif_bounds dif_scan_bounds;

#endif
