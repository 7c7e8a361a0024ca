/* enclosure.h: evaluates the option f in interval arithmetic; see core/base/interval.h. */
#ifndef EXT_ENCLOSURE_H
#define EXT_ENCLOSURE_H

/* Whether an SQL expression of x is proven to have no narrow feature between `low` and `high`.
 * False for syntax that this parser does not know. */
bool enclosure_is_tame(const char *expression, double low, double high);

#endif
