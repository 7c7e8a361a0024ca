/* enclosure.h: the option f, read a second time in interval arithmetic; see core/base/interval.h.
 */
#ifndef EXT_ENCLOSURE_H
#define EXT_ENCLOSURE_H

#include <stdbool.h>

/* For an SQL expression of x. False also where it uses syntax that this does not follow. */
bool enclosure_is_tame(const char *expression, double low, double high);

#endif
